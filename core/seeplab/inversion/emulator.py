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
from seeplab.inversion.problem import Anchor
from seeplab.inversion.trend import Trend
from seeplab.surrogates.encoding import from_scale, to_scale

SPACING = 0.02
"""Anchors closer than this would only show the kinks that a mesh leaves in a model."""
_USUAL_LENGTH = 0.6
_LENGTHS = _USUAL_LENGTH * 2.0 ** np.arange(-2, 3.5, 0.5)
_STRETCHES = (0, 10, 100, 1000)
_CLAIM = 2  # the trend's own estimate of its error counts for as much as this many errors seen
_EXACT, _KINKS = 1e-11, 3e-3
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
    def of(cls, trend: Trend, logged: Mask, anchors: Sequence[Anchor] = ()) -> Self:
        """The first anchor is met exactly. One that crowds an earlier one is left out."""
        kept = _spaced(anchors)
        centres = np.array([each.u for each in kept]).reshape(len(kept), trend.powers.shape[1])
        if not kept:
            none = np.empty((0, len(logged)))
            return cls(trend, logged, centres, np.eye(centres.shape[1]), np.empty((0, 0)), none, trend.covariance)
        errors = np.vstack([_errors(trend, logged, each) for each in kept])
        metric = _likeliest_metric(centres, kept[0].jacobian, errors, np.diag(trend.covariance))
        whitener = _whitener(centres, metric)
        white = whitener @ errors
        covariance = (white.T @ white + _CLAIM * trend.covariance) / (len(white) + _CLAIM)
        return cls(trend, logged, centres, metric, whitener, whitener.T @ white, covariance)

    def __call__(self, u: Floats) -> Floats:
        """One row a point and one column an output."""
        return from_scale(self.trend(u) + _between(u, self.centres, self.metric) @ self.weights, self.logged)

    def doubt(self, u: Floats) -> Floats:
        return np.maximum(1 - np.square(self._explained(u)).sum(axis=1), 0)

    def error_covariance(self, values: Floats) -> Floats:
        """C in the outputs' own units, where they have these `values`."""
        size = np.where(self.logged, values, 1.0)
        return self.covariance * np.outer(size, size)

    def sd(self, u: Floats) -> Floats:
        return np.sqrt(np.outer(self.doubt(u), np.diag(self.covariance))) * np.where(self.logged, self(u), 1.0)

    def tangent(self, u: Floats, along: Ints) -> tuple[Floats, Floats]:
        """The values, and their derivatives along some coordinates, by point, output and coordinate."""
        steps = np.vstack([np.zeros(u.shape[1]), _STEP * np.eye(u.shape[1])[along]])
        values = self((u + steps[:, None]).reshape(-1, u.shape[1])).reshape(len(steps), len(u), -1)
        return values[0], np.moveaxis(values[1:] - values[0], 0, -1) / _STEP

    def anchor(self, u: Floats) -> Anchor:
        values, jacobian = self.tangent(u[None], np.arange(len(u)))
        return Anchor(u, values[0], jacobian[0], exact=False)

    def most_telling(self, points: Floats, count: int) -> list[Floats]:
        """Those of the points at which anchors would remove the most doubt from all of them."""
        explained = self._explained(points)
        covariance = _between(points, points, self.metric)[:, :: points.shape[1] + 1] - explained @ explained.T
        chosen: list[Floats] = []
        for _ in range(count):
            taken = np.vstack([self.centres, *chosen])
            free = np.linalg.norm(points[:, None] - taken, axis=-1).min(axis=1, initial=np.inf) > SPACING
            if not free.any():
                break
            variance = np.maximum(np.diag(covariance), _EXACT)
            best = np.where(free, np.square(covariance).sum(axis=0) / variance, -1).argmax()
            chosen.append(points[best])
            covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        return chosen

    def _explained(self, u: Floats) -> Floats:
        return _between(u, self.centres, self.metric) @ self.whitener.T


def on_scale(anchor: Anchor, logged: Mask) -> tuple[Floats, Floats]:
    """An anchor's values and derivatives, for the logarithm of the outputs that are `logged`."""
    return to_scale(anchor.values, logged), anchor.jacobian / np.where(logged, anchor.values, 1.0)[:, None]


