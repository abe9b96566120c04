"""From a best fit to a whole inversion: the posterior, the diagnostics and the predictions' intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seeplab.columns import Column
from seeplab.execution.progress import SILENT, Progress
from seeplab.inversion import diagnostics, modes
from seeplab.inversion.consequences import consequences
from seeplab.inversion.data_worth import CandidateBoreholes, data_worth
from seeplab.inversion.feasibility import feasible
from seeplab.inversion.findings import ChainDiagnostics
from seeplab.inversion.fit import Fit
from seeplab.inversion.fitting import with_exact_jacobian
from seeplab.inversion.identifiability import IdentifiabilityAnalysis
from seeplab.inversion.mcmc import sample_posterior
from seeplab.inversion.problem import ForwardModel, InverseProblem
from seeplab.inversion.result import Inversion
from seeplab.observation import Probe

_DEFAULT_LEVEL_SD = 0.1
_JACOBIAN_DRAWS = 200  # draws at which the derivatives are taken


def quantify_uncertainty(fit: Fit, forward: ForwardModel | None, progress: Progress = SILENT) -> Inversion:
    """Sample every mode of the posterior, drop the draws that have no solution, and judge the unknowns and the fit."""
    fit = with_exact_jacobian(fit, forward)
    inflation = fit.misfit.inflation
    noise = fit.noise.inflated(inflation)
    sampled = noise if inflation > 1 else fit.problem.noise  # the likelihood adds the surrogate's error itself
    posteriors = [sample_posterior(fit, sampled, forward, progress)]
    while len(posteriors) <= modes.MAX_OTHER_MODES and (other := modes.find_mode(posteriors, noise, forward, progress)):
        posteriors.append(sample_posterior(other, sampled, forward, progress))
    fit = replace(fit, other_modes=tuple(each.log_posterior.fit.best.u for each in posteriors[1:]))
    draws = modes.pooled_draws(posteriors, noise)
    kept = feasible(fit, draws, forward)
    draws = draws[kept]
    log_posterior = posteriors[0].log_posterior
    chains = ChainDiagnostics.worst([each.chains for each in posteriors])
    analysis = IdentifiabilityAnalysis(fit, log_posterior.jacobians_at(posteriors[0].draws[:_JACOBIAN_DRAWS]), draws)
    estimates, cross_validation = analysis.estimates(), diagnostics.cross_validate(fit, log_posterior.emulator)
    return Inversion(
        fit,
        estimates,
        draws,
        log_posterior.covariance,
        chains,
        diagnostics.diagnose(fit, estimates, cross_validation, chains),
        cross_validation,
        diagnostics.find_outliers(fit, log_posterior.emulator),
        float(1 - kept.mean()),
        analysis.scale_advice(),
    )


def with_predictions(
    result: Inversion, forward: ForwardModel, predictions: Sequence[tuple[Column, Probe]], boreholes: CandidateBoreholes
) -> Inversion:
    """Add the predictions' intervals to a result, and how much each candidate borehole would narrow them."""
    problem, predicted = result.fit.problem, consequences(result.fit, result.draws, forward, predictions)
    targets = {each.column.name: each.gradient for each in predicted}
    targets |= dict(zip(problem.space.names, np.eye(len(problem.space)), strict=True))
    gains = data_worth(boreholes, result.covariance, targets, _level_sd(problem))
    return replace(result, consequences=predicted, data_worth=gains)


def _level_sd(problem: InverseProblem) -> float:
    """Return the standard deviation of a new borehole's level in metres, taken as the median of the present ones."""
    return (
        float(np.median(np.hypot(problem.sd, problem.mesh_sd)[problem.levels]))
        if problem.levels.any()
        else _DEFAULT_LEVEL_SD
    )
