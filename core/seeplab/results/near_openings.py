"""Heads closer to an opening than the mesh resolves."""

from collections.abc import Sequence

import numpy as np

from seeplab.arrays import Floats
from seeplab.geometry.solids import Solid
from seeplab.mesh.columns import Columns
from seeplab.mesh.elements import Mesh


def radial_heads(mesh: Mesh, grid: Columns, head: Floats, points: Floats, barriers: Sequence[Solid]) -> Floats:
    """The head in metres at points (n, 3), from that at every node.

    Beside an opening it follows the logarithm of radial flow, and not a straight line from node to node. In the bore it
    is the opening's own.
    """
    nodes, weights = grid.stencil(points, barriers)
    heads = (weights * head[nodes]).sum(1)
    main = nodes[np.arange(len(nodes)), np.nan_to_num(weights).argmax(1)]
    for line in mesh.lines:
        for near in line.near:
            close = np.zeros(len(head), bool)
            close[near.nodes] = True
            own = np.flatnonzero(close[main])
            along, _, _ = near.cylinder.coordinates(points[own])
            on_mesh = np.where(weights[own] > 1e-8, weights[own] * np.maximum(near.at(nodes[own]), 0), 0).sum(1)
            beside = np.isfinite(on_mesh) & (along > -1e-6) & (along < near.cylinder.length + 1e-6)
            if not len(own := own[beside]):
                continue
            stations = mesh.points[line.nodes] - near.cylinder.start
            nearest = (np.square(stations).sum(1) - 2 * (points[own] - near.cylinder.start) @ stations.T).argmin(1)
            inner, exact = head[line.nodes[nearest]], np.maximum(near.cylinder.potential(points[own]), 0)
            heads[own] = inner + (heads[own] - inner) * exact / np.maximum(on_mesh[beside], 1e-9)
    return heads
