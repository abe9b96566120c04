"""Markov chain Monte Carlo on the emulator, by emcee, with further runs of the full model where its error matters."""

from collections.abc import Callable
from dataclasses import dataclass

import emcee
import numpy as np
from scipy.spatial.distance import cdist

from seeplab.arrays import Floats
from seeplab.errors import SolveError
from seeplab.execution.progress import SILENT, Progress
from seeplab.inversion.findings import MAX_R_HAT, MIN_EFFECTIVE_DRAWS, NEGLIGIBLE_ERROR_SHARE, ChainDiagnostics
from seeplab.inversion.fit import Fit
from seeplab.inversion.log_posterior import LogPosterior
from seeplab.inversion.noise import Noise
from seeplab.inversion.problem import ForwardModel, TrainingPoint, try_training_point

DRAWS = 4000
SEED = 1
"""The seed of every random draw, so that the same readings always have the same posterior."""
_ROUNDS, _RUNS_A_ROUND = 3, 2
_WALKERS, _BURN_IN, _STEPS, _EXTENSIONS = 64, 30, 200, 10
_CENTRES, _DEGREES_OF_FREEDOM = 128, 5
_CANDIDATES, _FAILED_R_HAT = 1000, 1.2


@dataclass(frozen=True, eq=False)
class Posterior:
    """A sample of one mode of the posterior."""

    log_posterior: LogPosterior
    draws: Floats
    """Points of the cube, of shape (draws, unknowns)."""
    chains: ChainDiagnostics


def sample_posterior(fit: Fit, noise: Noise, forward: ForwardModel | None, progress: Progress = SILENT) -> Posterior:
    """Sample the mode at `fit`. Raises SolveError if the chains do not converge.

    While the emulator's error is a notable share of the variance, the full model is first run at the most informative
    points of a short pilot chain.
    """
    rng, problem = np.random.default_rng(SEED), fit.problem
    extra_points: list[TrainingPoint] = []
    for round_ in range(_ROUNDS + 1):
        progress(0, 0, "Sampling the uncertainty")
        log_posterior = LogPosterior(fit, fit.emulator(*extra_points), noise)
        sampler = _burn_in(log_posterior, rng)
        pilot = _thinned(sampler.get_blobs(), 300)
        # Before any extra run, the estimate of the emulator's error is itself untested, so the limit is stricter.
        negligible = NEGLIGIBLE_ERROR_SHARE if extra_points else NEGLIGIBLE_ERROR_SHARE / 10
        if forward is None or round_ == _ROUNDS or log_posterior.error_share(pilot) < negligible:
            break
        if not (points := log_posterior.emulator.most_informative(pilot, _RUNS_A_ROUND)):
            break
        for u in points:
            progress(0, 0, "Checking the uncertainty on the finite-element model")
            extra_points += filter(None, [try_training_point(forward, problem.space, problem.probes, u)])
    chain, worst_r_hat, effective = _run_to_convergence(log_posterior, sampler, rng, progress)
    draws = _thinned(chain, DRAWS)
    return Posterior(
        log_posterior,
        draws,
        ChainDiagnostics(worst_r_hat, effective, log_posterior.error_share(draws), len(extra_points)),
    )


def _burn_in(log_posterior: LogPosterior, rng: np.random.Generator) -> emcee.EnsembleSampler:
    walkers = _initial_walkers(log_posterior, rng)
    first = _run(log_posterior, walkers, [(emcee.moves.DEMove(), 1)], _BURN_IN, rng)
    return _adapted_run(log_posterior, first, _BURN_IN, rng)


