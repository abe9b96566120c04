"""Solvers for the pressures of the wet nodes: a factorisation, or GMRES with smoothed-aggregation multigrid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from pyamg import amg_core
from scipy.sparse.linalg import splu

from seeplab.arrays import Floats, Ints, Mask

Operator = Callable[[Floats], Floats]
STRONG = 0.2
"""A link is strong for a node if it is at least this part of the node's strongest."""
COARSEST = 600
RESTART = 40


def factorise(matrix: sp.csr_array) -> Operator:
    # A wet pocket with no outlet is singular. The shift makes its pressure soar instead, which wets its neighbours.
    shifted = (matrix + sp.diags_array(1e-14 * matrix.diagonal())).tocsc()
    return splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True}).solve


def symmetric_part(matrix: sp.csr_array) -> sp.csr_array:
    """Each link as the mean of its two directions, with every node's loss to the boundary kept."""
    both = matrix + matrix.T.tocsr()
    both.setdiag(both.diagonal() + 2 * np.maximum(matrix.sum(0), 0) - both.sum(1))
    both.data /= 2
    return both


@dataclass(frozen=True, eq=False)
class Cycle:
    """One V-cycle from this level down."""

    matrix: sp.csr_array
    prolong: sp.csr_array
    coarse: Operator

    def __call__(self, rhs: Floats) -> Floats:
        a, p, x, size = self.matrix, self.prolong, np.zeros(len(rhs)), len(rhs)
        amg_core.gauss_seidel(a.indptr, a.indices, a.data, x, rhs, 0, size, 1)
        x += p @ self.coarse(self.restrict @ (rhs - a @ x))
        amg_core.gauss_seidel(a.indptr, a.indices, a.data, x, rhs, size - 1, -1, -1)
        return x

    @cached_property
    def restrict(self) -> sp.csc_array:
        return self.prolong.T


def _kept(matrix: sp.csr_array, keep: Mask) -> tuple[Ints, Ints]:
    """The row starts and the columns of some of a matrix's entries."""
    starts = np.zeros(len(matrix.indptr), np.int32)
    np.cumsum(np.add.reduceat(keep, matrix.indptr[:-1], dtype=np.int32), out=starts[1:])
    return starts, matrix.indices[keep]


def _prolongator(matrix: sp.csr_array) -> sp.csr_array:
    """Nodes share an aggregate only if their link is strong for both, so that none spans a jump in conductivity."""
    size, columns, links = matrix.shape[0], matrix.indices, -matrix.data
    rows = np.repeat(np.arange(size, dtype=np.int32), np.diff(matrix.indptr))
    strongest = np.maximum(np.maximum.reduceat(links, matrix.indptr[:-1]), np.finfo(float).tiny)
    least = STRONG * strongest
    strong = links >= least[rows]
    group, roots = np.empty(size, np.int32), np.empty(size, np.int32)
    count = amg_core.standard_aggregation(size, *_kept(matrix, strong & (links >= least[columns])), group, roots)
    # A node left out, such as one of tight ground beside open ground, follows its strongest link.
    lone = np.flatnonzero((group < 0)[rows] & (links == strongest[rows]))
    for _ in range(4):
        group[rows[lone]] = group[columns[lone]]
    starts, neighbours = _kept(matrix, strong)
    own, weights = rows[strong], links[strong]
    # One Jacobi sweep over the strong links, with the weak ones lumped onto the diagonal.
    diagonal = np.bincount(own, weights, size) + np.maximum(matrix @ np.ones(size), 0) + np.finfo(float).tiny
    sweep = sp.csr_array((2 / 3 * weights / diagonal[own], neighbours, starts), shape=matrix.shape)
    member = group >= 0
    starts = np.r_[0, np.cumsum(member)].astype(np.int32)
    tentative = sp.csr_array((np.ones(starts[-1]), group[member], starts), shape=(size, max(count, 1)))
    return sweep @ tentative + tentative / 3


def multigrid(matrix: sp.csr_array) -> Cycle:
    """Of a symmetric matrix."""
    prolong = _prolongator(matrix)
    coarse = prolong.T.tocsr() @ (matrix @ prolong)
    last = coarse.shape[0] < COARSEST or coarse.shape[0] > 0.8 * matrix.shape[0]
    return Cycle(matrix, prolong, factorise(coarse) if last else multigrid(coarse))


@dataclass(frozen=True, eq=False)
class Step:
    change: Floats
    reduction: float = 0.0
    """The error that is left, over the error before."""
    error: float = 0.0
    """About the largest error that is left."""
    cycles: int = 0

    @property
    def slow(self) -> bool:
        return self.cycles > 6 and self.reduction > 0.6**self.cycles


def gmres(apply: Operator, precondition: Operator, rhs: Floats, reduction: float, enough: float = 0.0) -> Step:
    """Preconditioned on the left, so that what it reduces is the error in head, in tight ground as in open.

    It stops once that error has fallen by `reduction`, or its largest value to about `enough`.
    """
    start = precondition(rhs)
    if not 0 < (size := float(np.linalg.norm(start))) < 1e100:
        return Step(start, error=size)
    reduction = max(reduction, enough / abs(start).max())
    basis, hessenberg = np.empty((RESTART + 1, len(rhs))), np.zeros((RESTART + 1, RESTART))
    basis[0] = start / size
    for n in range(1, RESTART + 1):
        new = precondition(apply(basis[n - 1]))
        hessenberg[:n, n - 1] = basis[:n] @ new
        new -= hessenberg[:n, n - 1] @ basis[:n]
        hessenberg[n, n - 1] = np.linalg.norm(new)
        target = np.eye(n + 1)[0]
        weights = np.linalg.lstsq(hessenberg[: n + 1, :n], target, rcond=0)[0]
        left = float(np.linalg.norm(target - hessenberg[: n + 1, :n] @ weights))
        if left <= reduction or hessenberg[n, n - 1] == 0:
            break
        basis[n] = new / hessenberg[n, n - 1]
    change = size * weights @ basis[:n]
    return Step(change, left, left * max(abs(start).max(), abs(change).max()), n + 1)
