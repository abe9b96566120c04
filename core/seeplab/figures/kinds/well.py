"""A well."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from seeplab.arrays import Floats
from seeplab.figures.drawing.bodies import Body, Post
from seeplab.figures.drawing.shapes import Item, Label, Style, polyline
from seeplab.figures.kinds.base import Depiction
from seeplab.site.waters import Well

if TYPE_CHECKING:
    from seeplab.figures.face import Face

_WELL = Style("Well", stroke="#00795a", width=3)
_FROM_ABOVE = Style("Well", _WELL.stroke, "#ffffff", symbol="diamond")


class WellDepiction(Depiction[Well]):
    order = 60
    nouns = ("well", "wells")

    @property
    def focus(self) -> Floats:
        return np.array([self.part.x, self.part.y])

    @property
    def _post(self) -> Post:
        return Post(self.name, self.part.x, self.part.y, self.part.z[0] if self.part.z else None, _WELL)

    def bores(self) -> Iterator[tuple[Floats, float]]:
        yield np.r_[self.focus, np.nan], self.part.radius

    def in_plan(self) -> Iterator[Item]:
        yield polyline(self.part.x, self.part.y, _FROM_ABOVE, self.name)
        yield Label(self.name, (self.part.x, self.part.y))

    def beside_section(self, face: "Face") -> Iterator[Item]:
        return face.hole(self._post)

    def in_space(self) -> Iterator[Body]:
        yield self._post
