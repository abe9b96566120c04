"""The thickness of a layer between the boreholes that logged it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.site.geology import Log

_BLOCK = 2_000_000


def logged_thickness(logs: Sequence[Log], material: str, x: ArrayLike, y: ArrayLike) -> Floats:
    """Ordinary kriging with a linear variogram: exact at each log, level far from all, and free of parameters.

    A log without the layer counts as minus the thickness of the nearest log with it, so that the layer wedges out
    between the two and is absent round the first, not only at its very point.
    """
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    known = np.array([(log.x, log.y, log.thickness[material]) for log in logs if material in log.thickness])
    if not known.size or not known[:, 2].any():
        return np.zeros(x.shape)
    at, shared = np.unique(known[:, 0] + 1j * known[:, 1], return_inverse=True)
    thickness = np.bincount(shared, known[:, 2]) / np.bincount(shared)
    apart = np.abs(at[:, None] - at)
    present = thickness > 0
    signed = np.where(present, thickness, -thickness[present][apart[:, present].argmin(1)])
    ones = np.ones((len(at), 1))
    weights = np.linalg.solve(np.block([[apart, ones], [ones.T, 0]]), np.append(signed, 0))
    blocks = np.array_split((x + 1j * y).ravel(), x.size * len(at) // _BLOCK + 1)
    values = np.concatenate([np.abs(block[:, None] - at) @ weights[:-1] for block in blocks]) + weights[-1]
    return values.clip(0, thickness.max()).reshape(x.shape)
