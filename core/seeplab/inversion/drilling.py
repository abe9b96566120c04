"""Where one more borehole would teach the most.

With P the covariance of u, g the derivatives of a prediction, and j those of a level that is read to within s, the
reading removes this share of the prediction's variance, whatever it turns out to be:

    (gᵀ P j)² / (gᵀ P g (jᵀ P j + s²))
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats
from seeplab.inversion.findings import Drilling


@dataclass(frozen=True, eq=False)
class Spots:
    """A plan grid of possible boreholes."""

    x: Floats
    y: Floats
    slopes: Floats
    """Each one's level, derived by u at the fit: by y, x and unknown, and NaN where none can be drilled."""
    tip: float | None = None


def drilling(spots: Spots, covariance: Floats, targets: Mapping[str, Floats], sd: float) -> Drilling:
    """`targets` holds the derivatives by u of each quantity that a borehole might narrow."""
    reach = spots.slopes @ covariance
    spread = (reach * spots.slopes).sum(axis=-1) + sd**2
    gains = {}
    for name, slopes in targets.items():
        removed = np.square(reach @ slopes) / (spread * max(float(slopes @ covariance @ slopes), 1e-300))
        gains[name] = 1 - np.sqrt(np.maximum(1 - removed, 0))
    return Drilling(spots.x, spots.y, gains, sd, spots.tip)
