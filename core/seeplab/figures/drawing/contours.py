"""Values on a grid as bands of colour and lines."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.figures.drawing.shapes import Item, Label, Shape, Style

# Lightness changes steadily along each ramp, or each half of it, so none depends on telling hues apart.
Ramp = tuple[str, ...]
HEADS: Ramp = ("#f6fbe9", "#cbeac4", "#90d4c5", "#57b4d0", "#3a88c8")
HEAT: Ramp = ("#fff8dc", "#fed98e", "#fe9f43", "#e0601a", "#a63a0a")
CHANGE: Ramp = ("#c4600a", "#f7b866", "#f7f7f7", "#92c5de", "#2b74b8")
TERRAIN: Ramp = ("#a3bd8c", "#c3d0a0", "#e0dcb8", "#efe6d2")


def ticks(low: float, high: float, count: int) -> Floats:
    """About `count` round steps that cover the range. A range too narrow to mean anything gets one step round it."""
    if high - low <= 1e-7 * max(abs(low), abs(high)) + 1e-12:
        return np.array([low - 0.5, low + 0.5])
    rough = (high - low) / count
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(m for m in (1, 2, 5, 10) if m * power >= rough * 0.999)
    return np.arange(math.floor(low / step + 1e-3), math.ceil(high / step - 1e-3) + 1) * step


def tick_text(value: float) -> str:
    return f"{value + 0.0:,.9g}".replace("-", "−")


@dataclass(frozen=True, eq=False)
class Bands:
    """A stepped colour scale. Values beyond its ends take the end colours."""

    title: str
    edges: Floats
    ramp: Ramp = HEADS

    @classmethod
    def over(cls, title: str, values: ArrayLike, ramp: Ramp = HEADS) -> Self | None:
        """Round steps over the finite `values`, if there are any. A scale of change is centred on zero."""
        known = np.asarray(values, float)[np.isfinite(values)]
        if not known.size:
            return None
        low, high = (-abs(known).max(), abs(known).max()) if ramp == CHANGE else (known.min(), known.max())
        return cls(title, ticks(low, high, 15), ramp)

    @cached_property
    def colours(self) -> list[str]:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in self.ramp])
        count = len(self.edges) - 1
        where = np.linspace(0, 1, count) if count > 1 else [0.5]
        rgb = np.transpose([np.interp(where, np.linspace(0, 1, len(stops)), channel) for channel in stops.T])
        return ["#" + row.round().astype(np.uint8).tobytes().hex() for row in rgb]


class Contours:
    """The contours of `values` at the points (`u`, `v`) of a grid. NaN leaves a gap."""

    def __init__(self, u: Floats, v: Floats, values: Floats) -> None:
        self._generator: Any = contour_generator(u, v, values, fill_type="OuterOffset", line_type="Separate")
        self._size = np.array([np.ptp(u), np.ptp(v)])

    def region(self, low: float, high: float, style: Style, tip: str = "") -> Iterator[Shape]:
        """Where the values lie above `low` and up to `high`."""
        for points, offsets in zip(*self._generator.filled(low, high), strict=True):
            # A chart's line has no holes, so each ring is reached from the first point and left the same way.
            rings = np.split(points, offsets[1:-1])
            yield Shape(np.concatenate([part for ring in rings for part in (ring, points[:1])]), style, tip)

    def lines(self, level: float, style: Style) -> list[Shape]:
        return [Shape(points, style) for points in self._generator.lines(level)]

    def filled(self, bands: Bands) -> Iterator[Shape]:
        limits = pairwise([-np.inf, *bands.edges[1:-1], np.inf])
        for (low, high), edges, colour in zip(limits, pairwise(bands.edges), bands.colours, strict=True):
            tip = f"{bands.title}: {tick_text(edges[0])} to {tick_text(edges[1])}"
            yield from self.region(low, high, Style(fill=colour), tip)

    def _has_room(self, line: Shape) -> bool:
        """A label on a small loop would hide the drain or the bore that the loop surrounds."""
        shares = np.ptp(line.points, axis=0) / self._size
        return bool(shares.min() > 0.12 or shares.max() > 0.45)

    def labelled(self, levels: Floats, style: Style) -> Iterator[Item]:
        for index, level in enumerate(levels):
            lines = self.lines(level, style)
            yield from lines
            roomy = filter(self._has_room, lines)
            for line in sorted(roomy, key=lambda line: -len(line.points))[:2]:
                # Staggered, so that the labels of close contours do not all land on each other.
                at = line.points[int(len(line.points) * (0.3, 0.5, 0.7)[index % 3])]
                yield Label(tick_text(level), tuple(at), minor=True)
