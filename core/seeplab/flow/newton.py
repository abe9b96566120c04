"""The linear problem for one wet set.

Dry nodes only pass water down their column, so their rows add onto the first wet node below and the sparse system
holds wet nodes alone. Their own unknowns then follow from one bidiagonal solve.
"""

import numpy as np
import scipy.sparse as sp
from scipy.linalg.blas import dtbsv

from seeplab.arrays import Floats
from seeplab.flow.equations import Equations, Roles
from seeplab.flow.multigrid import DIRECT_BELOW, Inverse, Level, factorise, gmres, multigrid


class Jacobian:
    def __init__(self, equations: Equations, roles: Roles) -> None:
        self.equations, self.roles = equations, roles
        dry, size = roles.dry, len(roles.dry)
        self.unknowns = np.flatnonzero(roles.pressed)
        fall = equations.fall * dry
        soaks = equations.storage.pores * equations.per_drop if equations.storage else 0
        # Row i of the band: what dry node i passes on or stores, less what it gets from node i + 1.
        self.band = np.asfortranarray([-fall * np.roll(dry, 1), np.where(dry, fall + soaks, 1)])
        arrives = dtbsv(1, self.band, np.where(dry, fall * ~np.roll(dry, 1), 1), trans=1)
        self.sink = np.maximum.accumulate(np.where(dry, 0, np.arange(size)))
        sides, tops = equations.boundary.spill
        self.sink[sides], arrives[sides] = self.sink[tops], arrives[tops]
        self.number = np.cumsum(roles.pressed, dtype=np.int32) - 1
        feeds = np.flatnonzero(roles.pressed[self.sink]).astype(np.int32)
        entries = (arrives[feeds], (self.number[self.sink[feeds]], feeds))
        self.collect = sp.csr_array(entries, shape=(len(self.unknowns), size))
        self.matrix = self.collect @ equations.stiffness[:, self.unknowns]
        self.inverse = self._inverse()

    def _inverse(self) -> Inverse:
        if not len(self.unknowns):
            return np.copy
        if len(self.unknowns) < DIRECT_BELOW or self.equations.mesh.grid.flat:
            return factorise(self.matrix)
        return multigrid(self.matrix)

    def _eliminate(self, rhs: Floats, inverse: Inverse) -> Floats:
        step = np.zeros(len(rhs))
        step[self.unknowns] = inverse(self.collect @ rhs)
        if self.roles.dry.any():
            left = rhs - self.equations.spilled(self.equations.stiffness @ step)
            step += dtbsv(1, self.band, left * self.roles.dry)
        return step

    def _apply(self, step: Floats) -> Floats:
        pressed, dry = self.roles.pressed, self.roles.dry
        return self.equations.outflow(step * pressed, step * dry * self.equations.per_drop) * (pressed | dry)

    def solve(self, rhs: Floats, reduction: float) -> Floats:
        """The change in u that changes the nodes' need by `rhs`, to a relative error of `reduction`."""
        if self.equations.conductance.cross is not None and not self.equations.saturated:
            # Tilted ground sends falling water sideways too, so the elimination is only a preconditioner.
            return gmres(self._apply, lambda r: self._eliminate(r, self.inverse), rhs, reduction)
        if not isinstance(self.inverse, Level):
            return self._eliminate(rhs, self.inverse)
        return self._eliminate(rhs, lambda r: gmres(self.matrix.__matmul__, self.inverse, r, reduction))
