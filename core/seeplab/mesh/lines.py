"""Conduits, drain holes, galleries and wells as chains of their own nodes, each the twin of a node of the ground.

A line of mesh nodes would act as a hole whose radius is set by the mesh. So each twin is joined to its host by the
resistance of the ground between that radius and the true one (Peaceman's well model), which takes the mesh out of the
flow. Along a conduit each edge carries the true length that it stands for.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints
from seeplab.errors import InputError
from seeplab.mesh.columns import Columns
from seeplab.mesh.elements import Mesh
from seeplab.mesh.paths import Walk, walk
from seeplab.mesh.polylines import arc_lengths, buried_parts, points_at
from seeplab.site import geometry
from seeplab.site.geology import Conduit
from seeplab.site.site import Site
from seeplab.site.waters import DrainRow, Well

Kind = Literal["conduits", "drains", "galleries", "wells"]
PEACEMAN = np.exp(-np.euler_gamma) / 4
"""The radius that a line of nodes acts with, over the diagonal of the cells across it."""
LEAST_RESISTANCE = 0.01


@dataclass(frozen=True, eq=False)
class Line:
    """One chain. It belongs to entry `index` of the site's list `kind`."""

    kind: Kind
    index: int
    nodes: Ints
    """The twins, in order along the line."""
    edges: Ints
    """From each twin to the next."""
    lengths: Floats
    exchange: Ints
    """Edges between a twin and its host: one for each end of each step."""
    around: tuple[sp.csr_array, sp.csr_array]
    """Times the cells' conductances, these give k along the two axes across the line, at each exchange."""
    shape: Floats
    """An exchange's conductance over that k."""
    openings: tuple[tuple[int, int], ...] = ()
    """A twin that opens onto the boundary, and its host."""
    plugs: tuple[tuple[int, int, float], ...] = ()
    """Where grout fills the line: the step, the curtain's index and the length filled."""


@dataclass(frozen=True, eq=False)
class _Route:
    kind: Kind
    index: int
    walk: Walk
    radius: float
    group: int = -1
    """Routes of one group join where they share a host."""
    holes: float = 1.0
    row: tuple[float, int] | None = None
    """For a hole in a row: their spacing, and the cells from one to the next."""
    open_ends: tuple[int, ...] = ()
    plugs: tuple[tuple[int, int, float], ...] = ()


def _duals(planes: Floats) -> Floats:
    """The mean length of the edges on either side of each plane."""
    edges = np.diff(planes)
    return (np.r_[edges[0], edges] + np.r_[edges, edges[-1]]) / 2


def _row_resistance(spacing: float, radius: float, cells: int, dx: float) -> float:
    """2πk times the resistance of a hole in an endless row beyond that of a slot, less what the mesh resolves."""
    ratio = dx * cells / spacing
    a = ratio**2 * (1 - np.cos(2 * np.pi * np.arange(1, cells) / cells))
    return float(np.log(spacing / (2 * np.pi * radius)) - np.pi * ratio / cells * (1 / np.sqrt(a * (a + 2))).sum())


def _acting_radius(grid: Columns, i: int, j: int, reach: int = 10) -> float:
    """Peaceman's radius where the cells grow away from the line, from a point source on a patch of the plan."""

    def axis(planes: Floats, centre: int) -> tuple[Floats, Floats, Floats]:
        edges = np.pad(np.diff(planes), reach, "symmetric")[centre : centre + 2 * reach]
        difference = np.diff(np.eye(2 * reach + 1), axis=0)
        places = np.r_[0, np.cumsum(edges)]
        return places - places[reach], difference.T @ (difference / edges[:, None]), np.diag(_duals(places))

    (x, along_x, dx), (y, along_y, dy) = axis(grid.planes[0], i), axis(grid.planes[1], j)
    stiffness, distance = np.kron(along_x, dy) + np.kron(dx, along_y), np.hypot(x[:, None], y).ravel()
    inner = np.pad(np.ones((2 * reach - 1,) * 2, bool), 1).ravel()
    source = -2 * np.pi * (distance[inner] == 0) - stiffness[inner][:, ~inner] @ np.log(distance[~inner])
    return float(np.exp(np.linalg.solve(stiffness[inner][:, inner], source)[distance[inner] == 0][0]))


def _upright(grid: Columns, i: int, j: int, bottom: float, top: float) -> Walk:
    z = grid.z[grid.base[i, j] : grid.top[i, j] + 1]
    k = np.flatnonzero(geometry.within(z, (bottom, top)))
    return Walk(np.column_stack([np.full(len(k), i), np.full(len(k), j), k]), z[k])


