from itertools import combinations

import numpy as np
import pytest

from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.figures.samples import balance_chart
from seeplab.sampling.arrays import orthogonal_array
from seeplab.sampling.balance import balance
from seeplab.sampling.samples import sample
from seeplab.site.plan import Sample

K = Column("rock", "m/s", "unknown", "conductivity", log=True, bounds=(1e-8, 1e-6))
DEPTH = Column("depth", "m", "choice", "length", bounds=(10, 50))
METHODS = ["orthogonal", "latin", "sobol"]


@pytest.mark.parametrize(
    ("levels", "factors", "runs"),
    [
        *[(2, 3, 4), (2, 7, 8), (2, 12, 16), (3, 4, 9), (3, 13, 27), (4, 5, 16), (4, 21, 64), (5, 4, 25), (5, 6, 25)],
        *[(7, 8, 49), (8, 9, 64), (9, 4, 81), (9, 10, 81), (9, 12, 729), (9, 91, 729), (16, 17, 256), (25, 26, 625)],
        *[(27, 28, 729), (32, 5, 1024), (81, 4, 6561), (128, 3, 16384)],
    ],
)
def test_every_pair_of_levels_occurs_equally_often(levels, factors, runs):
    array = orthogonal_array(levels, factors)
    assert array.shape == (runs, factors)
    assert len(np.unique(array, axis=0)) == runs
    for a, b in combinations(array.T, 2):
        assert (np.bincount(a * levels + b, minlength=levels**2) == runs // levels**2).all()


@pytest.mark.parametrize(
    ("levels", "factors", "remedy"), [(6, 3, "use 5 or 7"), (10, 3, "9 or 11"), (32, 40, "32,768")]
)
def test_an_array_that_cannot_be_built_is_refused_with_a_remedy(levels, factors, remedy):
    with pytest.raises(InputError, match=remedy):
        orthogonal_array(levels, factors)


def test_levels_are_log_linear_or_listed():
    listed = Column("ring", "m", "choice", bounds=(1, 9), levels=(1, 2, 9))
    log, linear = (sample([K, DEPTH, listed], Sample(levels=3, scale=scale)) for scale in ("log", "linear"))
    assert [list(np.unique(values)) for values in log.T] == [[1e-8, 1e-7, 1e-6], [10, 30, 50], [1, 2, 9]]
    assert list(np.unique(linear[:, 0])) == [1e-8, 5.05e-7, 1e-6]


def test_factors_with_different_numbers_of_levels_stay_uncorrelated():
    mixed = balance([K, Column("ring", role="choice", levels=(1, 2, 4, 8)), DEPTH], Sample(levels=9))
    assert mixed.runs == 81
    assert mixed.correlation < 1e-12
    assert mixed.meetings == (1, 3)


def test_one_factor_takes_any_number_of_levels():
    assert list(sample([DEPTH], Sample(levels=6))[:, 0]) == [10, 18, 26, 34, 42, 50]


@pytest.mark.parametrize("method", ["latin", "sobol"])
def test_a_space_filling_sample_has_one_run_in_each_stratum(method):
    positions = balance([K, DEPTH], Sample(method=method, runs=64)).positions
    assert (np.arange(64) == np.sort((positions * 64).astype(int), axis=0).T).all()
    assert not np.array_equal(*(sample([K, DEPTH], Sample(method=method, seed=seed)) for seed in (1, 2)))


@pytest.mark.parametrize("method", METHODS)
def test_extra_runs_leave_the_earlier_ones_unchanged(method):
    none, few, many = (sample([K, DEPTH], Sample(method=method, extra=extra)) for extra in (0, 5, 40))
    assert np.array_equal(few[:81], none)
    assert np.array_equal(many[:86], few)
    assert len(np.unique(many, axis=0)) == 121
    assert ((many >= [1e-8, 10]) & (many <= [1e-6, 50])).all()


def test_no_factors_or_too_many_runs_are_refused():
    with pytest.raises(InputError, match="no factor"):
        sample([], Sample())
    with pytest.raises(InputError, match="past the limit"):
        sample([K, DEPTH], Sample(extra=20_000))


@pytest.mark.parametrize(
    ("factors", "settings"), [(1, {}), (12, {}), (12, {"method": "latin", "runs": 3000, "extra": 9})]
)
def test_the_balance_picture_is_bounded_and_counts_every_run(factors, settings):
    columns = [Column(f"a.b[{i}]", bounds=(0, 1)) for i in range(factors)]
    sampled = balance(columns, Sample(**settings))
    [dots] = balance_chart(sampled).to_dict()["datasets"].values()
    assert len(dots) <= 5000
    assert sum(dot["Runs"] for dot in dots) == sampled.runs * (15 if factors > 1 else 1)
