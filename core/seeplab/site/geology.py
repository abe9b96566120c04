"""What the ground is made of."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from seeplab.arrays import Floats
from seeplab.site.base import Degrees, Distance, Frozen, Length, Metres, Name, Number, Point, Span, ascending
from seeplab.units import Conductivity, Storage

Fraction = Annotated[Number, Field(ge=0, le=1)]


def plane_axes(strike: float, dip: float) -> Floats:
    """Rows: along strike, down dip, and the upward normal. Strike is anticlockwise from x; dip is to its right."""
    s, d = np.radians([strike, dip])
    along = np.array([np.cos(s), np.sin(s), 0])
    down = np.array([np.sin(s) * np.cos(d), -np.cos(s) * np.cos(d), -np.sin(d)])
    return np.array([along, down, np.cross(down, along)]).round(15)


class Material(Frozen):
    k: Conductivity | tuple[Conductivity, Conductivity, Conductivity]
    """One value, or three: along x, y and z, which `strike` and `dip` turn into along strike, down dip and across."""
    range: Annotated[tuple[Conductivity, Conductivity], AfterValidator(ascending)] | None = None
    """Makes k an unknown. With three values it applies to the first, and the others keep their ratio to it."""
    levels: tuple[Conductivity, ...] = ()
    """Makes k an unknown with exactly these levels."""
    strike: Degrees = 0.0
    dip: Degrees = 0.0
    specific_storage: Storage = 0.0
    storage_range: Annotated[tuple[Storage, Storage], AfterValidator(ascending)] | None = None
    specific_yield: Fraction = 0.0
    forchheimer: Annotated[Number, Field(ge=0)] = 0.0
    """b in J = v/k + b v², in s²/m²."""

    @property
    def principal(self) -> tuple[float, float, float]:
        return self.k if isinstance(self.k, tuple) else (self.k, self.k, self.k)

    @property
    def tensor(self) -> Floats:
        if not isinstance(self.k, tuple):
            return self.k * np.eye(3)
        axes = plane_axes(self.strike, self.dip)
        return axes.T @ np.diag(self.k) @ axes


class Layer(Frozen):
    material: Name
    thickness: Distance | None = None
    """Left out for the last layer, and for one whose thickness the logs give."""


class Log(Frozen):
    """The thickness of each material in one borehole. Zero is a pinch-out; one left out was not drilled through."""

    name: Name
    x: Metres
    y: Metres
    thickness: dict[Name, Distance | tuple[Distance, ...]]
    """A material that makes several layers may have a thickness for each, from the top down."""
    caveat: str = ""
    """Where the hole's record says more, or less, than these thicknesses. It is shown as a warning."""


class Zone(Frozen):
    material: Name
    x: Span | None = None
    y: Span | None = None
    z: Span | None = None


class Fault(Frozen):
    """A planar sheet through `point`. The default angles stand it upright, square across the x axis."""

    name: Name
    material: Name
    point: Point
    width: Length
    strike: Degrees = 90.0
    dip: Annotated[Number, Field(ge=0, le=90)] = 90.0

    @property
    def normal(self) -> Floats:
        return plane_axes(self.strike, self.dip)[2]


class Conduit(Frozen):
    """A karst conduit along a polyline: filled with a `material`, or an open pipe with a wall `roughness`."""

    name: Name
    points: Annotated[tuple[Point, ...], Field(min_length=2)]
    diameter: Length
    material: Name | None = None
    roughness: Distance | None = None

    @model_validator(mode="after")
    def _filled_or_open(self) -> Self:
        if (self.material is None) == (self.roughness is None):
            raise ValueError("give either a material, for a filled conduit, or a roughness, for an open pipe")
        if (self.roughness or 0) > self.diameter / 2:
            raise ValueError(f"a roughness of {self.roughness:g} m closes a pipe of {self.diameter:g} m")
        if len(set(self.points)) == 1:
            raise ValueError("the conduit has no length: its points are all the same")
        return self
