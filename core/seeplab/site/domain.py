"""The modelled block of ground and how finely it is meshed."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, GetCoreSchemaHandler
from pydantic_core import core_schema

from seeplab.arrays import Floats
from seeplab.site.base import Degrees, Frozen, Length, Metres, Profile, Span, ascending
from seeplab.units import Recharge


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

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        by_name = core_schema.plain_serializer_function_ser_schema(lambda terrain: terrain.name, when_used="json")
        return core_schema.is_instance_schema(cls, serialization=by_name)


class Domain(Frozen):
    x: Span
    y: Span
    bottom: Metres
    ground: Metres | Profile | Terrain
    recharge: Recharge = 0.0
    recharge_range: Annotated[tuple[Recharge, Recharge], AfterValidator(ascending)] | None = None
    confined: bool = False
    """The ground is sealed except under a water, and saturated throughout."""
    origin: tuple[Metres, Metres] = (0.0, 0.0)
    rotation: Degrees = 0.0
    """The model's x axis starts at the survey point `origin`, turned this far anticlockwise from east."""

    def to_survey(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        c, s = np.cos(np.radians(self.rotation)), np.sin(np.radians(self.rotation))
        return self.origin[0] + c * x - s * y, self.origin[1] + s * x + c * y

    def to_model(self, east: Floats, north: Floats) -> tuple[Floats, Floats]:
        c, s = np.cos(np.radians(self.rotation)), np.sin(np.radians(self.rotation))
        east, north = east - self.origin[0], north - self.origin[1]
        return c * east + s * north, c * north - s * east


class Focus(Frozen):
    x: Span | None = None
    y: Span | None = None
    z: Span | None = None


class MeshSettings(Frozen):
    size: Length | tuple[Length, Length, Length] | None = None
    """The typical edge. Without it the mesher chooses from the size of the site."""
    refine: Length = 1.0
    """Divides every edge, those near features too."""
    focus: Focus | None = None
    """Where `size` holds. Outside it the edges grow with distance."""
