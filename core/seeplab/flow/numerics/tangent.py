"""The whole Jacobian of the residual as a sparse matrix, cross terms included, and solves with it or its transpose."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats, Ints
from seeplab.flow.numerics.krylov import Correction, Operator, gmres
from seeplab.flow.numerics.multigrid import factorise
from seeplab.flow.problem import FlowProblem, Roles

DIRECT_IF_NEED_BE = 15_000
"""The whole tangent fills in far more than a seven-point matrix."""


def _picking(columns: Ints, values: Floats, size: int) -> sp.csr_array:
    """The matrix with one entry in each row."""
    starts = np.arange(len(columns) + 1, dtype=np.int32)
    return sp.csr_array((values, columns.astype(np.int32), starts), (len(columns), size))


def diagonal_matrix(values: Floats) -> sp.csr_array:
    return _picking(np.arange(len(values)), values, len(values))


def flow_tangent(problem: FlowProblem, roles: Roles, u: Floats) -> sp.csr_array:
    """(edges, nodes): the derivative of `FlowProblem.flows` by the u of each saturated or dry node."""
    direct, cross, chi_by_u = problem.conductance.direct, problem.conductance.cross, roles.dry * problem.per_drop
    drops = problem.network.drops @ sp.vstack(
        [diagonal_matrix(1.0 * roles.saturated), diagonal_matrix(chi_by_u)], "csr"
    )
    flows = diagonal_matrix(direct) @ drops
    if not problem.tilted:
        return flows if cross is None else flows + cross @ drops
    p, chi = problem.split(u, roles)
    crossing, crossed = problem.crossing(problem.drops(p, chi)), 1.0 * problem.crossed
    donors = problem.donors(crossing)
    across = diagonal_matrix(crossed * np.maximum(chi[donors], 0)) @ (cross @ (diagonal_matrix(crossed) @ drops))
    return across + (flows + _picking(donors, crossing * (chi_by_u * (chi >= 0))[donors], len(u)))


def tangent(problem: FlowProblem, roles: Roles, u: Floats) -> sp.csr_array:
    """(nodes, nodes): the derivative of each node's residual, in the rows, by the u of each saturated or dry node."""
    spilled = _picking(problem.counts_in, np.ones(len(u)), len(u)).T.tocsr()
    own = (
        problem.stored(1.0 * roles.saturated, roles.dry * problem.per_drop) + problem.boundary.leakage * roles.saturated
    )
    return spilled @ problem.network.leaving @ flow_tangent(problem, roles, u) + diagonal_matrix(own)


class SchurSolver:
    """Solves with a tangent, or its transpose, for the saturated and dry nodes.

    The dry nodes are eliminated by a factorisation, which hardly fills in, since their water runs downhill. GMRES
    solves what is left, with the approximate inverse that `preconditioner` makes. `direct` asks for a factorisation of
    the whole, where that is affordable.
    """

    def __init__(
        self,
        problem: FlowProblem,
        roles: Roles,
        matrix: sp.csr_array,
        preconditioner: Callable[[], Operator],
        direct: bool,
    ) -> None:
        self.matrix, active = matrix, roles.saturated | roles.dry
        whole = problem.network.flat or not roles.saturated.any() or (direct and active.sum() < DIRECT_IF_NEED_BE)
        self.factorised = active if whole else roles.dry
        self.iterated, rows = active & ~self.factorised, matrix[self.factorised]
        self.factors: Operator = factorise(rows[:, self.factorised]) if self.factorised.any() else np.copy
        self.inverse = None if whole else preconditioner()
        self.blocks = rows[:, self.iterated], matrix[self.iterated]

    def apply(self, step: Floats) -> Floats:
        return self.matrix @ step * (self.factorised | self.iterated)

    def _completed(self, rhs: Floats | float, pressures: Floats) -> Floats:
        change = np.zeros(len(self.iterated))
        change[self.iterated], change[self.factorised] = pressures, self.factors(rhs - self.blocks[0] @ pressures)
        return change

    def step(self, rhs: Floats, reduction: float, enough: float = 0.0) -> Correction:
        inverse, rows, own = self.inverse, self.blocks[1], rhs[self.factorised]
        change = self._completed(own, np.zeros(rows.shape[0]))
        if inverse is None:
            return Correction(change)
        start = inverse(rhs[self.iterated] - rows @ change)
        step = gmres(lambda pressures: inverse(rows @ self._completed(0.0, pressures)), start, reduction, enough)
        return replace(step, change=self._completed(own, step.change))
