"""From readings to parameters and their uncertainty. It sees a table and a forward model, never a site."""
