"""Linear data-worth analysis: where one more borehole would reduce the uncertainty most.

With P the covariance of u, g the derivatives of a prediction, and j those of a level that is read to within s, the
reading removes this share of the prediction's variance, whatever value is read:

    (gᵀ P j)² / (gᵀ P g (jᵀ P j + s²))
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats
from seeplab.inversion.findings import DataWorth


@dataclass(frozen=True, eq=False)
class CandidateBoreholes:
    """A plan grid of possible boreholes, at the coordinates `x` and `y` in metres."""

    x: Floats
    y: Floats
    gradients: Floats
    """Each one's d level / du, of shape (y, x, unknowns). It is NaN where no borehole can be drilled."""
    tip: float | None = None
    """The elevation of a piezometer's tip in metres, or None for a borehole that reads the water table."""


def data_worth(
    boreholes: CandidateBoreholes, covariance: Floats, targets: Mapping[str, Floats], sd: float
) -> DataWorth:
    """Apply the formula above. `targets` holds g for each quantity by name, `covariance` is P, and `sd` is s."""
    projected = boreholes.gradients @ covariance
    variance = (projected * boreholes.gradients).sum(axis=-1) + sd**2
    gains = {}
    for name, gradient in targets.items():
        removed = np.square(projected @ gradient) / (variance * max(float(gradient @ covariance @ gradient), 1e-300))
        gains[name] = 1 - np.sqrt(np.maximum(1 - removed, 0))
    return DataWorth(boreholes.x, boreholes.y, gains, sd, boreholes.tip)
