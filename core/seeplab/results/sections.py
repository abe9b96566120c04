"""Flow through upright surfaces. Summing the edges that cross one conserves water exactly, which gradients do not."""

from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.discretize.conductance import slot_conductivities
from seeplab.geometry import TOUCH
from seeplab.results.solution import Solution
from seeplab.site.layout import within
from seeplab.site.waters import Section


@dataclass(frozen=True, eq=False)
class Crossing:
    """The flow out of a set of nodes, in parts: one for each cell's share of an edge, and each edge of a line."""

    flows: Floats
    places: Floats
    cells: Ints
    """-1 for a line's edge."""


def plan_positions(solution: Solution) -> Floats:
    """x and y of each node. One that spills counts as being where its water lands."""
    positions = solution.mesh.points[:, :2].copy()
    sides, tops = solution.problem.boundary.spill
    positions[sides] = positions[tops]
    return positions


def crossing(solution: Solution, source: Mask) -> Crossing:
    mesh = solution.mesh
    leaving = source[mesh.tail].astype(int) - source[mesh.head]
    flows, middles = leaving * solution.edge_flows, (mesh.points[mesh.tail] + mesh.points[mesh.head]) / 2
    cells, slots = np.nonzero((leaving[mesh.slots] != 0) & (mesh.slots >= 0))
    edges = mesh.slots[cells, slots]
    share = mesh.weights[cells, slots] * slot_conductivities(solution.site, mesh)[0][cells, slots]
    share /= np.bincount(edges, share)[edges]
    lines = len(mesh.stretch) + np.flatnonzero(leaving[len(mesh.stretch) :])
    places = (middles[edges] + mesh.points[mesh.cells[cells]].mean(1)) / 2
    return Crossing(
        np.r_[flows[edges] * share, flows[lines]], np.r_[places, middles[lines]], np.r_[cells, 0 * lines - 1]
    )


def _through(solution: Solution, section: Section, line: Floats) -> float:
    start, direction = line[0], line[1] - line[0]
    left = (plan_positions(solution) - start) @ [-direction[1], direction[0]] / np.linalg.norm(direction)
    flows = []
    for source in (left > TOUCH, left > -TOUCH):  # nodes on the line go to each side in turn
        if source.any() and not source.all():
            parts = crossing(solution, source)
            along = (parts.places[:, :2] - start) @ direction / (direction @ direction)
            flows.append(parts.flows[within(along, (0, 1)) & within(parts.places[:, 2], section.z)].sum())
    return float(np.mean(flows)) if flows else 0.0


def section_flows(solution: Solution) -> dict[str, float]:
    """m³/s through each of the site's sections, from the left of its line to the right."""
    flows = {}
    for section in solution.site.sections:
        line, mirror = np.array(section.line, float), solution.mesh.mirror
        flows[section.name] = _through(solution, section, line)
        if mirror is not None:
            flows[section.name] -= _through(solution, section, line * [1, -1] + [0, 2 * mirror])
    return flows
