"""Groundwater seepage at dams and tunnels. Start from `seeplab.study.Study`."""

__version__ = "0.1.0"
