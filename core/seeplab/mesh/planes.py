"""Where the planes of a column mesh go."""

from itertools import pairwise

import numpy as np

from seeplab.arrays import Floats
from seeplab.geometry.surfaces import Terrain
from seeplab.mesh.grading import Axis, check_size
from seeplab.mesh.polylines import buried_parts
from seeplab.site import layout
from seeplab.site.domain import Focus
from seeplab.site.geology import base_form
from seeplab.site.site import Site

Axes = tuple[Axis, Axis, Axis]
CORNER = 4
"""How much finer the mesh is where the flow turns a corner."""
EXIT_LENGTH = 2.0
"""In metres: the depth over which an exit gradient is the mean, and so the longest edge at a dam's toe."""


def mirrors_in_y(site: Site) -> bool:
    """Whether terrain, layers, faults, tensors and water levels would be unchanged by any reflection in y."""
    tensors = [site.materials[name].tensor(site.domain) for name in site.used_materials]
    return (
        not isinstance(site.domain.ground, Terrain)
        and not any(layer.from_logs or base_form(layer.base) not in ("level", "profile") for layer in site.layers[:-1])
        and all(abs(fault.normal(site.domain)[1]) < 1e-9 for fault in site.faults)
        and all(abs(k[1, 0]) + abs(k[1, 2]) < 1e-9 * k[1, 1] for k in tensors)
        and not any(water.face in ("ymin", "ymax") or water.along == "y" for water in site.waters)
    )


def level_contacts(site: Site, ground: float) -> Floats:
    """Under level ground, the undersides of the layers down to the first whose thickness comes from logs."""
    thicknesses = np.array([layer.thickness for layer in site.layers[:-1]], float)
    contacts = ground - np.cumsum(thicknesses)
    return contacts[np.isfinite(contacts)]


def _is_section(site: Site) -> bool:
    """Whether nothing varies along y, so that one cell across is exact."""
    spans = [zone.y for zone in site.zones] + [water.y for water in site.waters] + [c.y for c in site.curtains]
    return (
        mirrors_in_y(site)
        and all(span is None or (span[0] <= site.domain.y[0] and span[1] >= site.domain.y[1]) for span in spans)
        and not (site.conduits or site.drains or site.galleries or site.wells)
    )


def given_size(site: Site) -> tuple[float, float, float] | None:
    size = site.mesh.size
    return size if size is None or isinstance(size, tuple) else (size, size, size)


def _default_size(site: Site, height: float) -> tuple[float, float, float]:
    length, width = np.ptp(site.domain.x), np.ptp(site.domain.y)
    if _is_section(site):
        return max(length / 200, min(height, length) / 60), width * max(site.mesh.refine, 1), height / 60
    plan = max(np.sqrt(length * width) / 40, max(length, width) / 200)
    return plan, plan, height / 24


def _mark_geology(site: Site, axes: Axes) -> None:
    x, y, z = axes
    ground = site.domain.ground
    if isinstance(ground, tuple):
        if len(ground) <= 30:  # a longer profile is a survey, whose points are no features
            x.mark(*(point[0] for point in ground))
        z.mark(*(a[1] for a, b in pairwise(ground) if a[1] == b[1]))
    elif not isinstance(ground, Terrain):
        z.mark(ground, *level_contacts(site, ground))
    for zone in site.zones:
        spans = [span or axis.span for span, axis in zip((zone.x, zone.y, zone.z), axes, strict=True)]
        bounded = [span[0] > axis.span[0] or span[1] < axis.span[1] for span, axis in zip(spans, axes, strict=True)]
        for span, axis in zip(spans, axes, strict=True):
            axis.mark(*span, edge=_fine(axes, axis) if sum(bounded) > 1 else (span[1] - span[0]) / 2)
    for fault in site.faults:
        for axis, normal, middle in zip(axes, fault.normal(site.domain), fault.point, strict=True):
            if abs(normal) > 1 - 1e-12:
                axis.mark(middle - fault.width / 2, middle + fault.width / 2)
    for conduit in site.conduits:
        # A column stands on each mouth, since the height of the ground there sets the head in the conduit.
        for part in buried_parts(site, np.array(conduit.points, float)):
            x.mark(*part[[0, -1], 0])
            y.mark(*part[[0, -1], 1])


