"""A solved flow field, its water budget, and its values at any point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats, Mask
from seeplab.discretize.boundary import RECHARGE, STORAGE
from seeplab.errors import DryWellError
from seeplab.flow.problem import FlowProblem, Roles
from seeplab.mesh.columns import Columns
from seeplab.mesh.elements import Mesh
from seeplab.results.near_openings import radial_heads
from seeplab.results.water_table import column_levels, zero_crossings
from seeplab.site import layout
from seeplab.site.site import Site
from seeplab.site.waters import Borehole

BALANCE_TOLERANCE = 1e-6
DAMP = 1e-5
"""Less water than this, in metres, leaves a borehole dry."""


@dataclass(frozen=True, eq=False)
class Solution:
    site: Site
    problem: FlowProblem
    state: Floats
    """u of `seeplab.flow.problem`."""

    @property
    def mesh(self) -> Mesh:
        return self.problem.mesh

    @property
    def nodes(self) -> int:
        return len(self.state)

    @property
    def copies(self) -> int:
        """How many of the mesh make up the site."""
        return 1 if self.mesh.mirror is None else 2

    @cached_property
    def roles(self) -> Roles:
        return self.problem.roles(self.state >= 0)

    @cached_property
    def fields(self) -> tuple[Floats, Floats]:
        """The pressure head, which is zero in dry ground, and the saturation."""
        return self.problem.split(self.state, self.roles)

    @cached_property
    def drops(self) -> Floats:
        return self.problem.drops(*self.fields)

    @cached_property
    def edge_flows(self) -> Floats:
        """From each edge's tail to its head."""
        return -self.problem.flows(*self.fields)

    @cached_property
    def residual(self) -> Floats:
        return self.problem.residual(self.state, self.roles)

    @cached_property
    def inflows(self) -> Floats:
        """Into the ground at each node, recharge aside. They are reactions, so they conserve water exactly."""
        limits = self.problem.boundary
        return np.where(limits.fixed | self.roles.seeping, self.residual, 0) - limits.pumped

    @cached_property
    def released(self) -> Floats:
        """From each node's storage."""
        storage = self.problem.storage
        return storage.held - self.problem.stored(*self.fields) if storage else np.zeros(self.nodes)

    @cached_property
    def flows(self) -> dict[str, float]:
        """The water budget: net m³/s into the ground."""
        limits = self.problem.boundary
        sums = np.bincount(limits.owner + 1, self.inflows, len(limits.names) + 1)[1:]
        flows = {**dict(zip(limits.names, sums, strict=True)), RECHARGE: limits.rain.sum()}
        if self.problem.storage:
            flows[STORAGE] = self.released.sum()
        return {name: self.copies * float(flow) + 0.0 for name, flow in flows.items()}

    @cached_property
    def _noise(self) -> float:
        """The flow that rounding the heads alone can cause."""
        size = self.problem.diagonal * (abs(self.fields[0]) + self.mesh.height)
        return float(np.finfo(float).eps * np.linalg.norm(size + abs(self.problem.source)))

    @cached_property
    def throughflow(self) -> float:
        terms = (self.inflows, self.released, self.problem.boundary.rain)
        return float(sum(np.maximum(term, 0).sum() for term in terms))

    @property
    def budget_scale(self) -> float:
        """The inflow, with a floor for a site at rest."""
        return self.copies * max(self.throughflow, 1e5 * self._noise)

    @property
    def balance_error(self) -> float:
        return abs(sum(self.flows.values())) / self.budget_scale

    @property
    def balanced(self) -> bool:
        """Whether water is conserved node by node, not just in the sum."""
        misfit = self.residual[self.roles.saturated | self.roles.dry]
        allowed = BALANCE_TOLERANCE * self.throughflow
        return bool(np.linalg.norm(misfit) <= allowed + 10 * self._noise and abs(misfit.sum()) <= allowed + self._noise)

    def checked(self) -> "Solution":
        for line in self.mesh.lines:
            if line.kind == "wells" and not self.site.saturated and self.fields[0][line.nodes[0]] < -DAMP:
                name = self.site.wells[line.index].name
                raise DryWellError(f"The well '{name}' runs dry: lower its rate, or hold it at a level instead.")
        return self

    @property
    def columns(self) -> Columns:
        """The mesh's lattice. Only a tunnel's site has none."""
        assert isinstance(self.mesh.grid, Columns)
        return self.mesh.grid

    @cached_property
    def _crossings(self) -> Floats:
        return zero_crossings(self)

    @cached_property
    def pressure(self) -> Floats:
        """The pressure head. In dry ground it is the depth to the water table, negative."""
        p, chi = self.fields
        if self.site.saturated:
            return p
        nearly_wet = self.state / np.maximum(10 * chi - 9, 1e-9)  # meets p = 0 where perched water is about to form
        grid, depth = self.columns, self.state.copy()  # side nodes and openings are in no column
        table = np.repeat(self._crossings[grid.present], grid.count[grid.present] + 1)
        depth[: len(table)] = table - grid.z[: len(table)]
        return np.where(self.roles.dry, np.minimum(np.maximum(depth, nearly_wet), 0), p)

    @cached_property
    def head(self) -> Floats:
        return self.pressure + self.mesh.points[:, 2]

    def _reached(self, points: Floats) -> Mask:
        """Whether points (..., 3) lie in ground that water reaches."""
        inside, unreached = np.array(layout.in_ground(self.site, points)), self.problem.boundary.unreached
        if unreached.any():
            inside[inside.copy()] = self.mesh.grid.interpolate(unreached.astype(float), points[inside]) < 0.5
        return inside

    def _probe(self, values: Floats, points: ArrayLike) -> Floats:
        points = np.asarray(points, float)
        inside, found = self._reached(points), np.full(points.shape[:-1], np.nan)
        found[inside] = self.mesh.grid.interpolate(values, points[inside])
        return found

    def head_at(self, points: ArrayLike) -> Floats:
        return self._probe(self.head, points)

    def pressure_at(self, points: ArrayLike) -> Floats:
        return self.head_at(points) - np.asarray(points)[..., 2]

    @cached_property
    def nodal_flux(self) -> Floats:
        """At each node, from ∫ q dV = Σ flow × edge over the edges that meet there."""
        mesh, count = self.mesh, len(self.mesh.stretch)
        ends = abs(mesh.difference[:count]).T
        squares = mesh.vectors**2
        volumes = ends @ (mesh.volumes()[:, None] * squares / squares.sum(1, keepdims=True))
        return ends @ (self.edge_flows[:count, None] * mesh.vectors) / np.where(volumes > 0, volumes, 1)

    def flux_at(self, points: ArrayLike) -> Floats:
        """The Darcy flux, in m/s."""
        flux = np.stack([self._probe(component, points) for component in self.nodal_flux.T], -1)
        if self.mesh.mirror is not None:
            flux[..., 1] *= np.sign(np.asarray(points)[..., 1] - self.mesh.mirror)
        return flux

    def water_table(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The level in metres in an open borehole at each place, or NaN outside the ground that water reaches.

        In saturated ground that is the head just under the surface.
        """
        top = layout.surface(self.site, x, y)
        points = np.stack(np.broadcast_arrays(x, y, top), -1)
        if self.site.saturated:
            return self.head_at(points)
        inside, levels = self._reached(points), np.full(top.shape, np.nan)
        i, j, weights = self.columns.blend(points[inside])
        used = weights > 0
        places, which = np.unique(np.array([i[used], j[used]]), axis=1, return_inverse=True)
        weights[used] *= column_levels(self, self._crossings, *places)[which]
        levels[inside] = weights.sum(1)
        return np.minimum(levels, np.fmax(top, layout.open_water(self.site, x, y)))

    @cached_property
    def _sensors(self) -> Floats:
        """Where each borehole feels the head: at its tip, at the foot of a well that it lies in, or else at its top."""
        site, sensors = self.site, []
        for hole in site.boreholes:
            z = float(layout.surface(site, hole.x, hole.y)) if hole.z is None else hole.z
            wells = [line.near[0].cylinder for line in self.mesh.lines if line.kind == "wells" and hole.z is None]
            feet = [well.start[2] for well in wells if np.hypot(*(well.start[:2] - (hole.x, hole.y))) <= well.radius]
            sensors.append((hole.x, hole.y, min(feet, default=z)))
        return np.reshape(sensors, (-1, 3))

    @cached_property
    def unreached(self) -> frozenset[str]:
        """The names of the boreholes in ground that no water reaches."""
        if not self.problem.boundary.unreached.any():
            return frozenset()
        pairs = zip(self.site.boreholes, self._reached(self._sensors), strict=True)
        return frozenset(hole.name for hole, reached in pairs if not reached)

    @cached_property
    def readings(self) -> Floats:
        """The level in each borehole, in metres. It runs on smoothly below a dry borehole's end.

        One that no water reaches reads as dry, or as NaN where the ground cannot be dry.
        """
        site, points = self.site, self._sensors
        if not site.boreholes:
            return np.empty(0)
        if not isinstance(self.mesh.grid, Columns):
            return self.mesh.grid.interpolate(self.head, points)
        tipless = np.array([hole.z is None for hole in site.boreholes])
        in_table = tipless & (points[:, 2] == layout.surface(site, *points.T[:2])) & (not site.saturated)
        readings = np.empty(len(points))
        if in_table.any():
            readings[in_table] = self.water_table(*points[in_table].T[:2])
        if not in_table.all():
            readings[~in_table] = radial_heads(self.mesh, self.columns, self.head, points[~in_table])
        for index, hole in enumerate(site.boreholes):
            if hole.name in self.unreached:
                readings[index] = np.nan if site.saturated else dry_below(site, hole)
        return readings

    @cached_property
    def levels(self) -> dict[str, float | None]:
        """The level in each borehole, in metres, or None if it is dry or no water reaches it."""
        pairs = zip(self.site.boreholes, self.readings, strict=True)
        return {hole.name: float(level) if level > dry_below(self.site, hole) else None for hole, level in pairs}


def dry_below(site: Site, hole: Borehole) -> float:
    """The level at or below which a borehole holds no water. A tip at zero pressure still reads."""
    if hole.z is not None:
        return -np.inf if site.domain.confined else hole.z - DAMP
    return (
        -np.inf if site.saturated else max(site.domain.bottom, -np.inf if hole.bottom is None else hole.bottom) + DAMP
    )
