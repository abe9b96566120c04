"""The steps of a study: each is a function of a context that says how to get one cached result."""