def _drain_routes(grid: Columns, index: int, row: DrainRow) -> list[_Route]:
    """A route for each hole, or, where holes stand closer than planes, for each plane's share of them."""
    x, y, _ = grid.planes
    holes = geometry.hole_positions(row)
    spacing = (row.y[1] - row.y[0]) / len(holes)
    nearest = abs(y[:, None] - holes).argmin(0)
    if np.allclose(y[nearest], holes, rtol=0, atol=1e-6):
        shares = {j: (1.0, max(round(spacing / _duals(y)[j]), 1)) for j in nearest}
    else:
        widths = np.diff(np.clip(np.r_[y[0], (y[1:] + y[:-1]) / 2, y[-1]], *row.y))
        shares = {j: (widths[j] / spacing, 1) for j in np.flatnonzero(widths)}
    i, top = int(abs(x - row.x).argmin()), np.inf if row.top is None else row.top
    return [
        _Route("drains", index, _upright(grid, i, j, row.bottom, top), row.radius, holes=share, row=(spacing, cells))
        for j, (share, cells) in shares.items()
    ]


def _well_route(grid: Columns, index: int, well: Well) -> _Route:
    i, j = int(abs(grid.planes[0] - well.x).argmin()), int(abs(grid.planes[1] - well.y).argmin())
    return _Route("wells", index, _upright(grid, i, j, *(well.z or (-np.inf, np.inf))), well.radius)


def _plugs(site: Site, grid: Columns, points: Floats, path: Walk) -> tuple[tuple[int, int, float], ...]:
    """Each passage of the true line through a curtain, put on the step of the walk that crosses the curtain there."""
    plugs = []
    x = grid.planes[0][path.places[:, 0]]
    middles = (path.distance[1:] + path.distance[:-1]) / 2
    for index, curtain in enumerate(site.curtains):
        box = np.clip(geometry.curtain_box(site, curtain), -1e9, 1e9)
        crosses = (path.axis == 0) & geometry.within((x[1:] + x[:-1]) / 2, tuple(box[0]))
        for start, end, near in zip(points, points[1:], arc_lengths(points), strict=False):
            walls = np.sort((box - start[:, None]) / np.where(end == start, 1e-30, end - start)[:, None])
            enter, leave = max(walls[:, 0].max(), 0), min(walls[:, 1].min(), 1)
            if leave > enter:
                length = float(np.linalg.norm(end - start))
                miss = abs(middles - near - (enter + leave) / 2 * length) + np.where(crosses, 0, 1e9)
                plugs.append((int(miss.argmin()), index, (leave - enter) * length))
    return tuple(plugs)


def _junction_groups(conduits: tuple[Conduit, ...]) -> list[int]:
    """The same number for conduits that are joined, directly or not: one has a point within the bore of another."""
    groups = list(range(len(conduits)))
    for a, first in enumerate(conduits):
        for b, second in enumerate(conduits):
            start, span = np.array(second.points[:-1]), np.diff(second.points, axis=0)
            offset = np.array(first.points)[:, None] - start
            t = np.clip((offset * span).sum(2) / np.maximum((span**2).sum(1), 1e-30), 0, 1)
            if np.linalg.norm(offset - t[..., None] * span, axis=2).min() <= (first.diameter + second.diameter) / 2:
                groups = [groups[a] if group == groups[b] else group for group in groups]
    return groups


def _conduit_routes(site: Site, grid: Columns, index: int, group: int) -> list[_Route]:
    conduit, routes = site.conduits[index], []
    radius = conduit.diameter / 2
    for points in buried_parts(site, np.array(conduit.points, float)):
        ends = points_at(points, np.array([0, np.inf]))
        surfaces = geometry.surface(site, ends[:, 0], ends[:, 1]) - ends[:, 2] <= radius
        path = walk(grid, points, (bool(surfaces[0]), bool(surfaces[1])))
        if len(path.places) > 1:
            plugs = _plugs(site, grid, points, path)
            routes.append(_Route("conduits", index, path, radius, group, open_ends=(0, -1), plugs=plugs))
    return routes


def _routes(site: Site, grid: Columns) -> list[_Route]:
    routes = [_well_route(grid, index, well) for index, well in enumerate(site.wells)]
    for index, group in enumerate(_junction_groups(site.conduits)):
        routes += _conduit_routes(site, grid, index, group)
    for index, row in enumerate(site.drains):
        routes += _drain_routes(grid, index, row)
    for index, gallery in enumerate(site.galleries):
        parts = buried_parts(site, np.array(gallery.points, float))
        routes += [_Route("galleries", index, walk(grid, points), gallery.radius) for points in parts]
    routes = [route for route in routes if len(route.walk.places) > 1]
    for kind in ("conduits", "drains", "galleries", "wells"):
        for index, feature in enumerate(getattr(site, kind)):
            if not any((route.kind, route.index) == (kind, index) for route in routes):
                message = f"'{feature.name}' lies outside the ground or is shorter than a cell of the mesh."
                raise InputError(message, f"{kind}.{index}")
    return routes


