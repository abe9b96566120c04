"""A solid as a drawing shows it: cut along a line, seen from above, or as its faces. All are exact, however thin it is.

Areas are Shapely's geometries. Each function takes limits, since a solid may be endless.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import shapely
from shapely import Geometry

from seeplab.arrays import Floats
from seeplab.geometry import TOUCH, prisms
from seeplab.geometry.caching import cached_by_value
from seeplab.geometry.polygons import rectangle
from seeplab.geometry.polylines import chainages, headings
from seeplab.geometry.solids import Convex, Prism, Solid, Span

UPRIGHT = 1e-9
"""A face whose normal rises by less is upright."""
_SEAM = 1e-5
"""Pieces that are this close, in metres, are joined."""


def _clipped(corners: Floats, normals: Floats, offsets: Floats) -> Floats:
    """The part of a convex polygon (n, 2 or 3) behind planes, by Sutherland and Hodgman (1974). It may be empty."""
    while len(corners) and len(offsets):
        depths = corners @ normals.T - offsets
        if (depths.max(0) < -TOUCH).any():
            return corners[:0]
        if not (cutting := depths.min(0) < -TOUCH).any():
            break
        deepest = depths.min(0).argmin()
        here, there = depths[:, deepest], np.roll(depths[:, deepest], -1)
        crosses = here * there < 0
        share = np.divide(here, here - there, out=np.zeros(len(here)), where=crosses)
        crossings = corners + share[:, None] * (np.roll(corners, -1, 0) - corners)
        corners = np.stack([corners, crossings], 1)[np.column_stack([here >= 0, crosses])]
        cutting[deepest] = False
        normals, offsets = normals[cutting], offsets[cutting]
    return corners


def joined(areas: Iterable[Geometry]) -> Geometry:
    """The union of areas, without the seams that rounding leaves between them."""
    if len(parts := [area for area in areas if area.area > 0]) < 2:
        return parts[0] if parts else shapely.Polygon()
    grown = shapely.union_all(shapely.buffer(parts, _SEAM, join_style="mitre"))
    return grown.buffer(-_SEAM, join_style="mitre")


def _hulls(polygons: Iterable[Floats]) -> Geometry:
    return joined(shapely.multipoints(corners).convex_hull for corners in polygons if len(corners) > 2)


@cached_by_value(512)
def section_of(solid: Solid, line: Floats, z: Span, start: float = 0.0) -> Geometry:
    """Where upright planes along a `line` (n, 2) cut the solid, in chainage from `start` and elevation."""
    if isinstance(solid, Prism):
        spans = enumerate(pairwise(start + chainages(line)))
        return joined(area for i, span in spans for area in prisms.section_areas(solid, line[i : i + 2], span, z))
    found, bounds = [], np.array([piece.bounds for piece in solid.pieces]).reshape(-1, 2, 3)
    for i, (first, last) in enumerate(pairwise(start + chainages(line))):
        ends, heading = np.column_stack([line[i : i + 2], z]), headings(line[i : i + 2])[0]
        near = ((ends.max(0) >= bounds[:, 0] - TOUCH) & (ends.min(0) <= bounds[:, 1] + TOUCH)).all(1)
        for piece in (solid.pieces[index] for index in np.flatnonzero(near)):
            normals = np.column_stack([piece.normals[:, :2] @ heading, piece.normals[:, 2]])
            offsets = piece.offsets - piece.normals[:, :2] @ line[i]
            found.append(_clipped(rectangle((0, last - first), z), normals, offsets) + np.array([first, 0]))
    return _hulls(found)


def axes_in(normal: Floats) -> Floats:
    """Two unit vectors (2, 3) in a plane: one level, and one up or down its slope."""
    run = np.hypot(normal[0], normal[1])
    level = np.array([-normal[1], normal[0], 0]) / run if run > UPRIGHT else np.array([1.0, 0, 0])
    (a, b, c), (x, y, _) = normal, level
    return np.array([level, [-c * y, c * x, a * y - b * x]])  # their cross product


def _faces(piece: Convex, limits: Floats, upper_only: bool = False) -> Iterator[tuple[Floats, Floats]]:
    low, high = np.maximum(limits[0], piece.bounds[0] - 1), np.minimum(limits[1], piece.bounds[1] + 1)
    if (low >= high).any():
        return
    centre, reach = (low + high) / 2, float(np.linalg.norm(high - low))
    normals = np.vstack([piece.normals, np.eye(3), -np.eye(3)])
    offsets = np.r_[piece.offsets, low, -high] - normals @ centre
    for i, (normal, offset) in enumerate(zip(normals, offsets, strict=True)):
        if upper_only and normal[2] >= -UPRIGHT:
            continue
        if not ((normals[:i] @ normal > 1 - 1e-12) & (abs(offsets[:i] - offset) < TOUCH)).any():  # or it is a repeat
            square = offset * normal + rectangle((-reach, reach), (-reach, reach)) @ axes_in(normal)
            if len(corners := _clipped(square, normals, offsets)) > 2:
                yield corners + centre, normal


def faces_of(solid: Solid, limits: Floats) -> Iterator[tuple[Floats, Floats]]:
    """The corners (n, 3) and the inward normal of each outer face, inside the box whose corners are `limits` (2, 3).

    Only the ends of a `Prism` may be other than convex.
    """
    if isinstance(solid, Prism):
        return prisms.faces(solid, limits)
    faces = [face for piece in solid.pieces for face in _faces(piece, limits)]
    beyond = np.array([corners.mean(0) - 10 * _SEAM * normal for corners, normal in faces]).reshape(-1, 3)
    inner = solid.contains(beyond) & ((beyond > limits[0]) & (beyond < limits[1])).all(1)
    return (face for face, hidden in zip(faces, inner, strict=True) if not hidden)


@cached_by_value(512)
def plan_of(solid: Solid, limits: Floats) -> Geometry:
    """The area in plan over which the solid lies, inside the box whose corners are `limits` (2, 3)."""
    if isinstance(solid, Prism):
        return joined(prisms.plan_areas(solid, limits))
    return _hulls(corners[:, :2] for piece in solid.pieces for corners, _ in _faces(piece, limits, upper_only=True))


def polygons_of(area: Geometry) -> list[shapely.Polygon]:
    """The separate parts of an area, without the lines and points that an intersection can leave."""
    return [part for part in shapely.get_parts(shapely.get_parts(area)) if part.area > 0]


def tiled(area: Geometry, u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """An area as the cells (n, 4, 2) of a grid that lie in it, and triangles (m, 3, 2) that fill it up to its edge."""
    (u0, v0), (u1, v1) = ((a.ravel() for a in np.meshgrid(u[part], v[part])) for part in (np.s_[:-1], np.s_[1:]))
    cells = shapely.box(u0, v0, u1, v1)
    shapely.prepare(area)
    whole = shapely.covers(area, cells)
    rest = shapely.get_parts(shapely.intersection(cells[~whole & shapely.intersects(area, cells)], area))
    triangles = shapely.constrained_delaunay_triangles(rest[shapely.area(rest) > 0])
    corners = np.stack([u0, v0, u1, v0, u1, v1, u0, v1], -1)[whole].reshape(-1, 4, 2)
    return corners, shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
