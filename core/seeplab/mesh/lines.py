"""Wells, conduits, drain holes and galleries as nodes of their own, at their true positions in a column mesh.

An opening that holds water is a chain, with a station wherever its axis crosses a plane of the mesh. A gallery is
empty, so it has no chain: each node of the ground that it draws on gets a node on its wall, which is a seepage face.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints
from seeplab.errors import InputError
from seeplab.mesh.columns import Columns
from seeplab.mesh.coupling import NearField, cuts, draws
from seeplab.mesh.elements import Mesh
from seeplab.mesh.openings import KINDS, Kind, Opening, openings
from seeplab.mesh.radial import Cylinder, crossings
from seeplab.site import layout
from seeplab.site.site import Site

_CLEAR = 0.1
"""The φ under which a node is so close to the wall that it belongs to the opening, and to no water."""


@dataclass(frozen=True, eq=False)
class Exchange:
    """The edges between an opening's nodes and the ground's, and the terms of their conductances: see `coupling`."""

    edges: Ints
    rows: Ints
    """Which of the edges each draw adds to."""
    slots: Ints
    weights: Floats
    cuts: sp.csr_array
    """From the conductances of the cells' edges to those of the exchange."""

    def conductances(self, k: Floats, direct: Floats) -> Floats:
        """In m²/s, from the conductivity of each slot (cells, 12) and the conductance of each edge of the cells."""
        own = k.ravel()[self.slots]
        drawn = np.sqrt((self.weights * own[:, [1, 2, 0]] * own[:, [2, 0, 1]]).sum(1))
        return np.bincount(self.rows, drawn, len(self.edges)) + self.cuts @ direct


@dataclass(frozen=True, eq=False)
class Line:
    """The nodes and edges of one opening, which belongs to entry `index` of the site's list `kind`."""

    kind: Kind
    index: int
    nodes: Ints
    """In order along each axis."""
    edges: Ints
    """From each station to the next."""
    lengths: Floats
    plugs: Ints
    """For each of the edges, the index of the curtain whose grout fills it, or -1."""
    exchange: Exchange
    near: tuple[NearField, ...]
    tops: Ints
    """The last station of each axis."""
    mouths: tuple[tuple[int, int], ...]
    """A station that opens onto the boundary, and the node of the ground whose water it meets."""
    engulfed: Ints
    """The ground's nodes that lie in or on the wall."""


def anisotropies(site: Site) -> Floats:
    """For each material, the factors (materials, 3) on x, y and z that make it isotropic, to three decimals."""
    logs = np.log([material.tensor(site.domain).diagonal() for material in site.materials.values()])
    return np.exp(np.round((logs.mean(1, keepdims=True) - logs) / 2, 3) + 0.0)


