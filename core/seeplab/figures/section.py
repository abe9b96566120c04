"""An upright section along x or y: geology, heads, water table, structures and boreholes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from seeplab.arrays import Floats
from seeplab.figures import field as fields
from seeplab.figures.drawing import shapes
from seeplab.figures.drawing.chart import Axis, Frame, Spec, chart
from seeplab.figures.drawing.contours import CHANGE, Bands, Contours, tick_text
from seeplab.figures.drawing.shapes import INK, Item, Label, Style, between, curve, overlap, polyline, rectangle
from seeplab.figures.field import SHALLOWEST, Cut, Field
from seeplab.figures.theme import level, number
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.site import Site

Show = Literal["geology", "head", "pressure"]
TITLES = {"head": "Total head (m)", "pressure": "Pressure head (m)"}
_SUCTION = Style("Suction (pressure below zero)", "#f6a04d", opacity=0.8)
_MEASURED = Style("Measured (natural stage)", "#ffd23f", INK, symbol="triangle-down")
_INSIDE_RING = Style(fill=shapes.PAPER, opacity=0.55)
_STRIP = 0.04
"""The width of the water beside a section, as a share of its length."""
_NEAREST = 8
"""How many boreholes of a crowded site a section shows."""
_EQUIPOTENTIAL = Style(stroke="#1d4f73", width=0.6, opacity=0.55)


def section(
    subject: Site | Field,
    cut: Cut | None = None,
    show: Show = "head",
    *,
    span: Span | None = None,
    before: Field | None = None,
    paths: Sequence[Floats] = (),
    exaggeration: float | None = None,
    size: tuple[int, int] = (860, 400),
) -> Spec:
    """A site's geology, or a field's water in it. `span` fixes the colour scale, for pictures that are compared.

    With `before`, the colours show how far the heads have changed since that field.
    """
    site, field = fields.parts_of(subject)
    cut = cut or fields.default_cut(site)
    face = Face(site, field, cut, getattr(site.domain, cut.along), before)
    bands = None
    if before:
        bands = Bands.over("Change in total head (m)", face.telling_change(), CHANGE)
    elif field and show != "geology":
        bands = Bands.over(TITLES[show], span or face.values(show))
    lines = [polyline(cut.split(*path.T[:2])[0], path[:, 2], shapes.FLOW_PATH) for path in paths]
    return drawn(face, show, bands, lines, size, exaggeration)


def drawn(
    face: "Face",
    show: Show,
    bands: Bands | None,
    overlay: Sequence[Item],
    size: tuple[int, int],
    exaggeration: float | None = None,
    headroom: float = 0.1,
) -> Spec:
    """The chart of a face, with the `overlay` on top. `headroom` is the share of its height left free for names."""
    items = [*face.ground(show, bands), *_side_waters(face), *_lines(face), *_boreholes(face), *overlay]
    title = f"Section along {face.cut.along} at {face.cut.other} = {tick_text(round(face.cut.at, 2))} m"
    return chart(Frame(title, *_axes(face, items, headroom), size, exaggeration), items, bands)


def _axes(face: "Face", items: list[Item], headroom: float) -> tuple[Axis, Axis]:
    """A frame round the ground and the water beside it, with room above for names."""
    points = np.concatenate(
        [[(s, face.bottom) for s in face.span], *(i.points for i in items if isinstance(i, shapes.Shape))]
    )
    rim = _STRIP * fields.length(face.span)
    across = max(points[:, 0].min(), face.span[0] - rim), min(points[:, 0].max(), face.span[1] + rim)
    height = points[:, 1].max() - face.bottom or fields.length(face.span)
    up = face.bottom, face.bottom + (1 + headroom) * height
    return Axis(f"{face.cut.along} (m)", across), Axis("Elevation (m)", up)


@dataclass(frozen=True)
class Face:
    """The ground that a cut lays open over a `span` of its length: a section, or a wall of the 3-D block."""

    site: Site
    field: Field | None
    cut: Cut
    span: Span
    before: Field | None = None

    @cached_property
    def s(self) -> Floats:
        return fields.stations(self.site, self.cut.along, 130, self.span)

    @cached_property
    def xy(self) -> tuple[Floats, Floats]:
        return self.cut.plan(self.s)

    @cached_property
    def bottom(self) -> float:
        return fields.floor(self.site)

    @cached_property
    def rock(self) -> Floats:
        return fields.rock_top(self.site, *self.xy)

    @cached_property
    def surface(self) -> Floats:
        return fields.known(self.site, *self.xy, layout.surface(self.site, *self.xy))

    @cached_property
    def depth(self) -> Floats:
        return fields.water_depth(self.site, *self.xy)

    @cached_property
    def wet(self) -> Floats:
        return fields.wet_top(self.field, *self.xy) if self.field else np.full(self.s.shape, np.nan)

    def points(self, z: Floats) -> Floats:
        return np.stack(np.broadcast_arrays(*self.xy, z), -1)

    @cached_property
    def z(self) -> Floats:
        """Level rows through the saturated ground, gathered at its top where they would leave it."""
        top = np.fmax(self.wet, self.bottom)
        rows = np.linspace(self.bottom, top.max(), 50)
        if tunnel := self.site.tunnel:
            rows = np.union1d(rows, fields.around(tunnel.z, tunnel.radius))
        return np.clip(rows[:, None], self.bottom, top)

    @cached_property
    def heads(self) -> Floats:
        points = self.points(self.z)
        heads = self.field.head_at(points) if self.field else np.full(self.z.shape, np.nan)
        if tunnel := self.site.tunnel:
            near = np.hypot(points[..., 1] - tunnel.y, self.z - tunnel.z) < 1.05 * tunnel.radius
            heads = np.where(near & np.isnan(heads), self.z, heads)
        # The true ground can stand a little above the mesh's flat facets: there the head below carries on.
        below = np.maximum.accumulate(np.where(np.isnan(heads), 0, np.arange(len(heads))[:, None]))
        return np.where(np.isnan(self.wet), np.nan, np.take_along_axis(heads, below, 0))

    def values(self, show: Show) -> Floats:
        if self.before:
            earlier = self.before.head_at(self.points(self.z))
            # Where there was no ground, as in a tunnel that was dug further, there was no pressure.
            return self.heads - np.where(np.isnan(earlier), self.z if self.site.tunnel else np.nan, earlier)
        return np.maximum(self.heads - self.z, 0) if show == "pressure" else self.heads

    def telling_change(self) -> Floats:
        """The change without its extremes, which lie hidden in the grout and would wash out the rest."""
        change, points = abs(self.values("head")), self.points(self.z)
        seen = change[
            np.isfinite(change) & layout.in_ground(self.site, points) & (layout.grout_at(self.site, points) < 0)
        ]
        return np.quantile(seen, [0.97]) if seen.size else seen

    def contours(self, z: Floats, values: Floats) -> Contours:
        return Contours(np.broadcast_to(self.s, z.shape), z, values)

    def shows(self, along: Any, across: Any) -> Any:
        """Whether a place beside the cut is within the span, and close enough to be drawn on it."""
        reach = 0.1 * max(fields.length(self.site.domain.x), fields.length(self.site.domain.y))
        return layout.within(np.asarray(along), self.span) & (abs(across - self.cut.at) <= reach)

    def box(
        self, x: Span | None, y: Span | None, z: Span | None, top: Floats, style: Style, tip: str
    ) -> Iterator[shapes.Shape]:
        """A box, where the cut passes through it, up to `top`."""
        along, across = self.cut.split(x, y)
        if overlap(across, (self.cut.at, self.cut.at)) and (ends := overlap(along, self.span)):
            s = np.union1d(ends, self.s[layout.within(self.s, ends)])
            low, high = z or (-np.inf, np.inf)
            yield from between(s, max(low, self.bottom), np.minimum(np.interp(s, self.s, top), high), style, tip)

    def ground(self, show: Show, bands: Bands | None) -> Iterator[Item]:
        """Everything that lies in the plane of the cut, from back to front."""
        yield from between(self.s, self.surface, self.surface + self.depth * (self.depth > SHALLOWEST), shapes.WATER)
        geology = list(_geology(self, self.wet if bands else self.bottom))
        structures = list(_structures(self))
        if bands:
            yield from (item for item in self._water(show, bands, geology) if not self._hides(item, structures))
        else:
            yield from geology
        yield from structures
        yield from curve(self.s, self.surface, shapes.OUTLINE)
        if not self.site.saturated:
            yield from curve(self.s, np.where(self.depth > SHALLOWEST, np.nan, self.wet), shapes.WATER_TABLE)

    def _hides(self, item: Item, structures: list[shapes.Shape]) -> bool:
        """Whether this is a contour's value that would be written over a structure."""
        if not isinstance(item, Label):
            return False
        room = 0.015 * fields.length(self.span)
        boxes = ((shape.points.min(0) - room, shape.points.max(0) + room) for shape in structures)
        return any(((low <= item.at) & (high >= item.at)).all() for low, high in boxes)

    def _water(self, show: Show, bands: Bands, geology: list[shapes.Shape]) -> Iterator[Item]:
        """Bands of colour in the saturated ground, with the geology in colour above it and in outline within."""
        wet = np.fmax(self.wet, self.bottom) + 1e-3 * np.ptp(self.z)
        yield from (
            shape for shape in geology if (shape.points[:, 1] > np.interp(shape.points[:, 0], self.s, wet)).any()
        )
        contours = self.contours(self.z, self.values(show))
        yield from contours.filled(bands)
        yield from contours.labelled(bands.edges[1:-1], _EQUIPOTENTIAL)
        faults = {fault.material for fault in self.site.faults} - {layer.material for layer in self.site.layers}
        for shape in geology:
            outline = Style(shape.style.name, stroke=shape.style.fill, width=1.8)
            yield replace(shape, style=outline if shape.style.name in faults else shapes.CONTACT)
        if self.site.saturated:
            yield from self.contours(self.z, self.heads - self.z).region(-np.inf, -0.01, _SUCTION)


