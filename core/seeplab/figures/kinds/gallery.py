"""A drainage gallery."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from seeplab.figures.drawing.bodies import Body, Tubes
from seeplab.figures.drawing.shapes import Item, Shape, Style
from seeplab.figures.kinds.base import Depiction
from seeplab.site.waters import Gallery

if TYPE_CHECKING:
    from seeplab.figures.face import Face

_GALLERY = Style("Gallery", stroke="#a85400", width=3.5)


class GalleryDepiction(Depiction[Gallery]):
    order = 50
    nouns = ("gallery", "galleries")

    def in_plan(self) -> Iterator[Item]:
        yield Shape(np.array(self.part.points, float)[:, :2], _GALLERY, self.name)

    def beside_section(self, face: "Face") -> Iterator[Item]:
        return face.route(self.part.points, _GALLERY, self.name)

    def in_space(self) -> Iterator[Body]:
        yield Tubes([self.part.points], _GALLERY, self.part.radius, weight=2)
