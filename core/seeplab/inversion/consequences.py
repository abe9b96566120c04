"""The posterior, carried to the predictions that matter."""

from collections.abc import Sequence

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.inversion.emulator import SPACING, Emulator, on_scale
from seeplab.inversion.findings import Consequence
from seeplab.inversion.fit import Fit
from seeplab.inversion.problem import Forward, anchor, from_scale, to_scale
from seeplab.inversion.trend import Trend
from seeplab.observation import Probe


def consequences(
    fit: Fit, draws: Floats, forward: Forward, predictions: Sequence[tuple[Column, Probe]]
) -> tuple[Consequence, ...]:
    """The tangent at the fit, bent to meet the full model at both ends of the widest interval, and the error of that.

    Flows and gradients are near to powers of the conductivities, so those that stay positive are taken as logarithms.
    """
    if not predictions:
        return ()
    space, probes = fit.problem.space, [probe for _, probe in predictions]
    best = anchor(forward, space, probes, fit.best.u)
    changes = (draws - best.u) @ best.jacobian.T / np.maximum(abs(best.values), 1e-300)
    ends = _ends(draws, changes[:, changes.std(axis=0).argmax()])
    anchors = [best, *(anchor(forward, space, probes, u) for u in ends if np.linalg.norm(u - best.u) > SPACING)]
    logged = np.min([each.values for each in anchors], axis=0) > 0
    emulator = Emulator.of(Trend.plane(best.u, *on_scale(best, logged)), logged, anchors)
    error = np.sqrt(np.outer(emulator.doubt(draws), np.diag(emulator.covariance)))
    error *= np.random.default_rng(fit.method.seed).standard_normal(error.shape)
    values = from_scale(to_scale(emulator(draws), logged) + error, logged)
    return tuple(
        Consequence(column, probe.stage, float(best.values[i]), values[:, i], best.jacobian[i])
        for i, (column, probe) in enumerate(predictions)
    )


def _ends(draws: Floats, prediction: Floats) -> list[Floats]:
    """The mean of the draws in each tail of a prediction."""
    order, count = np.argsort(prediction), len(draws) // 15
    return [draws[order[:count]].mean(axis=0), draws[order[-count:]].mean(axis=0)]
