"""Many numbers as a few modes, each a Gaussian process of the variables."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from seeplab.arrays import Floats
from seeplab.surrogates.gaussian import GaussianProcess

MODES = 48
LEADING = 8
"""The modes that get a kernel of their own. The faint ones after them share the last of these."""


@dataclass(frozen=True, eq=False)
class Reduced:
    mean: Floats
    basis: Floats
    """One row a mode, scaled so that its amplitude has a standard deviation of 1."""
    process: GaussianProcess | None
    faint: Floats

    @classmethod
    def of_each(cls, x: Floats, y: Floats, logged: Floats) -> Self:
        """Each column of `y` by itself. `logged` marks the logarithms."""
        sd = y.std(axis=0)
        varies = sd > 1e-9 * abs(y).max(axis=0, initial=0)
        amplitudes = (y - y.mean(axis=0))[:, varies] / sd[varies]
        return cls._fit(x, y.mean(axis=0), np.diag(sd)[varies], amplitudes, (sd * logged)[varies])

    @classmethod
    def of_modes(cls, x: Floats, y: Floats) -> Self:
        """By proper orthogonal decomposition, from the small matrix of the runs' products with each other."""
        mean = y.mean(axis=0, dtype=float)
        y = y - mean.astype(y.dtype)
        energy, shapes = np.linalg.eigh((y @ y.T).astype(float))
        kept = np.flatnonzero(energy > max(1e-6 * energy[-1], 1e-8 * y.size))[::-1][:MODES]
        amplitudes = shapes[:, kept] * np.sqrt(len(y))
        return cls._fit(x, mean, amplitudes.T.astype(y.dtype) @ y / len(y), amplitudes, np.zeros(len(kept)))

    @classmethod
    def _fit(cls, x: Floats, mean: Floats, basis: Floats, amplitudes: Floats, log_sd: Floats) -> Self:
        if not len(basis):
            return cls(mean, basis, None, np.empty((0, 0)))
        process = GaussianProcess.fit(x, amplitudes[:, :LEADING], np.arange(len(x)), log_sd[:LEADING], 1)
        kernel = process.posteriors[-1].kernel
        covariance = kernel.covariance(process.x, process.x) + kernel.noise_variance * np.eye(len(process.x))
        # The process holds the runs in an order of its own.
        order = [int(abs(x - 0.5 - row).sum(axis=1).argmin()) for row in process.x]
        return cls(mean, basis, process, np.linalg.solve(covariance, amplitudes[order, LEADING:]))

    def __call__(self, x: Floats) -> Floats:
        if self.process is None:
            return np.tile(self.mean, (len(x), 1))
        faint = self.process.posteriors[-1].kernel.covariance(x - 0.5, self.process.x) @ self.faint
        return self.mean + np.hstack([self.process.predict(x), faint]).astype(self.basis.dtype) @ self.basis