class _Builder:
    """Gathers the nodes and edges that the openings add to a mesh."""

    def __init__(self, site: Site, mesh: Mesh, grid: Columns) -> None:
        self.site, self.mesh, self.grid = site, mesh, grid
        self.points, self.ends = [mesh.points], [np.column_stack([mesh.tail, mesh.head])]
        self.joints: dict[bytes, int] = {}

    def add_nodes(self, points: Floats) -> Ints:
        first = sum(map(len, self.points))
        self.points.append(points)
        return first + np.arange(len(points))

    def add_edges(self, ends: Ints) -> Ints:
        first = sum(map(len, self.ends))
        self.ends.append(ends)
        return first + np.arange(len(ends))

    def add_stations(self, stations: Floats, shared: bool) -> Ints:
        """Stations that are `shared` at one place are one node, which is how conduits join."""
        if not shared:
            return self.add_nodes(stations)
        labels = [(station.round(6) + 0.0).tobytes() for station in stations]
        new = {label: station for label, station in zip(labels, stations, strict=True) if label not in self.joints}
        self.joints |= zip(new, self.add_nodes(np.reshape(list(new.values()), (-1, 3))).tolist(), strict=True)
        return np.array([self.joints[label] for label in labels])

    def cylinders(self, opening: Opening) -> list[tuple[Cylinder, int]]:
        """The straight reaches, each with its number of holes. A row is one reach, as tall as its tallest hole."""
        reaches, holes = list(pairwise(opening.axes[0])), 1
        if opening.spacing:
            start, ends = opening.axes[0][0], np.array([axis[1] for axis in opening.axes])
            reaches, holes = (
                [(start, np.r_[start[:2], ends[:, 2].max()])],
                round(np.ptp(ends[:, 1]) / opening.spacing) + 1,
            )
        scales = anisotropies(self.site)[layout.material_at(self.site, np.mean(reaches, 1))]
        return [
            (Cylinder(start, end, opening.radius, opening.spacing, scale), holes)
            for (start, end), scale in zip(reaches, scales, strict=True)
        ]

    def stations(self, opening: Opening) -> tuple[Floats, Ints, Ints]:
        """The stations (n, 3), the pairs of them that a step joins, and the straight reach of each step."""
        stations, steps, reaches, first = [], [], [], 0
        for axis in opening.axes:
            parts = [a + crossings(self.grid.planes, a, b)[:-1, None] * (b - a) for a, b in pairwise(axis)]
            stations += [*parts, axis[-1:]]
            reaches.append(np.repeat(np.arange(len(parts)), list(map(len, parts))))
            steps.append(first + np.arange(len(reaches[-1]))[:, None] + [0, 1])
            first += len(reaches[-1]) + 1
        return np.concatenate(stations), np.concatenate(steps), np.concatenate(reaches)

    def mouth(self, end: Floats, before: Floats, radius: float) -> int | None:
        """The node of the ground that an end of a conduit opens at, on the surface or on a side of the model."""
        domain, points = self.site.domain, self.mesh.points
        x, y, z = np.transpose([end, end + 1e-3 * (end - before) / np.linalg.norm(end - before)])
        if (layout.surface(self.site, x, y) - z).min() <= radius:
            outer = np.flatnonzero(self.mesh.on_ground)
        else:
            sides = [(0, domain.x[0]), (0, domain.x[1]), (1, domain.y[0]), (1, domain.y[1]), (2, domain.bottom)]
            on = [abs(points[:, axis] - side) < 1e-6 for axis, side in sides if abs(end[axis] - side) < 1e-4]
            outer = np.flatnonzero(np.any(on, 0))
        return int(outer[np.square(points[outer] - end).sum(1).argmin()]) if len(outer) else None

    def plugs(self, middles: Floats) -> Ints:
        plugs = np.full(len(middles), -1)
        for index, curtain in enumerate(self.site.curtains):
            plugs[layout.in_box(middles, layout.curtain_box(self.site, curtain))] = index
        return plugs

    def line(self, opening: Opening) -> Line:
        stations, steps, reaches = self.stations(opening)
        near = tuple(NearField.of(self.grid, *each) for each in self.cylinders(opening))
        links, drawn, cut = [], [], []
        for reach, field in enumerate(near):
            own = steps[reaches == reach]
            drawn.append(draws(self.grid, field, stations, own))
            links.append(np.column_stack([drawn[-1].hosts, drawn[-1].stations]))
            cut.append(cuts(self.mesh, field, _spans(field.cylinder, opening)))
        for reach, (field, each) in enumerate(zip(near, cut, strict=True)):
            own = np.unique(steps[reaches == reach])
            abreast = own[_abreast(field.cylinder, stations[own], self.mesh.points[each.hosts])]
            links.append(np.column_stack([each.hosts, abreast]))
        pairs, rows = np.unique(np.concatenate(links), axis=0, return_inverse=True)
        hosts, at = pairs.T

        mouths, tops = [], np.r_[steps[:-1][np.diff(steps[:, 0]) > 1, 1], len(stations) - 1]
        if opening.kind == "galleries":
            ends = nodes = self.add_nodes(_on_wall(near, self.mesh.points[hosts], hosts, stations[at]))
            steps, tops = steps[:0], tops[:0]
        else:
            nodes = self.add_stations(stations, shared=opening.kind == "conduits")
            ends = nodes[at]
        if opening.kind == "conduits":
            for end, before in ((0, 1), (-1, -2)):
                if (host := self.mouth(stations[end], stations[before], opening.radius)) is not None:
                    mouths.append((int(nodes[end]), host))

        slots, weights = (np.concatenate([getattr(each, name) for each in drawn]) for name in ("slots", "weights"))
        factors, edges = (np.concatenate([getattr(each, name) for each in cut]) for name in ("factors", "edges"))
        by_edge = sp.csr_array((factors, (rows[len(slots) :], edges)), (len(pairs), len(self.mesh.stretch)))
        along = self.add_edges(nodes[steps])
        exchange = Exchange(self.add_edges(np.column_stack([hosts, ends])), rows[: len(slots)], slots, weights, by_edge)
        lengths = np.linalg.norm(stations[steps[:, 1]] - stations[steps[:, 0]], axis=1)
        plugs = self.plugs(stations[steps].mean(1))
        engulfed = np.concatenate(
            [each.hosts[field.at(each.hosts) < _CLEAR] for field, each in zip(near, cut, strict=True)]
        )
        return Line(
            opening.kind,
            opening.index,
            nodes,
            along,
            lengths,
            plugs,
            exchange,
            near,
            nodes[tops],
            tuple(mouths),
            engulfed,
        )


