"""Shapes to a mesh: its nodes, its edges, and what each edge passes through. Nothing here knows of a site."""
