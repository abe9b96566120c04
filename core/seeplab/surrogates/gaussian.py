"""A Gaussian process for each output: a linear trend, plus a Matérn 5/2 field with one length a feature, plus noise.

    k(x, x') = a (1 + r + r²/3) exp(-r) + b (1 + x·x') + n δ,    r = √5 |(x - x') / lengths|

A flow is a sum of products, so it is simplest somewhere between its logarithm and itself. An output z that is a
logarithm is therefore bent back by Box and Cox's transform, with the bend c found together with the kernel:

    w = (exp(c z) - 1) / c

scikit-learn's regressor cannot do that, and builds an n x n matrix for each setting in every step of its search. The
likelihood and its gradient are written out here, and tested against scikit-learn's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import exprel, stdtrit

from seeplab.arrays import Floats, Ints, Mask
from seeplab.surrogates.metrics import Z95

SEARCH_ROWS = 400
"""The kernel's settings are chosen on at most this many rows."""
MAX_ROWS = 2000
HIGHEST_POWER = 0.5
"""A logarithm is bent no further than to a square root."""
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


def bent(z: Floats, bend: float) -> Floats:
    return z * exprel(bend * z)


def _steepness(w: Floats, bend: float) -> Floats:
    """dw/dz, kept above zero where a prediction leaves the transform's range."""
    return np.maximum(1 + bend * w, 1e-3)


def straightened(w: Floats, bend: float) -> Floats:
    return np.log(_steepness(w, bend)) / bend if bend > 1e-8 else w


def surprise(settings: Floats, x: Floats, z: Floats) -> tuple[float, Floats]:
    """Minus the log marginal likelihood, less its constant, and its gradient: ½ tr((K⁻¹ - K⁻¹y yᵀK⁻¹) ∂K).

    `settings` holds the logarithms of the kernel's, and then the bend.
    """
    kernel, bend = Kernel.of(settings[:-1]), settings[-1]
    y = bent(z, bend)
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
    by_kernel = np.r_[by_length, np.vdot(w, field), np.vdot(w, trend), kernel.noise * np.trace(w)] / 2
    by_bend = weights @ (bent(z, bend + 1e-5) - bent(z, bend - 1e-5)) / 2e-5 - z.sum()
    return float(y @ weights / 2 + np.log(np.diag(factor)).sum() - bend * z.sum()), np.r_[by_kernel, by_bend]


def likeliest(x: Floats, z: Floats, most_bend: float) -> tuple[Kernel, float]:
    start = [*np.log([*[1.5] * x.shape[1], 0.5, 0.5, 1e-3]), most_bend / 2]
    bounds = [*np.log([*[_LENGTH] * x.shape[1], _FIELD, _TREND, _NOISE]), (0.0, most_bend)]

    def per_row(settings: Floats) -> tuple[float, Floats]:  # so that the first step does not leap to the bounds
        value, gradient = surprise(settings, x, z)
        return value / len(x), gradient / len(x)

    options = {"maxiter": 80, "ftol": 1e-5, "gtol": 1e-3}
    found = minimize(per_row, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return Kernel.of(found[:-1]), float(found[-1])


@dataclass(frozen=True, eq=False)
class Posterior:
    """One output's process, given the training rows."""

    kernel: Kernel
    weights: Floats
    whitener: Floats
    """L⁻¹, where L Lᵀ is the covariance of the training rows."""
    widening: float
    """On the standard deviation: `allowance`, times what 95% intervals need to hold the cases left out in turn."""

    @classmethod
    def of(cls, kernel: Kernel, x: Floats, y: Floats, groups: Ints) -> Self:
        factor = np.linalg.cholesky(kernel.between(x, x) + kernel.noise * np.eye(len(x)))
        whitener = lapack.dtrtri(factor, lower=True)[0]
        weights = whitener.T @ (whitener @ y)
        scores = np.concatenate([_left_out(whitener, weights, groups == group) for group in np.unique(groups)])
        needed = float(np.quantile(abs(scores), 0.95, method="higher")) / Z95
        return cls(kernel, weights, whitener, max(needed, 1.0) * allowance(x, groups))

    def sd(self, x: Floats, covariance: Floats) -> Floats:
        explained = np.square(covariance @ self.whitener.T).sum(axis=1)
        return self.widening * np.sqrt(np.maximum(self.kernel.variance(x) - explained, self.kernel.noise))


def allowance(x: Floats, groups: Ints) -> float:
    """For a kernel that was fitted to the same few cases: as in regression, each factor costs a degree of freedom."""
    _, first, case = np.unique(groups, return_index=True, return_inverse=True)
    freedom = max(len(first) - int((x == x[first][case]).all(axis=0).sum()) - 1, 2)
    return float(stdtrit(freedom, 0.975) / Z95 * np.sqrt(max(len(first) / freedom, 1)))


def _left_out(whitener: Floats, weights: Floats, rows: Mask) -> Floats:
    """The errors at `rows`, in standard deviations, had they been left out: [K⁻¹]ᵣᵣ⁻¹ is their covariance."""
    covariance = np.linalg.inv(whitener[:, rows].T @ whitener[:, rows])
    return covariance @ weights[rows] / np.sqrt(np.diag(covariance))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    x: Floats
    posteriors: tuple[Posterior, ...]
    bends: tuple[float, ...]

    @classmethod
    def fit(cls, x: Floats, y: Floats, groups: Ints, log_sd: Floats, seed: int) -> Self:
        order = np.random.default_rng(seed).permutation(len(x))
        kept = order[: min(MAX_ROWS, int(np.sqrt(_MAX_NUMBERS / y.shape[1])))]
        x, groups, posteriors, bends = x[kept] - 0.5, groups[kept], [], []
        for z, sd in zip(y[kept].T, log_sd, strict=True):
            kernel, bend = likeliest(x[:SEARCH_ROWS], z[:SEARCH_ROWS], min(HIGHEST_POWER * sd, 1.0))
            posteriors.append(Posterior.of(kernel, x, bent(z, bend), groups))
            bends.append(bend)
        return cls(x, tuple(posteriors), tuple(bends))

    def predict(self, x: Floats) -> Floats:
        return self._straightened([p.kernel.between(x - 0.5, self.x) @ p.weights for p in self.posteriors])

    def predict_with_sd(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self._moments(x)
        return self._straightened(mean), (sd / list(map(_steepness, mean, self.bends))).T

    def interval(self, x: Floats) -> tuple[Floats, Floats]:
        mean, sd = self._moments(x)
        return self._straightened(mean - Z95 * sd), self._straightened(mean + Z95 * sd)

    def _moments(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the bent outputs, one row each."""
        x = x - 0.5
        mean, sd = np.empty((2, len(self.posteriors), len(x)))
        for i, posterior in enumerate(self.posteriors):
            covariance = posterior.kernel.between(x, self.x)
            mean[i], sd[i] = covariance @ posterior.weights, posterior.sd(x, covariance)
        return mean, sd

    def _straightened(self, rows: Iterable[Floats]) -> Floats:
        return np.column_stack(list(map(straightened, rows, self.bends)))
