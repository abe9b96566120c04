"""What a dam engineer reads from a solution: leakage, gradients and uplift."""

from seeplab.results.dams.flows import PATHS, Leakage, leakage
from seeplab.results.dams.gradients import ExitGradient, curtain_gradients, exit_gradient
from seeplab.results.dams.pressures import Uplift, uplift, uplifts
from seeplab.site.barriers import BANKS

__all__ = [
    "BANKS",
    "PATHS",
    "ExitGradient",
    "Leakage",
    "Uplift",
    "curtain_gradients",
    "exit_gradient",
    "leakage",
    "uplift",
    "uplifts",
]
