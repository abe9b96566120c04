"""The faces of a model, and the part of one that a water or a flux has.

The sides follow the domain's outline. Each stretch of it belongs to the one of xmin, xmax, ymin and ymax that it most
nearly faces, so on a rectangle those are its four sides. "side" is all of them.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Mask
from seeplab.geometry.polygons import ON_SIDE, rectangle, ring
from seeplab.geometry.polylines import rightwards
from seeplab.site import layout
from seeplab.site.domain import Domain
from seeplab.site.site import Site
from seeplab.site.waters import Window

_HAIR = 1e-9
_SAMPLES = 1001


def facing(face: str, normals: Floats) -> Mask:
    """Whether sides with the outward `normals` (n, 2 or 3) belong to a face. One at 45° belongs to xmin or xmax."""
    if face == "side":
        return np.ones(len(normals), bool)
    x, y = normals[:, 0], normals[:, 1]
    across_x, own = abs(x) >= abs(y) - 1e-6, x if face[0] == "x" else y
    return (across_x == (face[0] == "x")) & ((own > 0) == face.endswith("max"))


def side_segments(domain: Domain, face: str) -> Floats:
    """(n, 2, 2): the two ends in plan of each straight stretch of a side face, anticlockwise round the model."""
    edge = domain.boundary
    return np.stack([edge[:-1], edge[1:]], 1)[facing(face, rightwards(edge))]


def on_side(domain: Domain, face: str, x: ArrayLike, y: ArrayLike, reach: float = ON_SIDE) -> Mask:
    """Whether points in plan lie within `reach` metres of a side face, in the shape of `x` and `y`."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    if domain.outline is None:
        sides = {"xmin": (x, domain.x[0]), "xmax": (x, domain.x[1]), "ymin": (y, domain.y[0]), "ymax": (y, domain.y[1])}
        return np.any([abs(own - at) <= reach for name, (own, at) in sides.items() if face in (name, "side")], 0)
    import shapely

    lines = shapely.MultiLineString(list(side_segments(domain, face)))
    return np.asarray(shapely.contains_xy(lines.buffer(reach, quad_segs=2), x, y))


def in_plan(domain: Domain, window: Window) -> Any:
    """The window's part of the plan, as a Shapely geometry. A range that is one value has a hair's width."""
    import shapely

    x, y = (np.add(own or whole, (-_HAIR, _HAIR)) for own, whole in ((window.x, domain.x), (window.y, domain.y)))
    box = shapely.Polygon(rectangle(tuple(x), tuple(y)))
    if window.outline is None:
        return box
    return box & shapely.Polygon(ring(window.outline)).buffer(ON_SIDE * window.on_a_side, join_style="mitre")


def side_parts(domain: Domain, window: Window) -> list[Floats]:
    """The straight stretches (2, 2) of the model's edge that lie in a window on a side, whatever its range `z`."""
    import shapely

    inside = shapely.intersection(shapely.linestrings(side_segments(domain, window.face)), in_plan(domain, window))
    return [shapely.get_coordinates(part)[[0, -1]] for part in shapely.get_parts(inside) if part.length > 10 * ON_SIDE]


def extent(site: Site, window: Window) -> tuple[float, Floats]:
    """The window's area in m², and a point (3,) in it. On the ground and the bottom that is its area in plan."""
    domain = site.domain
    if not window.on_a_side:
        import shapely

        part = in_plan(domain, window) & shapely.Polygon(domain.boundary)
        if part.area <= 10 * _HAIR * part.length:
            return 0.0, np.full(3, np.nan)
        x, y = shapely.get_coordinates(part.representative_point())[0]
        area = part.area
        if domain.has_gaps:
            places = np.meshgrid(*np.linspace(part.bounds[:2], part.bounds[2:], 402)[1:-1].T)
            inside = shapely.contains_xy(part, *places)
            area *= layout.covered(domain, *places)[inside].mean() if inside.any() else 1
        return area, np.array([x, y, domain.bottom if window.face == "bottom" else layout.surface(site, x, y)])
    low, high = np.maximum(window.z or (-np.inf, np.inf), domain.bottom)
    area, tallest, point = 0.0, 0.0, np.full(3, np.nan)
    for start, end in side_parts(domain, window):
        places = start + ((np.arange(_SAMPLES) + 0.5) / _SAMPLES)[:, None] * (end - start)
        heights = np.clip(layout.surface(site, *places.T), low, high) - low
        heights *= layout.covered(domain, *places.T) if domain.has_gaps else 1
        area += float(heights.mean() * np.linalg.norm(end - start))
        if heights.max() > tallest:
            best = _SAMPLES // 2 if heights[_SAMPLES // 2] else heights.argmax()
            tallest, point = heights.max(), np.r_[places[best], low + heights[best] / 2]
    return area, point
