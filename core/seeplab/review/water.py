"""Waters that stand where they cannot, or nowhere, and ground that none of them reaches."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.discretize.boundary import boundary
from seeplab.discretize.faults import gaps
from seeplab.discretize.meshing import build_mesh
from seeplab.discretize.shapes import shapes_of
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.columns import plan_of
from seeplab.mesh.elements import locate
from seeplab.mesh.plan import Plan
from seeplab.mesh.planes import lattice_of
from seeplab.site import faces, layout
from seeplab.site.embankments import embankment_of
from seeplab.site.flooding import flood, waters_at
from seeplab.site.placement import in_metres
from seeplab.site.site import Site
from seeplab.site.waters import Water, Window
from seeplab.words import listed

SHALLOW = 0.01
"""A depth of water, in metres, that is not worth a warning."""


def _spills(site: Site) -> Iterator[str]:
    deepest = {spill.water: spill for spill in sorted(flood(site).spills, key=lambda spill: spill.depth)}
    for spill in deepest.values():
        if spill.depth > SHALLOW:
            fate = "flood the whole site" if spill.into is None else f"run into '{site.waters[spill.into].name}'"
            depth, x, y = (in_metres(round(each, 2)) for each in (spill.depth, spill.x, spill.y))
            yield (
                f"The water '{site.waters[spill.water].name}' ends in a wall of water {depth} high at x = {x}, "
                f"y = {y}. It would {fate}, so it is kept to its range: lower its level, or add the bank, dam or "
                "cutoff that holds it."
            )


def _floods(site: Site) -> Iterator[str]:
    """A water is expected to follow a dam and to wet an embankment. Elsewhere a wide spread may mean a missing bank."""
    found, embankment = flood(site), embankment_of(site)
    expected = ~found.spread | (layout.within(found.grid.x, embankment.span) if embankment else False)
    for index in () if site.all_dams else np.unique(found.owner[found.spread]):
        beyond, inside = (found.grid.areas[(found.owner == index) & (expected == each)].sum() for each in (0, 1))
        if beyond > inside:
            extent = f"{beyond / np.ptp(site.domain.y):,.0f} m" if site.domain.is_section else f"{beyond:,.0f} m²"
            yield (
                f"The water '{site.waters[index].name}' fills {extent} of lower ground beyond its range, more "
                "than it covers within it: widen the range if that is meant, or else lower its level."
            )


def _on_the_ground(site: Site) -> Iterator[str]:
    found = flood(site)
    for index, water in enumerate(site.waters):
        if water.face != "ground" or (found.owner == index).any():
            continue
        if (layout.water_level(site, water, found.grid.x, found.grid.y) >= found.grid.surface - TOUCH).any():
            yield f"The water '{water.name}' has no effect, because other waters take its place: check their ranges."
        else:
            yield (
                f"The water '{water.name}' has no effect, because it covers no ground within its range: "
                "raise its level, which is an elevation and not a depth."
            )


def _samples(site: Site, window: Window) -> Floats:
    """Points (n, 3) spread over the face of a window that is not on the ground."""
    domain, grid = site.domain, flood(site).grid
    if window.face == "bottom":
        x, y = (each[np.isfinite(grid.surface)] for each in np.broadcast_arrays(grid.x, grid.y))
        return np.column_stack([x, y, np.full(len(x), domain.bottom)])
    ends = faces.side_segments(domain, window.face)
    if window.bounded:  # a window with no length is a corner of its ranges
        corners = [[(x, y)] * 2 for x in window.x or domain.x for y in window.y or domain.y]
        ends = np.array(faces.side_parts(domain, window) or corners)
    count = max(2, 200 // len(ends))
    x, y = np.linspace(ends[:, 0], ends[:, 1], count + 1).reshape(-1, 2).T
    kept = layout.covered(domain, x, y) & faces.on_side(domain, window.face, x, y, 1e-4)
    low, high = window.z or (domain.bottom, np.inf)
    top = np.minimum(layout.surface(site, x[kept], y[kept]), high)
    z = np.linspace(np.minimum(max(low, domain.bottom), top), top, 21)
    return np.column_stack([each.ravel() for each in np.broadcast_arrays(x[kept], y[kept], z)])


def _taken(site: Site, points: Floats, window: Window, waters: Iterable[Water]) -> Mask:
    """Which points of a window's face lie in the window of one of the `waters` on the same face."""
    taken = np.zeros(len(points), bool)
    for other in waters:
        if other.on_a_side and window.on_a_side:
            taken |= other.covers(*points.T) & faces.on_side(site.domain, other.face, points[:, 0], points[:, 1], 1e-4)
        elif other.face == window.face:
            taken |= other.covers(*points.T)
    return taken


