"""Balance each node against its neighbours, by nonlinear Jacobi sweeps.

A node that is wrongly dry acts as a drain, and can send the next linear solve far astray. A few sweeps between the
solves cost little, and halve their number.
"""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints
from seeplab.flow.equations import Equations

SWEEPS = 4
REACH = 2
"""How many links from a node that has changed sides the sweeps go."""


class Relaxation:
    def __init__(self, equations: Equations) -> None:
        self.equations, drains = equations, equations.drains
        self.wet_slope = equations.own_stiffness + np.finfo(float).tiny
        self.dry_slope = np.where(drains, equations.fall + equations.soaks, self.wet_slope)
        self.empty = np.where(drains, -equations.mesh.drop, -np.inf)
        self.least_p = np.where(drains, 0, -np.inf)
        self.most_p = np.where(equations.boundary.exposed, 0, np.inf)
        self.links = equations.mesh.network.matrix(equations.conductance.direct, np.zeros(len(drains))).T

    def __call__(self, u: Floats, around: Ints | None = None) -> Floats:
        """The state after sweeps over all nodes, or over those `around` some."""
        equations = self.equations
        u = np.maximum(u, self.empty) * equations.free
        nodes = slice(None) if around is None or equations.tilted else self._near(around)
        links = self.links if isinstance(nodes, slice) else self.links[nodes]
        given, p = (self._given(u) if equations.tilted else self._always_given)[nodes], self._pressure(u)
        dry_slope, wet_slope, free = self.dry_slope[nodes], self.wet_slope[nodes], equations.free[nodes]
        for _ in range(SWEEPS):
            surplus = given + self._from_others(u, p, nodes, links)
            u[nodes] = surplus / np.where(surplus < 0, dry_slope, wet_slope) * free
            p[nodes] = self._pressure(u, nodes)
        return np.maximum(u, self.empty) if equations.tilted else u

    def _near(self, nodes: Ints) -> Ints:
        near, (sides, tops) = np.zeros(len(self.empty), bool), self.equations.boundary.spill
        for _ in range(REACH):
            near[self.links[nodes].indices] = True
            nodes = np.flatnonzero(near)
        near[sides] = near[tops]
        return np.flatnonzero(near)

    def _pressure(self, u: Floats, nodes: Ints | slice = slice(None)) -> Floats:
        return np.minimum(np.maximum(u[nodes], self.least_p[nodes]), self.most_p[nodes])

    def _from_others(self, u: Floats, p: Floats, nodes: Ints | slice, links: sp.csr_array) -> Floats:
        """The inflow of some nodes that is due to their neighbours' u. `links` has their rows."""
        inflow = np.zeros(len(u))
        inflow[:-1] = self.equations.fall[1:] * np.minimum(u[1:], 0)
        inflow[nodes] += links @ p
        return self.equations.spilled(inflow)[nodes]

    def _given(self, u: Floats) -> Floats:
        """Each node's inflow that is due to no u. Cross terms count as such, since they could make sweeps diverge."""
        equations, p = self.equations, self._pressure(u)
        own = self.wet_slope * p + self.dry_slope * np.minimum(u, 0) * equations.drains
        return own - self._from_others(u, p, slice(None), self.links) - equations.need(u, equations.roles(u >= 0))

    @cached_property
    def _always_given(self) -> Floats:
        return self._given(np.zeros(len(self.empty)))
