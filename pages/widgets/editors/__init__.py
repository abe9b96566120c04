"""The site editor. Its forms come from the project's schema, so a new key there is a new field here."""
