"""The exit gradient on each face of an embankment, and on the ground beyond its toes."""

import numpy as np

from seeplab.results.dams.gradients import ExitGradient, exit_gradients
from seeplab.results.solution import Solution
from seeplab.site.embankments import Embankment

FACES = ("Upstream ground", "Upstream slope", "Downstream slope", "Downstream ground")


def face_gradients(solution: Solution, embankment: Embankment) -> dict[str, ExitGradient]:
    """The steepest on each of `FACES` through which water leaves. A toe counts as the ground beyond it."""
    points, gradients, length = exit_gradients(solution)
    x, (start, end) = points[:, 0], embankment.span
    along = (x > start + 1e-6).astype(int) + (x > embankment.axis) + (x >= end - 1e-6)
    found = {}
    for index, face in enumerate(FACES):
        own = np.where(along == (index if embankment.downstream > 0 else 3 - index), gradients, 0)
        if (own > 0).any():
            found[face] = ExitGradient(float(own.max()), tuple(points[own.argmax()].tolist()), length)
    return found
