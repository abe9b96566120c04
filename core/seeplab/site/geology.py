"""What the ground is made of."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from seeplab.arrays import Floats
from seeplab.geometry.solids import Solid, box, plane_axes, prism, slab
from seeplab.site.base import Degrees, Distance, Frozen, Length, Metres, Name, Number, Point, Polygon, Span, ascending
from seeplab.units import Conductivity, Storage

Fraction = Annotated[Number, Field(ge=0, le=1)]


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
    decay: Annotated[Number, Field(ge=0, le=10)] = 0.0
    """In 1/m: k falls as exp(-decay × the depth below the ground)."""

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
    """A box, or a polygon in plan or in section that is drawn out along the third axis. A missing range is endless."""

    material: Name
    x: Span | None = None
    y: Span | None = None
    z: Span | None = None
    outline: Polygon | None = None
    """[[x, y], ...], in place of `x` and `y`."""
    section: Polygon | None = None
    """[[x, z], ...], in place of `x` and `z`."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if self.outline and (self.section or self.x or self.y):
            raise ValueError("an outline takes only a range z: remove the zone's x, y or section")
        if self.section and (self.x or self.z):
            raise ValueError("a section takes only a range y: remove the zone's x and z")
        return self

    @property
    def solid(self) -> Solid:
        if self.outline:
            return prism(self.outline, 2, self.z)
        return prism(self.section, 1, self.y) if self.section else box(self.x, self.y, self.z)


class Fault(Frozen):
    """A planar sheet through `point`. The default angles stand it upright, square across the x axis."""

    name: Name
    material: Name
    point: Point
    width: Length
    strike: Degrees = 90.0
    dip: Annotated[Number, Field(ge=0, le=90)] = 90.0
    length: Length | None = None
    """Along strike, with `point` in the middle. Without it the fault runs through the whole model."""
    height: Length | None = None
    """The same, down dip."""

    @property
    def normal(self) -> Floats:
        return plane_axes(self.strike, self.dip)[2]

    @property
    def solid(self) -> Solid:
        sizes = (self.length or np.inf, self.height or np.inf, self.width)
        return slab(self.point, plane_axes(self.strike, self.dip), sizes)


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