def _spaced(anchors: Sequence[Anchor]) -> list[Anchor]:
    kept: list[Anchor] = []
    for each in anchors:
        if all(np.linalg.norm(each.u - other.u) > SPACING for other in kept):
            kept.append(each)
    return kept


def _errors(trend: Trend, logged: Mask, anchor: Anchor) -> Floats:
    """What the trend lacks at an anchor: a row for the values, then one for the derivatives along each coordinate."""
    values, jacobian = on_scale(anchor, logged)
    steps = 10 * _STEP * np.eye(len(anchor.u))
    slopes = (trend(anchor.u + steps) - trend(anchor.u - steps)) / (20 * _STEP)
    return np.vstack([values - trend(anchor.u[None]), jacobian.T - slopes])


def _apart(u: Floats, centres: Floats, metric: Floats) -> tuple[Floats, Floats]:
    """G (u - u') and r, by point and centre."""
    pull = (u @ metric)[:, None] - centres @ metric
    return pull, np.sqrt(abs(np.einsum("ijk,ijk->ij", pull, u[:, None] - centres)))[..., None]


def _between(u: Floats, centres: Floats, metric: Floats) -> Floats:
    """The correlation of the value at each point with the value and the derivatives at each centre."""
    pull, r = _apart(u, centres, metric)
    decay = np.exp(-r)
    parts = [(1 + r + r * r / 3) * decay, (1 + r) / 3 * decay * pull]
    return np.concatenate(parts, axis=-1).reshape(len(u), len(centres) * (u.shape[1] + 1))


def _whitener(centres: Floats, metric: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the correlation of all values and derivatives at the centres."""
    (count, size), (pull, r) = centres.shape, _apart(centres, centres, metric)
    blocks = np.empty((count, count, size + 1, size + 1))
    blocks[:, :, 0] = _between(centres, centres, metric).reshape(count, count, -1)
    blocks[:, :, 1:, 0] = -blocks[:, :, 0, 1:]
    r = r[..., None]
    blocks[:, :, 1:, 1:] = np.exp(-r) / 3 * ((1 + r) * metric - pull[..., None] * pull[..., None, :])
    matrix = blocks.transpose(0, 2, 1, 3).reshape(count * (size + 1), -1)
    slack = np.full((count, size + 1), _EXACT)
    slack[1:, 1:] = _KINKS
    factor = np.linalg.cholesky(matrix + np.diag(np.diag(matrix) * slack.ravel()))
    return solve_triangular(factor, np.eye(len(factor)), lower=True)


def _likeliest_metric(centres: Floats, jacobian: Floats, errors: Floats, claimed: Floats) -> Floats:
    """Distances may count for more in the directions that change the outputs.

    A water table that passes from cell to cell leaves ripples that follow the level, and so run along a ridge of fits.
    """
    directions = jacobian / np.maximum(np.linalg.norm(jacobian, axis=1, keepdims=True), 1e-300)
    steep = directions.T @ directions / len(directions)

    def metric(length: float, stretch: float) -> Floats:
        return 5 / length**2 * (np.eye(len(steep)) + stretch * steep)

    def probability(settings: tuple[float, float]) -> float:
        prior = -(np.log(settings[0] / _USUAL_LENGTH) ** 2) - np.log1p(settings[1]) / 2
        return _evidence(centres, metric(*settings), errors, claimed) + prior

    return metric(*max(product(_LENGTHS, _STRETCHES), key=probability))


def _evidence(centres: Floats, metric: Floats, errors: Floats, claimed: Floats) -> float:
    """The log probability of the errors under a metric, with each output's variance integrated out."""
    whitener = _whitener(centres, metric)
    squares = np.square(whitener @ errors).sum(axis=0) + _CLAIM * claimed
    erring = squares > 1e-12 * squares.max()
    fit = np.log(np.diag(whitener)).sum() - (len(errors) + _CLAIM) / 2 * np.log(squares[erring])
    return float(fit.mean() if erring.any() else 0)
