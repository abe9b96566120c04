"""Tilted beds that can fall dry converge, steady and in time, to the flow of their sheared twin.

Shearing x by z Kxz / Kzz keeps level planes, volumes and gravity, and turns the tensor's axes onto the mesh's.
"""

import numpy as np
import pytest

from seeplab.discretize.meshing import build_mesh
from seeplab.discretize.problem import flow_problem
from seeplab.flow import nonlinear
from seeplab.flow.numerics.tangent import tangent
from seeplab.results.steady import solve
from seeplab.results.transient import simulate
from seeplab.site.project import Project
from seeplab.verification.problem import block, water

STORES = {"specific_storage": "1e-5 1/m", "specific_yield": 0.15}


def embankment(dip, size, across=1e-6, sheared=False, **more):
    data = block([0, 100], 1, 1) | {"mesh": {"size": [2 * size, 1, size]}}
    beds = data["materials"]["Ground"] = {"k": ["1e-5 m/s", "1e-5 m/s", f"{across} m/s"], "strike": 90, "dip": dip}
    site = Project.model_validate(data)
    k = site.materials["Ground"].tensor(site.domain)
    shear = k[0, 2] / k[2, 2] * sheared
    if sheared:
        beds = {"k": [f"{each} m/s" for each in (k[0, 0] - shear * k[0, 2], k[1, 1], k[2, 2])]}
    data["materials"]["Ground"] = beds | STORES
    data["domain"]["ground"] = [[x - shear * z, z] for x, z in ((0, 0), (40, 20), (55, 20), (100, 0))]
    data["waters"] = [water("Up", "ground", 17, x=[0, 34 - 17 * shear]), water("Down", "ground", 2, x=[90, 100])]
    return Project.model_validate(data | more).site()


@pytest.mark.parametrize("dip", [20, -20])
def test_the_flow_converges_to_that_of_the_sheared_twin(dip):
    twin = solve(embankment(dip, 0.5, sheared=True)).flows["Up"]
    coarse, fine = (abs(solve(embankment(dip, size)).flows["Up"] / twin - 1) for size in (2, 0.5))
    assert fine < min(0.025, coarse / 2)


@pytest.mark.parametrize("dip", [5, -30])
def test_a_falling_water_drains_them_as_it_does_the_twin(dip):
    falling = {"duration": "20 d", "levels": {"Up": [["0 d", 17], ["2 d", 3]]}}
    tilted, twin = (simulate(embankment(dip, 1.5, 4e-6, sheared, transient=falling)) for sheared in (False, True))
    assert tilted.balance_error < 1e-6
    assert tilted.volume(tilted.flows["storage"]) == pytest.approx(twin.volume(twin.flows["storage"]), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_rough_beds_far_tighter_across_than_along_take_few_steps(seed, random_data, site_of, monkeypatch):
    monkeypatch.setattr(nonlinear, "MAX_ITERATIONS", 80)
    data = random_data(seed, cells=8, contrast=4)
    for material in data["materials"].values():
        k = float(material["k"][0].split()[0])
        material.update(k=[f"{k / ratio} m/s" for ratio in (1, 1, 1e5)], dip=10 + 20 * seed, strike=60)
    assert solve(site_of(data)).balance_error < 1e-4


def test_the_tangent_is_the_derivative_of_the_balance(random_data, site_of):
    data, random = random_data(2, cells=5, contrast=1), np.random.default_rng(0)
    for material in data["materials"].values():
        material.update(k=["1e-6 m/s", "5e-7 m/s", "1e-7 m/s"], dip=35, strike=20)
    problem = flow_problem(site := site_of(data), build_mesh(site))
    u, nudge = random.normal(size=(2, len(problem.free))) * problem.free
    roles = problem.roles(u >= 0)
    difference = (problem.residual(u + 1e-7 * nudge, roles) - problem.residual(u, roles)) / 1e-7
    assert tangent(problem, roles, u) @ nudge == pytest.approx(difference, abs=1e-5 * abs(difference).max())
