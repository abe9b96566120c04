"""The linear problem for one wet set.

Dry nodes only pass water down their column, so their rows add onto the first wet node below and the sparse system
holds wet nodes alone. Their own unknowns then follow from one bidiagonal solve.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import dtbsv

from seeplab.arrays import Floats, Ints
from seeplab.errors import SolveError
from seeplab.flow.equations import Equations, Roles
from seeplab.flow.multigrid import Cycle, Operator, Step, factorise, gmres, multigrid, symmetric_part

DIRECT_BELOW = 3000
DIRECT_IF_NEED_BE = 100_000
DRIFT = 0.03
"""The part of the wet nodes that may change before the coarse grids are made again."""


@dataclass(frozen=True)
class Care:
    """What a hard site has been found to need."""

    exact: bool = False
    """Tight linear solves, even while the wet set moves."""
    direct: bool = False
    """A factorisation, where it is affordable."""
    timid: bool = False
    """Only half of the change in the cross flows is foreseen."""


CAREFREE = Care()


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The multigrid of one wet set. It serves the next ones too, whose new nodes follow the node below."""

    cycle: Cycle
    unknowns: Ints

    def adapted(self, matrix: sp.csr_array, unknowns: Ints) -> Cycle | None:
        rows = np.maximum(np.searchsorted(self.unknowns, unknowns, "right") - 1, 0)
        known = self.unknowns[rows] == unknowns
        if len(unknowns) + len(self.unknowns) - 2 * known.sum() > DRIFT * len(unknowns):
            return None
        return Cycle(matrix, self.cycle.prolong[rows], self.cycle.coarse)


class Jacobian:
    def __init__(
        self, equations: Equations, roles: Roles, u: Floats, hierarchy: Hierarchy | None = None, care: Care = CAREFREE
    ) -> None:
        self.equations, self.roles, self.hierarchy = equations, roles, hierarchy
        dry, size = roles.dry, len(roles.dry)
        self.unknowns = np.flatnonzero(roles.pressed)
        fall = equations.fall * dry
        self.cross = equations.conductance.cross if equations.tilted else None
        if self.cross is not None:
            p, chi = equations.split(u, roles)
            self.crossing = self.cross @ equations.drops(p, chi)
            self.donors = equations.donors(self.crossing)
            self.wetness = np.clip(chi, 0, 1)[self.donors] / (2 if care.timid else 1)
            sideways = np.bincount(self.donors, abs(self.crossing), size) * equations.per_drop
            fall = fall + sideways * dry
        # Row i of the band: what dry node i passes on or stores, less what it gets from node i + 1.
        self.band = np.asfortranarray([-fall * np.roll(dry, 1), np.where(dry, fall + equations.soaks, 1)])
        arrives = dtbsv(1, self.band, np.where(dry, fall * ~np.roll(dry, 1), 1), trans=1)
        self.sink = np.maximum.accumulate(np.where(dry, 0, np.arange(size)))
        sides, tops = equations.boundary.spill
        self.sink[sides], arrives[sides] = self.sink[tops], arrives[tops]
        self.number = np.cumsum(roles.pressed, dtype=np.int32) - 1
        feeds = np.flatnonzero(roles.pressed[self.sink]).astype(np.int32)
        entries = (arrives[feeds], (self.number[self.sink[feeds]], feeds))
        self.collect = sp.csr_array(entries, shape=(len(self.unknowns), size))
        self.matrix = self.collect @ equations.stiffness[:, self.unknowns]
        self.inverse = self._inverse(DIRECT_IF_NEED_BE if care.direct else DIRECT_BELOW)

    def _inverse(self, direct_below: int) -> Operator:
        if not len(self.unknowns):
            return np.copy
        if len(self.unknowns) < direct_below or self.equations.mesh.grid.flat:
            return factorise(self.matrix)
        if self.hierarchy and (cycle := self.hierarchy.adapted(self.matrix, self.unknowns)):
            return cycle
        # Coarse grids of the unsymmetric matrix can be unstable, so only the finest smoother sees water fall.
        cycle = multigrid(symmetric_part(self.matrix) if self.roles.dry.any() else self.matrix)
        self.hierarchy = Hierarchy(replace(cycle, matrix=self.matrix), self.unknowns)
        return self.hierarchy.cycle

    def _completed(self, rhs: Floats, pressures: Floats) -> Floats:
        """The change at every node, from that at the wet ones."""
        step = np.zeros(len(rhs))
        step[self.unknowns] = pressures
        if self.roles.dry.any():
            left = rhs - self.equations.spilled(self.equations.stiffness @ step)
            step += dtbsv(1, self.band, left * self.roles.dry)
        return step

    def _eliminate(self, rhs: Floats) -> Floats:
        return self._completed(rhs, self.inverse(self.collect @ rhs))

    def _apply(self, step: Floats) -> Floats:
        pressed, dry = self.roles.pressed, self.roles.dry
        equations, p, chi = self.equations, step * pressed, step * dry * self.equations.per_drop
        if self.cross is not None:
            drops, conductance = equations.drops(p, chi), equations.conductance
            flows = conductance.direct * drops + self.wetness * (self.cross @ drops) + self.crossing * chi[self.donors]
        else:
            flows = equations.flows(p, chi)
        return equations.outflow(flows, p, chi) * (pressed | dry)

    def step(self, rhs: Floats, reduction: float, enough: float = 0.0) -> Step:
        """Towards the change in u that changes the nodes' need by `rhs`. The other arguments are those of `gmres`."""
        if self.equations.tilted:
            # Tilted ground sends falling water sideways too, so the elimination is only a preconditioner.
            return gmres(self._apply, self._eliminate, rhs, reduction, enough)
        if not isinstance(self.inverse, Cycle):
            return Step(self._eliminate(rhs))
        step = gmres(self.matrix.__matmul__, self.inverse, self.collect @ rhs, reduction, enough)
        return replace(step, change=self._completed(rhs, step.change))

    def solve(self, rhs: Floats, reduction: float) -> Floats:
        """That change, to a relative error of `reduction`."""
        change, left, residual = np.zeros(len(rhs)), 1.0, rhs
        for _ in range(20):
            step = self.step(residual, reduction / left)
            change, left = change + step.change, left * step.reduction
            if left <= reduction:
                return change
            residual = rhs - self._apply(change)
        raise SolveError("The equations for the sensitivities did not converge: try another mesh size.")
