"""A tunnel with its grout ring: the inflow, and the pressure on the ring."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from seeplab.discretize.boundary import TUNNEL
from seeplab.results import tunnels
from seeplab.results.kinds.base import StructureKind
from seeplab.results.output import Output, outflow_id
from seeplab.results.solution import Solution
from seeplab.site.structures import Tunnel

PER_METRE = "m³/(m·d)"


def _reader(attribute: str) -> Callable[[Solution], float | None]:
    return lambda solution: attrgetter(attribute)(tunnels.inflow(solution))


class TunnelKind(StructureKind[Tunnel]):
    order = 30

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
        )
        yield Output(
            "ring_pressure",
            "Pressure on the ring",
            "m",
            "length",
            _reader("ring_pressure"),
            rank=22,
            limits=("ring_pressure",),
            applies=tunnels.face_is_at_ring(self.site),
        )
