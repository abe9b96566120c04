"""From a fit to an inversion: its uncertainty, its checks and its consequences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seeplab.columns import Column
from seeplab.execution.progress import SILENT, Progress
from seeplab.inversion import checks
from seeplab.inversion.consequences import consequences
from seeplab.inversion.drilling import Spots, drilling
from seeplab.inversion.fit import Fit
from seeplab.inversion.fitting import with_exact_slopes
from seeplab.inversion.identifiability import Evidence
from seeplab.inversion.posterior import posterior
from seeplab.inversion.problem import Forward, Problem
from seeplab.inversion.result import Inversion
from seeplab.observation import Probe

_USUAL_SD = 0.1


def appraise(fit: Fit, forward: Forward | None, progress: Progress = SILENT) -> Inversion:
    fit = with_exact_slopes(fit, forward)
    widening = checks.widening(fit)
    found = posterior(fit, fit.noise * widening if widening > 1 else fit.problem.sd, forward, progress)
    likelihood = found.likelihood
    rival = checks.rival(fit, likelihood.emulator, found.draws, fit.noise * widening)
    evidence = Evidence(fit, likelihood.slopes, found.draws, rival)
    estimates, left_out = evidence.estimates(), checks.left_out(fit, likelihood.emulator)
    return Inversion(
        fit,
        estimates,
        found.draws,
        likelihood.covariance,
        found.chains,
        checks.checks(fit, estimates, left_out, found.chains),
        left_out,
        checks.unexplained(fit, likelihood.emulator),
        widening,
        None if rival is None else fit.problem.space.named(rival),
        evidence.scale_advice(),
    )


def follow(result: Inversion, forward: Forward, predictions: Sequence[tuple[Column, Probe]], spots: Spots) -> Inversion:
    """The result with the intervals of the predictions, and with what a borehole at each spot would do to them."""
    problem, followed = result.fit.problem, consequences(result.fit, result.draws, forward, predictions)
    targets = {each.column.name: each.slopes for each in followed}
    targets |= dict(zip(problem.space.names, np.eye(len(problem.space)), strict=True))
    gains = drilling(spots, result.covariance, targets, _level_sd(problem))
    return replace(result, consequences=followed, drilling=gains)


def _level_sd(problem: Problem) -> float:
    """A new borehole is taken to be read as well as the present ones."""
    return float(np.median(problem.sd[problem.levels])) if problem.levels.any() else _USUAL_SD
