"""From readings to parameters and their uncertainty. It sees a table, observations and a forward model, never a site."""
