"""The balance of water at every node, in Alt's pressure and saturation form.

    flow down an edge = conductance × (p_head - p_tail + rise × χ_head),    p ≥ 0,  χ ≤ 1,  p (1 - χ) = 0

A wet node has a pressure head p. A dry one has a saturation χ, and only passes water to the node below. One number u
holds either: p where u > 0, and (χ - 1) × the drop to that node elsewhere. On a seepage face u > 0 stands for the
outflow instead, since p is zero. The balance is linear in u for as long as no u changes sign, tilted tensors aside.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints, Mask
from seeplab.discretize.boundary import Boundary
from seeplab.discretize.conductance import Conductance
from seeplab.geometry import TOUCH
from seeplab.mesh.elements import Mesh


@dataclass(frozen=True, eq=False)
class Storage:
    """In one time step a node takes up `elastic` × p + `pores` × χ - `held` in m³/s."""

    elastic: Floats
    pores: Floats
    held: Floats


@dataclass(frozen=True, eq=False)
class Roles:
    """What u means at each node. The nodes in none of these are fixed, or spill."""

    saturated: Mask
    dry: Mask
    seeping: Mask


@dataclass(frozen=True, eq=False)
class FlowProblem:
    mesh: Mesh
    boundary: Boundary
    conductance: Conductance
    confined: bool
    storage: Storage | None = None

    @cached_property
    def free(self) -> Mask:
        free = ~self.boundary.fixed
        free[self.boundary.spill[0]] = False
        return free

    @cached_property
    def drains(self) -> Mask:
        """The nodes that can fall dry. The others have nothing below them, and keep a pressure of either sign."""
        return self.free & (self.mesh.drop > 0) & (not self.confined)

    @cached_property
    def per_drop(self) -> Floats:
        return np.divide(1, self.mesh.drop, out=np.zeros(len(self.drains)), where=self.drains)

    @cached_property
    def diagonal(self) -> Floats:
        """The conductance of all of a node's edges."""
        return np.maximum(self.mesh.network.meeting @ self.conductance.direct, np.finfo(float).tiny)

    @cached_property
    def fall(self) -> Floats:
        """The conductance from a node that can fall dry to those below it."""
        carried = np.bincount(self.mesh.head, self.conductance.direct * self.mesh.rise, len(self.drains))
        return carried * self.per_drop

    @cached_property
    def falling(self) -> sp.csr_array:
        """`fall` by the node that the water reaches, in the rows, and the node that it leaves, in the columns."""
        mesh, edges = self.mesh, np.flatnonzero(self.mesh.rise > 0)
        values = (self.conductance.direct * mesh.rise)[edges] * self.per_drop[mesh.head[edges]]
        ends = (mesh.tail[edges].astype(np.int32), mesh.head[edges].astype(np.int32))
        return sp.csr_array((values, ends), shape=(len(self.drains),) * 2)

    @cached_property
    def branching(self) -> Mask:
        """The nodes with an edge down to another node than the next of their column."""
        mesh, branching = self.mesh, np.zeros(len(self.drains), bool)
        branching[mesh.head[(mesh.rise > 0) & (mesh.tail != mesh.head - 1)]] = True
        return branching

    @cached_property
    def pore_storage(self) -> Floats:
        """What a dry node's pores take up for a unit of u."""
        return self.storage.pores * self.per_drop if self.storage else np.zeros(len(self.drains))

    @cached_property
    def dry_stiffness(self) -> Floats:
        """What a dry node passes down or stores for a unit of u."""
        return self.fall + self.pore_storage

    @cached_property
    def own_stiffness(self) -> Floats:
        """A node's outflow by its own pressure, cross terms aside."""
        return self.diagonal + self.storage.elastic if self.storage else self.diagonal

    @cached_property
    def stiffness(self) -> sp.csc_array:
        """Net outflow by pressure. Cross terms are left out where they would break the elimination of dry nodes."""
        mesh, conductance = self.mesh, self.conductance
        stiffness = mesh.network.matrix(-conductance.direct, self.own_stiffness)
        if self.confined and conductance.cross is not None:
            return stiffness + mesh.difference.T @ (conductance.cross @ mesh.difference).tocsc()
        return stiffness

    def roles(self, wet: Mask) -> Roles:
        dry, seeping = self.drains & ~wet, self.free & self.boundary.exposed & wet
        return Roles(self.free & ~dry & ~seeping, dry, seeping)

    def split(self, u: Floats, roles: Roles) -> tuple[Floats, Floats]:
        """p and χ."""
        return np.where(roles.saturated, u, self.boundary.pressure), 1 + u * roles.dry * self.per_drop

    def drops(self, p: Floats, chi: Floats) -> Floats:
        return self.mesh.network.drops @ np.concatenate([p, chi])

    def stored(self, p: Floats, chi: Floats) -> Floats:
        return self.storage.elastic * p + self.storage.pores * chi if self.storage else np.zeros(len(p))

    @property
    def tilted(self) -> bool:
        """Whether cross terms act where the ground can fall dry, which makes the balance nonlinear."""
        return self.conductance.cross is not None and not self.confined

    def donors(self, crossing: Floats) -> Ints:
        """The node that each edge's cross flow leaves."""
        return np.where(crossing > 0, self.mesh.head, self.mesh.tail)

    @cached_property
    def crossed(self) -> Mask:
        """The edges that have cross terms where the ground can fall dry: all but those cut short by the open air.

        Along those a cross flow would draw water out of the air, and a sliver's steep gradient would drive the others.
        """
        mesh, limits = self.mesh, self.boundary
        in_air = limits.exposed | (limits.fixed & (limits.pressure <= TOUCH))
        cut = np.pad(mesh.stretch > 1 + TOUCH, (0, len(mesh.tail) - len(mesh.stretch)))
        crossed = ~(cut & (in_air[mesh.tail] | in_air[mesh.head]))
        crossed[np.isin(mesh.tail, limits.spill[0]) | np.isin(mesh.head, limits.spill[0])] = False
        return crossed

    def crossing(self, drops: Floats) -> Floats:
        """The cross flows in tilted beds, were all their donors wet."""
        assert self.conductance.cross is not None
        return self.crossed * (self.conductance.cross @ (self.crossed * drops))

    def flows(self, p: Floats, chi: Floats) -> Floats:
        """From head to tail. A cross flow is scaled by its donor's saturation, so it takes no more than there is."""
        drops, cross = self.drops(p, chi), self.conductance.cross
        flows = self.conductance.direct * drops
        if not self.tilted:
            return flows if cross is None else flows + cross @ drops
        crossing = self.crossing(drops)
        return flows + crossing * np.maximum(chi[self.donors(crossing)], 0)

    def outflow(self, flows: Floats, p: Floats, chi: Floats) -> Floats:
        """From each node into its edges and its storage."""
        return self.spilled(self.mesh.network.leaving @ flows + self.stored(p, chi))

    def spilled(self, outflow: Floats) -> Floats:
        sides, tops = self.boundary.spill
        np.add.at(outflow, tops, outflow[sides])
        outflow[sides] = 0
        return outflow

    @cached_property
    def source(self) -> Floats:
        return self.boundary.rain - self.boundary.pumped + (self.storage.held if self.storage else 0)

    def residual(self, u: Floats, roles: Roles) -> Floats:
        """What each node must take in from outside: the reaction on a boundary, and elsewhere zero once solved."""
        p, chi = self.split(u, roles)
        return self.outflow(self.flows(p, chi), p, chi) - self.source
