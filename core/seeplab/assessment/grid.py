"""One grid on which the fields of all cases are compared, whatever their meshes.

It is a set of upright columns: a lattice in plan, with a close pair astride each line across which the head jumps or
bends. Between the columns a field is linear over their Delaunay triangles, so such a line may take any course.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.spatial import Delaunay, KDTree

from seeplab.arrays import Floats, Ints
from seeplab.geometry import TOUCH
from seeplab.geometry.polygons import ring
from seeplab.geometry.polylines import chainages, points_beside
from seeplab.results.kinds import being_dug, structures_of
from seeplab.results.kinds.base import Detail
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.site import Site

_FAINT_SUCTION = 1.0
_MOST_EDGES, _MOST_PAIRS, _MOST_POINTS = 60, 1500, 1000
"""Of the edges that get a line of the lattice, of the pairs of columns along other lines, and of single columns."""


@dataclass(frozen=True, eq=False, repr=False)
class SamplingGrid:
    """Columns at `plan` (n, 2), with rows at `shares` of the way from `floor` up to the surface. All are in metres.

    With a `roof` the rows are level, up to that. With a `face`, the columns move along x as the face does.
    """

    plan: Floats
    shares: Floats
    floor: float
    roof: float | None = None
    face: float | None = None

    def __repr__(self) -> str:
        return f"<SamplingGrid of {len(self.plan):,} columns and {len(self.shares)} rows>"

    @classmethod
    def of(cls, site: Site) -> "SamplingGrid":
        """Finest near the site's structures, and at the edges of its zones and waters."""
        details = [_ground_detail(site), *(structure.detail() for structure in structures_of(site))]
        floor, face = site.domain.bottom, next((each.face for each in details if each.face is not None), None)
        levels = np.array([z for detail in details for z in detail.z])
        plan = _columns(site, details, level_rows=bool(levels.size))
        if not levels.size:
            return cls(plan, 1 - np.linspace(1, 0, 30) ** 1.3, floor, face=face)
        roof = float(layout.surface(site, *plan.T).max())
        z = np.union1d(np.linspace(floor, roof, 5), np.clip(levels, floor, roof))
        return cls(plan, (z - floor) / (roof - floor), floor, roof, face)

    def moved(self, site: Site, x: Floats, *, back: bool = False) -> Floats:
        """Where the columns at `x` stand in a site whose face has moved, or `back` where they came from."""
        if self.face is None or (dug := being_dug(site)) is None or dug.face == self.face:
            return x
        start, end = site.domain.x
        own, moved = ([start, min(face or 0.0, end - TOUCH), end] for face in (self.face, dug.face))
        return np.interp(x, moved, own) if back else np.interp(x, own, moved)

    def height(self, site: Site, x: Floats, y: Floats) -> Floats:
        top = layout.surface(site, x, y) if self.roof is None else np.full(np.shape(x), self.roof)
        return np.maximum(top - self.floor, TOUCH)

    def sample(self, solution: Solution) -> tuple[Floats, Floats]:
        """The water table (columns,) and the heads (columns, rows), with no gaps, so that cases can be mixed."""
        site = solution.site
        x, y = self.moved(site, self.plan[:, 0]), self.plan[:, 1]
        z = self.floor + self.height(site, x, y)[:, None] * self.shares
        points = np.stack(np.broadcast_arrays(x[:, None], y[:, None], z), -1)
        heads = solution.head_at(points)
        hollow = np.isnan(heads) & (z <= layout.surface(site, x, y)[:, None])
        hollow[hollow] = ~layout.in_ground(site, points[hollow])
        heads = np.where(hollow, z, heads)  # an opening is at zero pressure
        below = np.maximum.accumulate(np.where(np.isnan(heads), 0, np.arange(len(self.shares))), axis=-1)
        heads = np.nan_to_num(np.take_along_axis(heads, below, -1), nan=float(np.nanmean(heads)))
        table = solution.water_table(x, y)
        return np.where(np.isnan(table), heads[:, -1], table), heads

    def blend(self, x: Floats, y: Floats) -> tuple[Ints, Floats]:
        """The three columns (..., 3) round each place, and their weights. Outside them all it is the nearest alone."""
        triangles = _triangles(self.plan.tobytes())
        places = np.stack(np.broadcast_arrays(x, y), -1) - self.plan[0]
        found = triangles.find_simplex(places, tol=1e-6)
        transform, columns = triangles.transform[found], triangles.simplices[found]
        weights = np.einsum("...ij,...j->...i", transform[..., :2, :], places - transform[..., 2, :])
        weights = np.concatenate([weights, 1 - weights.sum(-1, keepdims=True)], -1)
        if (outside := found < 0).any():
            columns[outside] = KDTree(triangles.points).query(places[outside])[1][:, None]
            weights[outside] = 1 / 3
        return columns, weights


@lru_cache(maxsize=4)
def _triangles(plan: bytes) -> Delaunay:
    points = np.frombuffer(plan).reshape(-1, 2)
    return Delaunay(points - points[0])


