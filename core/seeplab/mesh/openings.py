"""Where the wells, drain holes, galleries and conduits of a site run: their axes, in the ground."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np

from seeplab.arrays import Floats
from seeplab.mesh.polylines import arc_lengths, buried_parts, nearest_on, points_at
from seeplab.site import layout
from seeplab.site.site import Site

Kind = Literal["conduits", "drains", "galleries", "wells"]
KINDS: tuple[Kind, ...] = ("wells", "conduits", "drains", "galleries")


@dataclass(frozen=True, eq=False)
class Opening:
    """Entry `index` of the site's list `kind`, or one buried part of it."""

    kind: Kind
    index: int
    axes: tuple[Floats, ...]
    """Polylines (n, 3): one, or one for each hole of a row. Those of holes and wells run upwards."""
    radius: float
    spacing: float | None = None
    """Along y, from each hole of a row to the next."""


def _upright(site: Site, x: float, y: float, bottom: float, top: float) -> Iterator[Floats]:
    bottom, top = max(bottom, site.domain.bottom), min(top, float(layout.surface(site, x, y)))
    if top - bottom > 1e-3 and layout.covered(site.domain, x, y):
        yield np.array([[x, y, bottom], [x, y, top]])


def _with_junctions(site: Site) -> list[Floats]:
    """The conduits' polylines. A point of one that lies in the bore of another becomes a point of both."""
    lines = [np.array(conduit.points, float) for conduit in site.conduits]
    for a, b in permutations(range(len(lines)), 2):
        bore = (site.conduits[a].diameter + site.conduits[b].diameter) / 2
        for point in site.conduits[a].points:
            distance, vertices = nearest_on(lines[b], np.array(point)), arc_lengths(lines[b])
            nearest = points_at(lines[b], np.array([distance]))[0]
            if np.linalg.norm(nearest - point) <= bore:
                if abs(vertices - distance).min() > bore:
                    lines[b] = np.insert(lines[b], np.searchsorted(vertices, distance), nearest, axis=0)
                joint = lines[b][np.linalg.norm(lines[b] - nearest, axis=1).argmin()]
                lines[a][np.linalg.norm(lines[a] - point, axis=1).argmin()] = joint
    return lines


def openings(site: Site) -> Iterator[Opening]:
    """Every opening, in the order of KINDS. One that lies wholly outside the ground is left out."""
    for index, well in enumerate(site.wells):
        for axis in _upright(site, well.x, well.y, *(well.z or (-np.inf, np.inf))):
            yield Opening("wells", index, (axis,), well.radius)
    for index, points in enumerate(_with_junctions(site)):
        for axis in buried_parts(site, points):
            yield Opening("conduits", index, (axis,), site.conduits[index].diameter / 2)
    for index, row in enumerate(site.drains):
        holes, top = layout.hole_positions(row), np.inf if row.top is None else row.top
        if axes := tuple(
            axis for y in holes for axis in _upright(site, layout.middle_of(site, row)[0], y, row.bottom, top)
        ):
            yield Opening("drains", index, axes, row.radius, arc_lengths(layout.drawn_line(site, row))[-1] / len(holes))
    for index, gallery in enumerate(site.galleries):
        for axis in buried_parts(site, np.array(gallery.points, float)):
            yield Opening("galleries", index, (axis,), gallery.radius)