def _fine(axes: Axes, axis: Axis) -> float:
    """The edge at a corner of the flow. Most such corners run along y, which therefore gets less."""
    return axis.size / 2 if axis is axes[1] else min(axes[0].size, axes[2].size) / CORNER


def _mark_waters(site: Site, axes: Axes) -> None:
    x, y, z = axes
    for water in site.waters:
        if not isinstance(water.level, tuple):
            z.mark(water.level)
        x.mark(*(water.x or ()), edge=_fine(axes, x))
        y.mark(*(water.y or ()), edge=_fine(axes, y))
    for row in site.drains:
        x.mark(layout.middle_of(site, row)[0], edge=x.size / 2)
        y.mark(
            *(layout.hole_positions(row) if row.spacing >= y.size / y.refine else layout.drawn_line(site, row)[:, 1])
        )
        z.mark(row.bottom, row.level, *(() if row.top is None else (row.top,)))
    for gallery in site.galleries:
        for point in gallery.points:
            for axis, position in zip(axes, point, strict=True):
                axis.mark(position)
    for well in site.wells:
        edge = max(min(x.size, y.size) / 8, 10 * well.radius)
        x.mark(well.x, edge=edge)
        y.mark(well.y, edge=edge)
        z.mark(*(well.z or ()), *(() if well.level is None else (well.level,)))


def _mark_structures(site: Site, axes: Axes) -> None:
    x, _, z = axes
    for dam in site.all_dams:
        # Left inside a cell, the dam's underside and the ground at its toe can stay there on all of three meshes,
        # which then agree on a wrong uplift and exit gradient.
        heel, edge, toe = layout.dam_edges(site, dam)
        middle = (heel + toe) / 2
        underside = float(layout.foundation(site, middle, layout.lowest_ground(site, middle)[0]))
        x.mark(heel, edge=_fine(axes, x))
        x.mark(toe, edge=min(_fine(axes, x), EXIT_LENGTH))
        x.mark(edge)
        z.mark(underside, edge=_fine(axes, z))
        z.mark(layout.lowest_ground(site, toe)[1], edge=min(_fine(axes, z), EXIT_LENGTH))
        z.mark(dam.crest_level)
    for curtain in site.curtains:
        box = layout.curtain_box(site, curtain)
        for axis, span in zip(axes, (box[0], box[1], box[2][:1]), strict=True):
            axis.mark(*span, edge=_fine(axes, axis))
        z.mark(box[2][1])


def column_planes(site: Site) -> tuple[Floats, Floats, Floats]:
    """The planes along x, y and z. The last plane of z may lie a little below a peak of the ground."""
    domain, settings = site.domain, site.mesh
    sample = np.meshgrid(np.linspace(*domain.x, 65), np.linspace(*domain.y, 65))
    heights = layout.surface(site, *sample)
    peaks = (
        [z for x, z in domain.ground if layout.within(np.array(x), domain.x)]
        if isinstance(domain.ground, tuple)
        else []
    )
    top = max(heights.max(), *peaks, *(dam.crest_level for dam in site.all_dams), domain.bottom)
    size = given_size(site) or _default_size(site, top - domain.bottom)
    focus = settings.focus or Focus.model_construct()
    axes = (
        Axis(domain.x, size[0], settings.refine, focus.x),
        Axis(domain.y, size[1], settings.refine, focus.y),
        Axis((domain.bottom, top), size[2], settings.refine, focus.z),
    )
    for mark in (_mark_geology, _mark_waters, _mark_structures):
        mark(site, axes)
    filled = max((heights.mean() - domain.bottom) / (top - domain.bottom), 0.25)
    check_size(np.prod([float(axis.count()) for axis in axes]) * filled)
    return axes[0].planes(), axes[1].planes(), axes[2].planes()