def _geology(face: Face, above: Floats | float) -> Iterator[shapes.Shape]:
    """Layers, faults and zones, of which only what is `above` will be seen."""
    site, styles = face.site, fields.material_styles(face.site)
    contacts = np.clip(layout.contacts(site, *face.xy).T, face.bottom, face.rock)
    limits = [face.rock, *contacts, np.full(face.s.shape, face.bottom)]
    for layer, top, base in zip(site.layers, limits, limits[1:], strict=False):
        # A layer that zones hide altogether stays out of the legend.
        inner = face.points(np.linspace(np.fmax(base, above), top, 12)[1:-1])[:, top > np.fmax(base, above)]
        seen = (layout.zone_at(site, inner) < 0).any()
        style = styles[layer.material]
        yield from between(face.s, base, top, style if seen else replace(style, name=""), layer.material)
    z = np.stack([limits[-1], np.fmax(face.rock, face.bottom)])
    for fault in site.faults:
        offset = np.where(np.isnan(face.rock), np.nan, layout.fault_offset(site, fault, face.points(z)))
        style = fields.edged(styles[fault.material])
        yield from face.contours(z, offset).region(-fault.width / 2, fault.width / 2, style, fault.name)
    for zone in site.zones:
        yield from face.box(zone.x, zone.y, zone.z, face.rock, fields.edged(styles[zone.material], 0.8), "")