def _run_to_convergence(
    log_posterior: LogPosterior, sampler: emcee.EnsembleSampler, rng: np.random.Generator, progress: Progress
) -> tuple[Floats, float, float]:
    """Return the chain of u, of shape (steps, walkers, unknowns), with its R-hat and its effective sample size.

    The chain is extended until both are good enough. An extended chain drops its first third.
    """
    parts = []
    for count in range(1, _EXTENSIONS + 1):
        progress(0, 0, "Sampling the uncertainty")
        sampler = _adapted_run(log_posterior, sampler, _STEPS, rng)
        parts.append(sampler.get_blobs().reshape(_STEPS, sampler.nwalkers, -1))
        chain = np.concatenate(parts[count // 3 :])
        worst_r_hat, autocorrelation_time = r_hat(chain), emcee.autocorr.integrated_time(chain, tol=0).max()
        effective = float(chain[..., 0].size / max(autocorrelation_time, 1))
        if worst_r_hat <= MAX_R_HAT and effective >= MIN_EFFECTIVE_DRAWS:
            break
    if not worst_r_hat <= _FAILED_R_HAT:
        raise SolveError(
            f"The sampler's chains disagree (R-hat {worst_r_hat:.2f}), so no interval can be given: "
            "check the readings' standard deviations, or add runs to the sample."
        )
    return chain, worst_r_hat, effective


def r_hat(chain: Floats) -> float:
    """Return the largest split R-hat of any unknown, for a chain of shape (steps, walkers, unknowns).

    Source: Gelman and Rubin (1992), "Inference from iterative simulation using multiple sequences".
    """
    halves = np.concatenate(np.split(chain, 2), axis=1)
    return float(np.sqrt(1 + halves.mean(axis=0).var(axis=0, ddof=1) / halves.var(axis=0, ddof=1).mean(axis=0)).max())


def _initial_walkers(log_posterior: LogPosterior, rng: np.random.Generator) -> Floats:
    """Resample starting points by their density, from candidates all over the cube and round the fit."""
    best = log_posterior.fit.best.u
    spread = rng.standard_normal((_CANDIDATES, len(best))) @ np.linalg.cholesky(log_posterior.covariance).T
    shrunk = np.minimum(10 ** rng.uniform(-4, 4, (_CANDIDATES, 1)), 1)
    near = 1 - abs(1 - abs(best + spread * shrunk))
    u = np.vstack([near, rng.random((_CANDIDATES // 2, len(best)))])
    points = log_posterior.coordinates(u, rng.standard_normal((len(u), len(log_posterior.constrained))))
    sampling_keys = log_posterior(points)[:, 0] + rng.gumbel(size=len(points))
    return points[np.argsort(-sampling_keys)[: max(_WALKERS, 6 * len(best))]]


def _adapted_run(
    log_posterior: LogPosterior, before: emcee.EnsembleSampler, steps: int, rng: np.random.Generator
) -> emcee.EnsembleSampler:
    """Continue a chain, mostly with independence proposals that are fitted to the second half of the run `before`."""
    seen = before.get_chain(discard=before.iteration // 2)
    flat, centres = seen.reshape(-1, before.ndim), _thinned(seen, _CENTRES)
    factor = np.linalg.cholesky(np.atleast_2d(np.cov(flat.T)))
    moves = [
        (emcee.moves.DEMove(), 0.15),
        (emcee.moves.MHMove(_independence_proposal(flat.mean(axis=0, keepdims=True), factor)), 0.35),
        (emcee.moves.MHMove(_independence_proposal(centres, factor / 2)), 0.5),
    ]
    return _run(log_posterior, before.get_last_sample().coords, moves, steps, rng)


def _independence_proposal(
    centres: Floats, factor: Floats
) -> Callable[[Floats, np.random.RandomState], tuple[Floats, Floats]]:
    """Return a proposal from an equal mixture of Student's t distributions, with the scale matrix factor factorᵀ."""
    whitener = np.linalg.inv(factor).T
    whitened = centres @ whitener

    def log_density(points: Floats) -> Floats:
        squares = cdist(points, whitened, "sqeuclidean")
        return np.log(np.power(1 + squares / _DEGREES_OF_FREEDOM, -(_DEGREES_OF_FREEDOM + len(factor)) / 2).sum(axis=1))

    def propose(points: Floats, random: np.random.RandomState) -> tuple[Floats, Floats]:
        spread = np.sqrt(_DEGREES_OF_FREEDOM / random.chisquare(_DEGREES_OF_FREEDOM, (len(points), 1)))
        new = whitened[random.randint(len(whitened), size=len(points))] + spread * random.standard_normal(points.shape)
        return new @ factor.T, log_density(points @ whitener) - log_density(new)

    return propose


def _run(
    log_posterior: LogPosterior, walkers: Floats, moves: list, steps: int, rng: np.random.Generator
) -> emcee.EnsembleSampler:
    sampler = emcee.EnsembleSampler(*walkers.shape, log_posterior, moves=moves, vectorize=True)
    state = emcee.State(walkers, random_state=np.random.RandomState(rng.integers(2**32)).get_state())
    sampler.run_mcmc(state, steps, skip_initial_state_check=True)
    return sampler


def _thinned(chain: Floats, count: int) -> Floats:
    flat = chain.reshape(chain.shape[0] * chain.shape[1], -1)
    return flat[np.random.default_rng(0).permutation(len(flat))[:count]]
