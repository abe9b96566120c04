"""The posterior, carried to the predictions that matter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.errors import SolveError
from seeplab.inversion.emulator import SPACING, Emulator, on_scale
from seeplab.inversion.findings import Consequence
from seeplab.inversion.fit import Fit
from seeplab.inversion.mcmc import SEED
from seeplab.inversion.problem import ForwardModel, TrainingPoint, training_point, try_training_point
from seeplab.inversion.trend import Trend
from seeplab.observation import Probe
from seeplab.surrogates.encoding import from_scale, to_scale

_MAX_RUNS, _TOLERANCE = 4, 0.1  # the latter as a share of the interval's width
_TAILS = (0.025, 0.975)


def consequences(
    fit: Fit, draws: Floats, forward: ForwardModel, predictions: Sequence[tuple[Column, Probe]]
) -> tuple[Consequence, ...]:
    """Each prediction for each of the `draws` (points of the cube), on the model's own mesh.

    The tangent at the fit, and at any rival to it, is tried against the full model at an interval's end, and bent there
    while it misses. Flows and gradients are near to powers of the conductivities, so those that stay positive are taken
    as logarithms.
    """
    if not predictions:
        return ()
    space, probes = fit.problem.space, [probe for _, probe in predictions]
    training_points = [best := training_point(forward, space, probes, fit.best.u)]
    training_points += filter(None, (try_training_point(forward, space, probes, u) for u in fit.other_modes))
    for _ in range(_MAX_RUNS):
        emulator = _emulator(training_points)
        u, width = _most_uncertain_end(emulator, draws)
        if np.linalg.norm(emulator.centres - u, axis=1).min() <= SPACING:
            break
        try:
            exact = forward.evaluate(space.named(u), probes)
        except SolveError:  # there is nothing to bend the tangent to
            break
        error = np.maximum(abs(exact - emulator(u[None])), emulator.sd(u[None]))
        if (error <= _TOLERANCE * width + 1e-4 * abs(exact)).all():
            break
        training_points += filter(None, [try_training_point(forward, space, probes, u)])
    values = _predictive_draws(_emulator(training_points), draws, np.random.default_rng(SEED))
    return tuple(
        Consequence(column, probe.stage, float(best.values[i]), values[:, i], best.jacobian[i])
        for i, (column, probe) in enumerate(predictions)
        if best.values[i] or best.jacobian[i].any()  # a site at rest predicts nothing
    )


def with_mesh_error(each: Consequence, correction: float, sd: float) -> Consequence:
    """With the mesh's correction in its value and draws, and the remainder `sd` in its draws, both in its unit.

    They were measured at the best fit. Those of a positive prediction grow in proportion to it.
    """
    errors = np.random.default_rng(SEED + 1).normal(correction, sd, len(each.draws))
    proportional = each.draws.min() > 0 and abs(correction) + 3 * sd < each.value
    draws = each.draws + errors * (each.draws / each.value if proportional else 1)
    return replace(each, value=each.value + correction, draws=draws, correction=correction, mesh_sd=sd)


def _emulator(training_points: Sequence[TrainingPoint]) -> Emulator:
    logged = np.min([each.values for each in training_points], axis=0) > 0
    return Emulator.of(
        Trend.plane(training_points[0].u, *on_scale(training_points[0], logged)), logged, training_points
    )


def _most_uncertain_end(emulator: Emulator, draws: Floats) -> tuple[Floats, Floats]:
    """Of the draws at the ends of the intervals, the one most in doubt; and the intervals' widths."""
    values = emulator(draws)
    ends = draws[np.argsort(values, axis=0)[(np.array(_TAILS) * len(draws)).astype(int)].ravel()]
    width = np.ptp(np.quantile(values, _TAILS, axis=0), axis=0)
    shares = emulator.sd(ends) / np.where(width > 0, width, np.inf)
    predictive_variance = (
        shares.max(axis=1) if len(emulator.centres) > 1 else emulator.predictive_variance(ends)
    )  # a tangent claims no error
    return ends[predictive_variance.argmax()], width


def _predictive_draws(emulator: Emulator, draws: Floats, rng: np.random.Generator) -> Floats:
    """The predictions for each draw, with the emulator's own error."""
    sd = np.sqrt(np.outer(emulator.predictive_variance(draws), np.diag(emulator.covariance)))
    return from_scale(rng.normal(to_scale(emulator(draws), emulator.logged), sd), emulator.logged)