def _structures(face: Face) -> Iterator[shapes.Shape]:
    site, styles = face.site, fields.material_styles(face.site)
    for curtain in site.curtains:
        style = replace(fields.edged(styles[curtain.material], 2.5), opacity=1 if face.cut.along == "x" else 0.4)
        yield from face.box(*layout.curtain_box(site, curtain), face.rock, style, curtain.name)
    if site.dam:
        yield from between(face.s, layout.foundation(site, *face.xy), face.surface, fields.dam_style(site))
    if site.tunnel:
        tunnel, dug = site.tunnel, (site.domain.x[0], site.tunnel.face)
        if tunnel.grout and (reach := layout.grouted_reach(site)):
            ring = fields.edged(styles[tunnel.grout.material], 0.8)
            yield from _cylinder(face, reach, tunnel.radius + tunnel.grout.thickness, ring)
            yield from _cylinder(face, reach, tunnel.radius, _INSIDE_RING)
        yield from _cylinder(face, (tunnel.face, site.domain.x[1]), tunnel.radius, shapes.UNDUG)
        yield from _cylinder(face, dug, tunnel.radius, shapes.TUNNEL)


def _cylinder(face: Face, x: Span, radius: float, style: Style) -> Iterator[shapes.Shape]:
    """A cylinder on the tunnel's axis, where the cut passes through it."""
    if (tunnel := face.site.tunnel) is None:
        return
    if face.cut.along == "y":
        if x[0] <= face.cut.at <= x[1]:
            yield shapes.circle((tunnel.y, tunnel.z), radius, style)
    elif (square := radius**2 - (face.cut.at - tunnel.y) ** 2) > 0 and x[0] < x[1]:
        yield rectangle(x, (tunnel.z - square**0.5, tunnel.z + square**0.5), style)


