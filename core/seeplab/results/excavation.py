"""What a tunnel engineer reads from a stage in which a face advances: the inflow, its peaks, and the volume to pump."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.results.transient import History
from seeplab.results.tunnels import inflow
from seeplab.site.drives import Drive, drives
from seeplab.site.open_zones import OpenZone, open_zones
from seeplab.site.site import Site
from seeplab.units import DAY


class Reach(NamedTuple):
    """A range of chainage in metres, and its inflow in m³/s at each time."""

    name: str
    start: float
    end: float
    inflow: Floats


class Peak(NamedTuple):
    """The highest inflow through one reach, or through the whole bore. Flows are in m³/s and times in s."""

    name: str
    inflow: float
    time: float
    date: datetime | None
    face: float
    """The chainage of the face then, or of the nearest if there are several."""
    portal: float
    """The whole bore's inflow then."""
    halving: float | None
    """How long it then takes to fall to half, or None if the stage ends first."""
    last: float
    """What is left at the end of the stage."""
    volume: float
    """In m³, over the stage."""


@dataclass(frozen=True, eq=False, repr=False)
class Excavation:
    """One tunnel or gallery as it is dug. Series have a value for each of `times`, and flows are into the bore."""

    history: History
    drives: tuple[Drive, ...]

    def __repr__(self) -> str:
        return f"Excavation({self.name!r}, peak {self.peak.inflow:.3g} m³/s, {self.volume:,.0f} m³)"

    @property
    def name(self) -> str:
        return self.drives[0].name

    @property
    def times(self) -> Floats:
        """In seconds since the stage's start."""
        return self.history.times

    @property
    def inflow(self) -> Floats:
        """In m³/s, at all its portals together."""
        return -self.history.flows[self.name] + 0.0

    @cached_property
    def faces(self) -> Floats:
        """(headings, times): the chainage of each face, in metres."""
        return np.array([drive.face.at(self.times) for drive in self.drives])

    @cached_property
    def volume(self) -> float:
        """All the water that comes in over the stage, in m³."""
        return self.history.volume(self.inflow)

    @cached_property
    def zones(self) -> list[OpenZone]:
        """The faults and other open ground that a face enters within the stage."""
        spans = [drive.face.span(self.times[-1]) for drive in self.drives]
        found = open_zones(self.history.site, self.drives[0].part)
        return [zone for zone in found if any(max(zone.start, low) < min(zone.end, high) for low, high in spans)]

    @cached_property
    def _flows_between(self) -> tuple[list[float], Floats]:
        """The limits of the zones and the bore's two ends, and the inflow (limits - 1, times) between each two."""
        bore = inflow(self.history.solution(0), self.name).bore
        limits = sorted({bore.start, bore.face, *(min(at, bore.face) for zone in self.zones for at in zone[1:])})
        moments = (inflow(self.history.solution(step), self.name) for step in range(len(self.times)))
        return limits, np.transpose([[each.between(*span) for span in pairwise(limits)] for each in moments])

    @cached_property
    def by_reach(self) -> list[Reach]:
        """The zones and the ground between them, in order. Their inflows add up to the whole."""
        limits, flows = self._flows_between
        reaches = []
        for (start, end), own in zip(pairwise(limits), flows, strict=True):
            names = [zone.name for zone in self.zones if zone.start <= start and end <= zone.end]
            reaches.append(Reach(" and ".join(names) or f"{start:,.0f} to {end:,.0f} m", start, end, own))
        return reaches

    @cached_property
    def peak(self) -> Peak:
        """Of the whole inflow, which sizes the pumps."""
        return self._peak(self.name, self.inflow, float(self.faces[0, self.inflow.argmax()]))

    @cached_property
    def peaks(self) -> list[Peak]:
        """Of the inflow through each of `zones`."""
        found = []
        for zone in self.zones:
            own = np.sum([each.inflow for each in self.by_reach if zone.start <= each.start < zone.end], axis=0)
            found.append(self._peak(zone.name, own, zone.start))
        return found

    def _peak(self, name: str, flow: Floats, near: float) -> Peak:
        step, times, transient = int(flow.argmax()), self.times, self.history.site.transient
        time, highest, faces = float(times[step]), float(flow[step]), self.faces[:, step]
        halving = None
        if highest > 0 and len(halved := step + np.flatnonzero(flow[step:] <= highest / 2)):
            pair = [halved[0], halved[0] - 1]
            halving = float(np.interp(highest / 2, flow[pair], times[pair])) - time
        date = transient.start + timedelta(seconds=time) if transient and transient.start and transient.end else None
        face, portal = float(faces[abs(faces - near).argmin()]), float(self.inflow[step])
        return Peak(name, highest, time, date, face, portal, halving, float(flow[-1]), self.history.volume(flow))

    def as_json(self) -> dict[str, Any]:
        """In SI units."""

        def plain(peak: Peak) -> dict[str, Any]:
            return peak._asdict() | {"date": peak.date and peak.date.date().isoformat()}

        return {
            "inflow": self.inflow,
            "faces": self.faces,
            "volume": self.volume,
            "peak": plain(self.peak),
            "peaks": [plain(peak) for peak in self.peaks],
            "reaches": [reach._asdict() for reach in self.by_reach],
        }


def _by_bore(site: Site) -> dict[str, tuple[Drive, ...]]:
    found = drives(site)
    return {drive.name: tuple(each for each in found if each.name == drive.name) for drive in found}


def excavations(history: History) -> dict[str, Excavation]:
    """Each bore that advances in the stage, by name."""
    return {name: Excavation(history, own) for name, own in _by_bore(history.site).items()}


def _outputs(dug: Excavation) -> Iterator[tuple[Column, float]]:
    name = dug.name
    yield Column(f"{name} peak inflow", "m³/d", kind="flow", id=f"peak_inflow:{name}"), dug.peak.inflow * DAY
    yield Column(f"{name} volume to pump", "m³", id=f"pumped_volume:{name}"), dug.volume
    for peak in dug.peaks:
        column = Column(f"{name} peak inflow at {peak.name}", "m³/d", kind="flow", id=f"peak_inflow:{name}:{peak.name}")
        yield column, peak.inflow * DAY


def run_outputs(history: History) -> dict[Column, float]:
    """The outputs that belong to a whole stage and to no one moment, each in its column's unit."""
    return dict(pair for dug in excavations(history).values() for pair in _outputs(dug))


def is_of_run(output: str) -> bool:
    """Whether an id is one of those of `run_outputs`."""
    return output.partition(":")[0] in ("peak_inflow", "pumped_volume")
