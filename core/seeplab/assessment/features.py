"""What makes a flow jump or kink as a lever moves. Given these, a preview has only smooth things left to learn."""

from collections.abc import Iterator

import numpy as np

from seeplab.arrays import Floats
from seeplab.site import layout
from seeplab.site.site import Site

_COLUMNS, _ROWS = 24, 240


def kinks(site: Site) -> list[float]:
    """Each from about 0 to 1."""
    return [*_cut_conduits(site).values(), *_left_open(site), *_dug(site)]


def _left_open(site: Site) -> Iterator[float]:
    """The share of the first curtain's plane that is not grouted, by transmissivity; and what the whole plane passes.

    Both turn sharply where the tip closes a pervious layer.
    """
    if not site.curtains:
        return
    curtain, (right, left) = site.curtains[0], site.domain.y
    _, across, height = layout.curtain_box(site, curtain)
    x = layout.middle_of(site, curtain)[0]
    y_edges = np.linspace(right, left, _COLUMNS + 1)
    y = (y_edges[:-1] + y_edges[1:]) / 2
    rock = np.minimum(layout.ground(site.domain, x, y), layout.foundation(site, x, y))
    z_edges = np.linspace(site.domain.bottom, np.maximum(rock, site.domain.bottom + 1), _ROWS + 1)
    points = np.stack(np.broadcast_arrays(x, y, (z_edges[:-1] + z_edges[1:]) / 2), -1)
    k = np.array([material.principal[0] for material in site.materials.values()])[layout.material_at(site, points)]
    grouted = np.diff(np.clip(z_edges, *height), axis=0) * np.diff(np.clip(y_edges, *across)) / np.diff(y_edges)
    path, grout = np.ptp(z_edges), np.minimum(k, site.materials[curtain.material].principal[0])
    whole = (k * np.diff(z_edges, axis=0)).sum()
    bare = max(1 - (k * grouted).sum() / whole, 0)
    through = (grouted / (curtain.thickness / path / grout + 1 / k)).sum() / whole
    yield from (np.sqrt(bare), 1 + np.log(bare + through) / 6)


def _cut_conduits(site: Site) -> dict[str, bool]:
    """Whether a curtain plugs each of the conduits that pass its plane."""
    cut: dict[str, bool] = {}
    for curtain in site.curtains if site.conduits else ():
        faces, across, height = layout.curtain_box(site, curtain)
        for conduit in site.conduits:
            for point in _passages(np.array(conduit.points, float), faces):
                inside = layout.in_box(point, (None, across, height))
                cut[conduit.name] = cut.get(conduit.name, False) or bool(inside)
    return cut


def _passages(points: Floats, planes: tuple[float, float]) -> Iterator[Floats]:
    for x in planes:
        offset = points[:, 0] - x
        for i in np.flatnonzero((offset[:-1] < 0) != (offset[1:] < 0)):
            yield points[i] + (points[i + 1] - points[i]) * offset[i] / (offset[i] - offset[i + 1])


def _dug(site: Site) -> Iterator[float]:
    """How much of the tunnel is dug without a ring, how much of each fault, and whether the face is in the ring."""
    if (tunnel := site.tunnel) is None:
        return
    start, end = site.domain.x
    if reach := layout.grouted_reach(site):
        ringed = float(np.clip(tunnel.face, *reach)) - reach[0]
        yield 2 * (tunnel.face - start - ringed) / (end - start)
        for depth in (tunnel.face - reach[0], reach[1] - tunnel.face):
            yield float(np.tanh(depth / (2 * tunnel.radius))) / 2 + 0.5
    for fault in site.faults[:3]:
        if crossing := layout.fault_crossing(site, fault):
            yield float(np.clip((tunnel.face - crossing[0]) / (crossing[1] - crossing[0]), 0, 1))
