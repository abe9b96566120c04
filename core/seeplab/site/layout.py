"""Where things are: the shapes that a site's description implies, for the mesher and the figures alike."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Ints, Mask
from seeplab.geometry import TOUCH
from seeplab.geometry.bores import HoleRow, hole_rows
from seeplab.geometry.polygons import cut_below, in_polygon, signed_area
from seeplab.geometry.polylines import (
    chainages,
    extended,
    headings,
    is_closed,
    locate_on,
    points_at,
    points_beside,
    polyline,
    rightwards,
    with_vertices_at,
)
from seeplab.geometry.surfaces import Terrain
from seeplab.geometry.walls import Sweep, Wall
from seeplab.site.base import Profile, Span
from seeplab.site.contacts import contacts_of, elevations
from seeplab.site.domain import Domain
from seeplab.site.geology import Fault
from seeplab.site.site import Site
from seeplab.site.structures import Curtain, Dam, DrainRow
from seeplab.site.waters import Water

Box = tuple[Span | None, Span | None, Span | None]


def _plan(x: ArrayLike, y: ArrayLike) -> list[Floats]:
    return list(np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float)))


def along(profile: float | tuple[tuple[float, float], ...], x: Floats) -> Floats:
    """A level or a profile at `x`."""
    return np.interp(x, *np.transpose(profile)) if isinstance(profile, tuple) else np.full(np.shape(x), float(profile))


def within(values: Floats, span: Span | None) -> Mask:
    return (
        np.ones(np.shape(values), bool) if span is None else (values >= span[0] - TOUCH) & (values <= span[1] + TOUCH)
    )


def in_box(points: Floats, box: Box) -> Mask:
    return within(points[..., 0], box[0]) & within(points[..., 1], box[1]) & within(points[..., 2], box[2])


def ground(domain: Domain, x: ArrayLike, y: ArrayLike) -> Floats:
    """The natural ground's elevation."""
    return domain.ground_at(*_plan(x, y))


def covered(domain: Domain, x: ArrayLike, y: ArrayLike) -> Mask:
    """Whether points in plan belong to the model: inside the domain, and not on a terrain cell without data."""
    x, y = _plan(x, y)
    inside = domain.spans(x, y)
    if domain.outline:
        inside &= in_polygon(domain.outline, x, y)
    return inside & domain.ground.has_data(*domain.to_survey(x, y)) if isinstance(domain.ground, Terrain) else inside


def _overruns(domain: Domain, line: Floats, offsets: ArrayLike) -> Floats:
    """How far to lengthen each end of a line that reaches the model's edge, so that it does at these offsets too.

    A dam or a curtain that meets the edge at a slant would otherwise leave a wedge open.
    """
    lengths = 1e-3 + np.abs(offsets).max() * np.array([0, 0.5, 1, 2, 4, 8])
    found = np.zeros(2)
    for end, sign in () if is_closed(line) else ((0, -1), (-1, 1)):
        ahead = line[end] + sign * lengths[:, None] * headings(line)[end]
        corners = ahead + np.reshape(np.append(0, offsets), (-1, 1, 1)) * rightwards(line)[end]
        inside = covered(domain, corners[..., 0], corners[..., 1])
        if not inside[0, 0]:
            found[end] = lengths[inside.any(0).argmin()] - 1e-3
    return found


@lru_cache(maxsize=64)
def _sweep(domain: Domain, dam: Dam) -> Sweep:
    section, limit = dam.corners, min(dam.base_offsets[0], sum(dam.crest_offsets) / 2)
    section = cut_below(section, limit) if section[:, 0].min() < limit else section
    axis = polyline(dam.axis or np.column_stack([[dam.x] * 2, domain.y]))
    return Sweep(extended(axis, *_overruns(domain, axis, section[:, 0])), section)


def dam_sweep(site: Site, dam: Dam) -> Sweep:
    """The dam's shape before the ground cuts it. Looking along its axis, the reservoir is on the left.

    The model has one surface over each point in plan, so concrete fills the space under an overhang. What overhangs
    the heel is therefore cut off, up to the middle of the crest, and the reservoir reaches the heel.
    """
    return _sweep(site.domain.shape_only, dam)


def dam_top(site: Site, dam: Dam, x: ArrayLike, y: ArrayLike) -> Floats:
    """The top of the dam's cross-section over points in plan, and minus infinity outside it."""
    x, y = _plan(x, y)
    sweep, top = dam_sweep(site, dam), np.full(x.shape, -np.inf)
    low, high = sweep.footprint.bounds
    near = within(x, (low[0], high[0])) & within(y, (low[1], high[1]))
    top[near] = sweep.top(x[near], y[near])
    return top


