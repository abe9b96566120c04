"""Mesh to flow solution: assembly, free surface, time stepping, and the results that engineers read."""
