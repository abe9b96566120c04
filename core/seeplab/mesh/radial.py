"""Radial flow to an endless straight opening, exactly and as the mesh gives it.

Both are potentials φ, which are zero on the wall and grow as ln(ρ/r): a flow of q for each metre draws the head down by
q φ / 2πk. The mesh's φ is that of sources shared among the corners of the cells that the axis passes through. It
generalises the equivalent radius of Peaceman (1978) to any position, heading and mesh.

Lengths are scaled so that the ground is isotropic.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask
from seeplab.mesh.elements import locate
from seeplab.mesh.plan import Plan

_REACH, _LEVEL_REACH, _UPRIGHT_REACH = 2.5, 4.0, 10.0
"""In cells: how far from the wall the mesh's φ is solved for. Round an upright opening that is a plane problem."""
_RESOLVED = 2.0
"""With a radius of more cells than this, the mesh's φ is the exact one."""
_MIRRORED, _GROWTH = 10, 1.3
ROUND = 1e-6 * np.array([[1, 0.9], [-0.9, 1], [-1, -0.9], [0.9, -1]])
"""Steps to four sides of a point in plan, in the lattice's coordinates, which find all the cells that it touches."""


@dataclass(frozen=True, eq=False)
class Cylinder:
    """A straight reach of an opening, from `start` to `end`. With a `pitch` (3,), an endless row of them."""

    start: Floats
    end: Floats
    radius: float
    scale: Floats
    """The matrix (3, 3) that takes a row of x, y and z to where the ground is isotropic, and keeps volumes."""
    pitch: Floats | None = None

    @cached_property
    def length(self) -> float:
        return float(np.linalg.norm((self.end - self.start) @ self.scale))

    @cached_property
    def heading(self) -> Floats:
        return (self.end - self.start) @ self.scale / self.length

    @cached_property
    def scaled_radius(self) -> float:
        """The scaled wall is an ellipse, which draws as much water as a circle of the mean of its half axes."""
        along = (self.end - self.start) / np.linalg.norm(self.end - self.start)
        wall = (np.eye(3) - np.outer(along, along)) @ self.scale
        return self.radius * float(np.linalg.norm(wall - np.outer(wall @ self.heading, self.heading), "nuc")) / 2

    @cached_property
    def step(self) -> Floats:
        """From one axis of a row square to the next, scaled."""
        assert self.pitch is not None
        return self.pitch @ self.scale - (self.pitch @ self.scale @ self.heading) * self.heading

    def coordinates(self, points: Floats) -> tuple[Floats, Floats, Ints]:
        """Of points (n, 3): how far along the nearest axis they lie, their offsets from it, and its place in a row."""
        offsets = (points - self.start) @ self.scale
        along = offsets @ self.heading
        offsets = offsets - along[:, None] * self.heading
        if self.pitch is None:
            return along, offsets, np.zeros(len(points), int)
        hole = np.rint(offsets @ self.step / (self.step @ self.step))
        return along, offsets - hole[:, None] * self.step, hole.astype(int)

    def potential(self, points: Floats) -> Floats:
        """The exact φ at points (n, 3). It is negative inside the wall."""
        offsets = self.coordinates(points)[1]
        if self.pitch is None:
            return np.log(np.maximum(np.linalg.norm(offsets, axis=1) / self.scaled_radius, 1e-3))
        turns = 2 * np.pi / (self.step @ self.step)
        x, y = abs(offsets @ np.cross(self.step, self.heading)) * turns, offsets @ self.step * turns
        radius = self.scaled_radius * turns * np.linalg.norm(self.step)
        return x / 2 + np.log(np.maximum(abs(1 - np.exp(1j * y - x)) / radius, 1e-3))


def crossings(plan: Plan, planes: Floats, start: Floats, end: Floats, more: Floats | None = None) -> Floats:
    """The shares of the way from `start` to `end` at which a line enters another cell, with 0, 1 and any `more`."""
    level = (planes - start[2]) / (end[2] - start[2]) if start[2] != end[2] else ()
    inner = np.sort(np.r_[plan.crossings(start[:2], end[:2]), level, () if more is None else more])
    inner = inner[(inner > 1e-5) & (inner < 1 - 1e-5)]
    return np.r_[0, inner[np.diff(inner, prepend=-1) > 1e-5], 1]


def _padded(planes: Floats, reach: float) -> tuple[Floats, int]:
    """The planes continued past both ends by at least `reach`, and how many were put in front."""
    edges = np.pad(np.diff(planes), _MIRRORED, "symmetric")
    growing = _GROWTH ** np.arange(1, max(np.log(reach / edges[[0, -1]].min()) / np.log(_GROWTH), 0) + 2)
    edges, added = np.r_[edges[0] * growing[::-1], edges, edges[-1] * growing], _MIRRORED + len(growing)
    return planes[0] - edges[:added].sum() + np.r_[0, np.cumsum(edges)], added


