"""The flow of named springs, as their part of all that seeps from the ground."""

from typing import TYPE_CHECKING

import numpy as np

from seeplab.discretize.boundary import SEEPAGE

if TYPE_CHECKING:
    from seeplab.results.solution import Solution


def spring_flows(solution: "Solution") -> dict[str, float]:
    """The m³/s into the ground at each spring, which is never positive.

    A node of the ground counts by about the share of its area that lies in the spring's circle, so that the flow does
    not jump with the mesh. The mouth of a conduit counts wholly or not at all. Springs that overlap share the water.
    """
    springs, boundary, mesh, grid = solution.site.springs, solution.problem.boundary, solution.mesh, solution.columns
    nodes = np.flatnonzero((boundary.owner == boundary.names.index(SEEPAGE)) & (solution.reactions != 0))
    widths = np.full(len(mesh.points), 1e-9)
    widths[grid.top] = np.sqrt(grid.plan.areas)
    places = np.array([(each.x, each.y, each.radius) for each in springs])
    within = places[:, 2:] - np.linalg.norm(mesh.points[nodes, :2] - places[:, None, :2], axis=2)
    shares = np.clip(0.5 + within / widths[nodes], 0, 1)
    flows = shares / np.maximum(shares.sum(0), 1) @ solution.reactions[nodes]
    return {each.name: float(flow) + 0.0 for each, flow in zip(springs, flows, strict=True)}
