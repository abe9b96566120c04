"""Dams, curtains, holes and sections that lie in the air, outside the ground, or apart from what they belong to."""

from collections.abc import Iterator

import numpy as np

from seeplab.geometry import TOUCH
from seeplab.mesh.polylines import arc_lengths, buried_parts
from seeplab.review.geology import ground_in
from seeplab.site import layout
from seeplab.site.placement import in_metres, noun
from seeplab.site.site import Site
from seeplab.site.structures import Curtain

OVERSHOOT = 0.25
"""The share of its length by which a part may run out of the model: that is how one is made to reach right through."""
MISFIT = 0.1
"""The share of its height by which a dam's base may stand above the ground that it is founded on."""
SHORTFALL = 0.01
"""The share of its height by which a dam's concrete may end above its base. Each metre takes 9.8 kPa off the uplift."""


def _dam(site: Site) -> Iterator[str]:
    if (dam := site.dam) is None:
        return
    heel, _, toe = layout.dam_edges(site, dam)
    floors = [layout.lowest_ground(site, x)[1] for x in np.linspace(heel, toe, 3)]
    height, subject = dam.crest_level - dam.base_level, f"The dam's base at {in_metres(dam.base_level)}"
    if dam.base_level > max(floors) + MISFIT * height:
        yield (
            f"{subject} is in the air, above the valley's floor at {in_metres(max(floors))}. "
            "The model fills the gap with concrete: lower the base."
        )
    elif np.isfinite(min(floors)) and dam.base_level < min(floors) - dam.embedment - SHORTFALL * height:
        yield (
            f"{subject} is not reached: the concrete ends at {in_metres(min(floors) - dam.embedment)}, which is its "
            "embedment below the valley's floor. The uplift is taken there, and is less than at the base. Give the dam "
            f"an embedment of {in_metres(min(floors) - dam.base_level)}, or raise the base."
        )
    if site.curtains and not site.domain.confined:
        nearest = min(site.curtains, key=lambda curtain: layout.gap_to_dam(site, curtain))
        if gap := layout.gap_to_dam(site, nearest):
            yield (
                f"The curtain '{nearest.name}' stands {in_metres(gap)} clear of the dam, so water can pass between "
                f"them. If it belongs under the dam, give it an x within {in_metres(heel, toe)}."
            )


def _curtains(site: Site) -> Iterator[str]:
    for curtain in site.curtains:
        yield from (f"The curtain '{curtain.name}' {fault}" for fault in _curtain_faults(site, curtain))


def _curtain_faults(site: Site, curtain: Curtain) -> Iterator[str]:
    along, across, (foot, top) = layout.curtain_box(site, curtain)
    bottom, (x, y, ground) = site.domain.bottom, ground_in(site, along, across)
    if not ground.size:
        yield "has no effect, because the model has no ground on its line: move it."
    elif foot >= ground.max() - TOUCH:
        yield (
            f"has no effect, because it is in the air: it reaches down to {in_metres(foot)}, and the ground is no "
            f"higher than {in_metres(ground.max())}. Lower its top, or deepen it."
        )
    elif top <= max(foot, bottom) + TOUCH:
        limit = f"its own foot at {in_metres(foot)}" if foot > bottom else f"the model's bottom at {in_metres(bottom)}"
        yield f"has no effect, because its top at {in_metres(top)} is not above {limit}: raise its top."
    else:
        underside = layout.foundation(site, x, y).min()
        if np.isfinite(underside) and top < underside - TOUCH:
            yield (
                f"has its top at {in_metres(top)}, which leaves {in_metres(underside - top)} of open ground under "
                "the dam: raise its top, or leave the top out."
            )
        if bottom - foot > OVERSHOOT * (layout.curtain_wall(site, curtain).datum - foot):
            yield (
                f"reaches down to {in_metres(foot)}, far below the model's bottom at {in_metres(bottom)}, so no water "
                "can pass under it: check its depth, or lower the bottom."
            )
        parts = [part.material for kind in (site.layers, site.zones, site.faults, site.conduits) for part in kind]
        rocks = [name for name in parts if name]  # an open conduit has none, and any grout tightens it
        if rocks == parts and not _may_tighten(site, curtain.material, rocks):
            yield "has no effect, because its material is no tighter than the ground, and grout never loosens ground."


