"""A tunnel with its grout ring, and the water that it takes in."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from seeplab.arrays import Floats, Mask
from seeplab.figures import field as fields
from seeplab.figures.cut import Cut, CutSeries
from seeplab.figures.drawing.annotations import in_metres, level_dimension, upright_dimension
from seeplab.figures.drawing.bodies import Body, Tubes
from seeplab.figures.drawing.shapes import INK, PAPER, Item, Label, Style, overlap, rectangle
from seeplab.figures.kinds.base import Depiction, Height, StructureFindings
from seeplab.figures.theme import DisplayUnits, level, material_colours
from seeplab.figures.topics import MainResult, ResultChart, ResultTable, Row, Topic
from seeplab.geometry.solids import Solid, prism
from seeplab.results import tunnels
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.structures import Tunnel
from seeplab.units import DAY

if TYPE_CHECKING:
    from seeplab.figures.face import Face

_DUG = Style("Tunnel", "#ffffff", INK, 1.4)
_UNDUG = Style("Still to dig", stroke=INK, dashed=True)
_INSIDE_RING = Style(fill=PAPER, opacity=0.55)
_TOTAL, _PER_METRE = "outflow:tunnel", "inflow_per_metre"


class InflowFindings(StructureFindings):
    @cached_property
    def inflow(self) -> tunnels.TunnelInflow:
        return tunnels.inflow(self.solution)

    def main_results(self) -> Iterator[MainResult]:
        inflow, each_metre = self.inflow, "m³/(m·d)"
        yield MainResult(_TOTAL, "Inflow", inflow.total * DAY, "m³/d", "Through the wall and the face.")
        yield MainResult(_PER_METRE, "Inflow per metre dug", inflow.per_metre * DAY, each_metre, follows=_TOTAL)
        if inflow.grouted is not None:
            about = "The inflow for each metre of it dug."
            yield MainResult("grouted_inflow", "In the grouted reach", inflow.grouted * DAY, each_metre, about)
        if worst := inflow.worst_reach:
            about = f"The inflow for each metre from x = {worst.start:g} to {worst.end:g} m, where it is highest."
            yield MainResult("worst_inflow", "In the worst reach", worst.per_metre * DAY, each_metre, about)
        about = "The face and the last 10 m of wall."
        yield MainResult("inflow_near_face", "Inflow near the face", inflow.near_face * DAY, "m³/d", about)
        if inflow.ring_pressure is not None:
            about = "The highest pressure head on its outer face, along the length dug."
            yield MainResult("ring_pressure", "Pressure on the ring", inflow.ring_pressure, "m", about)

    def summary(self, stated: Mapping[str, str], estimated: bool, units: DisplayUnits) -> str:
        return f"The tunnel takes in {stated[_TOTAL]}, or {stated[_PER_METRE]} over the length dug."

    def warnings(self) -> Iterator[str]:
        if self.inflow.suction:
            yield (
                f"The pressure head falls to {level(self.inflow.suction)}. Real ground would drain there, whereas the "
                "model keeps it saturated, so the inflow is overstated. Sections show the zone of suction in orange."
            )

    def topics(self) -> Iterator[Topic]:
        yield Topic("Tunnel", self._rows)

    def _rows(self, units: DisplayUnits) -> Iterator[Row]:
        yield [(1, [ResultChart(chart, f"{chart.title}.")]) for chart in self.charts()]
        if not self.inflow.suction:
            yield [(1, ["There is no zone of suction: the pressure is nowhere below zero."])]
        note = "The formula takes each metre as part of an endless tunnel in the ground at its axis, without a face."
        yield [(1, [ResultTable("Inflow beside the closed form", self.closed_form(), note)])]
        yield [(1, [ResultTable("Along the tunnel", self.profiles(), profile=True)])]

    def closed_form(self) -> pd.DataFrame:
        totals = np.array([self.inflow.total, self.inflow.closed_form], float) * DAY
        frame = {"Method": ["Finite elements", "Closed form, summed along the axis"], "Inflow (m³/d)": totals}
        difference = 100 * (totals[1] / totals[0] - 1) if totals[0] else np.nan
        return pd.DataFrame(frame | {"Difference (%)": [np.nan, difference]})

    def profiles(self) -> pd.DataFrame:
        inflow = self.inflow
        profile = {"x (m)": inflow.chainage, "Inflow (m³/(m·d))": inflow.profile * DAY}
        pressures = {"Pressure head above the crown (m)": inflow.crown, "Pressure head on the ring (m)": inflow.ring}
        return pd.DataFrame(profile | pressures).dropna(axis="columns", how="all")

    def charts(self) -> list[Any]:
        """The inflow, and the water pressures, along the axis. The faults and the grouted reach are tints behind."""
        import altair as alt

        from seeplab.figures.results import FRAME, legend, lines, rules

        site, table, colours = self.solution.site, self.profiles(), material_colours(self.solution.site)
        assert site.tunnel
        spans = {fault.name: (layout.fault_crossing(site, fault), colours[fault.material]) for fault in site.faults}
        if grout := site.tunnel.grout:
            spans = {"Grouted reach": (layout.grouted_reach(site), colours[grout.material])} | spans
        rows = [(name, *span, colour) for name, (span, colour) in spans.items() if span]
        data = pd.DataFrame(rows, columns=["name", "x", "end", "colour"])
        scale = alt.Scale(domain=list(data["name"]), range=list(data["colour"]))
        fill = alt.Fill("name:N", scale=scale, legend=legend(1))
        tints = alt.Chart(data).mark_rect(opacity=0.16, clip=True).encode(x="x:Q", x2="end:Q", fill=fill)
        pressures = table.drop(columns=table.columns[1]).rename(
            columns={header: header.removeprefix("Pressure head ").capitalize() for header in table.columns[2:]}
        )
        plots = {
            "Inflow along the tunnel": lines(table.iloc[:, :2], table.columns[1], True, site.domain.x),
            "Water pressure along the tunnel": lines(pressures, "Pressure head (m)", True, site.domain.x),
        }
        return [
            alt.layer(tints, plot, *rules({"Face": site.tunnel.face}), title=title, **FRAME).resolve_legend(
                color="independent", fill="independent"
            )
            for title, plot in plots.items()
        ]


class TunnelDepiction(Depiction[Tunnel]):
    order = 10
    nouns = ("tunnel", "tunnels")
    findings = (InflowFindings,)
    camera = (-68, 20)

    @property
    def _dug(self) -> Span:
        return self.site.domain.x[0], self.part.face

    @property
    def _ring(self) -> tuple[Span, float, Style] | None:
        """The grouted range of x, the outer radius and the grout's style."""
        grout, reach = self.part.grout, layout.grouted_reach(self.site)
        return (reach, self.part.radius + grout.thickness, self.style_of(grout.material)) if grout and reach else None

    @property
    def phrase(self) -> str:
        return f"a tunnel {2 * self.part.radius:.4g} m across" + " with a grout ring" * bool(self.part.grout)

    @property
    def main_dimension(self) -> tuple[str, float]:
        return "Length dug", fields.length(self._dug)

    @property
    def focus(self) -> Floats:
        return np.array([self.part.face - self.part.radius, self.part.y])

    def cuts(self) -> Iterator[CutSeries]:
        domain, (x, y) = self.site.domain, self.focus.tolist()
        yield CutSeries("Along the tunnel", lambda at: Cut.along_axis(domain, "x", at), "At y", domain.y, y)
        yield CutSeries("Across the tunnel", lambda at: Cut.along_axis(domain, "y", at), "At x", domain.x, x)

    def sketches(self) -> Iterator[tuple[Cut, str]]:
        start, end = layout.grouted_reach(self.site) or self._dug
        x = min(start + (end - start) / 8, self.part.face)
        half = 0.75 * (layout.lowest_ground(self.site, x)[1] - self.floor)  # the model is far wider than anything in it
        cut = Cut.along_axis(self.site.domain, "y", x).part((self.part.y - half, self.part.y + half))
        yield cut, "The ground round the tunnel."

    def creases(self) -> Iterator[Floats]:
        x, y, radius = self._dug, self.part.y, self.part.radius
        yield np.array([(x[0], y), (x[1], y), (x[1], y + radius)])

    def bores(self) -> Iterator[tuple[Floats, float]]:
        yield np.array([self.part.face, self.part.y, self.part.z]), self.part.radius

    def hollow(self, points: Floats) -> Mask:
        return np.hypot(points[..., 1] - self.part.y, points[..., 2] - self.part.z) < 1.05 * self.part.radius

    @property
    def floor(self) -> float:
        tunnel, domain = self.part, self.site.domain
        cover = float(layout.ground(domain, tunnel.face, tunnel.y)) - tunnel.z
        return max(domain.bottom, float(np.floor(tunnel.z - max(cover, 8 * tunnel.radius))))

    @property
    def map_level(self) -> float:
        return self.part.z + 1.05 * self.part.radius

    @property
    def surroundings(self) -> float:
        return 12 * self.part.radius

    def seeds(self, wet_top: Height) -> Floats:
        x, angle = np.meshgrid(np.linspace(*self._dug, 9)[1:], np.arange(0.5, 6) * np.pi / 3)
        y, z = (
            self.part.y + 1.6 * self.part.radius * np.sin(angle),
            self.part.z + 1.6 * self.part.radius * np.cos(angle),
        )
        return np.stack([x, y, z], -1).reshape(-1, 3)

    def in_plan(self) -> Iterator[Item]:
        y, radius = self.part.y, self.part.radius
        if ring := self._ring:
            yield rectangle(ring[0], (y - ring[1], y + ring[1]), replace(ring[2], opacity=0.7))
        if ahead := overlap((self.part.face, np.inf), self.site.domain.x):
            yield rectangle(ahead, (y - radius, y + radius), _UNDUG)
        yield rectangle(self._dug, (y - radius, y + radius), _DUG)

    @cached_property
    def _cylinders(self) -> list[tuple[Solid, Style]]:
        """From back to front."""
        tunnel, ring, angle = self.part, self._ring, np.arange(32) * np.pi / 16
        parts = [(ring[0], ring[1], fields.edged(ring[2], 0.8)), (ring[0], tunnel.radius, _INSIDE_RING)] if ring else []
        parts += [((tunnel.face, self.site.domain.x[1]), tunnel.radius, _UNDUG), (self._dug, tunnel.radius, _DUG)]
        circle = np.column_stack([np.cos(angle), np.sin(angle)])
        return [(prism((tunnel.y, tunnel.z) + r * circle, 0, x), style) for x, r, style in parts if x[0] < x[1]]

    def in_section(self, face: "Face") -> Iterator[Item]:
        return (shape for solid, style in self._cylinders for shape in face.through(solid, style))

    def dimensions(self, face: "Face") -> Iterator[Item]:
        tunnel, ring = self.part, self.part.grout.thickness if self.part.grout else 0.0
        axis, outer = np.array([(x, tunnel.y) for x in self.site.domain.x]), tunnel.radius + ring
        for s, _, _ in face.cut.crossings(axis, 0.99):
            yield Label(f"Radius {in_metres(tunnel.radius)}", (s - outer, tunnel.z), side=-1)
            if ring:
                yield Label(f"Ring {in_metres(ring)} thick", (s + outer, tunnel.z), side=1)
        if not face.runs_along(axis):
            return

        def places(x: Span) -> Span:
            return tuple(face.cut.locate(x, tunnel.y)[0])

        first, last = face.cut.span[0] + face.gap, face.cut.span[1] - face.gap
        yield from upright_dimension(first, (tunnel.z, float(np.interp(first, face.s, face.rock))), "To the axis")
        yield from upright_dimension(last, (tunnel.z - tunnel.radius, tunnel.z + tunnel.radius), "Bore", -1)
        yield from level_dimension(places(self._dug), tunnel.z - outer - 3 * face.gap, "Dug")
        if reach := layout.grouted_reach(self.site):
            yield from level_dimension(places(reach), tunnel.z + outer + face.gap, f"Ring {in_metres(ring)} thick over")

    def in_space(self) -> Iterator[Body]:
        def cylinder(x: Span, radius: float, style: Style) -> Tubes:
            return Tubes([[(end, self.part.y, self.part.z) for end in x]] if x[0] < x[1] else [], style, radius, 0, 32)

        tunnel = self.part
        yield cylinder((self._dug[0] - 0.1 * tunnel.radius, tunnel.face), tunnel.radius, _DUG)
        yield Label("Tunnel face", (tunnel.face, tunnel.y, tunnel.z + 2.2 * tunnel.radius))
        if ring := self._ring:
            yield cylinder(ring[0], ring[1], replace(ring[2], opacity=0.55))
