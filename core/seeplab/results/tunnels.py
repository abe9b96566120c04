"""What a tunnel engineer reads from a solution: inflow, pressure, and the textbook estimate beside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seeplab.arrays import Floats
from seeplab.discretize.boundary import TUNNEL, bore_nodes
from seeplab.geometry import TOUCH
from seeplab.mesh.bore import Extrusion
from seeplab.results.solution import Solution
from seeplab.site import layout
from seeplab.site.site import Site
from seeplab.site.structures import Tunnel

NEAR_FACE = 10.0
REACH = 10.0
"""The length in metres over which the worst inflow is averaged: at the end of a ring a point's own has no bound."""
ABOVE_CROWN = 0.2
"""Where the crown's pressure is read: on the wall itself it is zero."""


def half_space(k: Floats | float, radius: float, depth: Floats | float, water_depth: Floats | float = 0.0) -> Floats:
    """q = 2π k (H + √(D² - r²)) / arccosh(D/r), for an axis at depth D under H of open water."""
    return 2 * np.pi * k * (water_depth + np.sqrt(depth**2 - radius**2)) / np.arccosh(depth / radius)


def ring_formula(
    k: Floats | float,
    grout: Floats | float,
    radius: float,
    outer: float,
    depth: Floats | float,
    water_depth: Floats | float = 0.0,
) -> Floats:
    """q = 2π (H + D) / [ln(r_g/r)/k_g + ln(2D/r_g)/k]."""
    return 2 * np.pi * (water_depth + depth) / (np.log(outer / radius) / grout + np.log(2 * depth / outer) / k)


def _closed_form(site: Site, tunnel: Tunnel) -> float:
    """Each metre dug as part of an endless tunnel in an endless half space of the ground at its axis."""
    dug = tunnel.face - site.domain.x[0]
    x = site.domain.x[0] + dug * (np.arange(1000) + 0.5) / 1000
    axis = np.column_stack([x, 0 * x + tunnel.y, 0 * x + tunnel.z])
    across = np.array(
        [np.sqrt(np.linalg.det(material.tensor(site.domain)[1:, 1:])) for material in site.materials.values()]
    )
    k, ground = across[layout.material_at(site, axis)], layout.ground(site.domain, x, tunnel.y)
    depth, water = ground - tunnel.z, layout.open_water(site, x, tunnel.y) - ground
    inflow = half_space(k, tunnel.radius, depth, water)
    if tunnel.grout:
        grout = np.minimum(k, across[list(site.materials).index(tunnel.grout.material)])
        ringed = ring_formula(k, grout, tunnel.radius, tunnel.radius + tunnel.grout.thickness, depth, water)
        inflow = np.where(layout.within(x, layout.grouted_reach(site)), ringed, inflow)
    return float(inflow.mean() * dug)


def face_is_at_ring(site: Site) -> bool:
    """Whether the face has reached the start of the grout ring, so that the ring carries a load."""
    reach = layout.grouted_reach(site)
    return bool(site.tunnel and reach and site.tunnel.face >= reach[0] - TOUCH)


def face_is_in_ring(site: Site) -> bool:
    """Whether enough grouted wall is dug to have an inflow of its own: a radius of it, or all that the ring covers."""
    if site.tunnel is None or (reach := layout.grouted_reach(site)) is None:
        return False
    enough = min(reach[0] + site.tunnel.radius, reach[1])
    return reach[0] <= site.domain.x[0] or site.tunnel.face >= enough - TOUCH


class WettestReach(NamedTuple):
    """A length of the tunnel, from x = `start` to `end` in metres, and the mean inflow through its wall in m²/s."""

    start: float
    end: float
    per_metre: float


