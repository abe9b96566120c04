"""A trend, corrected to have the full model's value and derivatives at a few anchors, with the error that remains.

The trend's error is taken as a Matérn 5/2 process over u, whose outputs share a metric G and have a covariance C:

    k(u, u') = (1 + r + r²/3) exp(-r) C,    r² = (u - u')ᵀ G (u - u')

Given the anchors, its mean is the correction, and its covariance is doubt(u) C. The doubt is 0 at an anchor and 1 far
from all. G and C are estimated from the errors seen at the anchors, and from what the trend claims for itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from seeplab.arrays import Floats, Ints, Mask
from seeplab.inversion.problem import TrainingPoint
from seeplab.inversion.trend import Trend
from seeplab.surrogates.encoding import from_scale, to_scale

SPACING = 0.02
"""Anchors closer than this would only show the kinks that a mesh leaves in a model."""
_PRIOR_LENGTH = 0.6
_LENGTHS = _PRIOR_LENGTH * 2.0 ** np.arange(-2, 3.5, 0.5)
_ANISOTROPIES = (0, 10, 100, 1000)
_PRIOR_WEIGHT = 2  # the trend's own estimate of its error counts for as much as this many errors seen
_NUGGET, _DERIVATIVE_NUGGET = 1e-11, 3e-3
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Emulator:
    trend: Trend
    logged: Mask
    centres: Floats
    metric: Floats
    whitener: Floats
    weights: Floats
    covariance: Floats

    @classmethod
    def of(cls, trend: Trend, logged: Mask, training_points: Sequence[TrainingPoint] = ()) -> Self:
        """The first anchor is met exactly. One that crowds an earlier one is left out."""
        kept = _spaced(training_points)
        centres = np.array([each.u for each in kept]).reshape(len(kept), trend.powers.shape[1])
        if not kept:
            none = np.empty((0, len(logged)))
            return cls(trend, logged, centres, np.eye(centres.shape[1]), np.empty((0, 0)), none, trend.covariance)
        errors = np.vstack([_trend_residuals(trend, logged, each) for each in kept])
        metric = _estimate_metric(centres, kept[0].jacobian, errors, np.diag(trend.covariance))
        whitener = _whitener(centres, metric)
        whitened = whitener @ errors
        covariance = (whitened.T @ whitened + _PRIOR_WEIGHT * trend.covariance) / (len(whitened) + _PRIOR_WEIGHT)
        return cls(trend, logged, centres, metric, whitener, whitener.T @ whitened, covariance)

    def __call__(self, u: Floats) -> Floats:
        """One row a point and one column an output."""
        return from_scale(self.trend(u) + _cross_correlation(u, self.centres, self.metric) @ self.weights, self.logged)

    def predictive_variance(self, u: Floats) -> Floats:
        return np.maximum(1 - np.square(self._whitened_correlation(u)).sum(axis=1), 0)

    def error_covariance(self, values: Floats) -> Floats:
        """C in the outputs' own units, where they have these `values`."""
        size = np.where(self.logged, values, 1.0)
        return self.covariance * np.outer(size, size)

    def sd(self, u: Floats) -> Floats:
        return np.sqrt(np.outer(self.predictive_variance(u), np.diag(self.covariance))) * np.where(
            self.logged, self(u), 1.0
        )

    def tangent(self, u: Floats, along: Ints) -> tuple[Floats, Floats]:
        """The values, and their derivatives along some coordinates, by point, output and coordinate."""
        steps = np.vstack([np.zeros(u.shape[1]), _STEP * np.eye(u.shape[1])[along]])
        values = self((u + steps[:, None]).reshape(-1, u.shape[1])).reshape(len(steps), len(u), -1)
        return values[0], np.moveaxis(values[1:] - values[0], 0, -1) / _STEP

    def linearised_at(self, u: Floats) -> TrainingPoint:
        values, jacobian = self.tangent(u[None], np.arange(len(u)))
        return TrainingPoint(u, values[0], jacobian[0], exact=False)

    def most_informative(self, points: Floats, count: int) -> list[Floats]:
        """Those of the points at which anchors would remove the most doubt from all of them."""
        explained = self._whitened_correlation(points)
        covariance = (
            _cross_correlation(points, points, self.metric)[:, :: points.shape[1] + 1] - explained @ explained.T
        )
        chosen: list[Floats] = []
        for _ in range(count):
            taken = np.vstack([self.centres, *chosen])
            free = np.linalg.norm(points[:, None] - taken, axis=-1).min(axis=1, initial=np.inf) > SPACING
            if not free.any():
                break
            variance = np.maximum(np.diag(covariance), _NUGGET)
            best = np.where(free, np.square(covariance).sum(axis=0) / variance, -1).argmax()
            chosen.append(points[best])
            covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        return chosen

    def _whitened_correlation(self, u: Floats) -> Floats:
        return _cross_correlation(u, self.centres, self.metric) @ self.whitener.T


