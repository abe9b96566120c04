"""A Gaussian process for each output: a linear trend, plus a Matérn 5/2 field with one length a feature, plus noise.

    k(x, x') = a (1 + r + r²/3) exp(-r) + b (1 + x·x') + n δ,    r = √5 |(x - x') / lengths|

scikit-learn's regressor builds an n x n matrix for each setting in every step of its search. The likelihood's gradient
needs none of them, so it is written out here, and tested against scikit-learn's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from seeplab.arrays import Floats, Ints, Mask
from seeplab.surrogates.metrics import Z95

SEARCH_ROWS = 400
"""The kernel's settings are chosen on at most this many rows."""
MAX_ROWS = 2000
_MAX_NUMBERS = 40_000_000  # in the factors of all outputs together
_LENGTH, _FIELD, _TREND, _NOISE = (0.05, 200.0), (1e-4, 1e3), (1e-4, 1e2), (1e-7, 1.0)


@dataclass(frozen=True, eq=False)
class Kernel:
    lengths: Floats
    field: float
    trend: float
    noise: float

    @classmethod
    def of(cls, logs: Floats) -> Self:
        settings = np.exp(logs)
        return cls(settings[:-3], *settings[-3:])

    def distance(self, a: Floats, b: Floats) -> Floats:
        scale = np.sqrt(5) / self.lengths
        return cdist(a * scale, b * scale)

    def between(self, a: Floats, b: Floats) -> Floats:
        r = self.distance(a, b)
        return self.field * (1 + r * (1 + r / 3)) * np.exp(-r) + self.trend * (1 + a @ b.T)

    def variance(self, a: Floats) -> Floats:
        return self.field + self.trend * (1 + (a * a).sum(axis=1)) + self.noise


def surprise(logs: Floats, x: Floats, y: Floats) -> tuple[float, Floats]:
    """Minus the log marginal likelihood, less its constant, and its gradient: ½ tr((K⁻¹ - K⁻¹y yᵀK⁻¹) ∂K)."""
    kernel = Kernel.of(logs)
    r = kernel.distance(x, x)
    decay = kernel.field * np.exp(-r)
    slope = decay * (1 + r)
    field, trend = slope + decay * r * r / 3, kernel.trend * (1 + x @ x.T)
    factor, _ = cho_factor(field + trend + kernel.noise * np.eye(len(x)), lower=True, check_finite=False)
    weights = cho_solve((factor, True), y, check_finite=False)
    inverse = np.tril(lapack.dpotri(factor, lower=True)[0])
    w = inverse + np.tril(inverse, -1).T - np.outer(weights, weights)
    slope *= w
    by_length = 10 / 3 * (slope.sum(axis=1) @ x**2 - (x * (slope @ x)).sum(axis=0)) / kernel.lengths**2
    gradient = np.r_[by_length, np.vdot(w, field), np.vdot(w, trend), kernel.noise * np.trace(w)]
    return float(y @ weights / 2 + np.log(np.diag(factor)).sum()), gradient / 2


def likeliest_kernel(x: Floats, y: Floats) -> Kernel:
    start = np.log([*[1.5] * x.shape[1], 0.5, 0.5, 1e-3])
    bounds = np.log([*[_LENGTH] * x.shape[1], _FIELD, _TREND, _NOISE])

    def per_row(logs: Floats) -> tuple[float, Floats]:  # so that the first step does not leap to the bounds
        value, gradient = surprise(logs, x, y)
        return value / len(x), gradient / len(x)

    options = {"maxiter": 80, "ftol": 1e-5, "gtol": 1e-3}
    return Kernel.of(minimize(per_row, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


@dataclass(frozen=True, eq=False)
class Posterior:
    """One output's process, given the training rows."""

    kernel: Kernel
    weights: Floats
    whitener: Floats
    """L⁻¹, where L Lᵀ is the covariance of the training rows."""
    widening: float
    """The factor on the standard deviation with which 95% intervals held 95% of the cases left out in turn."""

    @classmethod
    def of(cls, kernel: Kernel, x: Floats, y: Floats, groups: Ints) -> Self:
        factor = np.linalg.cholesky(kernel.between(x, x) + kernel.noise * np.eye(len(x)))
        whitener = lapack.dtrtri(factor, lower=True)[0]
        weights = whitener.T @ (whitener @ y)
        scores = np.concatenate([_left_out(whitener, weights, groups == group) for group in np.unique(groups)])
        return cls(kernel, weights, whitener, max(float(np.quantile(abs(scores), 0.95, method="higher")) / Z95, 1.0))

    def sd(self, x: Floats, covariance: Floats) -> Floats:
        explained = np.square(covariance @ self.whitener.T).sum(axis=1)
        return self.widening * np.sqrt(np.maximum(self.kernel.variance(x) - explained, self.kernel.noise))


def _left_out(whitener: Floats, weights: Floats, rows: Mask) -> Floats:
    """The errors at `rows`, in standard deviations, had they been left out: [K⁻¹]ᵣᵣ⁻¹ is their covariance."""
    covariance = np.linalg.inv(whitener[:, rows].T @ whitener[:, rows])
    return covariance @ weights[rows] / np.sqrt(np.diag(covariance))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    x: Floats
    posteriors: tuple[Posterior, ...]

    @classmethod
    def fit(cls, x: Floats, y: Floats, groups: Ints, seed: int) -> Self:
        order = np.random.default_rng(seed).permutation(len(x))
        kept = order[: min(MAX_ROWS, int(np.sqrt(_MAX_NUMBERS / y.shape[1])))]
        x, y, groups = x[kept] - 0.5, y[kept], groups[kept]
        kernels = [likeliest_kernel(x[:SEARCH_ROWS], column[:SEARCH_ROWS]) for column in y.T]
        return cls(
            x, tuple(Posterior.of(kernel, x, column, groups) for kernel, column in zip(kernels, y.T, strict=True))
        )

    def predict(self, x: Floats) -> Floats:
        return np.column_stack([p.kernel.between(x - 0.5, self.x) @ p.weights for p in self.posteriors])

    def predict_with_sd(self, x: Floats) -> tuple[Floats, Floats]:
        x = x - 0.5
        mean, sd = np.empty((2, len(x), len(self.posteriors)))
        for i, posterior in enumerate(self.posteriors):
            covariance = posterior.kernel.between(x, self.x)
            mean[:, i], sd[:, i] = covariance @ posterior.weights, posterior.sd(x, covariance)
        return mean, sd