def _ground_detail(site: Site) -> Detail:
    """The edges of the model, of its zones and of its waters, and the bends of a ground profile."""
    domain = site.domain
    lines, corners = [domain.boundary] if domain.outline else [], []
    parts: tuple[Any, ...] = (*site.zones, *site.waters)
    for part in parts:
        lines += [ring(part.outline)] if part.outline else []
        lines += [np.array([[x, y] for y in part.y or domain.y], float) for x in part.x or ()]
        lines += [np.array([[x, y] for x in part.x or domain.x], float) for y in part.y or ()]
        corners += [x for x, _ in getattr(part, "section", None) or ()]
    corners += [x for x, _ in domain.ground] if isinstance(domain.ground, tuple) else []
    return Detail(lines, x=_thinned(np.unique(corners), _MOST_EDGES))


def _thinned(values: Floats, most: int) -> Floats:
    return values[:: len(values) // (most + 1) + 1]


def _columns(site: Site, details: Sequence[Detail], level_rows: bool) -> Floats:
    spans = np.array([site.domain.x, site.domain.y])
    sizes = np.ptp(spans, axis=1)
    slab = (110, 9) if sizes[0] >= 4 * sizes[1] else (9, 110) if sizes[1] >= 4 * sizes[0] else (54, 40)
    counts, hair = (54, 15) if level_rows else slab, max(1e-5 * sizes.max(), 10 * TOUCH)
    lines = [line for detail in details for line in detail.lines if chainages(line)[-1] > hair]
    given = [x for detail in details for x in detail.x], [y for detail in details for y in detail.y]
    stations = []
    for axis, (low, high) in enumerate(spans):
        edges = np.unique([line[0, axis] for line in lines if np.ptp(line[:, axis]) < TOUCH])
        if len(edges) <= _MOST_EDGES:
            lines = [line for line in lines if np.ptp(line[:, axis]) >= TOUCH]
        pairs = np.add.outer(edges, [-hair, hair]).ravel() if len(edges) <= _MOST_EDGES else []
        own = np.r_[np.linspace(low, high, counts[axis]), given[axis], pairs]
        own = np.unique(own[layout.within(own, (low, high))])
        stations.append(own[np.r_[True, np.diff(own) > hair / 2]])
    plan = np.stack(np.meshgrid(*stations, indexing="ij"), -1).reshape(-1, 2)
    if lines:
        spacing = max(float((sizes / counts).min()), sum(chainages(line)[-1] for line in lines) / _MOST_PAIRS)
        pairs = np.vstack([_astride(line, spacing, hair) for line in lines])
        # A column close to a line would draw a triangle across it.
        clear = (KDTree(pairs).query(plan)[0] > 0.71 * spacing) | (plan[..., None] == spans).any((1, 2))
        plan = np.vstack([plan[clear], pairs])
    points = np.reshape([point for detail in details for point in detail.points], (-1, 2))
    plan = np.unique(np.vstack([plan, _thinned(points, _MOST_POINTS)]), axis=0)
    return plan[layout.covered(site.domain, *plan.T)]


def _astride(line: Floats, spacing: float, hair: float) -> Floats:
    """Points (n, 2) a `hair` to each side of a line, at its corners and at most `spacing` apart."""
    corners = chainages(line)
    along = np.linspace(0, corners[-1], int(corners[-1] / spacing) + 2)
    along = np.union1d(along, corners) if len(corners) <= 2 * len(along) else along
    return points_beside(line, along[:, None], [-hair, hair]).reshape(-1, 2)


@dataclass(frozen=True, eq=False, repr=False)
class GridField:
    """A field on the grid, with the probes that the pictures use."""

    site: Site
    grid: SamplingGrid
    table: Floats
    heads: Floats

    @cached_property
    def _heights(self) -> Floats:
        """Of each column. Neighbours differ by a dam's height at its face, so each is read at the point's elevation."""
        x, y = self.grid.plan.T
        return self.grid.height(self.site, self.grid.moved(self.site, x), y)

    def head_at(self, points: Floats) -> Floats:
        """The head in metres at points (..., 3), or NaN outside the ground."""
        x, y, z = np.moveaxis(points, -1, 0)
        grid = self.grid
        columns, weights = grid.blend(grid.moved(self.site, x, back=True), y)
        share = (z[..., None] - grid.floor) / self._heights[columns]
        row = np.interp(share, grid.shares, np.arange(len(grid.shares)))
        below = np.minimum(row.astype(int), len(grid.shares) - 2)
        lower, upper = self.heads[columns, below], self.heads[columns, below + 1]
        heads = ((lower + (row - below) * (upper - lower)) * weights).sum(-1)
        if self.site.saturated:  # where the pressure is nil, a preview's error would pass for suction
            heads = np.where(heads > z - _FAINT_SUCTION, np.maximum(heads, z), heads)
        return np.where(layout.in_ground(self.site, points), heads, np.nan)

    def water_table(self, x: Floats, y: Floats) -> Floats:
        """Its elevation in metres at places in plan, or NaN outside the model."""
        columns, weights = self.grid.blend(self.grid.moved(self.site, x, back=True), y)
        table, surface = (self.table[columns] * weights).sum(-1), layout.surface(self.site, x, y)
        if not self.site.saturated:
            water = layout.open_water(self.site, x, y)
            table = np.where(np.isnan(water), np.minimum(table, surface), water)
        return np.where(layout.covered(self.site.domain, x, y), table, np.nan)
