"""Waters that stand where they cannot, or nowhere, and ground that none of them reaches."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from seeplab.discretize.boundary import boundary
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.build import build_mesh
from seeplab.mesh.planes import column_planes
from seeplab.site import layout
from seeplab.site.flooding import flood, waters_at
from seeplab.site.placement import in_metres
from seeplab.site.plan_grid import SIDES
from seeplab.site.site import Site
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
    """Beside a dam a water is expected to follow it. Elsewhere so wide a spread may mean that a bank is missing."""
    found = flood(site)
    for index in () if site.all_dams else np.unique(found.owner[found.spread]):
        beyond, inside = (found.grid.areas[(found.owner == index) & (found.spread == each)].sum() for each in (1, 0))
        if beyond > inside:
            yield (
                f"The water '{site.waters[index].name}' fills {beyond:,.0f} m² of lower ground beyond its range, more "
                "than it covers within it: widen the range if that is meant, or else lower its level."
            )


def _on_the_ground(site: Site) -> Iterator[str]:
    found = flood(site)
    for index, water in enumerate(site.waters):
        if water.face != "ground" or (found.owner == index).any():
            continue
        if (layout.water_level(water, found.grid.x, found.grid.y) >= found.grid.surface - TOUCH).any():
            yield f"The water '{water.name}' has no effect, because other waters take its place: check their ranges."
        else:
            yield (
                f"The water '{water.name}' has no effect, because it covers no ground within its range: "
                "raise its level, which is an elevation and not a depth."
            )


def _at_the_sides(site: Site) -> Iterator[str]:
    found = flood(site)
    levels = [layout.water_level(water, found.grid.x, found.grid.y) for water in site.waters]
    for index, water in enumerate(site.waters):
        if water.face == "ground":
            continue
        face, subject = SIDES.get(water.face, np.s_[:]), f"The water '{water.name}'"
        own = np.where(np.isnan(found.grid.surface), np.nan, levels[index])[face]
        later = [levels[i][face] for i, other in enumerate(site.waters) if i > index and other.face == water.face]
        above = np.nan_to_num(own - np.fmax(found.grid.surface, found.level)[face]).max()
        if np.isnan(own).all():
            yield f"{subject} touches no ground on the face {water.face}: check its face and its ranges."
        elif later and np.isfinite(later)[:, np.isfinite(own)].any(0).all():
            yield f"{subject} has no effect, because a later water takes its place on the face {water.face}."
        elif water.face in SIDES and not site.saturated and above > SHALLOW:
            yield (
                f"{subject} stands up to {in_metres(round(above, 2))} above the ground at the side {water.face}. "
                "It acts on that side alone, so the ground beside it drains: lower it, or add a water on the ground."
            )


def _recharge(site: Site) -> Iterator[str]:
    found = flood(site)
    built = np.isfinite(layout.foundation(site, found.grid.x, found.grid.y))
    if site.domain.recharge and not (np.isfinite(found.grid.surface) & (found.owner < 0) & ~built).any():
        yield "The recharge has no effect, because all of the ground is under water or a structure."


def _on_the_mesh(site: Site) -> Iterator[str]:
    """What depends on where the mesh's planes fall. The mesh itself is only built if the ground is in pieces."""
    if site.tunnel:
        return
    with suppress(InputError):  # a site that cannot be meshed is refused when it is solved
        x, y, _ = column_planes(site)
        owner, level = waters_at(site, x[:, None], y)
        seen = owner[level >= layout.surface(site, x[:, None], y) - TOUCH]
        for index in np.setdiff1d(flood(site).owner, np.r_[-1, seen]):
            yield (
                f"The water '{site.waters[index].name}' has no effect, because it is so narrow that it lies between "
                "the nodes of the mesh: raise its level, or choose a smaller mesh size."
            )
        plan = layout.covered(site.domain, (x[1:, None] + x[:-1, None]) / 2, (y[1:] + y[:-1]) / 2)
        if not plan.all():
            from scipy.ndimage import label

            yield from _cut_off(site) if label(plan, np.ones((3, 3)))[1] > 1 else ()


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


RULES = (_spills, _floods, _on_the_ground, _at_the_sides, _recharge, _on_the_mesh)