def on_scale(point: TrainingPoint, logged: Mask) -> tuple[Floats, Floats]:
    """An anchor's values and derivatives, for the logarithm of the outputs that are `logged`."""
    return to_scale(point.values, logged), point.jacobian / np.where(logged, point.values, 1.0)[:, None]


def _spaced(training_points: Sequence[TrainingPoint]) -> list[TrainingPoint]:
    kept: list[TrainingPoint] = []
    for each in training_points:
        if all(np.linalg.norm(each.u - other.u) > SPACING for other in kept):
            kept.append(each)
    return kept


def _trend_residuals(trend: Trend, logged: Mask, point: TrainingPoint) -> Floats:
    """What the trend lacks at an anchor: a row for the values, then one for the derivatives along each coordinate."""
    values, jacobian = on_scale(point, logged)
    steps = 10 * _STEP * np.eye(len(point.u))
    derivatives = (trend(point.u + steps) - trend(point.u - steps)) / (20 * _STEP)
    return np.vstack([values - trend(point.u[None]), jacobian.T - derivatives])


def _separation(u: Floats, centres: Floats, metric: Floats) -> tuple[Floats, Floats]:
    """G (u - u') and r, by point and centre."""
    scaled_offset = (u @ metric)[:, None] - centres @ metric
    return scaled_offset, np.sqrt(abs(np.einsum("ijk,ijk->ij", scaled_offset, u[:, None] - centres)))[..., None]


def _cross_correlation(u: Floats, centres: Floats, metric: Floats) -> Floats:
    """The correlation of the value at each point with the value and the derivatives at each centre."""
    scaled_offset, r = _separation(u, centres, metric)
    decay = np.exp(-r)
    parts = [(1 + r + r * r / 3) * decay, (1 + r) / 3 * decay * scaled_offset]
    return np.concatenate(parts, axis=-1).reshape(len(u), len(centres) * (u.shape[1] + 1))


def _whitener(centres: Floats, metric: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the correlation of all values and derivatives at the centres."""
    (count, size), (scaled_offset, r) = centres.shape, _separation(centres, centres, metric)
    blocks = np.empty((count, count, size + 1, size + 1))
    blocks[:, :, 0] = _cross_correlation(centres, centres, metric).reshape(count, count, -1)
    blocks[:, :, 1:, 0] = -blocks[:, :, 0, 1:]
    r = r[..., None]
    blocks[:, :, 1:, 1:] = np.exp(-r) / 3 * ((1 + r) * metric - scaled_offset[..., None] * scaled_offset[..., None, :])
    matrix = blocks.transpose(0, 2, 1, 3).reshape(count * (size + 1), -1)
    nugget = np.full((count, size + 1), _NUGGET)
    nugget[1:, 1:] = _DERIVATIVE_NUGGET
    factor = np.linalg.cholesky(matrix + np.diag(np.diag(matrix) * nugget.ravel()))
    return solve_triangular(factor, np.eye(len(factor)), lower=True)


def _estimate_metric(centres: Floats, jacobian: Floats, errors: Floats, prior_variance: Floats) -> Floats:
    """Distances may count for more in the directions that change the outputs.

    A water table that passes from cell to cell leaves ripples that follow the level, and so run along a ridge of fits.
    """
    directions = jacobian / np.maximum(np.linalg.norm(jacobian, axis=1, keepdims=True), 1e-300)
    sensitive = directions.T @ directions / len(directions)

    def metric(length: float, anisotropy: float) -> Floats:
        return 5 / length**2 * (np.eye(len(sensitive)) + anisotropy * sensitive)

    def probability(settings: tuple[float, float]) -> float:
        prior = -(np.log(settings[0] / _PRIOR_LENGTH) ** 2) - np.log1p(settings[1]) / 2
        return _log_marginal_likelihood(centres, metric(*settings), errors, prior_variance) + prior

    return metric(*max(product(_LENGTHS, _ANISOTROPIES), key=probability))


def _log_marginal_likelihood(centres: Floats, metric: Floats, errors: Floats, prior_variance: Floats) -> float:
    """The log probability of the errors under a metric, with each output's variance integrated out."""
    whitener = _whitener(centres, metric)
    squares = np.square(whitener @ errors).sum(axis=0) + _PRIOR_WEIGHT * prior_variance
    nonzero = squares > 1e-12 * squares.max()
    fit = np.log(np.diag(whitener)).sum() - (len(errors) + _PRIOR_WEIGHT) / 2 * np.log(squares[nonzero])
    return float(fit.mean() if nonzero.any() else 0)
