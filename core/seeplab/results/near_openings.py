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
    for line in mesh.lines:
        for near in line.near:
            along, _, _ = near.cylinder.coordinates(points)
            on_lattice = np.where(weights > 0, weights * np.maximum(near.at(nodes), 0), 0).sum(1)
            beside = np.flatnonzero(np.isfinite(on_lattice) & (along > -1e-6) & (along < near.cylinder.length + 1e-6))
            if not len(beside):
                continue
            nearest = np.square(points[beside, None] - mesh.points[line.nodes]).sum(2).argmin(1)
            inner, exact = head[line.nodes[nearest]], np.maximum(near.cylinder.potential(points[beside]), 0)
            heads[beside] = inner + (heads[beside] - inner) * exact / np.maximum(on_lattice[beside], 1e-9)
    return heads
