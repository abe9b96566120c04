"""Lines, polygons, surfaces and solids, in metres. Nothing here knows of water."""

TOUCH = 1e-7
"""Lengths that differ by less, in metres, are the same."""
