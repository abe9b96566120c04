"""A section with its levels and dimensions written on, as on an engineer's drawing."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from seeplab.figures import field as fields
from seeplab.figures.drawing.chart import Spec
from seeplab.figures.drawing.contours import tick_text
from seeplab.figures.drawing.shapes import INK, Item, Label, Style, polyline, stretches
from seeplab.figures.field import SHALLOWEST, Cut
from seeplab.figures.section import Face, drawn
from seeplab.site import flooding, layout
from seeplab.site.base import Span
from seeplab.site.site import Site

_LINE = Style(stroke=INK, width=0.8)
_END = Style(fill=INK, symbol="circle", area=14)
_LEVEL = Style(fill="#ffffff", stroke=INK, symbol="M0,0L-1,-1.5L1,-1.5Z", area=110)
"""A triangle whose tip is on the level."""
_GAP = 0.025
"""From a part to its dimension line, as a share of the section's length."""
_LONGEST_NAME = 24
_Part = Callable[[Face], Iterator[Item]]


def dimensioned_section(site: Site, cut: Cut | None = None, size: tuple[int, int] = (860, 440)) -> Spec:
    """The geology and the structures with their main dimensions. A label that would cover another is left out.

    Structures that are too small to write on here have their dimensions in `detail_section`.
    """
    cut = cut or fields.default_cut(site)
    structures = () if _small_works(site) else (_dam, _curtains, _drains)
    return _written_on(site, cut, _window(site, cut), (*structures, _tunnel, _waters, _faults, _layers), size)


def detail_section(site: Site, size: tuple[int, int] = (860, 440)) -> Spec | None:
    """The dam, its curtains and its drains enlarged, or None if they are large enough in the whole section."""
    if (works := _small_works(site)) is None:
        return None
    span, foot = works
    shallow = site.domain.model_copy(update={"bottom": max(foot, site.domain.bottom)})
    cut, parts = fields.default_cut(site, "x"), (_dam, _curtains, _drains, _waters)
    return _written_on(site.model_copy(update={"domain": shallow}), cut, span, parts, size)


def _written_on(site: Site, cut: Cut, span: Span, parts: Sequence[_Part], size: tuple[int, int]) -> Spec:
    face = Face(site.model_copy(update={"boreholes": ()}), None, cut, span)
    return drawn(face, "geology", None, [item for part in parts for item in part(face)], size, headroom=0.2)


def _small_works(site: Site) -> tuple[Span, float] | None:
    """The range of x and the lowest elevation of a frame round a dam's works, if it is much shorter than the model."""
    if (dam := site.dam) is None:
        return None
    x = [*layout.dam_edges(site, dam), *(layout.middle_of(site, part)[0] for part in site.curtains + site.drains)]
    feet = [layout.curtain_box(site, curtain)[2][0] for curtain in site.curtains]
    foot = max(min([dam.base_level, *feet, *(row.bottom for row in site.drains)]), site.domain.bottom)
    room = max(max(x) - min(x), dam.crest_level - foot)
    span = max(min(x) - room, site.domain.x[0]), min(max(x) + room, site.domain.x[1])
    return (span, foot - room / 4) if fields.length(span) < fields.length(site.domain.x) / 2 else None


def _window(site: Site, cut: Cut) -> Span:
    """Across a tunnel the model is far wider than anything in it."""
    if site.tunnel and cut.along == "y":
        half = 0.75 * (layout.lowest_ground(site, cut.at)[1] - fields.floor(site))
        return max(site.tunnel.y - half, site.domain.y[0]), min(site.tunnel.y + half, site.domain.y[1])
    return getattr(site.domain, cut.along)


def _metres(value: float) -> str:
    return f"{tick_text(round(value, 2))} m"


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1].rstrip()}…"


def _level(name: str, at: float, z: float, side: int = 0) -> Iterator[Item]:
    yield polyline(at, z, _LEVEL)
    yield Label(f"{_short(name)} {_metres(z)}", (at, z), side=side, lift=6)


def _upright(at: float, ends: Span, name: str = "", side: int = 1) -> Iterator[Item]:
    yield from (polyline([at, at], ends, style) for style in (_LINE, _END))
    yield Label(f"{name} {_metres(ends[1] - ends[0])}".strip(), (at, float(np.mean(ends))), side=side)


def _level_line(ends: Span, z: float, name: str = "") -> Iterator[Item]:
    yield from (polyline(ends, z, style) for style in (_LINE, _END))
    yield Label(f"{name} {_metres(ends[1] - ends[0])}".strip(), (float(np.mean(ends)), z))


def _gap(face: Face) -> float:
    return _GAP * fields.length(face.span)


