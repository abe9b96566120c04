"""A tunnel with its grout ring: the inflow and the ring's load, the ring's sizes, and the positions of the face."""

from collections.abc import Callable, Collection, Iterator
from operator import attrgetter

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.discretize.boundary import TUNNEL
from seeplab.results import tunnels
from seeplab.results.kinds.base import Detail, Load, StructureKind, highest_waters
from seeplab.results.output import Output, outflow_id
from seeplab.results.solution import Solution
from seeplab.site import layout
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


def _reader(attribute: str) -> Callable[[Solution], float | None]:
    return lambda solution: attrgetter(attribute)(tunnels.inflow(solution))


class TunnelKind(StructureKind[Tunnel]):
    noun, order = "Tunnel", 30

    def outputs(self) -> Iterator[Output]:
        """With a ring, its own inflow and load take the place of the mean inflow among the key figures and checks."""
        bare = self.part.grout is None
        yield Output(
            "inflow_per_metre",
            "Inflow per metre dug",
            PER_METRE,
            "flow",
            _reader("per_metre"),
            rank=25 if bare else None,
            limits=("inflow",) if bare else (),
            main=True,
        )
        yield Output(outflow_id(TUNNEL), "Inflow", "m³/d", "flow", _reader("total"), rank=23, predicted=True)
        yield Output(
            "inflow_near_face", "Inflow near the face", "m³/d", "flow", _reader("near_face"), rank=24 if bare else None
        )
        yield Output(
            "worst_inflow",
            "Inflow of the worst reach",
            PER_METRE,
            "flow",
            _reader("worst_reach.per_metre"),
            rank=21,
            limits=("worst_inflow", "inflow"),
        )
        if bare:
            return
        yield Output(
            "grouted_inflow",
            "Inflow of the grouted reach",
            PER_METRE,
            "flow",
            _reader("grouted"),
            rank=20,
            limits=("inflow",),
            predicted=True,
            applies=tunnels.face_is_in_ring(self.site),
            condition=_IN_RING,
        )
        yield Output(
            "ring_pressure",
            "Pressure on the ring",
            "m",
            "length",
            _reader("ring_pressure"),
            rank=22,
            limits=("ring_pressure",),
            remedy="a more pervious ring",
            applies=tunnels.face_is_at_ring(self.site),
            condition=_IN_RING,
        )

    def mesh_profile(self, solution: Solution) -> tuple[Floats, Floats]:
        """Just above the crown."""
        inflow = tunnels.inflow(solution)
        return inflow.x, inflow.crown

    @property
    def _ground_over_axis(self) -> Floats:
        return layout.ground(self.site.domain, np.linspace(*self.site.domain.x, 201), self.part.y)

    def variables(self, project: Project) -> Iterator[DesignVariable]:
        """A size of the ring that is a factor is previewed over the factor's range."""
        tunnel, domain, shortest = self.part, self.site.domain, self.site
        (start, end), (right, left) = domain.x, domain.y
        if grout := tunnel.grout:
            ranges = {factor.target: factor.column.bounds for factor in factors(project)}
            room = min(
                tunnel.y - right, left - tunnel.y, tunnel.z - domain.bottom, self._ground_over_axis.min() - tunnel.z
            )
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
        rim = (end - start) / 20
        low, high = layout.grouted_reach(shortest) or (start + 4 * rim, end - 4 * rim)
        # The inflow jumps as the face enters or leaves the ring, so the preview keeps well inside the shortest one.
        track, sampled = (start + rim, end - rim), (low + 2 * tunnel.radius, high - tunnel.radius)
        yield linear_variable("Face position", f"{self.path}.face", DESIGN, tunnel.face, track, sampled)

    def loads(self) -> Iterator[Load]:
        """The ground round a tunnel is saturated, so its water has to stay over the ground."""
        for water in highest_waters(self.site)[:1]:
            level = value_at(water, "level")
            yield Load(water, level - self.part.z, min(level, float(self._ground_over_axis.max())), np.inf)

    def grouted_volume(self) -> float:
        tunnel, reach = self.part, layout.grouted_reach(self.site)
        if tunnel.grout is None or reach is None:
            return 0.0
        return np.pi * ((tunnel.radius + tunnel.grout.thickness) ** 2 - tunnel.radius**2) * (reach[1] - reach[0])

    def preview_features(self) -> Iterator[float]:
        """How much is dug without a ring, whether the face is in the ring, and how much of each fault is dug."""
        site, tunnel, (start, end) = self.site, self.part, self.site.domain.x
        if reach := layout.grouted_reach(site):
            ringed = float(np.clip(tunnel.face, *reach)) - reach[0]
            yield 2 * (tunnel.face - start - ringed) / (end - start)
            for depth in (tunnel.face - reach[0], reach[1] - tunnel.face):
                yield float(np.tanh(depth / (2 * tunnel.radius))) / 2 + 0.5
        for fault in sorted(site.faults, key=lambda each: each.name):
            if crossing := layout.fault_crossing(site, fault):
                yield float(np.clip((tunnel.face - crossing[0]) / (crossing[1] - crossing[0]), 0, 1))

    def detail(self) -> Detail:
        tunnel, top = self.part, float(self._ground_over_axis.max())
        near = tunnel.radius * _RADII
        deep = tunnel.z - max(top - tunnel.z, 8 * tunnel.radius)
        return Detail(x=tunnel.face + near, y=tunnel.y + near, z=[*(tunnel.z + near), *np.linspace(deep, top, 14)])

    @property
    def face(self) -> float:
        return self.part.face

    def faces(self, read_at: Collection[float]) -> tuple[float, ...]:
        """Those of its `step`, or else its own and wherever it stood at a reading."""
        return layout.face_steps(self.site) or tuple(sorted({self.part.face, *read_at}))

    def dug_to(self, face: float) -> Site:
        return self.site.model_copy(update={"tunnel": self.part.model_copy(update={"face": face})})

    def record_inputs(self, face: float) -> dict[Column, float]:
        """How far it is dug, and where the face stands to the grouted fault, or else to the first that it meets."""
        site, reach = self.site, layout.grouted_reach(self.site)
        name, start = ("Face past the ring's start", reach[0]) if reach else ("Length dug", site.domain.x[0])
        inputs = {Column(name, "m", "record", "length"): face - start}
        named = self.part.grout and self.part.grout.fault
        crossings = [layout.fault_crossing(site, fault) for fault in site.faults if named in (None, fault.name)]
        if fault := min(filter(None, crossings), key=lambda span: (span[1] < site.domain.x[0], span), default=None):
            zones = ("Before the fault", "In the fault", "Behind the fault")
            inputs[Column("Face zone", "", "record", categories=zones)] = 1 + (face >= fault[0]) + (face > fault[1])
            inputs[Column("Face past the fault's start", "m", "derived", "length")] = face - fault[0]
        return inputs

    def piezometer_level(self) -> float:
        """A radius clear of the ring, or half way from the crown to the ground if that is nearer."""
        tunnel = self.part
        crown = tunnel.z + tunnel.radius
        cover = float(layout.ground(self.site.domain, tunnel.face, tunnel.y)) - crown
        return crown + min((tunnel.grout.thickness if tunnel.grout else 0) + tunnel.radius, cover / 2)
