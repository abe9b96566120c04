"""Flat drawings of a site as plain shapes, which become a chart on a page or a texture on the 3-D block."""
