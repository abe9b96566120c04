"""What the 3-D view is made of, as plain data. Only `seeplab.figures.scene` loads the library that meshes them."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.figures.drawing.shapes import Label, Style
from seeplab.geometry.solids import Solid


@dataclass(frozen=True, eq=False)
class Buried:
    """The part of a solid that lies in the ground, or else all of it up to the elevation `top`."""

    solid: Solid
    style: Style
    top: float | None = None


@dataclass(frozen=True, eq=False)
class Mass:
    """All that lies between two surfaces over a grid in plan, which may be curved, within the model."""

    x: Floats
    y: Floats
    low: Floats
    high: Floats
    style: Style


@dataclass(frozen=True, eq=False)
class Tubes:
    """Tubes along polylines (n, 3)."""

    lines: Sequence[ArrayLike]
    style: Style
    radius: float = 0.0
    weight: float = 1.0
    """They are never thinner than this many of the finest lines that a screen shows well."""
    sides: int = 8


@dataclass(frozen=True)
class Post:
    """An upright hole from the elevation `foot`, which stands proud of the ground and bears its name."""

    name: str
    x: float
    y: float
    foot: float | None
    style: Style


Body = Buried | Mass | Tubes | Post | Label
