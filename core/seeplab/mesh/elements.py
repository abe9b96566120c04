"""The mesh as the solver sees it.

Cells are trilinear hexahedra, integrated at their corners. That rule couples nodes through the cells' edges, so a mesh
is also a network: each edge has a conductance, to which every cell around it contributes through one of its 12 *slots*.
Corner (a, b, c) of a cell, each 0 or 1, is number 4a + 2b + c. Slots 0-3 run along a, 4-7 along b and 8-11 along c.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from seeplab.mesh.fill import Fill
    from seeplab.mesh.lines import Line

CORNERS = np.array([(a, b, c) for a in (0, 1) for b in (0, 1) for c in (0, 1)])
SLOT_AXIS = np.repeat(np.arange(3), 4)
SLOT_ENDS = np.array([(i, i + (4 >> axis)) for axis in range(3) for i in range(8) if not CORNERS[i, axis]])
CORNER_SLOTS = np.array([np.flatnonzero(np.any(corner == SLOT_ENDS, 1)) for corner in range(8)])
VTK_ORDER = [0, 4, 6, 2, 1, 5, 7, 3]


class Grid(Protocol):
    """The structure behind a mesh, which knows where points lie in it."""

    @property
    def flat(self) -> bool:
        """Whether the mesh is a slab a few nodes thick, which a direct solver handles best."""

    def interpolate(self, values: Floats, points: Floats) -> Floats:
        """Nodal `values` at `points` (n, 3)."""


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats
    """The ground's nodes, then those of the openings."""
    cells: Ints
    """In VTK's order. A corner above the ground is moved down onto it."""
    tail: Ints
    head: Ints
    slots: Ints
    """The edge of each cell's slots, or -1 where it lies in the air."""
    weights: Floats
    """A quarter of the cell's volume over the slot's length squared."""
    stretch: Floats
    """For each edge of the cells: its full length over the part of it that lies in the ground."""
    on_ground: Mask
    grid: Grid
    fill: "Fill"
    boxes: bool = True
    """Whether every cell is a box along the axes."""
    lines: tuple["Line", ...] = ()
    mirror: float | None = None
    """The y of the plane of symmetry, if only the half beyond it is meshed."""

    @cached_property
    def difference(self) -> sp.csr_array:
        """Edges by nodes: the value at the head less that at the tail."""
        count = len(self.tail)
        ends = np.column_stack([self.tail, self.head]).ravel().astype(np.int32)
        starts = np.arange(0, 2 * count + 1, 2, dtype=np.int32)
        return sp.csr_array((np.tile([-1.0, 1.0], count), ends, starts), shape=(count, len(self.points)))

    @cached_property
    def rise(self) -> Floats:
        """From each edge's tail to its head. On level planes it is never negative."""
        rise = self.difference @ self.points[:, 2]
        rise[abs(rise) < 1e-9] = 0
        return rise

    @cached_property
    def edge_below(self) -> Ints:
        """On level planes, the upright edge of the cells under each node, or -1."""
        below, upright = np.full(len(self.points), -1, np.int32), np.flatnonzero(self.rise[: len(self.stretch)] > 0)
        below[self.head[upright]] = upright
        return below

    @cached_property
    def drop(self) -> Floats:
        """On level planes, the height of each node above those that it drains to, or zero where there is none.

        For a node of the ground that is the next in its column, and for one of an opening the lowest.
        """
        drop, count = np.zeros(len(self.points)), len(self.stretch)
        np.maximum.at(drop, self.head[count:], self.rise[count:])
        return np.where(self.edge_below >= 0, self.rise[self.edge_below], drop)

    @cached_property
    def ground_nodes(self) -> int:
        """How many nodes come before those of the lines."""
        return int(min((line.nodes.min() for line in self.lines), default=len(self.points)))

    @cached_property
    def height(self) -> float:
        return float(np.ptp(self.points[:, 2]))

    def gather(self, by_slot: Floats) -> Floats:
        """The sum over the slots of each edge of the cells."""
        return np.bincount(self.slots.ravel() + 1, by_slot.ravel(), len(self.stretch) + 1)[1:].astype(float, copy=False)

    @cached_property
    def vectors(self) -> Floats:
        """From tail to head, for each edge of the cells."""
        count = len(self.stretch)
        return self.points[self.head[:count]] - self.points[self.tail[:count]]

    @property
    def slot_axes(self) -> Ints:
        """The axis that each slot is nearest to."""
        return np.broadcast_to(SLOT_AXIS, self.slots.shape) if self.boxes else abs(self.vectors).argmax(1)[self.slots]

    def volumes(self, per_cell: Floats | float = 1.0) -> Floats:
        """The integral of a quantity over the ground that each edge stands for. Each direction's edges fill it once."""
        return self.gather(self.weights * np.reshape(per_cell, (-1, 1))) * (self.vectors**2).sum(1) * self.stretch

    def frames(self, corner: int) -> Floats:
        """B for one corner of every cell, such that Bᵀ K B is its stiffness in terms of its three edges' head drops."""
        if self.boxes:
            return np.sqrt(self.weights[:, CORNER_SLOTS[corner], None] / 2) * np.eye(3)
        a, b, c = np.moveaxis(self.vectors[self.slots[:, CORNER_SLOTS[corner]]], 1, 0)
        cofactors = np.stack([np.cross(b, c), np.cross(c, a), np.cross(a, b)], axis=2)
        return cofactors / np.sqrt(8 * abs((a * cofactors[..., 0]).sum(1)))[:, None, None]


def locate(planes: Floats, values: Floats) -> tuple[Ints, Floats]:
    """The interval of `planes` that holds each value, and how far along it the value lies."""
    i = np.clip(np.searchsorted(planes, values, side="right") - 1, 0, len(planes) - 2)
    return i, np.clip((values - planes[i]) / (planes[i + 1] - planes[i]), 0, 1)
