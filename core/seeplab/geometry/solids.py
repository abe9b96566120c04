"""Solids as unions of convex pieces. A line through one is cut exactly, however thin the solid is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Mask
from seeplab.geometry import TOUCH, polygons
from seeplab.geometry.polylines import rightwards

Span = tuple[float, float]
ENDLESS: Span = (-np.inf, np.inf)
Face = tuple[ArrayLike, ArrayLike, float]
"""A point of a plane, a vector that points from it into the solid, and the solid's thickness behind it."""


@dataclass(frozen=True, eq=False)
class Convex:
    """The points that lie behind all of its faces."""

    normals: Floats
    """Unit vectors (faces, 3) that point inwards."""
    offsets: Floats
    thicknesses: Floats
    """Of the whole solid behind each face."""
    bounds: Floats
    """The lowest and the highest corner (2, 3) of a box round it, which may be endless."""

    @classmethod
    def behind(cls, faces: Iterable[Face], bounds: Sequence[Span]) -> "Convex":
        """A face that is infinitely far away is left out. `bounds` are ranges of x, y and z."""
        kept = [face for face in faces if np.isfinite(face[0]).all()]
        points, normals = (np.array([face[i] for face in kept], float).reshape(-1, 3) for i in (0, 1))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        return cls(normals, (points * normals).sum(1), np.array([face[2] for face in kept]), np.transpose(bounds))

    def depths(self, points: Floats) -> Floats:
        """How far behind each face points (..., 3) lie, in a new last axis. It is negative in front of one."""
        return points @ self.normals.T - self.offsets

    def near(self, low: Floats, high: Floats) -> Mask:
        """Whether boxes from `low` to `high` (..., 3) meet its bounds."""
        return ((high >= self.bounds[0] - TOUCH) & (low <= self.bounds[1] + TOUCH)).all(-1)


def inner_part(first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """Where lines enter and leave a convex region, as shares of their length. For one that misses it they are equal.

    `first` and `last` (..., faces) are the depths of the lines' two ends behind the region's faces.
    """
    crossing = np.divide(first, first - last, out=np.ones(first.shape), where=(first < 0) != (last < 0))
    enter = np.where(first < 0, crossing, 0).max(-1, initial=0)
    return enter, np.maximum(np.where(last < 0, crossing, 1).min(-1, initial=1), enter)


@dataclass(frozen=True, eq=False)
class Solid:
    pieces: tuple[Convex, ...]

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and the highest corner (2, 3) of a box round it, which may be endless."""
        corners = np.array([piece.bounds for piece in self.pieces])
        return np.array([corners[:, 0].min(0), corners[:, 1].max(0)])

    def contains(self, points: Floats, margin: float = TOUCH) -> Mask:
        """Whether points (..., 3) lie in it, or within `margin` of its faces."""
        inside = np.zeros(points.shape[:-1], bool)
        for piece in self.pieces:
            near = piece.near(points - margin, points + margin)
            inside[near] |= (piece.depths(points[near]) >= -margin).all(-1)
        return inside

    def within(self, limit: Convex) -> "Solid":
        """The part of it that also lies in a convex region."""
        faces = ("normals", "offsets", "thicknesses")
        return Solid(
            tuple(
                replace(piece, **{key: np.r_[getattr(piece, key), getattr(limit, key)] for key in faces})
                for piece in self.pieces
            )
        )

    def spans(self, starts: Floats, ends: Floats, margin: float = 0.0) -> tuple[Floats, Floats]:
        """Where lines (n, 3) enter and leave each piece, as shares (pieces, n) of their length."""
        enter, leave = np.zeros((2, len(self.pieces), len(starts)))
        low, high = np.minimum(starts, ends), np.maximum(starts, ends)
        for i, piece in enumerate(self.pieces):
            near = piece.near(low, high)
            enter[i, near], leave[i, near] = inner_part(*(piece.depths(each[near]) + margin for each in (starts, ends)))
        return enter, leave

    def share_of(self, starts: Floats, ends: Floats, margin: float = 0.0) -> Floats:
        """The part of each line (n, 3) that lies in it, with its faces moved out by `margin`."""
        enter, leave = self.spans(starts, ends, margin)
        return np.minimum((leave - enter).sum(0), 1)


@dataclass(frozen=True, eq=False)
class Prism(Solid):
    """A polygon that is not convex, in plan or in x and z, drawn out over a `span` of z or y: the `axis` 2 or 1."""

    corners: Floats
    axis: int
    span: Span

    def contains(self, points: Floats, margin: float = TOUCH) -> Mask:
        import shapely

        area = polygons.grown(self.corners, margin)
        (low, high), along = self.span, points[..., self.axis]
        inside = shapely.intersects_xy(area, points[..., 0], points[..., 3 - self.axis])
        return np.asarray(inside & (along >= low - margin) & (along <= high + margin))


def _between(axis: int, span: Span) -> list[Face]:
    unit = np.eye(3)[axis]
    return [(np.where(unit, end, 0), sign * unit, span[1] - span[0]) for end, sign in zip(span, (1, -1), strict=True)]


def box(x: Span | None, y: Span | None, z: Span | None) -> Solid:
    """A missing range is endless."""
    spans = [span or ENDLESS for span in (x, y, z)]
    return Solid((Convex.behind([face for axis in range(3) for face in _between(axis, spans[axis])], spans),))


def prism(corners: ArrayLike, axis: int, span: Span | None = None) -> Solid:
    """A polygon in the other two coordinates, drawn out over a range of x, y or z, which is `axis` 0, 1 or 2."""
    pieces, thickness, span = [], polygons.width(corners), span or ENDLESS
    for part in polygons.convex_parts(corners):
        points, inwards = (np.insert(each, axis, 0, axis=1) for each in (part[:-1], -rightwards(part)))
        sides = [(point, normal, thickness) for point, normal in zip(points, inwards, strict=True)]
        bounds = list(zip(part.min(0), part.max(0), strict=True))
        pieces.append(Convex.behind([*sides, *_between(axis, span)], [*bounds[:axis], span, *bounds[axis:]]))
    if axis and len(pieces) > 1:
        return Prism(tuple(pieces), polygons.ring(corners), axis, span)
    return Solid(tuple(pieces))


def slab(centre: ArrayLike, axes: Floats, sizes: Sequence[float]) -> Solid:
    """A box round `centre`, with the `sizes`, which may be infinite, along the rows of `axes` (3, 3)."""
    middle, finite = np.asarray(centre, float), np.isfinite(sizes)
    halves = np.where(finite, sizes, 0) / 2
    faces = [
        (middle - sign * halves[i] * axes[i], sign * axes[i], sizes[i])
        for i in np.flatnonzero(finite).tolist()
        for sign in (1, -1)
    ]
    reach = np.where(~finite @ (abs(axes) > 1e-12), np.inf, halves @ abs(axes))
    return Solid((Convex.behind(faces, list(zip(middle - reach, middle + reach, strict=True))),))


def plane_axes(strike: float, dip: float) -> Floats:
    """Rows: along strike, down dip, and the upward normal. Strike is anticlockwise from x; dip is to its right."""
    s, d = np.radians([strike, dip])
    along = np.array([np.cos(s), np.sin(s), 0])
    down = np.array([np.sin(s) * np.cos(d), -np.cos(s) * np.cos(d), -np.sin(d)])
    return np.array([along, down, np.cross(down, along)]).round(15)
