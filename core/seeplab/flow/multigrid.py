"""Solvers for the pressures of the wet nodes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from seeplab.arrays import Floats

DIRECT_BELOW = 3000


class Inverse(Protocol):
    def __call__(self, rhs: Floats) -> Floats: ...


def factorise(matrix: sp.csr_array) -> Inverse:
    from scipy.sparse.linalg import splu

    options = {"SymmetricMode": True}
    return splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options=options).solve


@dataclass(frozen=True, eq=False)
class Level:
    """One V-cycle from this level down."""

    matrix: sp.csr_array
    prolong: sp.csr_array
    coarse: Inverse

    def __call__(self, rhs: Floats) -> Floats:
        from pyamg.amg_core import gauss_seidel

        a, x, size = self.matrix, np.zeros(len(rhs)), len(rhs)
        gauss_seidel(a.indptr, a.indices, a.data, x, rhs, 0, size, 1)
        x += self.prolong @ self.coarse((rhs - a @ x) @ self.prolong)
        gauss_seidel(a.indptr, a.indices, a.data, x, rhs, size - 1, -1, -1)
        return x


def multigrid(matrix: sp.csr_array) -> Inverse:
    """Classical algebraic multigrid, which suits an M-matrix whatever its contrasts and the shape of its cells."""
    if matrix.shape[0] < 400:
        return factorise(matrix)
    from pyamg.classical.interpolate import direct_interpolation
    from pyamg.classical.split import RS
    from pyamg.strength import classical_strength_of_connection

    # Falling water makes the columns sum to zero rather than the rows, so it is the transpose that interpolates well.
    transpose = matrix.T.tocsr()
    strong = classical_strength_of_connection(transpose, theta=0.25, norm="min")
    splitting = RS(strong)
    if not 0 < splitting.sum() < 0.9 * len(splitting):
        return factorise(matrix)
    prolong = direct_interpolation(transpose, strong, splitting)
    return Level(matrix, prolong, multigrid(prolong.T.tocsr() @ (matrix @ prolong)))


def gmres(apply: Inverse, precondition: Inverse, rhs: Floats, reduction: float) -> Floats:
    """Preconditioned on the left, so that what it reduces is the error in head, in tight ground as in open."""
    from pyamg.krylov import gmres as krylov
    from scipy.sparse.linalg import LinearOperator

    start = precondition(rhs)
    size = np.linalg.norm(start)
    if size == 0:
        return start
    operator = LinearOperator((len(rhs), len(rhs)), lambda x: precondition(apply(x)), dtype=float)
    return size * krylov(operator, start / size, tol=reduction, maxiter=min(len(rhs), 60), orthog="mgs")[0]