def _edges_at(grid: Columns, places: Ints, axis: Ints) -> Ints:
    """The two edges along `axis` that meet at each place, or -1."""
    found = np.full((len(places), 2), -1)
    for along, edges in enumerate(grid.edges):
        for side in (0, 1):
            start = places - side * np.eye(3, dtype=int)[along]
            valid = (axis == along) & (start[:, along] >= 0) & (start[:, along] < edges.shape[along])
            found[valid, side] = edges[tuple(start[valid].T)]
    return found


def _exchange(mesh: Mesh, grid: Columns, route: _Route) -> tuple[tuple[sp.csr_array, sp.csr_array], Floats]:
    """Each end of each step draws on the ground for half the step's length."""
    places = np.r_[route.walk.places[:-1], route.walk.places[1:]]
    axis, length = np.tile(route.walk.axis, 2), np.tile(np.diff(route.walk.distance), 2) / 2
    duals = np.column_stack([_duals(planes)[index] for planes, index in zip(grid.planes, places.T, strict=True)])
    rows = np.arange(len(places))
    across = [(axis + turn) % 3 for turn in (1, 2)]
    neighbours = [_edges_at(grid, places, other) for other in across]
    a, b = (duals[rows, other] for other in across)
    share = np.full(len(places), route.holes)
    for other, edges in zip(across, neighbours, strict=True):
        share *= np.where((other == 1) & (route.row is not None), 1, (edges >= 0).mean(1))
    resistance = np.log(PEACEMAN * np.hypot(a, b) / route.radius)
    if route.kind == "wells":
        resistance[:] = np.log(_acting_radius(grid, *places[0, :2]) / route.radius)
    if route.row:
        resistance[:] = _row_resistance(route.row[0], route.radius, route.row[1], a[0])
    if route.kind in ("drains", "wells") and resistance[0] < LEAST_RESISTANCE:
        # The hole is wider than the mesh's own radius, so the edges that leave it must be shortened instead.
        shortened = 1 + (resistance[0] - LEAST_RESISTANCE) * (a[0] / b[0] + b[0] / a[0]) / np.pi
        leaving = np.unique(np.concatenate(neighbours))
        mesh.stretch[leaving[leaving >= 0]] /= max(shortened, 0.05)

    def mean_k(edges: Ints) -> sp.csr_array:
        weights = np.where(edges >= 0, mesh.edge_weights[edges], 0).sum(1, keepdims=True)
        values = (edges >= 0) / np.where(weights > 0, weights, 1)
        entries = (values.ravel(), (np.repeat(rows, 2), np.maximum(edges, 0).ravel()))
        return sp.csr_array(entries, shape=(len(rows), len(mesh.stretch)))

    shape = 2 * np.pi * share * length / np.maximum(resistance, LEAST_RESISTANCE)
    return (mean_k(neighbours[0]), mean_k(neighbours[1])), shape


def add_lines(site: Site, mesh: Mesh, grid: Columns) -> Mesh:
    routes = _routes(site, grid)
    groups = [route.group if route.group >= 0 else len(site.conduits) + i for i, route in enumerate(routes)]
    hosts = [route.walk.nodes(grid) for route in routes]
    # Sorting twins by host keeps an upright run of them in order from the bottom up, like a column.
    labels = [group * len(mesh.points) + host for group, host in zip(groups, hosts, strict=True)]
    twins = np.unique(np.concatenate([np.empty(0, int), *labels]))
    tail, head, lines, count = [mesh.tail], [mesh.head], [], len(mesh.tail)
    for route, host, label in zip(routes, hosts, labels, strict=True):
        nodes = len(mesh.points) + np.searchsorted(twins, label)
        steps = len(nodes) - 1
        tail += [np.minimum(nodes[:-1], nodes[1:]), host[:-1], host[1:]]
        head += [np.maximum(nodes[:-1], nodes[1:]), nodes[:-1], nodes[1:]]
        edges = count + np.arange(3 * steps)
        count += 3 * steps
        lengths = np.maximum(np.diff(route.walk.distance), 1e-6 * np.ptp(route.walk.distance))
        openings = tuple((int(nodes[end]), int(host[end])) for end in route.open_ends)
        exchange = _exchange(mesh, grid, route)
        line = Line(route.kind, route.index, nodes, edges[:steps], lengths, edges[steps:], *exchange)
        lines.append(replace(line, openings=openings, plugs=route.plugs))
    return replace(
        mesh,
        points=np.r_[mesh.points, mesh.points[twins % len(mesh.points)]],
        tail=np.concatenate(tail),
        head=np.concatenate(head),
        on_ground=np.pad(mesh.on_ground, (0, len(twins))),
        lines=tuple(lines),
    )
