"""Surfaces that have one elevation over each point of the plan."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats


@dataclass(frozen=True, eq=False)
class Terrain:
    """Elevations `z[j, i]` at survey coordinates `x[i]`, `y[j]`, both evenly ascending; NaN where there are no data."""

    name: str
    x: Floats
    y: Floats
    z: Floats
    caveats: tuple[str, ...] = ()
    """What was left out of its file, or assumed, when that was read."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(
            b"".join(np.ascontiguousarray(a, float).data for a in (self.x, self.y, self.z))
        ).hexdigest()

    @cached_property
    def filled(self) -> Floats:
        """`z` with each gap taking its nearest elevation, so that the ground is defined up to the data's edge."""
        gaps = np.isnan(self.z)
        if not gaps.any():
            return self.z
        from scipy.ndimage import distance_transform_edt

        return self.z[tuple(distance_transform_edt(gaps, return_distances=False, return_indices=True))]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Terrain) and (self.name, self.digest) == (other.name, other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Terrain({self.digest})"
