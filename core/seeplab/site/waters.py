"""Where water enters and leaves, and where it is observed."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from seeplab.arrays import Floats, Mask
from seeplab.geometry import TOUCH
from seeplab.site.base import Feature, Frozen, Length, Metres, Name, Point, Profile, Reach, Span
from seeplab.units import Flow

Line = tuple[tuple[Metres, Metres], tuple[Metres, Metres]]


class Water(Feature):
    """A fixed head at and below `level`, and a seepage face above it."""

    face: Literal["xmin", "xmax", "ymin", "ymax", "ground", "bottom"]
    level: Metres | Profile
    """One level, or [[x, level], ...] for a river that falls along its course."""
    along: Literal["x", "y"] = "x"
    """The coordinate in which a falling level is given."""
    x: Reach | None = None
    y: Reach | None = None

    @property
    def bounded(self) -> bool:
        return bool(self.x or self.y)

    @property
    def flat_level(self) -> float | None:
        return None if isinstance(self.level, tuple) else self.level

    def covers(self, x: ArrayLike, y: ArrayLike) -> Mask:
        """Whether points in plan lie within its extent."""
        inside = np.ones(np.broadcast_shapes(np.shape(x), np.shape(y)), bool)
        for values, span in ((np.asarray(x), self.x), (np.asarray(y), self.y)):
            if span:
                inside &= (values >= span[0] - TOUCH) & (values <= span[1] + TOUCH)
        return inside

    def level_at(self, x: ArrayLike, y: ArrayLike, ground: Floats | None = None) -> Floats:
        """Its level in metres at points in plan, whatever its extent."""
        at = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))[self.along == "y"]
        if isinstance(self.level, tuple):
            return np.interp(at, *np.transpose(self.level))
        return np.full(at.shape, float(self.level))


class Gallery(Feature):
    """A drainage gallery along a polyline, at zero pressure."""

    points: Annotated[tuple[Point, ...], Field(min_length=2)]
    radius: Length


class Well(Feature):
    """An upright well, screened over `z` or else all the way down, that pumps a `rate` or is held at a `level`."""

    x: Metres
    y: Metres
    radius: Length
    z: Span | None = None
    rate: Flow | None = None
    """Positive out of the ground."""
    level: Metres | None = None

    @model_validator(mode="after")
    def _one_control(self) -> Self:
        if (self.rate is None) == (self.level is None):
            raise ValueError("give the well either a rate or a level")
        return self


class Section(Frozen):
    """An upright rectangle over a line in plan. Flow counts as positive from the line's left to its right."""

    name: Name
    line: Line
    z: Span | None = None

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.line[0] == self.line[1]:
            raise ValueError("the two ends of the section's line are the same point")
        return self


class Borehole(Frozen):
    name: Name
    x: Metres
    y: Metres
    z: Metres | None = None
    """A piezometer's tip. Without it the borehole reads the water table."""
    bottom: Metres | None = None
    """Where an open borehole ends: it is dry when the water table lies lower."""
    measured: Metres | Literal["dry"] | None = None
    sd: Length = 0.1
