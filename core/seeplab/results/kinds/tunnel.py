"""A tunnel with its grout ring: the inflow and the ring's load, the ring's sizes, and the positions of the face."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.results import tunnels
from seeplab.results.kinds.base import Detail, Load, StructureKind, highest_waters
from seeplab.results.output import Output, outflow_id
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.bores import Bore, bore_of
from seeplab.site.design_variables import DESIGN, DesignVariable, linear_variable
from seeplab.site.factors import factors
from seeplab.site.project import Project
from seeplab.site.site import Site
from seeplab.site.structures import Tunnel
from seeplab.site.targets import value_at, with_value

_IN_RING = "the face is in the grout ring"
_RADII = np.outer([-1, 1], [0, 0.4, 0.7, 0.9, 1.02, 1.2, 1.45, 1.75, 2.1, 2.6, 3.3, 4.2]).ravel()
"""Distances from the axis or the face that crowd towards the wall, where heads change fastest."""
PER_METRE = "m³/(m·d)"


class TunnelKind(StructureKind[Tunnel]):
    noun, order = "Tunnel", 30

    @cached_property
    def bore(self) -> Bore:
        return bore_of(self.site, self.part)

    def _reader(self, attribute: str) -> Callable[[Solution], float | None]:
        return lambda solution: attrgetter(attribute)(tunnels.inflow(solution, self.name))

    def outputs(self) -> Iterator[Output]:
        """Each of `[[tunnels]]` has its name in the ids and the names of its outputs."""
        for output in self._outputs():
            if self.part is not self.site.tunnel:
                named = output.id if output.id == outflow_id(self.name) else f"{output.id}:{self.name}"
                output = replace(output, id=named, name=f"{self.name}: {output.name.lower()}")
            yield output

    def _outputs(self) -> Iterator[Output]:
        """With a ring, its own inflow and load take the place of the mean inflow among the key figures and checks."""
        bare, read = not self.part.all_rings, self._reader
        yield Output(
            "inflow_per_metre",
            "Inflow per metre dug",
            PER_METRE,
            "flow",
            read("per_metre"),
            rank=25 if bare else None,
            limits=("inflow",) if bare else (),
            main=self.part is self.site.all_tunnels[0],
        )
        yield Output(outflow_id(self.name), "Inflow", "m³/d", "flow", read("total"), rank=23, predicted=True)
        yield Output(
            "inflow_near_face", "Inflow near the face", "m³/d", "flow", read("near_face"), rank=24 if bare else None
        )
        yield Output(
            "worst_inflow",
            "Inflow of the worst reach",
            PER_METRE,
            "flow",
            read("worst_reach.per_metre"),
            rank=21,
            limits=("worst_inflow", "inflow"),
        )
        if self.part.all_linings:
            yield Output(
                "lining_pressure",
                "Pressure on the lining",
                "m",
                "length",
                read("lining_pressure"),
                rank=22,
                limits=("lining_pressure",),
                remedy="a drained lining",
                applies=tunnels.is_lined(self.bore),
                condition="the face has reached the lined reach",
            )
        if bare:
            return
        yield Output(
            "grouted_inflow",
            "Inflow of the grouted reach",
            PER_METRE,
            "flow",
            read("grouted"),
            rank=20,
            limits=("inflow",),
            predicted=True,
            applies=tunnels.face_is_in_ring(self.bore),
            condition=_IN_RING,
        )
        yield Output(
            "ring_pressure",
            "Pressure on the ring",
            "m",
            "length",
            read("ring_pressure"),
            rank=22,
            limits=("ring_pressure",),
            remedy="a more pervious ring",
            applies=tunnels.face_is_at_ring(self.bore),
            condition=_IN_RING,
        )

    def mesh_profile(self, solution: Solution) -> tuple[Floats, Floats]:
        """Just above the crown."""
        inflow = tunnels.inflow(solution, self.name)
        return inflow.chainage[np.isfinite(crown := inflow.crown)], crown[np.isfinite(crown)]

    @property
    def _axis(self) -> Floats:
        return self.bore.at(np.linspace(self.bore.start, self.bore.end, 201))

    @property
    def _ground_over_axis(self) -> Floats:
        return layout.ground(self.site.domain, *self._axis.T[:2])

    def variables(self, project: Project) -> Iterator[DesignVariable]:
        """A size of the ring that is a factor is previewed over the factor's range."""
        tunnel, domain, shortest, (start, end) = (
            self.part,
            self.site.domain,
            self.site,
            (self.bore.start, self.bore.end),
        )
        if grout := tunnel.grout:
            ranges, room = {factor.target: factor.column.bounds for factor in factors(project)}, np.inf
            if self.site.in_rings:
                _, y, z = self.bore.line[0]
                room = min(y - domain.y[0], domain.y[1] - y, z - domain.bottom, self._ground_over_axis.min() - z)
            sizes = {
                "thickness": ("Ring thickness", grout.thickness, 0.2 * grout.thickness, 0.9 * (room - tunnel.radius))
            }
            if grout.advance is not None:
                sizes["advance"] = ("Advance grouting length", grout.advance, 0, end - start)
            for key, (name, base, least, most) in sizes.items():
                target, usual = f"{self.path}.grout.{key}", base or 4 * tunnel.radius
                low, high = ranges.get(target) or (0.4 * base, min(2 * usual, most))
                shortest = with_value(shortest, target, low)
                track = min(least, low), max(min(2.4 * usual, most), high)
                yield linear_variable(name, target, DESIGN, base, track, (low, high), grout_sign=1)
            yield self.grout_variable(grout.material)
        if tunnel.face is None:
            return
        rim, ringed = (end - start) / 20, shortest.all_tunnels[self.site.all_tunnels.index(tunnel)]
        low, high = bore_of(shortest, ringed).grouted_reach or (start + 4 * rim, end - 4 * rim)
        # The inflow jumps as the face enters or leaves the ring, so the preview keeps well inside the shortest one.
        track, sampled = (start + rim, end - rim), (low + 2 * tunnel.radius, high - tunnel.radius)
        yield linear_variable("Face position", f"{self.path}.face", DESIGN, tunnel.face, track, sampled)

    def loads(self) -> Iterator[Load]:
        """A water that keeps all the ground round a tunnel saturated has to stay over the ground."""
        for water in highest_waters(self.site)[:1] if self.site.in_rings else ():
            level = value_at(water, "level")
            yield Load(water, level - self.bore.line[0, 2], min(level, float(self._ground_over_axis.max())), np.inf)

    def grouted_volume(self) -> float:
        ends = self.bore.layer_ends
        radii = self.bore.radii((ends[1:] + ends[:-1]) / 2)
        return float(np.pi * (radii.grouted**2 - radii.excavated**2) @ np.diff(ends))

    def preview_features(self) -> Iterator[float]:
        """How much is dug without a ring, whether the face is in the ring, and how much of each fault is dug."""
        bore = self.bore
        if reach := bore.grouted_reach:
            ringed = float(np.clip(bore.face, *reach)) - reach[0]
            yield 2 * (bore.face - bore.start - ringed) / (bore.end - bore.start)
            for depth in (bore.face - reach[0], reach[1] - bore.face):
                yield float(np.tanh(depth / (2 * self.part.radius))) / 2 + 0.5
        for fault in sorted(self.site.faults, key=lambda each: each.name):
            for enter, leave in bore.crossings(fault)[:1]:
                yield float(np.clip((bore.face - enter) / (leave - enter), 0, 1))

    def detail(self) -> Detail:
        radius, top, (x, y, z) = self.part.radius, float(self._ground_over_axis.max()), self.bore.at([self.face])[0]
        near, deep = radius * _RADII, z - max(top - z, 8 * radius)
        return Detail(x=x + near, y=y + near, z=[*(z + near), *np.linspace(deep, top, 14)])

    @property
    def face(self) -> float:
        return self.bore.face

    def faces(self, read_at: Collection[float]) -> tuple[float, ...]:
        """Those of its `step`, or else its own and wherever it stood at a reading."""
        return self.bore.steps or tuple(sorted({self.face, *read_at}))

    def dug_to(self, face: float) -> Site:
        dug = self.part.model_copy(update={"face": face})
        if self.part is self.site.tunnel:
            return self.site.model_copy(update={"tunnel": dug})
        others = tuple(dug if each is self.part else each for each in self.site.tunnels)
        return self.site.model_copy(update={"tunnels": others})

    def record_inputs(self, face: float) -> dict[Column, float]:
        """How far it is dug, and where the face stands to the grouted fault, or else to the first that it meets."""
        bore, reach = self.bore, self.bore.grouted_reach
        name, start = ("Face past the ring's start", reach[0]) if reach else ("Length dug", bore.start)
        inputs = {Column(name, "m", "record", "length"): face - start}
        named = self.part.grout and self.part.grout.fault
        faults = [fault for fault in self.site.faults if named in (None, fault.name)]
        if fault := min((span for each in faults for span in bore.crossings(each)), default=None):
            zones = ("Before the fault", "In the fault", "Behind the fault")
            inputs[Column("Face zone", "", "record", categories=zones)] = 1 + (face >= fault[0]) + (face > fault[1])
            inputs[Column("Face past the fault's start", "m", "derived", "length")] = face - fault[0]
        return inputs

    def piezometer_level(self) -> float | None:
        """A radius clear of the ring, or half way from the crown to the ground if that is nearer.

        Where the water table is free, an open borehole feels the tunnel.
        """
        if not self.site.saturated:
            return None
        tunnel, (x, y, z) = self.part, self.bore.at([self.face])[0].tolist()
        crown = z + tunnel.radius
        cover = float(layout.ground(self.site.domain, x, y)) - crown
        return crown + min((tunnel.grout.thickness if tunnel.grout else 0) + tunnel.radius, cover / 2)
