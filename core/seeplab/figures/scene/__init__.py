"""The site in three dimensions."""