def _may_tighten(site: Site, grout: str, rocks: list[str]) -> bool:
    """Whether the grout can be tighter than one of the rocks, with each at any value in its range."""

    def extent(name: str) -> list[float]:
        material = site.materials[name]
        scales = [value / material.principal[0] for value in material.levels or material.range or ()]
        return [scale * k for scale in (1.0, *scales) for k in material.principal]

    return min(extent(grout)) < max(max(extent(name)) for name in {*rocks, *([site.dam.material] if site.dam else [])})


def _ring(site: Site) -> Iterator[str]:
    if site.tunnel and (grout := site.tunnel.grout):
        rocks = [part.material for kind in (site.layers, site.zones, site.faults) for part in kind]
        if not _may_tighten(site, grout.material, rocks):
            yield "The grout ring has no effect, because it is no tighter than the ground, and grout never loosens it."


def _drains(site: Site) -> Iterator[str]:
    for row in site.drains:
        y, subject = layout.hole_positions(row), f"The drain row '{row.name}'"
        tops = np.where(
            layout.covered(site.domain, layout.middle_of(site, row)[0], y),
            layout.surface(site, layout.middle_of(site, row)[0], y),
            -np.inf,
        )
        buried = (tops > row.bottom + TOUCH) & (row.top is None or row.top > site.domain.bottom)
        if not buried.all():
            yield f"{subject} has {(~buried).sum()} of its {len(y)} holes outside the ground: check its y and bottom."
        if (tops[buried] < row.level - TOUCH).any():
            yield f"{subject} overflows at {in_metres(row.level)}, above the ground at some holes: lower its level."
        for curtain in site.curtains:
            along, across, (foot, top) = layout.curtain_box(site, curtain)
            in_plan = along[0] < layout.middle_of(site, row)[0] < along[1] and layout.within(y, across).any()
            if in_plan and row.bottom < top and (row.top is None or row.top > foot):
                yield f"{subject} is drilled inside the curtain '{curtain.name}': move it downstream of the curtain."


def _wells(site: Site) -> Iterator[str]:
    for well in site.wells:
        top = float(layout.surface(site, well.x, well.y))
        if well.z and well.z[0] >= top:
            yield (
                f"The screen of the well '{well.name}' is in the air, above the ground at {in_metres(top)}: "
                "give its z as elevations."
            )


def _polylines(site: Site) -> Iterator[str]:
    """A conduit or gallery may well come out of the ground at its ends, but not for most of its length."""
    for kind in ("conduits", "galleries"):
        for part in getattr(site, kind):
            points = np.array(part.points, float)
            whole, buried = arc_lengths(points)[-1], sum(arc_lengths(each)[-1] for each in buried_parts(site, points))
            if buried < whole / 2:
                yield (
                    f"The {noun(kind)} '{part.name}' lies in the ground for {in_metres(round(buried, 1))} of its "
                    f"{in_metres(round(whole, 1))}, and the rest has no effect: check its points."
                )


def _sections(site: Site) -> Iterator[str]:
    for section in site.sections:
        x, y = np.linspace(section.line[0], section.line[1], 2001).T
        low, high = section.z or (-np.inf, np.inf)
        cuts = layout.covered(site.domain, x, y) & (layout.surface(site, x, y) > low)
        if high <= site.domain.bottom or not cuts.any():
            yield f"The section '{section.name}' cuts no ground, so its flow is zero: check its line and its z."


RULES = (_dam, _curtains, _ring, _drains, _wells, _polylines, _sections)
