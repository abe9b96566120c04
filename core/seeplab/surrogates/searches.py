"""The search methods for CatBoost's hyperparameters. Each scores exactly as many candidates as the protocol allows."""

from collections.abc import Callable

import numpy as np

from seeplab.arrays import Floats
from seeplab.optimizers.search import minimize
from seeplab.surrogates.protocol import RANDOM, SPACE, TPE, Protocol

Settings = dict[str, float]
Score = Callable[[list[Settings]], Floats]
"""A function that returns the cross-validated R² of each candidate."""

_LOW, _HIGH = np.array([(span.low, span.high) for span in SPACE.values()], float).T


def settings_at(point: Floats) -> Settings:
    """Return the hyperparameters at a point of the search space, with the integer ones rounded."""
    spans = zip(SPACE.items(), np.clip(point, _LOW, _HIGH), strict=True)
    return {name: round(value) if span.integer else float(value) for (name, span), value in spans}


def search(method: str, score: Score, protocol: Protocol, seed: int) -> None:
    """Run one method. It returns nothing, since `score` records every candidate."""
    if method == RANDOM:
        _at_random(score, protocol.candidates, seed)
    elif method == TPE:
        _by_parzen_estimator(score, protocol.candidates, seed)
    else:
        _by_swarm(method, score, protocol, seed)


def _at_random(score: Score, budget: int, seed: int) -> None:
    margin = np.array([span.integer for span in SPACE.values()]) / 2  # so that a range's ends are as likely as the rest
    points = np.random.default_rng(seed).uniform(_LOW - margin, _HIGH + margin, (budget, len(SPACE)))
    score([settings_at(point) for point in points])


def _by_parzen_estimator(score: Score, budget: int, seed: int) -> None:
    import optuna
    from optuna.distributions import FloatDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    space: dict[str, optuna.distributions.BaseDistribution] = {
        name: IntDistribution(int(span.low), int(span.high)) if span.integer else FloatDistribution(span.low, span.high)
        for name, span in SPACE.items()
    }
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(budget):
        trial = study.ask(space)
        study.tell(trial, float(score([trial.params])[0]))


def _by_swarm(method: str, score: Score, protocol: Protocol, seed: int) -> None:
    def loss(points: Floats) -> Floats:
        return -score([settings_at(point) for point in points])

    minimize(method, loss, _LOW, _HIGH, protocol.candidates, seed, population=protocol.population)
