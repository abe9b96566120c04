"""GMRES, preconditioned on the left, so that what it reduces is the error in head, in tight ground as in open."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seeplab.arrays import Floats

Operator = Callable[[Floats], Floats]
RESTART = 40


@dataclass(frozen=True, eq=False)
class Correction:
    """What a linear solve adds to the state, and how well it did."""

    change: Floats
    reduction: float = 0.0
    """The error that is left, over the error before."""
    error: float = 0.0
    """About the largest error that is left."""
    cycles: int = 0

    @property
    def slow(self) -> bool:
        return self.cycles > 6 and self.reduction > 0.6**self.cycles


def gmres(preconditioned: Operator, start: Floats, reduction: float, enough: float = 0.0) -> Correction:
    """Solve M⁻¹ A x = M⁻¹ b, given as `preconditioned` and `start`.

    It stops once the error has fallen by `reduction`, or its largest value to about `enough`.
    """
    if not 0 < (size := float(np.linalg.norm(start))) < 1e100:
        return Correction(start, error=size)
    largest = abs(start).max()
    reduction = max(reduction, enough / largest)
    basis, hessenberg = np.empty((RESTART + 1, len(start))), np.zeros((RESTART + 1, RESTART))
    np.divide(start, size, out=basis[0])
    for n in range(1, RESTART + 1):
        new = preconditioned(basis[n - 1])
        hessenberg[:n, n - 1] = basis[:n] @ new
        new -= hessenberg[:n, n - 1] @ basis[:n]
        hessenberg[n, n - 1] = np.linalg.norm(new)
        if not np.isfinite(hessenberg[n, n - 1]):
            return Correction(start, error=np.inf)
        np.divide(new, hessenberg[n, n - 1] or 1, out=basis[n])
        target = np.eye(n + 1)[0]
        weights = np.linalg.lstsq(hessenberg[: n + 1, :n], target, rcond=0)[0]
        rest = target - hessenberg[: n + 1, :n] @ weights
        if (left := float(np.linalg.norm(rest))) <= reduction or hessenberg[n, n - 1] == 0:
            break
    # What is left is itself an estimate of the error, so adding it is one more cycle for nothing.
    change = size * (np.append(weights, 0) + rest) @ basis[: n + 1]
    return Correction(change, left, left * max(largest, abs(change).max()), n + 1)