def _spans(cylinder: Cylinder, opening: Opening) -> Floats:
    """Between which scaled distances along the axis each hole of a reach is open."""
    if not cylinder.spacing:
        return np.array([[0, cylinder.length]])
    ends = np.array([axis[1] for axis in opening.axes])
    holes = np.rint((ends[:, 1] - cylinder.start[1]) / cylinder.spacing).astype(int)
    spans = np.tile([0.0, -1.0], (holes.max() + 1, 1))
    spans[holes, 1] = cylinder.coordinates(ends)[0]
    return spans


def _abreast(cylinder: Cylinder, stations: Floats, points: Floats) -> Ints:
    """The station beside each point. Curtains lie across x, so a line that crosses x keeps to the point's own x."""
    if not len(points):
        return np.empty(0, int)
    from scipy.spatial import KDTree

    heading = abs(cylinder.heading)
    weights = np.where(np.arange(3) == (0 if heading[0] > 0.3 else heading.argmax()), 1e4, 1)
    return KDTree(stations * weights).query(points * weights)[1]


def _on_wall(near: tuple[NearField, ...], points: Floats, hosts: Ints, stations: Floats) -> Floats:
    """Where the wall's pressure is zero, as seen from each host: at the axis from afar, level with it from close by.

    Round a bore at zero pressure the head is that of the axis, plus (r/ρ)² of the height above it, plus a radial part.
    """
    potential = np.fmin.reduce([each.at(hosts) for each in near])
    return stations + (points - stations) * np.exp(-2 * np.maximum(potential, 0))[:, None]


def add_lines(site: Site, mesh: Mesh, grid: Columns) -> Mesh:
    """The mesh with the nodes and edges of every opening after its own."""
    builder = _Builder(site, mesh, grid)
    lines = tuple(map(builder.line, openings(site)))
    for kind in KINDS:
        for index, feature in enumerate(getattr(site, kind)):
            if not any((line.kind, line.index) == (kind, index) and len(line.exchange.edges) for line in lines):
                raise InputError(f"'{feature.name}' lies outside the ground: check its coordinates.", f"{kind}.{index}")
    if not lines:
        return mesh
    points, added = np.concatenate(builder.points), np.concatenate(builder.ends[1:])
    added = np.where(np.diff(points[added, 2]) < 0, added[:, ::-1], added)  # an edge's head is its upper end
    return replace(
        mesh,
        points=points,
        tail=np.r_[mesh.tail, added[:, 0]],
        head=np.r_[mesh.head, added[:, 1]],
        on_ground=np.pad(mesh.on_ground, (0, len(points) - len(mesh.points))),
        lines=lines,
    )
