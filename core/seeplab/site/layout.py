"""Where things are: the shapes that a site's description implies, for the mesher and the figures alike."""

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Ints, Mask
from seeplab.geometry import TOUCH
from seeplab.geometry.bores import HoleRow, hole_rows
from seeplab.geometry.polygons import in_polygon
from seeplab.geometry.surfaces import Terrain
from seeplab.geometry.walls import Sweep, Wall
from seeplab.site.base import Span
from seeplab.site.domain import Domain
from seeplab.site.geology import Fault
from seeplab.site.site import Site
from seeplab.site.structures import Curtain, Dam
from seeplab.site.waters import DrainRow, Water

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


def _grid_position(domain: Domain, terrain: Terrain, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    east, north = domain.to_survey(x, y)
    return (east - terrain.x[0]) / (terrain.x[1] - terrain.x[0]), (north - terrain.y[0]) / (terrain.y[1] - terrain.y[0])


def ground(domain: Domain, x: ArrayLike, y: ArrayLike) -> Floats:
    """The natural ground's elevation."""
    x, y = _plan(x, y)
    if not isinstance(domain.ground, Terrain):
        return along(domain.ground, x)
    z = domain.ground.filled
    u, v = _grid_position(domain, domain.ground, x, y)
    i, j = np.clip(u, 0, z.shape[1] - 2).astype(int), np.clip(v, 0, z.shape[0] - 2).astype(int)
    u, v = np.clip(u - i, 0, 1), np.clip(v - j, 0, 1)
    return (1 - v) * ((1 - u) * z[j, i] + u * z[j, i + 1]) + v * ((1 - u) * z[j + 1, i] + u * z[j + 1, i + 1])


def covered(domain: Domain, x: ArrayLike, y: ArrayLike) -> Mask:
    """Whether points in plan belong to the model: inside the domain, and not on a terrain cell without data."""
    x, y = _plan(x, y)
    inside = within(x, domain.x) & within(y, domain.y)
    if domain.outline:
        inside &= in_polygon(domain.outline, x, y)
    if not isinstance(domain.ground, Terrain):
        return inside
    z = domain.ground.z
    u, v = _grid_position(domain, domain.ground, x, y)
    i, j = np.clip(np.rint(u), 0, z.shape[1] - 1).astype(int), np.clip(np.rint(v), 0, z.shape[0] - 1).astype(int)
    return inside & within(u - i, (-0.5, 0.5)) & within(v - j, (-0.5, 0.5)) & ~np.isnan(z[j, i])


def dam_top(dam: Dam, x: Floats) -> Floats:
    """The top of the dam's cross-section, and minus infinity outside it. Its downstream face aims at the heel's top."""
    reach = x - dam.x
    slope = dam.crest - (dam.crest - dam.base) * reach / dam.base_width
    top = np.where(reach <= dam.crest_width + TOUCH, dam.crest, slope)
    return np.where(within(reach, (0, dam.base_width)), top, -np.inf)


def foundation(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The underside of the dam's concrete, and infinity where there is none."""
    x, y = _plan(x, y)
    if site.dam is None:
        return np.full(x.shape, np.inf)
    rock = ground(site.domain, x, y)
    underside = np.minimum(np.maximum(rock - site.dam.embedment, site.dam.base), rock)
    return np.where(dam_top(site.dam, x) > rock, underside, np.inf)


def surface(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The top of everything that water can seep through: the ground, or the dam on it."""
    x, y = _plan(x, y)
    rock = ground(site.domain, x, y)
    return rock if site.dam is None else np.maximum(rock, dam_top(site.dam, x))


def water_level(water: Water, x: ArrayLike, y: ArrayLike) -> Floats:
    """The water's level within its ranges, and NaN outside them."""
    x, y = _plan(x, y)
    return np.where(within(x, water.x) & within(y, water.y), along(water.level, x if water.along == "x" else y), np.nan)


def open_water(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The level of the river or reservoir that covers the surface, and NaN on land."""
    from seeplab.site.flooding import waters_at

    _, level = waters_at(site, x, y)
    return np.where(level >= surface(site, x, y) - TOUCH, level, np.nan)


def contacts(site: Site, x: ArrayLike, y: ArrayLike) -> Floats:
    """The elevation of the underside of each layer but the last, in a new last axis."""
    x, y = _plan(x, y)
    thickness = np.zeros((*x.shape, len(site.layers) - 1))
    for i, layer in enumerate(site.layers[:-1]):
        if layer.thickness is None:
            from seeplab.site.logs import logged, logged_thickness

            thickness[..., i] = logged_thickness(logged(site, i), x, y)
        else:
            thickness[..., i] = layer.thickness
    return ground(site.domain, x, y)[..., None] - thickness.cumsum(-1)


def fault_offset(site: Site, fault: Fault, points: Floats) -> Floats:
    """The signed distance from the fault's middle plane."""
    return (points - fault.point) @ fault.normal(site.domain)


def _across(site: Site, x: float) -> tuple[Floats, Floats]:
    """The y and z of the ground across the domain at `x`, infinitely high where the terrain has no data."""
    y = np.linspace(*site.domain.y, 2001)
    return y, np.where(covered(site.domain, x, y), ground(site.domain, x, y), np.inf)


def _valley(site: Site, x: float, level: float) -> Span:
    """The stretch of y round the lowest ground at `x` that lies below `level`."""
    y, z = _across(site, x)
    lowest, high = z.argmin(), np.flatnonzero(z > level + TOUCH)
    return float(y[high[high < lowest].max(initial=0)]), float(y[high[high > lowest].min(initial=len(y) - 1)])


def lowest_ground(site: Site, x: float) -> tuple[float, float]:
    """The y and z of the valley's floor at `x`; the middle of it, where it is flat."""
    y, z = _across(site, x)
    floor = np.flatnonzero(z <= z.min() + TOUCH)
    return float(y[floor[len(floor) // 2]]), float(z.min())


def crest_span(site: Site) -> Span:
    """From abutment to abutment, or across the domain without a dam."""
    return _valley(site, site.dam.x, site.dam.crest) if site.dam else site.domain.y


def curtain_box(site: Site, curtain: Curtain) -> tuple[Span, Span, Span]:
    """The curtain's extent, which may reach past the domain and above the ground."""
    right, left = curtain.reach if isinstance(curtain.reach, tuple) else (curtain.reach, curtain.reach)
    y = curtain.y or crest_span(site)
    if site.dam:
        datum, top = site.dam.base, site.dam.crest if curtain.top is None else curtain.top
    else:
        datum, top = (lowest_ground(site, curtain.x)[1], np.inf) if curtain.top is None else (curtain.top, curtain.top)
    half = curtain.thickness / 2
    return (curtain.x - half, curtain.x + half), (y[0] - right, y[1] + left), (datum - curtain.depth, top)


def curtain_wall(site: Site, curtain: Curtain) -> Wall:
    """The curtain's shape, which may reach past the domain and above the ground."""
    _, y, (bottom, top) = curtain_box(site, curtain)
    return Wall(np.array([[curtain.x, y[0]], [curtain.x, y[1]]]), curtain.thickness, np.full(2, bottom), top)


def dam_sweep(site: Site, dam: Dam) -> Sweep:
    """The dam's shape before the ground cuts it. Looking along its axis, the reservoir is on the left."""
    kink = dam.crest - (dam.crest - dam.base) * dam.crest_width / dam.base_width
    section = [
        (0, dam.base),
        (0, dam.crest),
        (dam.crest_width, dam.crest),
        (dam.crest_width, kink),
        (dam.base_width, dam.base),
    ]
    return Sweep(np.array([[dam.x, y] for y in site.domain.y]), np.array(section, float))


def drain_holes(site: Site, row: DrainRow) -> list[HoleRow]:
    """The holes of a row of drains, which may reach out of the ground."""
    line = np.array([[row.x, y] for y in row.y])
    top = float(surface(site, row.x, np.linspace(*row.y, 201)).max()) + row.spacing if row.top is None else row.top
    return hole_rows(line, row.spacing, row.bottom, top, row.level, 0.0)


def gap_to_dam(site: Site, curtain: Curtain) -> float:
    """The metres along x between a curtain and the dam's base: zero under the dam, or where there is none."""
    if (dam := site.dam) is None:
        return 0.0
    gap = max(dam.x - curtain.x, curtain.x - dam.x - dam.base_width) - curtain.thickness / 2
    return gap if gap > TOUCH else 0.0


def riverbed_span(site: Site, x: float) -> Span:
    """The stretch of y that the leakage table calls the riverbed."""
    if given := next((curtain.riverbed for curtain in site.curtains if curtain.riverbed), None):
        return given
    floor = lowest_ground(site, x)[1]
    rim = site.dam.crest if site.dam else ground(site.domain, x, np.linspace(*site.domain.y, 201)).max()
    return _valley(site, x, floor + (rim - floor) / 5)


def hole_positions(row: DrainRow) -> Floats:
    """The y of each hole. The spacing is adjusted so that a whole number of them fills the row."""
    count = max(round((row.y[1] - row.y[0]) / row.spacing), 1)
    return row.y[0] + (np.arange(count) + 0.5) * (row.y[1] - row.y[0]) / count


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
    if site.dam:
        zone[points[..., 2] > foundation(site, points[..., 0], points[..., 1])] = names.index(site.dam.material)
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
    if tunnel := site.tunnel:
        inside &= (x >= tunnel.face) | (np.hypot(y - tunnel.y, z - tunnel.z) >= tunnel.radius - TOUCH)
    return inside
