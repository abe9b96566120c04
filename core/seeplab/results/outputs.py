"""The numbers that a study records of a solution, each with a stable id, in engineers' units."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from seeplab.columns import Column
from seeplab.discretize.boundary import SEEPAGE
from seeplab.results.conduits import conduit_flows
from seeplab.results.kinds import structures_of
from seeplab.results.output import Output, level_id, outflow_id
from seeplab.results.solution import Solution, dry_below
from seeplab.results.surroundings import surrounding_outputs
from seeplab.site.drives import drives
from seeplab.site.site import Site


def of_structures(site: Site) -> dict[str, Output]:
    """The outputs that the site's structures declare, and those of their effect on the surroundings, by id."""
    found = [output for structure in structures_of(site) for output in structure.outputs()]
    found += surrounding_outputs(site)
    if dug := {outflow_id(drive.name) for drive in drives(site)}:  # these take the place of those with the same id
        found += [replace(each, limits=("peak_inflow",)) for each in (*_outflows(site), *found) if each.id in dug]
    return {output.id: replace(output, unit=site.unit(output.unit)) for output in found}


def declared(site: Site) -> list[Output]:
    """Every output of the site: the borehole levels, the outflows, and then the results of its structures.

    No two have the same name: a borehole called "Leakage" beside a dam gives the output "Leakage level".
    """
    own = of_structures(site)
    outflows = [output for output in _outflows(site) if output.id not in own]
    levels = list(_levels(site, main=not any(output.main for output in own.values())))
    named = {output.id: output for output in _named_apart([*own.values(), *outflows, *levels])}
    return [named[output.id] for output in (*levels, *outflows, *own.values())]


def _levels(site: Site, main: bool) -> Iterator[Output]:
    def read(index: int, solution: Solution) -> float:
        return float(solution.readings[index])

    for index, hole in enumerate(site.boreholes):
        floor = dry_below(site, hole)
        dry = floor if np.isfinite(floor) else None
        yield Output(level_id(hole.name), hole.name, "m", "level", partial(read, index), main=main, dry_below=dry)


def _outflows(site: Site) -> Iterator[Output]:
    conduits = {conduit.name: index for index, conduit in enumerate(site.conduits)}

    def read(name: str, solution: Solution) -> float:
        return conduit_flows(solution)[conduits[name]].discharge if name in conduits else -solution.flows[name]

    budget = [name for name in site.outlets if name not in conduits] + [SEEPAGE] * (not site.saturated)
    for name in (*budget, *conduits, *(flux.name for flux in site.fluxes)):
        label = "Seepage" if name == SEEPAGE else name
        yield Output(outflow_id(name), f"{label} outflow", site.unit("m³/d"), "flow", partial(read, name))


def _named_apart(found: Iterable[Output]) -> Iterator[Output]:
    """An output whose name is taken has its kind added to it."""
    taken = set()
    for output in found:
        while output.name in taken:
            output = replace(output, name=f"{output.name} {output.kind}")
        taken.add(output.name)
        yield output


def outputs(solution: Solution, ids: Collection[str] | None = None) -> dict[Column, float]:
    """All outputs, or those with these `ids`, each in its column's unit. One that does not apply is NaN."""
    return {
        output.column: output.value(solution) for output in declared(solution.site) if ids is None or output.id in ids
    }
