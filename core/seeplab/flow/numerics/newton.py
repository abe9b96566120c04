"""The linear problem for one wet set.

Dry nodes only pass water down their column, so their rows add onto the first wet node below and the sparse system
holds wet nodes alone. Their own unknowns then follow from one bidiagonal solve.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import dtbsv

from seeplab.arrays import Floats
from seeplab.errors import SolveError
from seeplab.flow.equations import Equations, Roles
from seeplab.flow.numerics.hierarchies import Grids
from seeplab.flow.numerics.krylov import Operator, Step, gmres
from seeplab.flow.numerics.multigrid import Cycle, factorise

DIRECT_BELOW = 3000
DIRECT_IF_NEED_BE = 100_000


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


class Falls:
    """Where the water of each dry node goes. `fall` is the conductance from each node to the one below."""

    def __init__(self, equations: Equations, roles: Roles, fall: Floats) -> None:
        self.dry = dry = np.flatnonzero(roles.dry)
        stacked, fall = roles.dry[dry - 1], fall[dry]
        soaks = equations.soaks[dry] if isinstance(equations.soaks, np.ndarray) else 0
        # Row i of the band: what dry node i passes on or stores, less what it gets from the one above.
        self.band = np.asfortranarray([-fall * stacked, fall + soaks])
        self.sink = np.arange(len(roles.dry))
        """The first node at or below each that is not dry."""
        self.sink[dry] = np.maximum.accumulate(np.where(stacked, 0, dry - 1))
        self.arrives = np.ones(len(roles.dry))
        """The part of each node's water that gets there."""
        if equations.storage and len(dry):
            self.arrives[dry] = dtbsv(1, self.band, fall * ~stacked, trans=1)
        sides, tops = equations.boundary.spill
        self.sink[sides], self.arrives[sides] = self.sink[tops], self.arrives[tops]
        self.passing = np.r_[dry, sides]

    def filled(self, gains: Floats) -> Floats:
        """The change in u at the dry nodes that passes these gains of every node on."""
        return dtbsv(1, self.band, gains[self.dry])


def _top_rows(matrix: sp.csr_array, count: int) -> sp.csr_array:
    """Without the copy that a slice makes."""
    end = matrix.indptr[count]
    return sp.csr_array((matrix.data[:end], matrix.indices[:end], matrix.indptr[: count + 1]), (count, count))


class Jacobian:
    def __init__(
        self, equations: Equations, roles: Roles, u: Floats, grids: Grids | None = None, care: Care = CAREFREE
    ) -> None:
        self.equations, self.roles = equations, roles
        fall, size = equations.fall, len(u)
        self.cross = equations.conductance.cross if equations.tilted else None
        if self.cross is not None:
            p, chi = equations.split(u, roles)
            self.crossing = self.cross @ equations.drops(p, chi)
            self.donors = equations.donors(self.crossing)
            self.wetness = np.clip(chi, 0, 1)[self.donors] / (2 if care.timid else 1)
            fall = fall + np.bincount(self.donors, abs(self.crossing), size) * equations.per_drop
        self.falls = Falls(equations, roles, fall)
        self.unknowns, self.seeping = np.flatnonzero(roles.pressed), np.flatnonzero(roles.seeping)
        count, self.rows = len(self.unknowns), len(self.unknowns) + len(self.seeping)
        number = np.full(size, self.rows, np.int32)  # a spare row takes the water that reaches a fixed node
        number[np.r_[self.unknowns, self.seeping]] = np.arange(self.rows)
        self.row = number[self.falls.sink]
        whole = self._matrix()
        self.matrix, self.seeps = _top_rows(whole, count), whole[count:-1]
        if count < (DIRECT_IF_NEED_BE if care.direct else DIRECT_BELOW) or equations.mesh.grid.flat:
            self.inverse: Operator = factorise(self.matrix) if count else np.copy
        else:
            fed = np.flatnonzero(np.bincount(self.row[self.falls.passing])[:count]).astype(np.int32)
            ground = int(roles.pressed[: equations.mesh.ground_nodes].sum())
            grids = grids or Grids(equations.mesh)
            self.inverse = Cycle(self.matrix, *grids.of(self.matrix, roles.pressed, equations.diagonal), fed, ground)

    def _matrix(self) -> sp.csr_array:
        """The outflow of the wet nodes, and then of the seeping ones, by the unknown pressures."""
        columns, shape = self.equations.stiffness.T[self.unknowns], (self.rows + 1, len(self.unknowns))
        entries = columns.data * self.falls.arrives.take(columns.indices) if self.equations.storage else columns.data
        matrix = sp.csc_array((entries, self.row.take(columns.indices), columns.indptr), shape).tocsr()
        matrix.sum_duplicates()
        return matrix

    def _collected(self, rhs: Floats) -> Floats:
        """By the rows of `_matrix`."""
        return np.bincount(self.row, rhs * self.falls.arrives, self.rows + 1).astype(float, copy=False)

    def _completed(self, rhs: Floats, pressures: Floats) -> Floats:
        """The change at every node, from that at the wet ones."""
        step = np.zeros(len(rhs))
        step[self.unknowns] = pressures
        if len(self.falls.dry):
            step[self.falls.dry] = self.falls.filled(rhs - self.equations.spilled(self.equations.stiffness @ step))
        return step

    def _eliminate(self, rhs: Floats) -> Floats:
        return self._completed(rhs, self.inverse(self._collected(rhs)[: len(self.unknowns)]))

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
            return gmres(lambda step: self._eliminate(self._apply(step)), self._eliminate(rhs), reduction, enough)
        if not isinstance(self.inverse, Cycle):
            return Step(self._eliminate(rhs))
        start = self.inverse(self._collected(rhs)[: len(self.unknowns)])
        step = gmres(self.inverse.after_matrix, start, reduction, enough)
        return replace(step, change=self._completed(rhs, step.change))

    def moved(self, u: Floats, rhs: Floats, change: Floats) -> Floats:
        """The state after the step for `rhs`, with the outflow of the seepage faces."""
        equations, seeping, u = self.equations, self.seeping, u + change
        if equations.tilted:
            u = np.where(self.roles.dry, np.maximum(u, -equations.mesh.drop), u)
            outflow = -equations.need(u, self.roles)[seeping]
        else:
            outflow = self._collected(rhs)[len(self.unknowns) : -1] - self.seeps @ change[self.unknowns]
        u[seeping] = outflow / equations.diagonal[seeping]
        return u * equations.free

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
