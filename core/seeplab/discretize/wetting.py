"""Which nodes each water covers, where rain falls, and which ground neither reaches."""

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.columns import Columns
from seeplab.mesh.elements import Mesh
from seeplab.site import layout
from seeplab.site.flooding import waters_at
from seeplab.site.site import Site
from seeplab.site.waters import Water


def _on_side(site: Site, mesh: Mesh, water: Water) -> Ints:
    x, y, bottom = site.domain.x, site.domain.y, site.domain.bottom
    faces = {"xmin": (0, x[0]), "xmax": (0, x[1]), "ymin": (1, y[0]), "ymax": (1, y[1]), "bottom": (2, bottom)}
    axis, position = faces[water.face]
    return np.flatnonzero(abs(mesh.points[: mesh.ground_nodes, axis] - position) < TOUCH)


def water_levels(site: Site, mesh: Mesh) -> tuple[Ints, Floats]:
    """For each node, the index of the water that it belongs to, or -1, and that water's level there in metres.

    A water on the ground has the nodes that it covers, and one on a side has all within its ranges. The later wins.
    """
    owner, level = np.full(len(mesh.points), -1), np.full(len(mesh.points), -np.inf)
    ground = np.flatnonzero(mesh.on_ground)
    x, y, z = mesh.points[ground].T
    standing, heights = waters_at(site, x, y)
    for index, water in enumerate(site.waters):
        if water.face == "ground":
            covered = (standing == index) & (heights >= z - TOUCH)
            nodes, own = ground[covered], heights[covered]
        else:
            nodes = _on_side(site, mesh, water)
            own = layout.water_level(water, mesh.points[nodes, 0], mesh.points[nodes, 1])
            nodes, own = nodes[~np.isnan(own)], own[~np.isnan(own)]
            if not nodes.size:
                raise InputError(f"The water '{water.name}' touches no part of the model.", f"waters.{index}")
        owner[nodes], level[nodes] = index, own
    return owner, level


def unreached(site: Site, mesh: Mesh, fixed: Mask, exposed: Mask, inflow: Floats) -> Mask:
    """The nodes of each piece of ground that no water reaches, and which therefore has no level.

    Only a terrain's cells without data can cut the ground into pieces. A piece is reached if it has a `fixed` head, or
    an `inflow` (m³/s) and an `exposed` node to leave by. Every argument and the result have one value a node.
    """
    filled = site.transient and site.transient.initial is not None
    if filled or not isinstance(mesh.grid, Columns) or mesh.grid.plan.all():
        return np.zeros(len(fixed), bool)
    from scipy.sparse.csgraph import connected_components

    links = sp.coo_array((np.ones(len(mesh.tail), bool), (mesh.tail, mesh.head)), (len(fixed),) * 2)
    _, piece = connected_components(links, directed=False)
    held, fed, drained = (np.bincount(piece, values) > 0 for values in (fixed, inflow, exposed))
    return ~(held | (fed & drained))[piece]


def rain(site: Site, mesh: Mesh) -> Floats:
    """Each quarter of a cell of the plan that is land feeds the top node at its corner."""
    inflow = np.zeros(len(mesh.points))
    if site.domain.recharge and isinstance(grid := mesh.grid, Columns):
        x, y, _ = grid.planes
        i, j = np.nonzero(grid.plan)
        dx, dy = np.diff(x)[i], np.diff(y)[j]
        for a, b in np.ndindex(2, 2):
            quarter = x[i] + dx * (1 + 2 * a) / 4, y[j] + dy * (1 + 2 * b) / 4
            land = np.isnan(layout.open_water(site, *quarter)) & np.isinf(layout.foundation(site, *quarter))
            inflow[grid.top[i + a, j + b]] += site.domain.recharge * land * dx * dy / 4
    return inflow
