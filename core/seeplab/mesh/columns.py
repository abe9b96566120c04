"""Boxes on level planes, cut off at the true ground.

Level planes keep a still lake still, which sloping layers of cells do not. So that the ground is no staircase, an edge
that leaves it ends at a node on it: the top node of a column, or a *side node* on a level edge.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.errors import InputError
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import CORNERS, SLOT_AXIS, SLOT_ENDS, VTK_ORDER, Mesh, locate
from seeplab.mesh.fill import fill_cells
from seeplab.mesh.planes import column_planes
from seeplab.site import layout
from seeplab.site.site import Site

SLIVER = 1e-3
"""No edge is cut to less than this part of its length."""


@dataclass(frozen=True, eq=False)
class Columns:
    """Nodes run from the bottom up, column by column. Arrays over the plan are indexed [x, y]."""

    planes: tuple[Floats, Floats, Floats]
    plan: Mask
    """The cells of the plan that belong to the model."""
    base: Ints
    count: Ints
    """The nodes under the ground in each column, which has one more on it; -1 where there is no column."""
    z: Floats
    cells: Ints
    """The flat index of each of the mesh's cells in the lattice of all boxes, ascending."""
    side_nodes: Ints
    side_tops: Ints
    """The top node of the column that each side node faces."""

    @property
    def flat(self) -> bool:
        return min(map(len, self.planes)) <= 3

    @cached_property
    def present(self) -> Mask:
        return self.count >= 0

    @cached_property
    def top(self) -> Ints:
        return self.base + self.count

    def top_of(self, nodes: Ints) -> Ints:
        """The top node of the column that each of the nodes is in."""
        tops = self.top[self.present]
        return tops[np.searchsorted(tops, nodes)]

    @cached_property
    def areas(self) -> Floats:
        """The area in plan that each column stands for, in m²."""
        quarters = np.pad(self.plan * np.outer(np.diff(self.planes[0]), np.diff(self.planes[1])) / 4, 1)
        return quarters[1:, 1:] + quarters[1:, :-1] + quarters[:-1, 1:] + quarters[:-1, :-1]

    def blend(self, points: Floats) -> tuple[Ints, Ints, Floats]:
        """The four columns round each point in plan, and their weights, which are NaN outside the model."""
        (i, u), (j, v) = locate(self.planes[0], points[:, 0]), locate(self.planes[1], points[:, 1])
        i, j = i[:, None] + CORNERS[::2, 0], j[:, None] + CORNERS[::2, 1]
        weights = np.column_stack([(1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v]) * self.present[i, j]
        total = weights.sum(1, keepdims=True)
        return i, j, weights / np.where(total > 0, total, np.nan)

    def stencil(self, points: Floats) -> tuple[Ints, Floats]:
        """The eight nodes round each of the points (n, 3), and their weights, which are NaN outside the model."""
        i, j, weights = self.blend(points)
        plane, _ = locate(self.planes[2], points[:, 2])
        lower = np.where(self.present[i, j], self.base[i, j] + np.minimum(plane[:, None], self.count[i, j] - 1), 0)
        t = np.clip((points[:, 2:] - self.z[lower]) / (self.z[lower + 1] - self.z[lower]), 0, 1)
        return np.hstack([lower, lower + 1]), np.hstack([weights * (1 - t), weights * t])

    def interpolate(self, values: Floats, points: Floats) -> Floats:
        nodes, weights = self.stencil(points)
        return (weights * values[nodes]).sum(1)

    def places(self, nodes: Ints) -> Ints:
        """The lattice indices (n, 3) of nodes of the columns."""
        column = np.searchsorted(self.base.ravel(), nodes, "right") - 1
        return np.column_stack([*np.unravel_index(column, self.base.shape), nodes - self.base.ravel()[column]])

    @property
    def _boxes(self) -> tuple[int, ...]:
        return tuple(len(planes) - 1 for planes in self.planes)

    def cell_places(self, cells: Ints) -> Ints:
        """The lattice indices (n, 3) of the first corner of each cell."""
        return np.column_stack(np.unravel_index(self.cells[cells], self._boxes))

    def cell_at(self, points: Floats) -> Ints:
        """The cell that holds each of the points (n, 3), or -1."""
        index = np.array([np.searchsorted(planes, own) - 1 for planes, own in zip(self.planes, points.T, strict=True)])
        flat = np.ravel_multi_index(tuple(index), self._boxes, mode="clip")
        found = np.minimum(np.searchsorted(self.cells, flat), len(self.cells) - 1)
        inside = ((index.T >= 0) & np.less(index.T, self._boxes)).all(1)
        return np.where(inside & (self.cells[found] == flat), found, -1)


def _neighbours(array: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    return (array[:-1], array[1:]) if axis == 0 else (array[:, :-1], array[:, 1:])


def _exit_share(site: Site, inside: Floats, outside: Floats) -> Floats:
    """How far along each level edge it leaves the ground. Bisection finds a cliff as well as a slope."""
    low, high = np.zeros(len(inside)), np.ones(len(inside))
    for _ in range(16):
        middle = (low + high) / 2
        x, y, z = (inside + middle[:, None] * (outside - inside)).T
        under = layout.surface(site, x, y) > z + TOUCH
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return high


class _Network:
    """The nodes and edges of a lattice, gathered one axis at a time."""

    def __init__(self, site: Site, planes: tuple[Floats, Floats, Floats], top: Floats, present: Mask) -> None:
        self.site, self.planes = site, planes
        x, y, z = planes
        reach = z[:-1] + SLIVER * np.diff(z)
        self.count = np.where(present, np.maximum(np.searchsorted(reach, top), 1), -1)
        self.base = (np.cumsum(self.count + 1) - (self.count + 1).ravel()).reshape(top.shape)
        level = np.arange(len(z))
        self.node = (self.base[..., None] + np.minimum(level, self.count[..., None])).astype(np.int32)
        self.inside = level < self.count[..., None]
        i, j, k = np.nonzero(level <= self.count[..., None])
        top = np.maximum(top, reach[0])
        self.points = np.column_stack([x[i], y[j], np.where(k == self.count[i, j], top[i, j], z[k])])
        self.on_plane = (level == self.count[..., None]) & (abs(top[..., None] - z) < TOUCH)
        self.points[self.node[self.on_plane], 2] = z[np.nonzero(self.on_plane)[2]]
        self.first_side = len(self.points)
        self.tail, self.head, self.side_tops = (np.empty(0, np.int32) for _ in range(3))
        self.stretch = np.empty(0)

    def _add(self, exists: Mask, tail: Ints, head: Ints, stretch: Floats) -> Ints:
        numbers = np.full(exists.shape, -1, np.int32)
        numbers[exists] = len(self.tail) + np.arange(len(tail))
        self.tail, self.head = np.r_[self.tail, tail], np.r_[self.head, head]
        self.stretch = np.r_[self.stretch, stretch]
        return numbers

    def upright_edges(self) -> Ints:
        exists = self.inside[..., :-1]
        tail = self.node[..., :-1][exists]
        length = np.diff(self.planes[2])[np.nonzero(exists)[2]]
        return self._add(exists, tail, tail + 1, length / (self.points[tail + 1, 2] - self.points[tail, 2]))

    def level_edges(self, axis: int, in_plan: Mask) -> Ints:
        inside, on_plane = _neighbours(self.inside, axis), _neighbours(self.on_plane, axis)
        exists = (inside[0] | inside[1] | (on_plane[0] & on_plane[1])) & in_plan[..., None]
        ends = np.array([node[exists] for node in _neighbours(self.node, axis)])
        cut = np.flatnonzero((inside[0] ^ inside[1])[exists])
        outer = inside[0][exists][cut].astype(int)
        start, end = self.points[ends[1 - outer, cut]], self.points[ends[outer, cut]]
        end[:, 2] = start[:, 2]
        share = np.maximum(_exit_share(self.site, start, end), SLIVER)
        self.side_tops = np.r_[self.side_tops, ends[outer, cut]]
        ends[outer, cut] = len(self.points) + np.arange(len(cut))
        self.points = np.r_[self.points, start + share[:, None] * (end - start)]
        stretch = np.ones(ends.shape[1])
        stretch[cut] = 1 / share
        return self._add(exists, ends[0], ends[1], stretch)


def column_mesh(site: Site) -> Mesh:
    x, y, z = column_planes(site)
    plan = layout.covered(site.domain, (x[1:, None] + x[:-1, None]) / 2, (y[1:] + y[:-1]) / 2)
    if not plan.any():
        raise InputError("The terrain has no data inside the domain: move the domain onto it.", "domain.ground")
    padded = np.pad(plan, 1)
    along_x, along_y = padded[1:-1, 1:] | padded[1:-1, :-1], padded[1:, 1:-1] | padded[:-1, 1:-1]
    present = padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]
    network = _Network(site, (x, y, z), layout.surface(site, x[:, None], y), present)
    edges = network.level_edges(0, along_x), network.level_edges(1, along_y), network.upright_edges()

    def at_corner(lattice: np.ndarray, corner: Ints) -> np.ndarray:
        a, b, c = corner
        return lattice[a : a + len(x) - 1, b : b + len(y) - 1, c : c + len(z) - 1]

    active = np.any([at_corner(network.inside, corner) for corner in CORNERS[::2]], 0) & plan[..., None]
    i, j, k = np.nonzero(active)
    slots = [at_corner(edges[axis], CORNERS[ends[0]])[active] for axis, ends in zip(SLOT_AXIS, SLOT_ENDS, strict=True)]
    lower = np.column_stack([x[i], y[j], z[k]])
    sizes = np.column_stack([np.diff(x)[i], np.diff(y)[j], np.diff(z)[k]])
    side_nodes = np.arange(network.first_side, len(network.points))
    cells, heights = np.flatnonzero(active), network.points[:, 2]
    grid = Columns((x, y, z), plan, network.base, network.count, heights, cells, side_nodes, network.side_tops)
    on_ground = np.zeros(len(network.points), bool)
    on_ground[np.r_[grid.top[present], side_nodes]] = True
    plan_corners = (i * len(y) + j)[:, None] + [0, 1, len(y), len(y) + 1]
    return Mesh(
        points=network.points,
        cells=np.column_stack([at_corner(network.node, CORNERS[corner])[active] for corner in VTK_ORDER]),
        tail=network.tail,
        head=network.head,
        slots=np.column_stack(slots),
        weights=(sizes.prod(1, keepdims=True) / (4 * sizes**2))[:, SLOT_AXIS],
        stretch=network.stretch,
        on_ground=on_ground,
        grid=grid,
        fill=fill_cells(
            site,
            centres=lower + sizes / 2,
            radii=sizes / 2,
            contacts=layout.contacts(site, x[:, None], y).reshape(len(x) * len(y), -1)[plan_corners],
            corners_of=lambda cells: lower[cells, None] + CORNERS * sizes[cells, None],
        ),
    )
