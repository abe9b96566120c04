"""What a dam engineer reads from a solution: leakage, gradients and uplift."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.flow.pipes import GRAVITY
from seeplab.geometry import TOUCH
from seeplab.mesh.planes import EXIT_LENGTH
from seeplab.results.sections import crossing, plan_positions
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.site import Site

BANKS = ("Left bank", "Riverbed", "Right bank")
PATHS = ("Curtain", "Bedrock", "Conduits", "Dam body")


@dataclass(frozen=True)
class Leakage:
    """m³/s across the dam's axis, downstream."""

    parts: dict[tuple[str, str], float]
    """By bank and path."""
    drains: dict[str, float]
    """What each row of drains and each gallery takes, whichever side of the axis it comes from."""
    upstream: dict[str, float]
    """The budget of the ground upstream of the axis, which adds up to the same total."""

    @property
    def total(self) -> float:
        return sum(self.parts.values())


@dataclass(frozen=True)
class ExitGradient:
    """The steepest gradient out of the ground downstream, as a mean over `length`: at a corner it has no bound."""

    value: float
    point: tuple[float, float, float]
    length: float


@dataclass(frozen=True, eq=False)
class Uplift:
    """Under the dam's highest section. Pressures are in metres of water."""

    y: float
    x: Floats
    z: Floats
    """The concrete's underside, on which the pressure acts."""
    pressure: Floats
    tailwater: float

    @property
    def force(self) -> float:
        """kN for each metre of dam."""
        return GRAVITY * float(np.trapezoid(self.pressure, self.x))


def _axis(site: Site) -> float | None:
    """The x at which leakage is counted: inside the first curtain under the dam, or else just behind the dam's face."""
    for curtain in site.curtains:
        if layout.gap_to_dam(site, curtain) == 0:
            return layout.middle_of(site, curtain)[0] + 1e-6
    return layout.dam_edges(site, site.dam)[0] + 1e-6 if site.dam else None


def _bank(site: Site, x: float, y: Floats) -> Ints:
    right, left = layout.riverbed_span(site, x)
    return np.where(y > left, 0, np.where(y < right, 2, 1))


def leakage(solution: Solution) -> Leakage | None:
    site, fill = solution.site, solution.mesh.fill
    if (x := _axis(site)) is None:
        return None
    upstream = plan_positions(solution)[:, 0] < x
    parts = crossing(solution, upstream)
    path = np.ones(len(parts.cells), int)
    for _, cells in fill.grouted:
        path[np.isin(parts.cells, cells)] = 0
    if site.dam:
        path[fill.material[parts.cells] == list(site.materials).index(site.dam.material)] = 3
    path[parts.cells < 0] = 2
    kinds = _bank(site, x, parts.places[:, 1]) * len(PATHS) + path
    sums = np.bincount(kinds, parts.flows)
    budget = solution.budget_of(upstream)
    return Leakage(
        {(BANKS[kind // len(PATHS)], PATHS[kind % len(PATHS)]): float(sums[kind]) for kind in np.unique(kinds)},
        {part.name: -solution.flows[part.name] for part in (*site.drains, *site.galleries)},
        {name: float(flow) for name, flow in budget.items() if flow},
    )


def _plugs(solution: Solution, curtain: int) -> Floats:
    """For each place where a curtain plugs a conduit: its y and z, and the head that the plug holds, in metres."""
    mesh, found = solution.mesh, []
    head = np.maximum(solution.head, mesh.points[:, 2])
    for line in (line for line in mesh.lines if line.kind == "conduits"):
        for owner, edges in groupby(zip(line.plugs, line.edges, strict=True), key=itemgetter(0)):
            if owner == curtain:
                own = [edge for _, edge in edges]
                nodes = np.r_[mesh.tail[own], mesh.head[own]]
                found.append((*mesh.points[nodes, 1:].mean(0), np.ptp(head[nodes])))
    return np.reshape(found, (-1, 3))


def curtain_gradients(solution: Solution) -> dict[str, float]:
    """For each bank: the mean gradient through a curtain's thickness, where that is steepest, plugs included."""
    site = solution.site
    steepest: dict[str, float] = {}
    for number, curtain in enumerate(site.curtains):
        faces, across, height = layout.curtain_box(site, curtain)
        _, y, z = solution.columns.planes
        y, z = (a.ravel() for a in np.meshgrid(y[layout.within(y, across)], z[layout.within(z, height)]))
        heads = [np.maximum(solution.head_at(np.column_stack([0 * y + x, y, z])), z) for x in faces]
        y, z, held = np.r_[np.column_stack([y, z, abs(heads[0] - heads[1])]), _plugs(solution, number)].T
        gradient = held / curtain.thickness
        valid = np.isfinite(gradient) & (z <= layout.foundation(site, layout.middle_of(site, curtain)[0], y) + TOUCH)
        for index, bank in enumerate(BANKS):
            if (own := valid & (_bank(site, layout.middle_of(site, curtain)[0], y) == index)).any():
                steepest[bank] = max(steepest.get(bank, 0.0), float(gradient[own].max()))
    return steepest


def exit_gradient(solution: Solution) -> ExitGradient | None:
    site, mesh = solution.site, solution.mesh
    if (axis := _axis(site)) is None:
        return None
    start = layout.dam_edges(site, site.dam)[2] if site.dam else axis
    length = min(EXIT_LENGTH, mesh.height / 20)
    outlets = mesh.on_ground & (solution.inflows < 0) & (mesh.points[:, 0] >= start - TOUCH)
    points = mesh.points[outlets]
    x, y, _ = points.T
    points = points[points[:, 2] <= layout.ground(site.domain, x, y) + 1e-3 * length]
    x, y, _ = points.T
    slopes = [
        layout.ground(site.domain, x + dx, y + dy) - layout.ground(site.domain, x - dx, y - dy)
        for dx, dy in np.eye(2) * length / 2
    ]
    inward = np.column_stack([*slopes, np.full(len(x), -length)])
    inner = points + length * inward / np.linalg.norm(inward, axis=1, keepdims=True)
    gradient = np.nan_to_num((solution.head_at(inner) - mesh.grid.interpolate(solution.head, points)) / length)
    if not (gradient > 0).any():
        return ExitGradient(0.0, (start, *layout.lowest_ground(site, start)), length)
    return ExitGradient(float(gradient.max()), tuple(points[gradient.argmax()].tolist()), length)


def uplift(solution: Solution) -> Uplift | None:
    site = solution.site
    if (dam := site.dam) is None:
        return None
    y = layout.highest_section(site, dam).heel[1]
    planes = solution.columns.planes[0]
    x = planes[layout.within(planes, layout.dam_edges(site, dam)[::2])]
    z = np.minimum(layout.foundation(site, x, y), layout.ground(site.domain, x, y))
    pressure = np.maximum(np.nan_to_num(solution.pressure_at(np.column_stack([x, 0 * x + y, z]))), 0)
    return Uplift(y, x, z, pressure, float(np.nan_to_num(layout.open_water(site, x[-1] + 1e-3, y) - z[-1])))
