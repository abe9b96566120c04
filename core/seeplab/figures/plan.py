"""The site from above: terrain, the water table or any other map, structures and boreholes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from seeplab.arrays import Floats
from seeplab.figures import field as fields
from seeplab.figures.drawing import shapes
from seeplab.figures.drawing.chart import Axis, Frame, Spec, chart
from seeplab.figures.drawing.contours import CHANGE, HEADS, HEAT, TERRAIN, Bands, Contours, Ramp, tick_text, ticks
from seeplab.figures.drawing.shapes import INK, Item, Label, Style, overlap, polyline, rectangle
from seeplab.figures.field import SHALLOWEST, Field
from seeplab.figures.theme import RED, level
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.site import Site

_BOREHOLE = Style("Borehole", "#ffffff", INK, symbol="circle")
_WELL = Style("Well", shapes.WELL.stroke, "#ffffff", symbol="diamond")
_SPOT = Style(fill=RED, stroke="#ffffff", symbol="cross")
_RELIEF = Style("Ground contour", stroke="#7a6a4c", width=0.6, opacity=0.55)
_ISOLINE = Style(stroke="#1d4f73", width=0.8, opacity=0.7)


@dataclass(frozen=True)
class Map:
    """A quantity in plan: `at(x, y)` gives it on arrays, and NaN where it has no value. The title names its unit."""

    title: str
    at: Callable[[Floats, Floats], Floats]
    ramp: Ramp = HEAT

    @classmethod
    def of_water(cls, field: Field) -> Self:
        """The water table; in saturated ground, which has none, the head at the tunnel's crown or at mid-depth."""
        site = field.site
        if not site.saturated:
            return cls("Water table (m)", field.water_table, HEADS)
        middle = (site.domain.bottom + layout.lowest_ground(site, fields.focus(site)[0])[1]) / 2
        z = round(site.tunnel.z + 1.05 * site.tunnel.radius if site.tunnel else middle, 2)
        title = f"Total head (m) at elevation {tick_text(z)} m"
        return cls(title, lambda x, y: field.head_at(np.stack([x, y, np.full(x.shape, z)], -1)), HEADS)

    @classmethod
    def of_change(cls, before: Field, after: Field) -> Self:
        old, new = cls.of_water(before), cls.of_water(after)
        return cls(f"Change in {new.title.lower()}", lambda x, y: new.at(x, y) - old.at(x, y), CHANGE)

    @classmethod
    def of_grid(cls, title: str, x: Floats, y: Floats, values: Floats, ramp: Ramp = HEAT) -> Self:
        """From `values[j, i]` at the ascending `x[i]`, `y[j]`, held constant from the grid's edge to the domain's."""
        from scipy.interpolate import RegularGridInterpolator

        spread = RegularGridInterpolator((y, x), values)
        return cls(title, lambda u, v: spread((np.clip(v, y[0], y[-1]), np.clip(u, x[0], x[-1]))), ramp)


def plan(
    subject: Site | Field,
    values: Map | None = None,
    *,
    span: Span | None = None,
    spots: Sequence[tuple[str, float, float]] = (),
    size: tuple[int, int] = (860, 420),
) -> Spec:
    """A site's terrain, a field's water table, or other `values`. `spots` are (name, x, y); `span` fixes colours."""
    site, field = fields.parts_of(subject)
    top = Top(site, values or (Map.of_water(field) if field else None))
    bands = top.bands(span)
    items = [*top.ground(bands), *_waters(top), *_structures(top), *_lines(site), *_points(site)]
    for name, x, y in spots:
        items += [polyline(x, y, _SPOT, name), Label(name, (x, y))]
    axes = Axis("x (m)", site.domain.x), Axis("y (m)", site.domain.y)
    turned = axes[1].length > 1.2 * axes[0].length and not site.tunnel
    return chart(Frame("Plan", axes[turned], axes[not turned], size, turned=turned), items, bands)


