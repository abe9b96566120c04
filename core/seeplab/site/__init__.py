"""The description of a site and its study: frozen, validated, in SI units."""
