"""The flow problem at each moment of a stage, on one mesh: its levels and rates, and its openings as far as built."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.discretize import non_darcy
from seeplab.discretize.boundary import boundary
from seeplab.discretize.conductance import with_walls
from seeplab.discretize.problem import flow_problem
from seeplab.discretize.timing import site_at
from seeplab.flow.problem import Conductance, FlowLaw, FlowProblem
from seeplab.mesh.cavities import only_dug
from seeplab.mesh.elements import Mesh
from seeplab.site.drives import works_at
from seeplab.site.site import Run, Site, Works
from seeplab.site.stages import diggable, earlier_stage, fits_mesh, openings


@dataclass(frozen=True, eq=False)
class Timeline:
    """A stage on a mesh, which may be that of a later stage. Its openings that are `absent` here stay shut."""

    site: Site
    mesh: Mesh
    absent: frozenset[str] = frozenset()

    @cached_property
    def earlier(self) -> "Timeline | None":
        """The stage that this one follows, if it can be solved on this mesh."""
        if (before := earlier_stage(self.site)) is None:
            return None
        if not fits_mesh(before, without(self.site, self.absent)):
            return None
        own = self.site.model_copy(update={"waters": before.waters, "transient": before.transient})
        return Timeline(own, self.mesh, frozenset(openings(self.site)) - set(openings(before)))

    @property
    def end(self) -> float:
        """In seconds. A steady stage has only its time zero."""
        return self.site.transient.duration if self.site.transient else 0.0

    @cached_property
    def _complete(self) -> FlowProblem:
        return flow_problem(self.site, self.mesh)

    def shut_at(self, time: float) -> frozenset[str]:
        """The names of the openings that are not there."""
        new = self.site.transient.new if self.site.transient and time <= 0 else None
        return self.absent | set(new or ())

    def mesh_at(self, time: float) -> Mesh:
        """Its mesh, with the ground still in each cavern and pit that is not yet dug."""
        shut = self.shut_at(time)
        return only_dug(self.mesh, np.array([part.name not in shut for part in self.site.cavities], bool))

    def at(self, time: float) -> tuple[Site, FlowProblem]:
        """The site and its equations without storage. At time zero they are those of the state that it starts from."""
        if time <= 0 and self.earlier:
            return self.earlier.at(self.earlier.end)
        site, problem = site_at(self.site, time), self._complete
        shut, mesh = self.shut_at(time), self.mesh_at(time)
        if undug := [part.name for part in site.cavities if part.name in shut]:
            problem = flow_problem(without(site, undug), mesh)
            problem = replace(problem, boundary=replace(problem.boundary, names=[*problem.boundary.names, *undug]))
        elif site != self.site:
            problem = replace(problem, boundary=boundary(site, mesh, problem.boundary))
        works = works_at(self.site, time) | dict.fromkeys(shut & diggable(site).keys(), Works((), ()))
        if works and isinstance(site.transient, Run):
            site = site.model_copy(update={"transient": site.transient.model_copy(update={"works": works})})
            law = problem.law and partial(non_darcy.conductance_at, site, mesh)
            problem = replace(problem, conductance=with_walls(site, mesh, problem.conductance), law=law)
        return site, _shut(problem, shut) if shut else problem


def without(site: Site, names: Collection[str]) -> Site:
    """The site without the structures that have these names."""
    kept: dict[str, object] = {}
    for key in {each.key for each in site.structures if each.name in names}:
        parts = getattr(site, key)
        kept[key] = tuple(part for part in parts if part.name not in names) if isinstance(parts, tuple) else None
    return site.model_copy(update=kept)


def _shut(problem: FlowProblem, names: Collection[str]) -> FlowProblem:
    """The problem in which the named openings take no water. A node that is then joined to nothing is held fixed."""
    network, conditions = problem.network, problem.boundary
    owned = np.isin(conditions.owner, [conditions.names.index(name) for name in names])
    cut = (own := owned & network.in_opening)[network.tail] | own[network.head]
    conductance = _without_edges(problem.conductance, cut)
    alone = network.in_opening & (network.meeting @ conductance.direct == 0)
    conditions = replace(
        conditions,
        fixed=(conditions.fixed & ~owned) | alone,
        exposed=conditions.exposed & ~owned & ~alone,
        pressure=conditions.pressure * ~owned,
        sources=tuple(replace(each, rate=each.rate * (each.name not in names)) for each in conditions.sources),
    )
    law = problem.law and partial(_law_without_edges, problem.law, cut)
    return replace(problem, conductance=conductance, boundary=conditions, law=law)


def _without_edges(conductance: Conductance, cut: Mask) -> Conductance:
    return replace(conductance, direct=conductance.direct * ~cut)


def _law_without_edges(law: FlowLaw, cut: Mask, earlier: Conductance, drops: Floats) -> Conductance:
    return _without_edges(law(earlier, drops), cut)
