"""Lengths along a polyline, and the parts of it that lie in the ground."""

import numpy as np

from seeplab.arrays import Floats
from seeplab.geometry import TOUCH
from seeplab.site import layout
from seeplab.site.site import Site


def arc_lengths(points: Floats) -> Floats:
    return np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]


def points_at(points: Floats, distance: Floats) -> Floats:
    return np.column_stack([np.interp(distance, arc_lengths(points), coordinate) for coordinate in points.T])


def nearest_on(points: Floats, point: Floats) -> float:
    """The distance along a polyline at which it comes nearest to `point`."""
    spans, offsets = np.diff(points, axis=0), point - points[:-1]
    shares = np.clip((offsets * spans).sum(1) / np.maximum((spans**2).sum(1), 1e-30), 0, 1)
    best = np.linalg.norm(offsets - shares[:, None] * spans, axis=1).argmin()
    return float(arc_lengths(points)[best] + shares[best] * np.linalg.norm(spans[best]))


def buried_parts(site: Site, points: Floats) -> list[Floats]:
    """The stretches of a polyline that lie in the ground."""
    vertices = np.unique(arc_lengths(points))

    def buried(distance: Floats) -> np.ndarray:
        x, y, z = points_at(points, distance).T
        above_bottom = z >= site.domain.bottom - TOUCH
        return layout.covered(site.domain, x, y) & above_bottom & (z <= layout.surface(site, x, y) + TOUCH)

    distance = np.union1d(vertices, np.linspace(0, vertices[-1], 2001))
    inside = buried(distance)
    changes = np.flatnonzero(np.diff(inside))
    within, without = distance[changes + ~inside[changes]], distance[changes + inside[changes]]
    rows = np.arange(len(changes))
    for _ in range(5 if len(changes) else 0):  # each round narrows every crossing 64 times
        between = np.linspace(within, without, 65, axis=1)
        first_out = buried(between.ravel()).reshape(between.shape).argmin(1)
        within, without = between[rows, first_out - 1], between[rows, first_out]
    limits = np.r_[distance[:1][inside[:1]], within, distance[-1:][inside[-1:]]].reshape(-1, 2)
    stretches = [np.r_[a, vertices[(vertices > a) & (vertices < b)], b] for a, b in limits if b - a > 1e-4]
    return [points_at(points, stretch) for stretch in stretches]
