"""What stands in and on the ground. Each is drawn whole, so it shows where the ground has been cut away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyvista as pv
from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.figures import field as fields
from seeplab.figures.drawing import shapes
from seeplab.figures.drawing.shapes import Label, Style, overlap
from seeplab.figures.field import SHALLOWEST, Field
from seeplab.figures.scene.block import Block, sheet
from seeplab.site import layout
from seeplab.site.base import Span
from seeplab.site.site import Site


@dataclass(frozen=True)
class Solid:
    mesh: pv.PolyData
    style: Style


Part = Solid | Label


def _body(x: Floats, y: Floats, low: ArrayLike, high: Floats) -> pv.UnstructuredGrid:
    """The cells between two surfaces over a grid in plan, where both are known and some corner has a thickness."""
    low = np.broadcast_to(low, x.shape)
    valid = np.isfinite(low) & np.isfinite(high)
    z = np.nan_to_num(np.stack([np.minimum(low, high), high], -1), posinf=0, neginf=0)
    grid = pv.StructuredGrid(np.stack([x, x], -1), np.stack([y, y], -1), z)
    corners = [np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[:-1, 1:], np.s_[1:, 1:]]
    keep = np.all([valid[c] for c in corners], 0) & np.any([(high > low)[c] for c in corners], 0)
    return grid.extract_cells(np.flatnonzero(keep.ravel("F")).tolist())


def _skin(body: pv.DataSet) -> pv.PolyData:
    return body.extract_surface(algorithm="dataset_surface") if body.n_cells else pv.PolyData()


def tubes(lines: Sequence[ArrayLike], radius: float, sides: int = 8) -> pv.PolyData:
    if not lines:
        return pv.PolyData()
    points = [np.asarray(line, float) for line in lines]
    starts = np.cumsum([0, *map(len, points)])
    cells = np.concatenate(
        [[len(line), *range(start, start + len(line))] for line, start in zip(points, starts, strict=False)]
    )
    return pv.PolyData(np.concatenate(points), lines=cells).tube(radius=radius, n_sides=sides, capping=True)


def waters(block: Block) -> Iterator[Part]:
    site = block.site
    for x, y in block.grids():
        depth = fields.water_depth(site, x, y)
        surface = sheet(x, y, layout.surface(site, x, y) + depth, depth=depth)
        if surface.n_points:
            flooded = surface.clip_scalar(scalars="depth", value=SHALLOWEST, invert=False)
            yield Solid(flooded, replace(shapes.WATER, fill="#6db7f2", opacity=0.9))
    for water in site.waters:
        if side := fields.side_of(site, water):
            x, y = side[0].plan(np.linspace(*side[1], 20))
            held = np.column_stack([x, y, layout.water_level(site, water, x, y)])
            if np.isfinite(held).all() and fields.length(side[1]) > 0:
                yield Solid(tubes([held], 0.003 * block.size), shapes.SIDE_WATER)


def structures(block: Block) -> Iterator[Part]:
    site, styles = block.site, fields.material_styles(block.site)
    if (dam := site.dam) and (along := overlap(layout.dam_edges(site, dam)[::2], site.domain.x)):
        x, y = np.meshgrid(fields.stations(site, "x", 30, along), np.linspace(*fields.dam_span(site), 110))
        rock = fields.rock_top(site, x, y)
        yield Solid(_skin(_body(x, y, rock, layout.dam_top(site, dam, x, y))), fields.dam_style(site))
        yield Label(dam.name, (*layout.middle_of(site, dam), dam.crest_level))
    for curtain in site.curtains:
        along, reach, (low, high) = layout.curtain_box(site, curtain)
        if across := overlap(reach, site.domain.y):
            x, y = np.meshgrid(along, np.linspace(*across, 90))
            top = np.minimum(fields.rock_top(site, x, y), high) - 0.001 * block.size
            body = _body(x, y, max(low, site.domain.bottom), top)
            yield Solid(_skin(body), replace(styles[curtain.material], opacity=0.8))
    yield from _tunnel(site)


def _tunnel(site: Site) -> Iterator[Part]:
    if (tunnel := site.tunnel) is None:
        return

    def cylinder(x: Span, radius: float) -> pv.PolyData:
        return tubes([[(end, tunnel.y, tunnel.z) for end in x]], radius, 32) if x[0] < x[1] else pv.PolyData()

    yield Solid(cylinder((site.domain.x[0] - 0.1 * tunnel.radius, tunnel.face), tunnel.radius), shapes.TUNNEL)
    yield Label("Tunnel face", (tunnel.face, tunnel.y, tunnel.z + 2.2 * tunnel.radius))
    if tunnel.grout and (reach := layout.grouted_reach(site)):
        style = replace(fields.material_styles(site)[tunnel.grout.material], opacity=0.55)
        yield Solid(cylinder(reach, tunnel.radius + tunnel.grout.thickness), style)


def faults(block: Block, x: Span, y: Span) -> Iterator[Part]:
    """The faults within a part of the plan, as tinted glass."""
    site = block.site
    if not site.faults:
        return
    grid = np.meshgrid(np.linspace(*x, 24), np.linspace(*y, 24))
    ground = _body(grid[0], grid[1], fields.floor(site), fields.rock_top(site, grid[0], grid[1]))
    for fault in site.faults:
        slab = ground
        for side in (-1, 1):
            if slab.n_cells:
                outward = side * fault.normal(site.domain)
                slab = slab.clip(outward.tolist(), origin=fault.point + fault.width / 2 * outward)
        yield Solid(_skin(slab), replace(fields.material_styles(site)[fault.material], opacity=0.18))
        if slab.n_cells:
            top = slab.points[slab.points[:, 2] >= np.quantile(slab.points[:, 2], 0.7)]
            yield Label(fault.name, tuple(top.mean(axis=0)))


def lines(block: Block) -> Iterator[Part]:
    """Conduits, galleries and holes: never thinner than a screen can show."""
    site, thin = block.site, 0.0016 * block.size
    for conduit in site.conduits:
        yield Solid(tubes([conduit.points], max(conduit.diameter / 2, 2.2 * thin)), fields.conduit_style(site, conduit))
    for gallery in site.galleries:
        yield Solid(tubes([gallery.points], max(gallery.radius, 2 * thin)), shapes.GALLERY)

    def hole(x: float, y: float, bottom: float | None, top: float | None, proud: float = 0) -> list[tuple[float, ...]]:
        low, high = fields.hole_ends(site, x, y, bottom, top)
        return [(x, y, low), (x, y, max(high, low + thin) + proud)]

    drains = [
        hole(layout.middle_of(site, row)[0], y, *fields.drain_ends(site, row, y))
        for row in site.drains
        for y in fields.drawn_holes(row)
    ]
    yield Solid(tubes(drains, 0.7 * thin, 5), shapes.DRAIN)
    proud = 0.035 * block.size
    wells = {w.name: hole(w.x, w.y, w.z[0] if w.z else None, None, proud) for w in site.wells}
    holes = {b.name: hole(b.x, b.y, b.bottom if b.z is None else b.z, None, proud) for b in site.boreholes}
    crowded = fields.is_crowded(site)
    if crowded and block.removed:  # they would stand before the walls like a fence
        x, y = block.removed
        holes = {name: ends for name, ends in holes.items() if ends[0][0] < x[0] or ends[0][1] > y[1]}
    yield Solid(tubes(list(wells.values()), thin), shapes.WELL)
    yield Solid(tubes(list(holes.values()), thin), shapes.BOREHOLE)
    yield from (Label(name, ends[1]) for name, ends in (*wells.items(), *(() if crowded else holes.items())))


def water_table(field: Field) -> Iterator[Part]:
    if not field.site.saturated:
        grid = fields.plan_grid(field.site, 48)
        z = np.where(fields.on_dam(field.site, *grid), np.nan, fields.wet_top(field, *grid))
        yield Solid(sheet(*grid, z), replace(shapes.WATER_TABLE, opacity=0.2))


def paths(block: Block, traced: Sequence[Floats]) -> Iterator[Part]:
    """Flow paths, each with an arrowhead."""
    radius, style = 0.0011 * block.size, replace(shapes.FLOW_PATH, stroke="#1668c4", opacity=1)
    yield Solid(tubes(traced, radius, 4), style)
    if traced:
        middles = np.array([path[len(path) // 2 : len(path) // 2 + 2] for path in traced])
        arrows = pv.PolyData(middles[:, 0])
        arrows["heading"] = middles[:, 1] - middles[:, 0]
        cone = pv.Cone(height=12 * radius, radius=4 * radius, resolution=8)
        yield Solid(arrows.glyph(orient="heading", scale=False, geom=cone), style)
