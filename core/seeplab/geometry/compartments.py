"""The two sides of a barrier in plan that is made of several lines, which may be open, apart or overlapping.

Each open end is carried on to the edge of the plan, and across to the nearest other line. That cuts the plan into
compartments. Some are claimed for one side or the other, and each of the rest joins the neighbour from which it is
least walled off. So the two sides meet along the lines wherever they can.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.geometry.polygons import ON_SIDE
from seeplab.geometry.polylines import extended, headings, is_closed, points_beside

BESIDE = 1e-4
"""A point that is this far from a line, in metres, is clearly on one side of it."""
CARRIED_ON = 0.01
"""The share of its tightness that a line keeps past its ends, so that the two sides meet there, other things equal."""


@dataclass(frozen=True, eq=False)
class Barrier:
    line: Floats
    tightness: float = 1.0
    """Of two lines that would both serve, the sides meet along the tighter."""


Region = Callable[[Floats, Floats], Mask]
"""Whether points x, y lie in it or on its edge."""


def either_side(line: Floats, chainage: float) -> Floats:
    """Two points (2, 2), just to the left and just to the right of a line."""
    return points_beside(line, chainage, [-BESIDE, BESIDE])


def _carried_on(plan: Any, line: Floats) -> Any:
    import shapely

    far = 2 * float(np.linalg.norm(np.ptp(np.vstack([line, plan.exterior.coords]), axis=0)))
    return shapely.LineString(line if is_closed(line) else extended(line, far, far))


def _compartments(plan: Any, lines: list[Floats]) -> Any:
    import shapely

    drawn = [shapely.LineString(line) for line in lines]
    cuts = [plan.exterior]
    for index, line in enumerate(lines):
        cuts.append(_carried_on(plan, line))
        others = shapely.MultiLineString(drawn[:index] + drawn[index + 1 :])
        for end in () if is_closed(line) or others.is_empty else shapely.points(line[[0, -1]]):
            if ON_SIDE < end.distance(others) < end.distance(plan.exterior):
                link = shapely.get_coordinates(shapely.shortest_line(end, others))
                cuts.append(shapely.LineString(extended(link, BESIDE, BESIDE)))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(cuts))))
    return faces[shapely.contains(plan, shapely.point_on_surface(faces))]


def _openings(plan: Any, faces: Any, barriers: Sequence[Barrier]) -> list[tuple[float, float, int, int]]:
    """For each compartment and each of its neighbours: the open share of their border, its length, and the two."""
    import shapely

    lines = [line for each in barriers for line in (shapely.LineString(each.line), _carried_on(plan, each.line))]
    strips, found = shapely.buffer(lines, ON_SIDE, quad_segs=1), []
    tightness = np.outer([each.tightness for each in barriers], [1, CARRIED_ON]).ravel()
    for own, other in shapely.STRtree(faces).query(faces, "touches").T.tolist():
        if (border := faces[own].intersection(faces[other])).length > 2 * BESIDE:
            walled = shapely.length(shapely.intersection(strips, border)) @ tightness / border.length
            found.append((round(1 - walled, 4), round(border.length, 3), own, other))
    return found


def _half_plane(barriers: Sequence[Barrier], claim: Floats) -> Region | None:
    """Parallel straight lines, no two of one tightness, part the plan at the first claim, with no need of Shapely."""
    along = np.vstack([headings(each.line) for each in barriers])
    if len({each.tightness for each in barriers}) < len(barriers) or (abs(along @ along[0]) < 1 - 1e-12).any():
        return None
    normal, (x0, y0) = np.array([along[0, 1], -along[0, 0]]), claim.mean(0)
    a, b = normal * np.sign(normal @ (claim[1] - claim[0]))
    return lambda x, y: (x - x0) * a + (y - y0) * b <= ON_SIDE


def near_side(boundary: Floats, barriers: Sequence[Barrier], claims: Sequence[Floats]) -> Region:
    """The part of the polygon `boundary` (n, 2) that lies on the near side of the barriers.

    Each of `claims` (2, 2) is a point on the near side of a barrier and one on its far side. The first decides, then
    those that adjoin what is decided, in their order. None overrules an earlier one.
    """
    if half := _half_plane(barriers, claims[0]):
        return half
    import shapely

    plan = shapely.Polygon(boundary).buffer(10 * BESIDE, join_style="mitre")
    faces = _compartments(plan, [each.line for each in barriers])
    held = [[np.flatnonzero(shapely.intersects_xy(faces, *point)) for point in claim] for claim in claims]
    pairs = [(int(near[0]), int(far[0])) for near, far in held if len(near) and len(far)]
    is_near: dict[int, bool] = {}
    while pairs:
        pair = pairs.pop(next((i for i, pair in enumerate(pairs) if is_near.keys() & set(pair)), 0))
        is_near = dict(zip(pair, (True, False), strict=True)) | is_near
    openings = _openings(plan, faces, barriers) if len(is_near) < len(faces) else []
    while ways := [
        (share, length, not is_near[own], other)
        for share, length, own, other in openings
        if own in is_near and other not in is_near
    ]:
        *_, far, face = max(ways)
        is_near[face] = not far
    near = shapely.union_all([faces[face] for face in is_near if is_near[face]]).buffer(ON_SIDE, join_style="mitre")
    shapely.prepare(near)
    return lambda x, y: np.asarray(shapely.contains_xy(near, x, y))