def _at_the_sides(site: Site) -> Iterator[str]:
    for index, water in enumerate(site.waters):
        if water.face == "ground":
            continue
        points, subject = _samples(site, water), f"The water '{water.name}'"
        points = points[water.covers(*points.T)] if water.face == "bottom" else points
        x, y, z = points.T
        if not len(points):
            if water.on_a_side or not water.outline:  # a small outline can slip between the samples
                yield f"{subject} touches no ground on the face {water.face}: check its face and its ranges."
        elif _taken(site, points, water, site.waters[index + 1 :]).all():
            yield f"{subject} has no effect, because a later water takes its place on the face {water.face}."
        elif water.on_a_side and not site.saturated and not water.leakance:
            surface = layout.surface(site, x, y)
            above = layout.level_of(site, water, x, y) - np.fmax(surface, layout.open_water(site, x, y))
            if (height := above[z >= surface - TOUCH].max(initial=0)) > SHALLOW:
                yield (
                    f"{subject} stands up to {in_metres(round(height, 2))} above the ground at the side {water.face}. "
                    "It acts on that side alone, so the ground beside it drains: "
                    "lower it, or add a water on the ground."
                )


def _fluxes(site: Site) -> Iterator[str]:
    holding = [water for water in site.waters if water.leakance is None]
    for flux in site.fluxes:
        if flux.face == "ground":
            found = flood(site)
            inside = flux.covers(found.grid.x, found.grid.y) & np.isfinite(found.grid.surface)
            held = np.isin(found.owner[inside], [site.waters.index(water) for water in holding])
        else:
            points = _samples(site, flux)
            points = points[flux.covers(*points.T)]
            held = _taken(site, points, flux, holding)
        if held.size and held.all():
            yield (
                f"The flux '{flux.name}' changes no head, because a water holds all of its part of the face "
                f"{flux.face} and takes its flow: move the flux, or give the water a leakance."
            )


def _recharge(site: Site) -> Iterator[str]:
    found = flood(site)
    built = layout.on_dam(site, found.grid.x, found.grid.y)
    if site.domain.recharge and not (np.isfinite(found.grid.surface) & (found.owner < 0) & ~built).any():
        yield "The recharge has no effect, because all of the ground is under water or a structure."


def _joined_faults(site: Site, plan: Plan, planes: Floats) -> Iterator[str]:
    rock = min(max(site.materials[layer.material].principal) for layer in site.layers)
    for gap in gaps(site):
        first, second = gap.faults
        points, normal = np.mean(gap.lines, 1), first.normal(site.domain)
        level = abs(plan.vectors[plan.sides[plan.cell_at(points[:, :2]), ::2]] @ normal[:2]).sum(1)
        cell = float((level + abs(normal[2]) * np.diff(planes)[locate(planes, points[:, 2])[0]]).max())
        if cell > gap.width and all(max(site.materials[each.material].principal) > 10 * rock for each in gap.faults):
            yield (
                f"The faults '{first.name}' and '{second.name}' come within {in_metres(round(gap.width, 2))} of each "
                f"other, where the cells are {in_metres(round(cell, 2))} across. The mesh may join them, and then they "
                "carry too much water: choose a smaller mesh size."
            )


def _on_the_mesh(site: Site) -> Iterator[str]:
    """What depends on where the mesh's columns stand. The mesh itself is only built if the ground is in pieces."""
    if site.in_rings:
        return
    with suppress(InputError):  # a site that cannot be meshed is refused when it is solved
        plan = plan_of(shapes := shapes_of(site), lattice := lattice_of(shapes))
        yield from _joined_faults(site, plan, lattice.planes[2])
        owner, level = waters_at(site, *plan.points.T)
        seen = owner[level >= layout.surface(site, *plan.points.T) - TOUCH]
        for index in np.setdiff1d(flood(site).owner, np.r_[-1, seen]):
            yield (
                f"The water '{site.waters[index].name}' has no effect, because it is so narrow that it lies between "
                "the nodes of the mesh: raise its level, or choose a smaller mesh size."
            )
        if site.domain.has_gaps and plan.pieces > 1:
            yield from _cut_off(site)


def _cut_off(site: Site) -> Iterator[str]:
    mesh = build_mesh(site)
    nodes = boundary(site, mesh).unreached
    if nodes.any():
        x, y, _ = mesh.points[nodes].T
        places = np.array([(hole.x, hole.y, site.domain.bottom) for hole in site.boreholes]).reshape(-1, 3)
        inside = mesh.grid.interpolate(nodes.astype(float), places) > 0
        names = [f"'{hole.name}'" for hole, lost in zip(site.boreholes, inside, strict=True) if lost]
        holes = f", nor has the borehole {names[0]}" if len(names) == 1 else f", nor have the boreholes {listed(names)}"
        yield (
            f"The ground within x = {in_metres(x.min(), x.max())}, y = {in_metres(y.min(), y.max())} is cut off by "
            f"cells of the terrain without data, and no water reaches it. It has no level{holes if names else ''}: "
            "fill the gap in the terrain, or add a water there."
        )


RULES = (_spills, _floods, _on_the_ground, _at_the_sides, _fluxes, _recharge, _on_the_mesh)
