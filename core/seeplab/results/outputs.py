"""The numbers that a study records of a solution, by name and in engineers' units."""

from collections.abc import Callable

import numpy as np

from seeplab.columns import Column, Kind
from seeplab.discretize.boundary import SEEPAGE, TUNNEL
from seeplab.results import dams, tunnels
from seeplab.results.conduits import conduit_flows
from seeplab.results.solution import Solution, dry_below
from seeplab.site.site import Site
from seeplab.units import SIZE

Reader = Callable[[Solution], float | None]
"""It gives None where the output does not apply."""
GROUTED_INFLOW, WORST_INFLOW = "Inflow of the grouted reach", "Inflow of the worst reach"
RING_PRESSURE = "Pressure on the ring"
_CONDITIONS = {GROUTED_INFLOW: tunnels.face_is_in_ring, RING_PRESSURE: tunnels.face_is_at_ring}


def outflow_name(name: str) -> str:
    """The output that holds the flow out of the ground at a water, drain, well, conduit or the tunnel."""
    return {TUNNEL: "Inflow", SEEPAGE: "Seepage outflow"}.get(name, f"{name} outflow")


def _column(name: str, unit: str, kind: Kind = "flow", main: bool = False) -> Column:
    return Column(name, unit, "output", kind, main=main)


def _attribute(result: Callable[[Solution], object], name: str) -> Reader:
    return lambda solution: getattr(result(solution), name)


def readers(site: Site) -> dict[Column, Reader]:
    """Each output that the site has, and how to read it in SI units."""
    found: dict[Column, Reader] = {}

    def level(index: int) -> Reader:
        return lambda solution: float(solution.readings[index])

    def outflow(name: str) -> Reader:
        return lambda solution: -solution.flows[name]

    def discharge(index: int) -> Reader:
        return lambda solution: conduit_flows(solution)[index].discharge

    for index, hole in enumerate(site.boreholes):
        floor = dry_below(site, hole)
        column = Column(
            hole.name, "m", "output", "level", main=not site.tunnel, dry_below=floor if np.isfinite(floor) else None
        )
        found[column] = level(index)
    outlets = [part.name for part in (*site.waters, *site.drains, *site.galleries, *site.wells)]
    found |= {_column(outflow_name(name), "m³/d"): outflow(name) for name in outlets + [SEEPAGE] * (not site.saturated)}
    found |= {_column(outflow_name(each.name), "m³/d"): discharge(index) for index, each in enumerate(site.conduits)}
    if site.dam or site.curtains:
        found[_column("Leakage", "m³/d")] = _attribute(dams.leakage, "total")
        found[_column("Exit gradient", "", "gradient")] = _attribute(dams.exit_gradient, "value")
    if site.curtains:
        found[_column("Curtain gradient", "", "gradient")] = lambda s: max(
            dams.curtain_gradients(s).values(), default=0
        )
    if site.dam:
        found[_column("Uplift", "kN/m", "force")] = _attribute(dams.uplift, "force")
    if site.tunnel:
        found[_column("Inflow per metre dug", "m³/(m·d)", main=True)] = _attribute(tunnels.inflow, "per_metre")
        found[_column(outflow_name(TUNNEL), "m³/d")] = _attribute(tunnels.inflow, "total")
        found[_column("Inflow near the face", "m³/d")] = _attribute(tunnels.inflow, "near_face")
        found[_column(WORST_INFLOW, "m³/(m·d)")] = lambda solution: tunnels.inflow(solution).worst_reach.per_metre
    if site.tunnel and site.tunnel.grout:
        found[_column(GROUTED_INFLOW, "m³/(m·d)")] = _attribute(tunnels.inflow, "grouted")
        found[_column(RING_PRESSURE, "m", "length")] = _attribute(tunnels.inflow, "ring_pressure")
    return found


def applicable(site: Site) -> list[Column]:
    """The site's outputs that have a value. Those of a grout ring have none until the tunnel's face is there."""
    return [column for column in readers(site) if column.name not in _CONDITIONS or _CONDITIONS[column.name](site)]


def outputs(solution: Solution, names: tuple[str, ...] | None = None) -> dict[Column, float]:
    """All outputs, or the named ones, each in its column's unit. One that does not apply is NaN."""
    return {
        column: np.nan if (value := read(solution)) is None else value / SIZE.get(column.unit, 1.0)
        for column, read in readers(solution.site).items()
        if names is None or column.name in names
    }