class _Patch:
    """The columns of a plan round a cylinder, on planes that run on through the ground's surface and its bottom.

    Arrays are indexed [column, plane]. Round an upright cylinder every plane has the same φ, so there is only one.
    """

    def __init__(self, plan: Plan, planes: Floats, cylinder: Cylinder, holes: int) -> None:
        self.plan, self.cylinder = plan, cylinder
        self.upright = np.linalg.norm(cylinder.end[:2] - cylinder.start[:2]) < 1e-9
        self.pitch = np.zeros(3) if cylinder.pitch is None else cylinder.pitch
        self.cell = self._cell(planes, holes)
        level = cylinder.start[2] == cylinder.end[2]
        self.reach = cylinder.scaled_radius + self.cell * (
            _UPRIGHT_REACH if self.upright else _LEVEL_REACH if level else _REACH
        )

        low, high = sorted((cylinder.start[2], cylinder.end[2]))
        if self.upright:
            self.z, self.first = np.array([low]), 0
        else:
            height = self.reach / cylinder.scale[2, 2]
            padded, added = _padded(planes, 3 * height)
            first, last = np.searchsorted(padded, [low - 1.5 * height, high + 1.5 * height])
            self.z, self.first = padded[max(first - 1, 0) : last + 1], max(first - 1, 0) - added
        middle = (cylinder.start + cylinder.end + (holes - 1) * self.pitch) / 2
        halves = np.array([cylinder.end - cylinder.start, (holes - 1) * self.pitch])[:, :2] @ cylinder.scale[:2, :2] / 2
        sides = np.linalg.svd(halves)[2]
        within = (
            abs((plan.points - middle[:2]) @ cylinder.scale[:2, :2] @ sides.T)
            < abs(halves @ sides.T).sum(0) + 1.5 * self.reach
        ).all(1)
        self.edges = np.flatnonzero(within[plan.edges].any(1))
        self.columns, ends = np.unique(plan.edges[self.edges], return_inverse=True)
        self.ends = ends.reshape(-1, 2)

        self.points = np.stack(np.broadcast_arrays(*plan.points[self.columns].T[..., None], self.z), -1)
        along, offsets, hole = (
            each.reshape(*self.points.shape[:2], -1) for each in cylinder.coordinates(self.points.reshape(-1, 3))
        )
        self.distance = np.linalg.norm(offsets, axis=2)
        beyond = abs(hole - np.clip(hole, 0, holes - 1))[..., 0] * np.linalg.norm(self.pitch @ cylinder.scale)
        abreast = abs(along[..., 0] - cylinder.length / 2) < cylinder.length / 2 + self.reach
        self.near = within[self.columns, None] & (self.distance < self.reach) & (beyond < self.reach) & abreast
        self.near[:, [0, -1]] &= self.upright
        self.holes = np.unique(hole[self.near]) if cylinder.pitch is None else np.arange(hole.min(), hole.max() + 1)

    def _cell(self, planes: Floats, holes: int) -> float:
        """The longest edge of the cells that the holes pass through, square to them and scaled."""
        cylinder, plan = self.cylinder, self.plan
        along = cylinder.start + np.linspace(0, 1, 2 if self.upright else 33)[:, None] * (cylinder.end - cylinder.start)
        points = (along + np.arange(holes)[:, None, None] * self.pitch).reshape(-1, 3)
        cells = plan.cell_at((points[:, None, :2] + ROUND @ plan.axes).reshape(-1, 2))
        level = plan.vectors[np.unique(plan.sides[cells[cells >= 0]])]
        heights = np.diff(planes)[locate(planes, np.add.outer(along[:, 2], [-1e-6, 1e-6]))[0]]
        edges = np.r_[np.insert(level, 2, 0, axis=1), [[0, 0, heights.max()]]] @ cylinder.scale
        return max(float(np.linalg.norm(np.cross(edges, cylinder.heading), axis=1).max()), 1e-9)

    @cached_property
    def _heights(self) -> Floats:
        """That each plane stands for."""
        z = self.z
        return np.ones(1) if self.upright else np.diff(np.r_[z[0], (z[1:] + z[:-1]) / 2, z[-1]])

    def _sources(self) -> Floats:
        """What each node draws, by the trapezoid rule: 2π for each scaled metre of axis that lies in the plan."""
        cylinder, plan, drawn = self.cylinder, self.plan, np.zeros((len(self.plan.points), len(self.z)))
        span = cylinder.end - cylinder.start
        beyond = 0 if self.upright else (self.reach + self.cell) / cylinder.length
        starts, span = cylinder.start - beyond * span + self.holes[:, None] * self.pitch, (1 + 2 * beyond) * span
        shares = [
            np.array([0.0, 1]) if self.upright else crossings(plan, self.z, start, start + span) for start in starts
        ]
        points = [start + own[:, None] * span for start, own in zip(starts, shares, strict=True)]
        first, last = (np.concatenate([own[part] for own in points]) for part in (np.s_[:-1], np.s_[1:]))
        sides = ((first + last)[:, None, :2] / 2 + ROUND @ plan.axes).reshape(-1, 2)
        length = cylinder.scale[2, 2] if self.upright else np.linalg.norm((last - first) @ cylinder.scale, axis=1)
        half = np.pi * length * (plan.cell_at(sides) >= 0).reshape(-1, 4).mean(1)
        ends, half = np.r_[first[half > 0], last[half > 0]], np.tile(half[half > 0], 2)
        columns, weights = plan.blend(ends[:, :2])
        plane, up = (np.zeros(len(ends), int), np.zeros(len(ends))) if self.upright else locate(self.z, ends[:, 2])
        np.add.at(drawn, (columns, plane[:, None]), weights * (half * (1 - up))[:, None])
        np.add.at(drawn, (columns, plane[:, None] + (not self.upright)), weights * (half * up)[:, None])
        return drawn[self.columns]

    def _through_sides(self, conductivity: Floats) -> Floats:
        """The exact flow into each node through the model's sides, so that φ is that of endless ground."""
        plan, inflow = self.plan, np.zeros(self.near.shape)
        edges, normals = plan.rim
        own = np.isin(edges, self.edges)
        edges, pulled = edges[own], np.insert(normals[own], 2, 0, axis=1) @ conductivity
        places = plan.points[plan.edges[edges, :1]] + (np.arange(16)[:, None] + 0.5) / 16 * plan.vectors[edges, None]
        points = np.stack(np.broadcast_arrays(places[..., :1], places[..., 1:], self.z), -1)
        step = 1e-4 * self.cell * pulled[:, None, None]
        ahead, behind = (self.cylinder.potential((points + way).reshape(-1, 3)) for way in (step, -step))
        flux = ((ahead - behind) / (2e-4 * self.cell)).reshape(len(edges), 2, 8, len(self.z)).sum(2) / 16
        np.add.at(
            inflow,
            np.searchsorted(self.columns, plan.edges[edges]),
            flux * plan.lengths[edges, None, None] * self._heights,
        )
        return inflow

    def potential(self) -> Floats:
        """The mesh's φ at the `near` nodes. Those round them are held at the exact one."""
        from scipy.sparse.linalg import cg

        cylinder, plan, shape = self.cylinder, self.plan, self.near.shape
        exact = cylinder.potential(self.points.reshape(-1, 3))
        if cylinder.scaled_radius >= _RESOLVED * self.cell:
            return exact[self.near.ravel()]
        # On the axis itself the exact φ has no bound, and a mesh's is about that of a third of a cell away.
        least = min(
            self.cell / 3, np.inf if cylinder.pitch is None else float(np.linalg.norm(cylinder.step)) / (2 * np.pi)
        )
        exact = np.where(self.distance.ravel() < least, np.log(least / cylinder.scaled_radius), exact)

        conductivity, node = np.linalg.inv(cylinder.scale @ cylinder.scale.T), np.arange(exact.size).reshape(shape)
        along = plan.vectors[self.edges] / plan.lengths[self.edges, None]
        level = plan.edge_weights[self.edges] * (along @ conductivity[:2, :2] * along).sum(1)
        upright = np.outer(plan.areas[self.columns] * conductivity[2, 2], 1 / np.diff(self.z))
        links = np.r_[np.outer(level, self._heights).ravel(), upright.ravel()]
        tail, head = (
            np.r_[node[self.ends[:, 0]].ravel(), node[:, :-1].ravel()],
            np.r_[node[self.ends[:, 1]].ravel(), node[:, 1:].ravel()],
        )
        free = self.near.ravel()
        kept = free[tail] | free[head]
        links, tail, head = links[kept], tail[kept], head[kept]
        flows, size = links * (exact[tail] - exact[head]), exact.size
        outflow = np.bincount(tail, flows, size) - np.bincount(head, flows, size)
        residual = ((self._through_sides(conductivity) - self._sources()).ravel() - outflow)[free]
        root = np.sqrt(np.bincount(tail, links, size) + np.bincount(head, links, size))
        inner, number = free[tail] & free[head], np.cumsum(free) - 1
        ends = number[tail[inner]], number[head[inner]]
        half = sp.csr_array((-(links / root[tail] / root[head])[inner], ends), (len(residual),) * 2)
        change = cg(half + half.T + sp.eye_array(len(residual)), residual / root[free], rtol=1e-5)[0]
        return exact[free] + change / root[free]


def mesh_potential(plan: Plan, planes: Floats, cylinder: Cylinder, holes: int = 1) -> tuple[Ints, Ints, Floats]:
    """The column and the plane of each place round a cylinder, or round the first `holes` of a row, and its φ there."""
    patch = _Patch(plan, planes, cylinder, holes)
    (column, plane), potential = np.nonzero(patch.near), patch.potential()
    if patch.upright:
        first, last = locate(planes, np.sort([cylinder.start[2], cylinder.end[2]]))[0]
        column, potential = column.repeat(last + 2 - first), potential.repeat(last + 2 - first)
        plane = np.tile(np.arange(first, last + 2), len(plane))
    real: Mask = plane + patch.first >= 0
    return patch.columns[column[real]], plane[real] + patch.first, potential[real]