@dataclass(frozen=True, eq=False)
class TunnelInflow:
    """Flows are in m³/s, or m²/s for each metre. Pressures are in metres of water."""

    solution: Solution
    tunnel: Tunnel
    grid: Extrusion

    @property
    def x(self) -> Floats:
        return self.grid.stations

    @property
    def total(self) -> float:
        return -self.solution.flows[TUNNEL]

    @property
    def per_metre(self) -> float:
        return self.total / float(self.tunnel.face - self.x[0])

    @cached_property
    def _face(self) -> int:
        return int(abs(self.x - self.tunnel.face).argmin())

    @cached_property
    def _by_station(self) -> Floats:
        entering = -self.solution.inflows * bore_nodes(self.solution.site, self.solution.mesh)
        return self.solution.copies * entering.reshape(len(self.x), -1).sum(1)

    @cached_property
    def _limits(self) -> Floats:
        """Of the length of wall that each station stands for."""
        return np.minimum(np.r_[self.x[0], (self.x[1:] + self.x[:-1]) / 2, self.x[-1]], self.x[self._face])

    @cached_property
    def profile(self) -> Floats:
        """Through the wall, at each station short of the face; NaN from there on."""
        walled = np.arange(len(self.x)) < self._face
        return self._by_station / np.where(walled, np.diff(self._limits), np.nan)

    @property
    def near_face(self) -> float:
        """Through the face and the last metres of wall."""
        so_far = np.r_[0, np.cumsum(self._by_station)][: self._face + 2]
        return self.total - float(np.interp(self.tunnel.face - NEAR_FACE, self._limits[: self._face + 2], so_far))

    @property
    def worst_reach(self) -> WettestReach:
        """The wettest REACH metres of wall, grouted or bare. A shorter tunnel is one reach. The face is no wall."""
        x, so_far = self._limits[: self._face + 1], np.r_[0, np.cumsum(self._by_station[: self._face])]
        length = min(REACH, float(x[-1] - x[0]))
        starts = np.clip(np.r_[x, x - length], x[0], x[-1] - length)
        inflows = (np.interp(starts + length, x, so_far) - np.interp(starts, x, so_far)) / length
        start = float(starts[inflows.argmax()])
        return WettestReach(start, start + length, float(inflows.max()))

    @property
    def grouted(self) -> float | None:
        """Through each metre of wall inside the ring. None without a ring, and until the face is in it."""
        reach = layout.grouted_reach(self.solution.site)
        if reach is None or not face_is_in_ring(self.solution.site):
            return None
        # A station on the ring's end also drains the open rock beside it.
        inside = (
            np.isfinite(self.profile)
            & ((self.x > reach[0] + 1e-6) | (reach[0] <= self.x[0]))
            & (self.x < reach[1] - 1e-6)
        )
        if not inside.any():  # a mesh so coarse that the grouted wall is one cell long
            inside = self.x == self.x[abs(self.x - reach[0]).argmin()]
        return float(self._by_station[inside].sum() / np.diff(self._limits)[inside].sum())

    @property
    def closed_form(self) -> float:
        return _closed_form(self.solution.site, self.tunnel)

    @property
    def _pressure(self) -> Floats:
        return self.solution.pressure.reshape(len(self.x), -1)

    @property
    def crown(self) -> Floats:
        y, z = self.grid.section.T
        above = np.flatnonzero((abs(y - self.tunnel.y) < 1e-6) & (z > self.tunnel.z))
        above = above[np.argsort(z[above])]
        height = self.tunnel.z + self.tunnel.radius + ABOVE_CROWN
        return np.array([np.interp(height, z[above], station) for station in self._pressure[:, above]])

    @property
    def ring(self) -> Floats:
        """The mean round the ring's outer face, and NaN where there is no ring."""
        if self.tunnel.grout is None:
            return np.full(len(self.x), np.nan)
        outer = np.flatnonzero(abs(self.grid.radius - self.tunnel.radius - self.tunnel.grout.thickness) < 1e-6)
        on_mirror = (self.grid.mirror is not None) & (abs(self.grid.section[outer, 0] - self.tunnel.y) < 1e-6)
        mean = np.average(self._pressure[:, outer], axis=1, weights=np.where(on_mirror, 0.5, 1))
        return np.where(layout.within(self.x, layout.grouted_reach(self.solution.site)), mean, np.nan)

    @property
    def ring_pressure(self) -> float | None:
        """The highest pressure on the ring round the dug tunnel. None until the face has reached a ring."""
        return float(np.nanmax(self.ring[: self._face + 1])) if face_is_at_ring(self.solution.site) else None

    @property
    def suction(self) -> float:
        """The lowest pressure. Where it is negative real ground would drain, and the inflow is an upper estimate."""
        return float(self.solution.pressure.min()) if len(self.suction_points) else 0.0

    @cached_property
    def suction_points(self) -> Floats:
        points = self.solution.mesh.points[self.solution.pressure < -0.01]
        return points if self.grid.mirror is None else np.r_[points, points * [1, -1, 1] + [0, 2 * self.grid.mirror, 0]]


def inflow(solution: Solution) -> TunnelInflow:
    tunnel, grid = solution.site.tunnel, solution.mesh.grid
    if tunnel is None or not isinstance(grid, Extrusion):
        raise ValueError("This site has no tunnel.")
    return TunnelInflow(solution, tunnel, grid)
