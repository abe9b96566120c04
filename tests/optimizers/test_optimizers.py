"""Optima are off-centre throughout: several of these rules are drawn to the origin, which would flatter them."""

import numpy as np
import pytest

from seeplab.errors import InputError
from seeplab.optimizers import OPTIMIZERS
from seeplab.optimizers.search import minimize

LOWER, UPPER = np.array([-5, 0, 10, -1]), np.array([5, 2, 30, 0])
OPTIMUM = np.array([3.1, 0.35, 26.0, -0.83])
each = pytest.mark.parametrize("name", OPTIMIZERS)


def sphere(x):
    return (((x - OPTIMUM) / (UPPER - LOWER)) ** 2).sum(axis=1)


def recorded(name, budget, seed=1, objective=sphere, population=30):
    seen = []
    search = minimize(name, lambda x: seen.append(x) or objective(x), LOWER, UPPER, budget, seed, population)
    return search, np.vstack(seen)


@each
def test_beats_random_search_on_an_off_centre_sphere(name):
    chance = sphere(np.random.default_rng(0).uniform(LOWER, UPPER, (6000, 4))).min()
    assert np.median([minimize(name, sphere, LOWER, UPPER, 6000, seed).value for seed in range(3)]) < chance / 10


def test_sboa_converges_to_many_digits():
    assert minimize("SBOA", sphere, LOWER, UPPER, 12_030, 1).x == pytest.approx(OPTIMUM, abs=1e-6)


@each
@pytest.mark.parametrize(("budget", "population"), [(1, 30), (29, 30), (30, 30), (31, 30), (200, 5), (437, 12)])
def test_budget_is_exact_and_history_is_the_best_so_far(name, budget, population):
    search, seen = recorded(name, budget, population=population)
    assert len(seen) == budget
    assert ((seen >= LOWER) & (seen <= UPPER)).all()
    assert search.history == pytest.approx(np.minimum.accumulate(sphere(seen)))
    assert search.value == search.history[-1] == sphere(search.x[None])[0]


@each
def test_the_seed_decides_the_run_and_all_start_alike(name):
    first, again, other = (recorded(name, 200, seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert first[:30] == pytest.approx(recorded("SBOA", 30)[1])


@each
def test_a_flat_or_partly_undefined_objective_still_spends_the_budget(name):
    assert len(recorded(name, 400, objective=lambda x: np.ones(len(x)))[1]) == 400
    search, seen = recorded(name, 400, objective=lambda x: np.where(x[:, 0] > 0, sphere(x), np.nan))
    assert np.isfinite(seen).all()
    assert search.x[0] > 0


@each
def test_one_dimension_with_the_optimum_on_a_bound(name):
    assert minimize(name, lambda x: -x[:, 0], [2], [7], 900, 1).x == pytest.approx([7], abs=0.01)


@pytest.mark.parametrize(("name", "budget", "population"), [("ABC", 10, 30), ("PSO", 0, 30), ("PSO", 10, 2)])
def test_bad_options_are_refused(name, budget, population):
    with pytest.raises(InputError):
        minimize(name, sphere, LOWER, UPPER, budget, 1, population)
