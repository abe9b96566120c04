"""Charts and 3-D scenes as pure functions, shared by the screens and the report."""
