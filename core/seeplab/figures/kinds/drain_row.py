"""A row of drain holes, or of fans of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seeplab.arrays import Floats
from seeplab.figures.drawing.annotations import in_metres
from seeplab.figures.drawing.bodies import Body, Tubes
from seeplab.figures.drawing.shapes import Item, Label, Shape, Style
from seeplab.figures.kinds.base import Depiction
from seeplab.site import alignments, layout
from seeplab.site.structures import DrainRow

if TYPE_CHECKING:
    from seeplab.figures.face import Face

_HOLE = Style("Drain holes", stroke="#f08a00", width=2)
_MOST_PLACES = 40
"""More would merge on a screen, so only every few are drawn."""


class DrainRowDepiction(Depiction[DrainRow]):
    order = 40
    nouns = ("row of drains", "rows of drains")
    enlarged = True

    @cached_property
    def holes(self) -> Floats:
        """The foot and head (places, holes of a fan, 2, 3). A hole goes on into a dam only as far as it overflows."""
        row, rows = self.part, alignments.drain_holes(self.site, self.part)
        feet, heads = (np.concatenate([getattr(each, end) for each in rows]) for end in ("feet", "heads"))
        step, ends = (heads - feet) / np.maximum(heads[:, 2:] - feet[:, 2:], 1e-9), heads
        for _ in range(3):  # an inclined hole meets the ground beside where it was first thought to
            x, y, _ = ends.T
            rock = np.maximum(layout.ground(self.site.domain, x, y), row.level)
            top = np.minimum(rock if row.top is None else layout.surface(self.site, x, y), heads[:, 2])
            ends = feet + step * np.maximum(top - row.bottom, 0)[:, None]
        return np.stack([feet, ends], 1).reshape(len(row.angles), -1, 2, 3).swapaxes(0, 1)

    @property
    def _spaced(self) -> Floats:
        return self.holes[:: -(-len(self.holes) // _MOST_PLACES)].reshape(-1, 2, 3)

    def creases(self) -> Iterator[Floats]:
        yield alignments.drawn_line(self.site, self.part)

    def in_plan(self) -> Iterator[Item]:
        if any(self.part.angles):
            yield from (Shape(hole[:, :2], replace(_HOLE, width=0.8), self.name) for hole in self._spaced)
        yield Shape(alignments.drawn_line(self.site, self.part), replace(_HOLE, dashed=True), self.name)

    def _near(self, face: "Face") -> Floats:
        """The s and z (n, 2, 2) of the holes of a row along the cut, or else of those nearest to it."""
        holes = self.holes[:: int(face.cut.length / 130 / self.part.spacing) + 1].reshape(-1, 2, 3)
        if not face.runs_along(alignments.drawn_line(self.site, self.part)):
            distances = face.cut.locate(*self.holes[:, :, 1, :2].mean(1).T)[1]
            holes = self.holes[distances <= distances.min() + self.part.spacing / 2].reshape(-1, 2, 3)
        s, offset = face.cut.locate(holes[..., 0], holes[..., 1])
        shown = face.shows(s[:, 1], offset[:, 1]) & (np.ptp(s, axis=1) < face.cut.length / 2)
        return np.stack([s, holes[..., 2]], -1)[shown & (holes[:, 1, 2] > holes[:, 0, 2])]

    def beside_section(self, face: "Face") -> Iterator[Item]:
        return (Shape(hole, _HOLE, self.name) for hole in self._near(face))

    def dimensions(self, face: "Face") -> Iterator[Item]:
        row = self.part
        if len(near := self._near(face)):
            what = "Drains" if len(row.angles) == 1 else f"Fans of {len(row.angles)} drains"
            text = f"{what} to {in_metres(row.bottom)}, {in_metres(row.spacing)} apart"
            yield Label(text, (near[:, 0, 0].max(), row.bottom), side=1)

    def in_space(self) -> Iterator[Body]:
        yield Tubes([hole for hole in self._spaced if hole[1, 2] > hole[0, 2]], _HOLE, weight=0.7, sides=5)
