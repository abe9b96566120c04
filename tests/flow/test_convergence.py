"""Rough sites converge with no setting, conserve water, and stay physical."""

import numpy as np
import pytest

from seeplab.errors import DryWellError, SolveError
from seeplab.flow import nonlinear
from seeplab.results import steady
from seeplab.results.steady import solve
from seeplab.site.project import Project
from seeplab.verification.problem import block, water
from seeplab.verification.random_sites import CHANCES, features, random_site, solutions


def assert_physical(solution):
    pressure, saturation = solution.fields
    height = np.ptp(solution.mesh.points[:, 2])
    assert solution.balance_error < 1e-4
    assert pressure[solution.problem.drains].min() >= 0
    assert saturation.min() > -1e-2
    assert solution.inflows[solution.roles.seeping].max(initial=0) <= 1e-4 * solution.budget_scale
    highest = (solution.mesh.points[:, 2] + solution.problem.boundary.pressure).max()
    assert solution.head.max() <= highest + 1e-3 * height


@pytest.mark.parametrize("first", range(0, 200, 25))
def test_200_random_sites_at_a_contrast_of_a_million(first, random_data, site_of):
    for seed in range(first, first + 25):
        assert_physical(solve(site_of(random_data(seed, cells=9))))


@pytest.mark.parametrize("seed", range(12))
def test_random_sites_in_tilted_beds(seed, random_data, site_of):
    data = random_data(seed, cells=7, contrast=3)
    for material in data["materials"].values():
        k = float(material["k"][0].split()[0])
        material.update(k=[f"{k / ratio} m/s" for ratio in (1, 2, 5)], dip=7 * seed, strike=29 * seed)
    solution = solve(site_of(data))
    assert solution.balance_error < 1e-4
    assert solution.fields[1].min() > -1e-12


@pytest.mark.parametrize("seed", range(12))
def test_random_sites_with_open_pipes(seed, random_data, site_of):
    data = random_data(seed, cells=7)
    for conduit in data["conduits"]:
        conduit.update(material=None, diameter=0.3, roughness=0.01)
    assert solve(site_of(data)).balance_error < 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_the_start_does_not_change_the_answer(seed, random_data, site_of, monkeypatch):
    site = site_of(random_data(seed, cells=10, contrast=3))
    cold = solve(site)
    wild = solve(site, np.random.default_rng(seed).normal(0, 30, cold.nodes))
    monkeypatch.setattr(steady, "NESTED_ABOVE", 1000)
    for other in (wild, solve(site)):
        assert other.fields[0] == pytest.approx(cold.fields[0], abs=2e-3)


def test_an_unconverged_solve_is_an_error(random_data, site_of, monkeypatch):
    monkeypatch.setattr(nonlinear, "MAX_ITERATIONS", 1)
    with pytest.raises(SolveError, match=r"did not settle near x = .* Set mesh\.refine"):
        solve(site_of(random_data(1, cells=7)))


MIXED = range(100, 125)


@pytest.mark.parametrize("seed", MIXED)
def test_random_sites_that_mix_every_feature(seed):
    for solution in solutions(random_site(seed)):
        assert solution.balanced
        assert solution.balance_error < 1e-5


def test_those_sites_have_every_feature():
    assert {name for seed in MIXED for name in features(seed)} == set(CHANCES)


@pytest.mark.parametrize("dip", [0, 25])
def test_a_pump_that_takes_more_than_can_reach_it_runs_dry(dip):
    data = block([0, 60], 20, 1, y=[0, 40]) | {"mesh": {"size": 5, "refine": 0.5}}
    data["materials"]["Ground"] = {"k": ["1e-6 m/s", "1e-6 m/s", "2e-7 m/s"], "dip": dip}
    data["waters"] = [water("Pond", "ground", 20.5, x=[0, 10])]
    data["wells"] = [{"name": "Pump", "x": 45, "y": 20, "radius": 0.1, "rate": "0.1 m³/s"}]
    with pytest.raises(DryWellError, match="'Pump' runs dry: lower its rate"):
        solve(Project.model_validate(data).site())