def _dam(face: Face) -> Iterator[Item]:
    """A concrete dam, or else the crest of an embankment: the level top of a profile."""
    dam, ground = face.site.dam, face.site.domain.ground
    if dam and face.cut.along == "x":
        heel, edge, toe = layout.dam_edges(face.site, dam)
        yield from _level("Crest", (heel + edge) / 2, dam.crest_level, side=1)
        yield from _upright(toe + _gap(face), (dam.base_level, dam.crest_level), "Height")
        yield from _level_line((heel, toe), dam.base_level)
        yield from _level("Base", toe + 2 * _gap(face), dam.base_level, side=1)
    elif isinstance(ground, tuple) and face.cut.along == "x" and not face.site.tunnel:
        x, z = np.transpose(ground)
        if z.max() > max(z[0], z[-1]):
            yield from _level("Crest", float(x[z == z.max()].mean()), z.max(), side=1)


def _curtains(face: Face) -> Iterator[Item]:
    for curtain in face.site.curtains if face.cut.along == "x" else ():
        along, _, (foot, _) = layout.curtain_box(face.site, curtain)
        if foot >= face.bottom:
            yield from _upright(
                along[0] - _gap(face) / 2, (foot, layout.curtain_wall(face.site, curtain).datum), "Depth", side=-1
            )
            yield Label(
                f"Foot {_metres(foot)}, {_metres(curtain.thickness)} thick", (sum(along) / 2, foot), side=1, lift=-6
            )


def _drains(face: Face) -> Iterator[Item]:
    for row in face.site.drains if face.cut.along == "x" else ():
        yield Label(
            f"Drains to {_metres(row.bottom)}, {_metres(row.spacing)} apart",
            (layout.middle_of(face.site, row)[0], row.bottom),
            side=1,
        )


def _waters(face: Face) -> Iterator[Item]:
    """Each water's level, in the middle of its longest stretch or at the side that it is held on."""
    owner, level = flooding.waters_at(face.site, *face.xy)
    for index, water in enumerate(face.site.waters):
        covers = (owner == index) & (face.depth > (-SHALLOWEST if face.site.saturated else SHALLOWEST))
        if runs := stretches(covers):
            middle = max((face.s[run] for run in runs), key=np.ptp)[[0, -1]].mean()
            yield from _level(water.name, middle, float(np.interp(middle, face.s[covers], level[covers])))
        elif water.face[0] == face.cut.along and face.span == getattr(face.site.domain, face.cut.along):
            end, inward = (face.span[0], 1) if water.face.endswith("min") else (face.span[1], -1)
            if (held := float(layout.water_level(face.site, water, *face.cut.plan(np.array(end))))) > face.bottom:
                yield from _level(water.name, end, held, side=inward)


def _tunnel(face: Face) -> Iterator[Item]:
    if (tunnel := face.site.tunnel) is None:
        return
    site, ring = face.site, tunnel.grout.thickness if tunnel.grout else 0.0
    outer = tunnel.radius + ring
    if face.cut.along == "y":
        yield Label(f"Radius {_metres(tunnel.radius)}", (tunnel.y - outer, tunnel.z), side=-1)
        if ring:
            yield Label(f"Ring {_metres(ring)} thick", (tunnel.y + outer, tunnel.z), side=1)
        return
    at = face.span[0] + _gap(face)
    yield from _upright(at, (tunnel.z, float(layout.ground(site.domain, at, tunnel.y))), "To the axis")
    yield from _upright(face.span[1] - _gap(face), (tunnel.z - tunnel.radius, tunnel.z + tunnel.radius), "Bore", -1)
    yield from _level_line((site.domain.x[0], tunnel.face), tunnel.z - outer - 3 * _gap(face), "Dug")
    if reach := layout.grouted_reach(site):
        yield from _level_line(reach, tunnel.z + outer + _gap(face), f"Ring {_metres(ring)} thick over")


def _faults(face: Face) -> Iterator[Item]:
    z = face.bottom + 0.08 * (float(np.nanmax(face.rock)) - face.bottom)
    for fault in face.site.faults:
        offset = layout.fault_offset(face.site, fault, face.points(np.full(face.s.shape, z)))
        if offset.min() < 0 < offset.max():
            yield Label(f"{_short(fault.name)}, {_metres(fault.width)} wide", (face.s[abs(offset).argmin()], z))


def _layers(face: Face) -> Iterator[Item]:
    """The layers' thickness near the section's far end, where there are seldom structures."""
    station = abs(face.s - (face.span[1] - 4 * _gap(face))).argmin()
    limits = np.minimum.accumulate(np.r_[face.rock[station], layout.contacts(face.site, *face.xy)[station]])
    for top, base in pairwise(limits):
        if top > base >= face.bottom:
            yield from _upright(face.s[station], (base, top), side=-1)
