"""A site and its mesh as a flow problem. It is the only package that builds arrays from both."""
