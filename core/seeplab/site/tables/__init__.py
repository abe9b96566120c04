"""Tables in survey coordinates, as the entries of a project."""