def dam_underside(site: Site, dam: Dam, x: ArrayLike, y: ArrayLike) -> Floats:
    """The elevation at which the dam's concrete meets the ground, carried on beyond its footprint."""
    x, y = _plan(x, y)
    rock, sweep = ground(site.domain, x, y), dam_sweep(site, dam)
    base: float | Floats = dam.base_level
    if dam.section and dam.embedment:
        base = -Sweep(sweep.axis, sweep.section * [1, -1]).height(locate_on(sweep.axis, x, y)[1])
    return np.minimum(np.maximum(rock - dam.embedment, base), rock)


def foundation(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The underside of the dams' concrete, and infinity where there is none."""
    x, y = _plan(x, y)
    lowest = np.full(x.shape, np.inf)
    for dam in site.all_dams:
        built = dam_top(site, dam, x, y) > ground(site.domain, x, y)
        lowest[built] = np.minimum(lowest[built], dam_underside(site, dam, x[built], y[built]))
    return lowest


def surface(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The top of everything that water can seep through: the ground, or a dam on it."""
    top = ground(site.domain, x, y)
    for dam in site.all_dams:
        top = np.maximum(top, dam_top(site, dam, x, y))
    return top


def level_of(site: Site, water: Water, x: ArrayLike, y: ArrayLike) -> Floats:
    """The water's level in metres at points in plan, whatever its limits."""
    return water.level_at(x, y, np.nan if water.depth is None else ground(site.domain, x, y))


def water_level(site: Site, water: Water, x: ArrayLike, y: ArrayLike) -> Floats:
    """The same within its limits in plan, and NaN outside them."""
    return np.where(water.covers(x, y), level_of(site, water, x, y), np.nan)


def open_water(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The level of the river or reservoir that covers the surface, and NaN on land."""
    from seeplab.site.flooding import waters_at

    _, level = waters_at(site, x, y)
    return np.where(level >= surface(site, x, y) - TOUCH, level, np.nan)


def contacts(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The elevation of the underside of each layer but the last, in a new last axis.

    None lies above the one before it. One lies above the ground where its layer has been eroded away.
    """
    return np.minimum.accumulate(elevations(contacts_of(site), site.domain, *_plan(x, y))[..., 1:], axis=-1)


def fault_offset(site: Site, fault: Fault, points: Floats) -> Floats:
    """The signed distance from the fault's middle plane."""
    return (points - fault.point) @ fault.normal(site.domain)


def ground_along(domain: Domain, line: Floats, offset: float = 0.0) -> tuple[Floats, Floats]:
    """Chainages of a line in plan, and the ground at `offset` to its right: infinitely high outside the model."""
    chainage = np.linspace(0, chainages(line)[-1], 2001)
    x, y = points_beside(line, chainage, offset).T
    return chainage, np.where(covered(domain, x, y), ground(domain, x, y), np.inf)


def _across(domain: Domain, x: float) -> Floats:
    return np.array([[x, y] for y in domain.y], float)


def _floor(z: Floats) -> int:
    """The index of the lowest ground; the middle of it, where it is flat."""
    lowest = np.flatnonzero(z <= z.min() + TOUCH)
    return int(lowest[len(lowest) // 2])


def valley(domain: Domain, line: Floats, level: float) -> Span:
    """The chainages between which the ground round the lowest point of a line lies below `level`."""
    chainage, z = ground_along(domain, line)
    lowest, high = z.argmin(), np.flatnonzero(z > level + TOUCH)
    first, last = high[high < lowest].max(initial=0), high[high > lowest].min(initial=len(z) - 1)
    return float(chainage[first]), float(chainage[last])


def lowest_ground(site: Site, x: float) -> tuple[float, float]:
    """The y and z of the valley's floor at `x`; the middle of it, where it is flat."""
    chainage, z = ground_along(site.domain, _across(site.domain, x))
    return site.domain.y[0] + float(chainage[_floor(z)]), float(z.min())


class DamSection(NamedTuple):
    """A cut square to a dam's axis. The heel and the toe are x, y and z on the concrete's underside."""

    chainage: float
    heel: Floats
    toe: Floats


def highest_section(site: Site, dam: Dam) -> DamSection:
    """Where the ground under the middle of the dam's base is lowest."""
    axis = dam_sweep(site, dam).axis
    chainage, z = ground_along(site.domain, axis, sum(dam.base_offsets) / 2)
    ends = points_beside(axis, chainage[_floor(z)], dam.base_offsets)
    heel, toe = np.column_stack([ends, dam_underside(site, dam, *ends.T)])
    return DamSection(float(chainage[_floor(z)]), heel, toe)


def crest_line(site: Site, dam: Dam) -> Floats:
    """The dam's axis (n, 2) from abutment to abutment."""
    axis = dam_sweep(site, dam).axis
    if is_closed(axis):
        return axis
    own, (start, end) = chainages(axis), valley(site.domain, axis, dam.crest_level)
    return polyline(points_at(axis, np.r_[start, own[(own > start) & (own < end)], end])) if end > start else axis


def crest_span(site: Site, dam: Dam | None = None) -> Span:
    """The range of y from abutment to abutment of a dam, by default the tallest, or without one the domain's."""
    if not site.all_dams:
        return site.domain.y
    y = crest_line(site, dam or site.all_dams[0])[:, 1]
    return float(y.min()), float(y.max())


def distance_to_dam(site: Site, dam: Dam, points: Floats) -> Floats:
    """The metres in plan from points (n, 2) to the dam's footprint, which are zero under it."""
    sweep = dam_sweep(site, dam)
    chainage, offset = locate_on(sweep.axis, *points.T)
    beyond = chainage - np.clip(chainage, 0, chainages(sweep.axis)[-1])
    return np.hypot(beyond, offset - np.clip(offset, *sweep.offsets))


def dam_of(site: Site, part: Curtain | DrainRow) -> Dam | None:
    """The dam that a curtain or a row of drains lies under for most of its length, or else lies nearest."""
    if len(dams := site.all_dams) < 2:
        return dams[0] if dams else None
    line = polyline(part.line or np.column_stack([[part.x] * 2, part.y or site.domain.y]))
    points = points_at(line, np.linspace(0, chainages(line)[-1], 201))
    distances = [distance_to_dam(site, dam, points).round(3) for dam in dams]
    return dams[min(range(len(dams)), key=lambda i: (distances[i].min(), -(distances[i] == 0).sum()))]


def drawn_line(site: Site, part: Curtain | DrainRow) -> Floats:
    """The line (n, 2) of a curtain or a row of drains as it was given, along which its chainages count."""
    return polyline(part.line or np.column_stack([[part.x] * 2, part.y or crest_span(site, dam_of(site, part))]))


def middle_of(site: Site, part: Dam | Curtain | DrainRow) -> tuple[float, float]:
    """The x and y of the point half-way along a dam's crest, a curtain or a row of drains."""
    line = crest_line(site, part) if isinstance(part, Dam) else drawn_line(site, part)
    x, y = points_at(line, [chainages(line)[-1] / 2])[0].tolist()
    return x, y


def dam_edges(site: Site, dam: Dam) -> tuple[float, float, float]:
    """The x of the heel, of the crest's downstream edge and of the toe, at the middle of the dam."""
    x = middle_of(site, dam)[0] if dam.x is None else dam.x
    return x + dam.base_offsets[0], x + dam.crest_offsets[1], x + dam.base_offsets[1]


def hole_positions(row: DrainRow) -> Floats:
    """The y of each hole. The spacing is adjusted so that a whole number of them fills the row."""
    line = polyline(row.line or np.column_stack([[row.x] * 2, np.asarray(row.y)]))
    return np.concatenate([each.feet[:, 1] for each in hole_rows(line, row.spacing, 0, 0, 0, 0)])


def _runs_backwards(site: Site, part: Curtain | DrainRow, line: Floats) -> bool:
    """Whether upstream, which for a closed line is outside it, lies on the line's right."""
    if is_closed(line):
        return signed_area(line) > 0
    if (dam := dam_of(site, part)) is None:
        return False
    axis = dam_sweep(site, dam).axis
    middles = (line[1:] + line[:-1]) / 2
    segments = np.searchsorted(chainages(axis)[1:-1], locate_on(axis, *middles.T)[0])
    return bool((np.diff(line, axis=0) * headings(axis)[segments]).sum() < -np.linalg.norm(line[-1] - line[0]) / 2)


def _top_of_ground(site: Site, line: Floats, datum: float, lean: float) -> float:
    """An elevation above which a sheet through `line` is in the air."""
    x, y = np.meshgrid(np.linspace(*site.domain.x, 101), np.linspace(*site.domain.y, 101))
    if not lean:
        x, y = points_at(line, np.linspace(0, chainages(line)[-1], 201)).T
        return float(surface(site, x, y).max())
    z = np.linspace(datum, max(surface(site, x, y).max(), datum), 101)[:, None]
    points = points_beside(line, np.linspace(0, chainages(line)[-1], 201), lean * (z - datum))
    buried = (z <= surface(site, points[..., 0], points[..., 1])).any(1)
    return float(z[min(np.flatnonzero(buried).max(initial=0) + 1, 100), 0])


def _footing(line: Floats, bottom: float | Profile) -> tuple[Floats, Floats]:
    """The line with a vertex at each bend of the `bottom`, and the bottom at each vertex. A step is 1 cm long."""
    if isinstance(bottom, tuple):
        chainage, z = np.transpose(bottom)
        chainage = chainage + 0.01 * np.r_[False, np.diff(chainage) == 0]
        apart = abs(chainage[:, None] - chainages(line)).min(1) > 1e-3
        line, bottom = with_vertices_at(line, chainage[apart]), tuple(zip(chainage, z, strict=True))
    return line, along(bottom, chainages(line))


def _lengthened(line: Floats, bottom: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """A line and its bottom, carried on level past the start and the end."""
    longer = extended(line, *lengths)
    for end in (end for end in (0, 1) if lengths[end]):
        if bottom[-end] != bottom[1 - 3 * end]:  # the last stretch slopes, so its end stays as a vertex
            place = -1 if end else 1
            longer, bottom = np.insert(longer, place, line[-end], 0), np.insert(bottom, place, bottom[-end])
    return longer, bottom


@lru_cache(maxsize=256)
def _wall(domain: Domain, dams: tuple[Dam, ...], curtain: Curtain) -> Wall:
    site, top = Site.model_construct(domain=domain, dams=dams), curtain.top
    line, dam = drawn_line(site, curtain), dam_of(site, curtain)
    if dam:
        datum, top = dam.base_level, dam.crest_level if top is None else top
    elif top is None:
        z = ground_along(domain, line if curtain.x is None else _across(domain, curtain.x))[1]
        datum = float(z.min() if np.isfinite(z).any() else ground(domain, *line.T).min())
    else:
        datum = top
    line, bottom = _footing(line, datum - (curtain.depth or 0.0) if curtain.bottom is None else curtain.bottom)
    backwards = _runs_backwards(site, curtain, line)
    line, bottom = _lengthened(line, bottom, np.broadcast_to(curtain.reach, 2))
    if backwards:
        line, bottom = line[::-1], bottom[::-1]
    lean = float(np.tan(np.radians(curtain.inclination)))
    if top is None:
        top = _top_of_ground(site, line, datum, lean) + curtain.thickness if lean else np.inf
    wall = Wall(line, curtain.thickness, bottom, top, datum, lean)
    offsets = np.add.outer(wall.offset_at([bottom.min(), top]), [-wall.half_width, wall.half_width])
    line, bottom = _lengthened(line, bottom, _overruns(domain, line, offsets))
    return replace(wall, line=line, bottom=bottom)


def curtain_wall(site: Site, curtain: Curtain) -> Wall:
    """The curtain's shape, which may reach past the domain and above the ground. It is shared, and must not be changed.

    Its line is turned round where that puts a dam's reservoir, or the outside of a closed line, on its left.
    """
    return _wall(site.domain.shape_only, site.all_dams, curtain)


def curtain_box(site: Site, curtain: Curtain) -> tuple[Span, Span, Span]:
    """The ranges of x, y and z that hold the curtain."""
    x, y, z = ((low, high) for low, high in curtain_wall(site, curtain).solid.bounds.T.tolist())
    return x, y, z


def drain_holes(site: Site, row: DrainRow) -> list[HoleRow]:
    """The holes of a row of drains, which may reach out of the ground."""
    line, rows = drawn_line(site, row), []
    line = line[::-1] if _runs_backwards(site, row, line) else line
    for lean in np.tan(np.radians(row.angles)).tolist():
        top = row.top
        if top is None:
            top = row.level if len(row.angles) > 1 else _top_of_ground(site, line, row.level, lean) + row.spacing
        rows += hole_rows(line, row.spacing, row.bottom, top, row.level, lean)
    return rows


def gap_to_dam(site: Site, curtain: Curtain) -> float:
    """The metres in plan between a curtain and its dam's base: zero under the dam, or where there is none."""
    if (dam := dam_of(site, curtain)) is None:
        return 0.0
    wall = curtain_wall(site, curtain)
    points = points_at(wall.line, np.linspace(0, chainages(wall.line)[-1], 2001))
    gap = float(distance_to_dam(site, dam, points).min()) - wall.half_width
    return gap if gap > TOUCH else 0.0


def fault_crossing(site: Site, fault: Fault) -> Span | None:
    """Where the tunnel's axis enters and leaves the fault, unless they are parallel."""
    if site.tunnel is None or abs(fault.normal(site.domain)[0]) < 1e-6:
        return None
    middle = (
        -float(fault_offset(site, fault, np.array([0, site.tunnel.y, site.tunnel.z]))) / fault.normal(site.domain)[0]
    )
    half = fault.width / 2 / abs(fault.normal(site.domain)[0])
    return round(middle - half, 9), round(middle + half, 9)


def grouted_reach(site: Site) -> Span | None:
    """The range of x that the tunnel's ring covers, inside the domain."""
    if site.tunnel is None or (grout := site.tunnel.grout) is None:
        return None
    crossing = next((fault_crossing(site, fault) for fault in site.faults if fault.name == grout.fault), None)
    advance = grout.advance or 0.0
    start, end = (crossing[0] - advance, crossing[1] + advance) if crossing else grout.x or site.domain.x
    return max(start, site.domain.x[0]), min(end, site.domain.x[1])


def grout_bodies(site: Site, points: Floats) -> list[tuple[str, Mask]]:
    """The material of each curtain and of the tunnel's ring, and which of the points lie in it."""
    bodies = [(curtain.material, curtain_wall(site, curtain).solid.contains(points)) for curtain in site.curtains]
    if (tunnel := site.tunnel) and tunnel.grout:
        radius = np.hypot(points[..., 1] - tunnel.y, points[..., 2] - tunnel.z)
        ring = within(radius, (tunnel.radius, tunnel.radius + tunnel.grout.thickness))
        bodies.append((tunnel.grout.material, ring & within(points[..., 0], grouted_reach(site))))
    return bodies


def grout_at(site: Site, points: Floats) -> Ints:
    """The index in `site.materials` of the grout at each point, or -1."""
    grout = np.full(points.shape[:-1], -1)
    for material, inside in grout_bodies(site, points):
        grout[inside] = list(site.materials).index(material)
    return grout


def face_steps(site: Site) -> tuple[float, ...]:
    """The face positions that the tunnel's `step` asks for: through the grouted reach, or else the whole domain."""
    if site.tunnel is None or site.tunnel.step is None:
        return ()
    start, end = grouted_reach(site) or site.domain.x
    steps = start + site.tunnel.step * np.arange(int((end - start) / site.tunnel.step + 1e-6) + 1)
    return tuple(round(float(x), 6) for x in steps if x > site.domain.x[0] + TOUCH)


def zone_at(site: Site, points: Floats) -> Ints:
    """The index in `site.materials` of the zone or the dam's concrete at each point, or -1."""
    names = list(site.materials)
    zone = np.full(points.shape[:-1], -1)
    for each in site.zones:
        zone[each.solid.contains(points)] = names.index(each.material)
    x, y, z = np.moveaxis(points, -1, 0)
    for dam in reversed(site.all_dams):
        built = dam_top(site, dam, x, y) > ground(site.domain, x, y)
        zone[built & (z > dam_underside(site, dam, x, y))] = names.index(dam.material)
    return zone


def material_at(site: Site, points: Floats) -> Ints:
    """The index in `site.materials` at each point, grout aside: layers, then faults, then zones, then the dam."""
    names = list(site.materials)
    layer = (points[..., 2, None] < contacts(site, points[..., 0], points[..., 1])).sum(-1)
    material = np.array([names.index(each.material) for each in site.layers])[layer]
    for fault in site.faults:
        material = np.where(fault.solid(site.domain).contains(points), names.index(fault.material), material)
    zone = zone_at(site, points)
    return np.where(zone >= 0, zone, material)


def in_ground(site: Site, points: Floats) -> Mask:
    """Whether points lie in the modelled ground or the dam, and not in the dug part of a tunnel."""
    x, y, z = np.moveaxis(points, -1, 0)
    inside = covered(site.domain, x, y) & (z >= site.domain.bottom - TOUCH) & (z <= surface(site, x, y) + TOUCH)
    return inside & ~in_bore(site, points) if site.tunnel else inside


def in_bore(site: Site, points: Floats) -> Mask:
    """Whether points (..., 3) lie inside the dug part of the site's tunnel, and not on its wall or face."""
    (x, y, z), tunnel = np.moveaxis(points, -1, 0), site.tunnel
    assert tunnel is not None
    return (x < tunnel.face) & (np.hypot(y - tunnel.y, z - tunnel.z) < tunnel.radius - TOUCH)
