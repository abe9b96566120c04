"""The drawing editor: a Streamlit component in plain JavaScript and SVG, which needs no build step and no network."""
