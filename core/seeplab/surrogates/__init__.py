"""Surrogate models of a study's table, with their validation and tuning. They see tables, and never a site."""