def _side_waters(face: Face) -> Iterator[Item]:
    """A strip of water against each end of the section at which a level is held."""
    for water in face.site.waters:
        if water.face[0] != face.cut.along:
            continue
        end, outward = (face.span[0], -1) if water.face.endswith("min") else (face.span[1], 1)
        held = float(layout.water_level(face.site, water, *face.cut.plan(np.array(end))))
        if held > face.bottom and end in getattr(face.site.domain, face.cut.along):
            strip = (end, end + outward * _STRIP * fields.length(face.span))
            style = replace(shapes.WATER, name=shapes.SIDE_WATER.name, opacity=0.6)
            yield rectangle(strip, (face.bottom, held), style, f"{water.name}: {level(held)}")


def _lines(face: Face) -> Iterator[Item]:
    """The conduits, galleries, drain holes and wells near the cut, projected onto it."""
    site, cut = face.site, face.cut
    routes = [(c, fields.conduit_style(site, c)) for c in site.conduits] + [(g, shapes.GALLERY) for g in site.galleries]
    for route, style in routes:
        ends = np.array(route.points, float)
        x, y, z = np.linspace(ends[:-1], ends[1:], 24, axis=1).reshape(-1, 3).T
        along, across = cut.split(x, y)
        shown = face.shows(along, across) & (face.bottom <= z) & (z <= np.interp(along, face.s, face.surface))
        projected = replace(style, name=f"{style.name} (projected)", opacity=0.85)
        if np.ptp(along):
            yield from curve(along, np.where(shown, z, np.nan), projected, route.name)
        elif shown.any():
            yield polyline(along[shown], z[shown], replace(projected, fill=style.stroke, symbol="circle"), route.name)
    for row in site.drains:
        holes = (
            fields.drawn_holes(row)
            if cut.along == "y"
            else np.clip([cut.at], *sorted(layout.drawn_line(site, row)[[0, -1], 1]))
        )
        for y in holes:
            yield from _hole(
                face, layout.middle_of(site, row)[0], y, fields.drain_ends(site, row, y), shapes.DRAIN, row.name
            )
    for well in site.wells:
        yield from _hole(face, well.x, well.y, (well.z[0] if well.z else None, None), shapes.WELL, well.name, True)


def _hole(
    face: Face,
    x: float,
    y: float,
    ends: tuple[float | None, float | None],
    style: Style,
    name: str,
    named: bool = False,
) -> Iterator[Item]:
    along, across = face.cut.split(x, y)
    low, high = fields.hole_ends(face.site, x, y, *ends)
    if face.shows(along, across) and high > low:
        yield polyline(along, [low, high], style, name)
        offset = abs(across - face.cut.at)
        if named:
            aside = f" ({number(offset, 'm', 2)} off)" if offset > 0.01 * fields.length(face.span) else ""
            yield Label(name + aside, (along, high))


def _boreholes(face: Face) -> Iterator[Item]:
    holes = face.site.boreholes
    if fields.is_crowded(face.site):
        holes = tuple(sorted(holes, key=lambda hole: abs(face.cut.split(hole.x, hole.y)[1] - face.cut.at))[:_NEAREST])
    for hole in holes:
        bottom = hole.bottom if hole.z is None else hole.z
        yield from _hole(face, hole.x, hole.y, (bottom, None), shapes.BOREHOLE, hole.name, True)
        along, across = face.cut.split(hole.x, hole.y)
        if face.shows(along, across) and isinstance(hole.measured, float | int):
            yield polyline(along, hole.measured, _MEASURED, f"{hole.name}: measured {level(hole.measured)}")
