"""Other modes of the posterior, which a sampler that starts in the first cannot reach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.execution.progress import Progress
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.fit import Fit
from seeplab.inversion.fitting import with_exact_jacobian
from seeplab.inversion.mcmc import DRAWS, SEED, Posterior
from seeplab.inversion.noise import Noise
from seeplab.inversion.problem import ForwardModel, try_training_point
from seeplab.inversion.refinement import optimum, refine

MAX_OTHER_MODES = 2
_STARTS, _MIN_SEPARATION = 6, 0.1
_CHI_SQUARE_MARGIN = 6.0  # in χ²: a twentieth of the likelihood
_MIN_SHARE = 0.1


def find_mode(modes: Sequence[Posterior], noise: Noise, forward: ForwardModel | None, progress: Progress) -> Fit | None:
    """Look for a fit that is about as good as the first mode's, and far from the draws of all known `modes`.

    It is refined on the full model, if there is one. Returns None if there is no such fit.
    """
    fit, emulator = modes[0].log_posterior.fit, modes[0].log_posterior.emulator
    problem, allowed = fit.problem, float(noise.chi_square(fit.errors)) + _CHI_SQUARE_MARGIN
    if (u := _candidate(modes, emulator, noise, allowed)) is None:
        return None
    if forward is None:
        return replace(fit, best=emulator.linearised_at(u))
    if (first := try_training_point(forward, problem.space, problem.probes, u)) is None:
        return None
    refined = refine(problem, fit.trend, forward, [first], progress)
    if noise.chi_square(problem.errors(refined.best.values)) > allowed or not _is_apart(refined.best.u[None], modes):
        return None
    return with_exact_jacobian(replace(fit, training_points=refined.training_points, best=refined.best), forward)


def _candidate(modes: Sequence[Posterior], emulator: Emulator, noise: Noise, allowed: float) -> Floats | None:
    """Look for another mode on the emulator, by least squares from the best of many distant points.

    The misfit allows for the emulator's own error, since far from every run it may be many times the noise.
    """
    problem = modes[0].log_posterior.fit.problem
    u = np.random.default_rng(SEED).random((1000, len(problem.space)))
    u = u[_is_apart(u, modes)]
    starts = u[np.argsort(noise.chi_square(problem.errors(emulator(u))))[: 10 * _STARTS : 10]]
    ends = np.reshape([optimum(problem, emulator, start, noise.whitener) for start in starts], starts.shape)

    def misfit(end: Floats) -> float:
        values = emulator(end[None])[0]
        errors = problem.errors(values)
        emulator_covariance = emulator.predictive_variance(end[None]) * emulator.error_covariance(values)
        return float(errors @ np.linalg.solve(noise.covariance + emulator_covariance, errors))

    best = min(ends[_is_apart(ends, modes)], key=misfit, default=None)
    return best if best is not None and misfit(best) <= allowed else None


def _is_apart(u: Floats, modes: Sequence[Posterior]) -> Mask:
    boxes = [np.quantile(each.draws, [0, 1], axis=0) for each in modes]
    return np.all([np.maximum(low - u, u - high).max(axis=1) > _MIN_SEPARATION for low, high in boxes], axis=0)


def pooled_draws(modes: Sequence[Posterior], noise: Noise) -> Floats:
    """Mix the modes' draws in random order, in proportion to their masses by Laplace's approximation.

    That approximation is too rough to dismiss a mode, so each gets at least about a tenth of the draws, which a 95%
    interval cannot miss.
    """
    if len(modes) == 1:
        return modes[0].draws
    log_posteriors = [each.log_posterior for each in modes]
    logs = np.array(
        [np.linalg.slogdet(each.covariance)[1] - noise.chi_square(each.fit.errors) for each in log_posteriors]
    )
    masses = np.exp((logs - logs.max()) / 2)
    shares = np.maximum(masses / masses.sum(), _MIN_SHARE)
    counts = np.diff(np.rint(np.r_[0, shares.cumsum()] / shares.sum() * DRAWS)).astype(int)
    draws = np.vstack([each.draws[:count] for each, count in zip(modes, counts, strict=True)])
    return np.random.default_rng(SEED).permutation(draws)