@dataclass(frozen=True)
class Top:
    """The ground's surface, coloured by `values` or else by its height: a plan, or the top of the 3-D block."""

    site: Site
    values: Map | None

    @cached_property
    def xy(self) -> tuple[Floats, Floats]:
        return fields.plan_grid(self.site, 72)

    @cached_property
    def z(self) -> Floats:
        return fields.known(self.site, *self.xy, layout.ground(self.site.domain, *self.xy))

    @cached_property
    def sampled(self) -> Floats:
        return fields.known(self.site, *self.xy, self.values.at(*self.xy)) if self.values else self.z

    def bands(self, span: Span | None = None) -> Bands | None:
        if self.values:
            return Bands.over(self.values.title, span or self.sampled, self.values.ramp)
        heights = np.unique(self.z[np.isfinite(self.z)])
        title = f"Level ground at {tick_text(heights[0])} m" if len(heights) == 1 else "Ground level (m)"
        return Bands.over(title, self.z, TERRAIN)

    def contours(self, values: Floats) -> Contours:
        return Contours(*self.xy, values)

    def ground(self, bands: Bands | None) -> Iterator[Item]:
        relief = self.contours(self.z)
        if self.values:
            yield from relief.region(-np.inf, np.inf, Style(fill="#e4dfd3"), "No value here")
        if bands:
            contours = self.contours(self.sampled)
            yield from contours.filled(bands)
            yield from contours.labelled(bands.edges[1:-1], _ISOLINE if self.values else _RELIEF)
        if self.values and np.isfinite(self.z).any():
            for height in ticks(float(np.nanmin(self.z)), float(np.nanmax(self.z)), 8)[1:-1]:
                yield from relief.lines(height, replace(_RELIEF, dashed=True))
        yield from self._outcrops()

    def _outcrops(self) -> Iterator[Item]:
        """Faults and zones where they reach the surface. Over a map they are only a tint."""
        styles, points = fields.material_styles(self.site), np.stack([*self.xy, self.z], -1)
        opacity = 0.25 if self.values else 0.9
        for fault in self.site.faults:
            style = replace(fields.edged(styles[fault.material]), opacity=opacity)
            offset = self.contours(layout.fault_offset(self.site, fault, points))
            yield from offset.region(-fault.width / 2, fault.width / 2, style, f"{fault.name}, at the surface")
        for zone in () if self.values else self.site.zones:
            inside = np.where(np.isnan(self.z), np.nan, layout.in_box(points, (zone.x, zone.y, zone.z)))
            yield from self.contours(inside).region(0.5, np.inf, styles[zone.material])


def _waters(top: Top) -> Iterator[Item]:
    site = top.site
    depth = fields.water_depth(site, *top.xy)
    if top.values:
        yield from top.contours(depth).lines(SHALLOWEST, Style("Shore", stroke=shapes.WATER_TABLE.stroke, width=1.4))
    else:
        yield from top.contours(depth).region(SHALLOWEST, np.inf, shapes.WATER)
    for water in site.waters:
        if side := fields.side_of(site, water):
            yield polyline(*side[0].plan(np.array(side[1])), shapes.SIDE_WATER, water.name)


def _structures(top: Top) -> Iterator[Item]:
    site, styles = top.site, fields.material_styles(top.site)
    if dam := site.dam:
        heel, edge, toe = layout.dam_edges(site, dam)
        x, y = fields.plan_grid(site, 40, (heel - 1e-3, toe + 1e-3), fields.dam_span(site))
        height = np.maximum(
            layout.dam_top(site, dam, x, y) - layout.ground(site.domain, x, y), dam.base_level - dam.crest_level
        )
        yield from Contours(x, y, fields.known(site, x, y, height)).region(0, np.inf, fields.dam_style(site), dam.name)
        yield rectangle((heel, edge), layout.crest_span(site), Style(stroke=INK, width=0.6))
    for curtain in site.curtains:
        along, across, _ = layout.curtain_box(site, curtain)
        yield rectangle(along, across, fields.edged(styles[curtain.material], 2.5), curtain.name)
    if tunnel := site.tunnel:
        bore = (tunnel.y - tunnel.radius, tunnel.y + tunnel.radius)
        if tunnel.grout and (reach := layout.grouted_reach(site)):
            ring = (bore[0] - tunnel.grout.thickness, bore[1] + tunnel.grout.thickness)
            yield rectangle(reach, ring, replace(styles[tunnel.grout.material], opacity=0.7))
        if ahead := overlap((tunnel.face, np.inf), site.domain.x):
            yield rectangle(ahead, bore, shapes.UNDUG)
        yield rectangle((site.domain.x[0], tunnel.face), bore, shapes.TUNNEL)


def _lines(site: Site) -> Iterator[Item]:
    for conduit in site.conduits:
        yield shapes.Shape(np.array(conduit.points, float)[:, :2], fields.conduit_style(site, conduit), conduit.name)
    for gallery in site.galleries:
        yield shapes.Shape(np.array(gallery.points, float)[:, :2], shapes.GALLERY, gallery.name)
    for row in site.drains:
        yield shapes.Shape(layout.drawn_line(site, row), replace(shapes.DRAIN, dashed=True), row.name)
    for section in site.sections:
        yield shapes.Shape(np.array(section.line, float), shapes.FLOW_SECTION, section.name)


def _points(site: Site) -> Iterator[Item]:
    for well in site.wells:
        yield from (polyline(well.x, well.y, _WELL, well.name), Label(well.name, (well.x, well.y)))
    crowded = fields.is_crowded(site)
    style = replace(_BOREHOLE, area=25) if crowded else _BOREHOLE
    for hole in site.boreholes:
        reading = hole.measured if hole.measured == "dry" else level(hole.measured)
        yield polyline(hole.x, hole.y, style, hole.name + ("" if hole.measured is None else f": {reading}"))
        if not crowded:
            yield Label(hole.name, (hole.x, hole.y))
