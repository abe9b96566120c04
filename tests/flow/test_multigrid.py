"""Multigrid gives what a factorisation gives, also on coarse grids that were made for another case."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import exp1

from seeplab.flow.numerics import hierarchies, multigrid, newton
from seeplab.flow.numerics.krylov import gmres
from seeplab.results.steady import solve
from seeplab.results.transient import simulate
from seeplab.results.warm import solve_warm
from seeplab.site.project import Project
from seeplab.verification.problem import block, ends, material, water


@pytest.fixture
def builds(monkeypatch):
    """Small meshes get multigrid too, on several levels. The list grows by one for each hierarchy that is made."""
    made = []
    monkeypatch.setattr(newton, "DIRECT_BELOW", 100)
    monkeypatch.setattr(multigrid, "COARSEST", 60)
    monkeypatch.setattr(hierarchies, "coarsened", lambda *given: made.append(1) or multigrid.coarsened(*given))
    return made


@pytest.mark.parametrize("seed", range(8))
def test_a_sweep_on_shared_grids_equals_factorisations(seed, random_data, builds, monkeypatch):
    project, random = Project.model_validate(random_data(seed, cells=8, contrast=4)), np.random.default_rng(seed)
    own = {f"materials.{name}.k": each.principal[0] for name, each in project.materials.items()}
    sites = [project.with_values({t: k * 2 ** random.uniform(-1, 1) for t, k in own.items()}).site() for _ in range(5)]
    solutions = [solve_warm(sites[0])]
    first = len(builds)
    solutions += map(solve_warm, sites[1:])
    assert first > 0
    assert len(builds) - first < first * (len(sites) - 1)  # fewer than if each began as the first did
    monkeypatch.setattr(newton, "DIRECT_BELOW", np.inf)
    for site, solution in zip(sites, solutions, strict=True):
        assert solution.fields[0] == pytest.approx(solve(site).fields[0], abs=1e-6 * solution.mesh.height)


def test_time_steps_on_shared_grids_equal_factorisations(builds, monkeypatch):
    data = block([0, 20], 10, 1e-4, y=[0, 8]) | ends(6, 6) | {"mesh": {"size": 1.5}}
    data["materials"]["Ground"] |= {"specific_storage": "1e-4 1/m", "specific_yield": 0.2}
    data["waters"][0]["y"] = [0, 3]
    filling = {"duration": "2 d", "levels": {"Upstream": [["0 d", 6], ["1 d", 8]]}}
    site = Project.model_validate(data | {"transient": filling}).site()
    history = simulate(site)
    assert 0 < len(builds) < len(history.times) / 4
    monkeypatch.setattr(newton, "DIRECT_BELOW", np.inf)
    assert history.flows["Upstream"] == pytest.approx(simulate(site).flows["Upstream"], rel=1e-4, abs=1e-10)


def pumping_test():
    """Time steps that grow a hundred thousand times, in a uniform confined aquifer."""
    data = block([-2000, 2000], 0, 1, y=[-2000, 2000], bottom=-12, confined=True) | {"mesh": {"refine": 0.5}}
    data["materials"]["Ground"] = material(4e-4, specific_storage="4e-4 1/m")
    data["waters"] = [water(face, face, 0) for face in ("xmin", "xmax", "ymin", "ymax")]
    data["wells"] = [{"name": "Well", "x": 0, "y": 0, "radius": 0.2, "rate": "0.05 m³/s"}]
    return Project.model_validate(data | {"transient": {"duration": "1 d", "initial": 0}}).site()


def assert_theis(history):
    exact = 0.05 / (4 * np.pi * 4e-4 * 12) * exp1(40**2 * 4e-4 / (4 * 4e-4 * 86400))
    assert -history.at(86400).head_at([40, 0, -6]) == pytest.approx(exact, rel=0.04)
    assert history.balance_error < 1e-5


def test_grids_made_in_a_short_time_step_serve_the_long_ones(builds):
    assert_theis(simulate(pumping_test()))
    assert len(builds) == 1


@pytest.mark.parametrize("harm", [1e30, -1.0, np.nan])
def test_a_linear_problem_settles_even_if_multigrid_fails(harm, builds, monkeypatch):
    site = Project.model_validate(block([0, 20], 10, 1e-4, y=[0, 8], confined=True) | ends(16, 12)).site()
    site = site.model_copy(update={"mesh": site.mesh.model_copy(update={"size": 1.0})})
    cycle = multigrid.Level.__call__
    monkeypatch.setattr(multigrid.Level, "__call__", lambda level, rhs: harm * cycle(level, rhs))
    assert solve(site).flows["Upstream"] == pytest.approx(1e-4 * 80 * 4 / 20, rel=1e-6)
    assert builds


@pytest.mark.parametrize("reduction", [1e-2, 1e-8])
def test_gmres_leaves_no_more_error_than_it_says(reduction):
    random = np.random.default_rng(0)
    matrix = sp.eye_array(200) + 0.3 * sp.random_array((200, 200), density=0.02, rng=random)
    truth = random.normal(size=200)
    step = gmres(matrix.__matmul__, matrix @ truth, reduction)
    assert step.reduction <= reduction
    assert abs(step.change - truth).max() <= step.error


def test_a_loose_step_still_balances_the_water_in_drain_holes(builds):
    row = {"name": "D", "x": 20, "y": [0, 12], "spacing": 4, "radius": 0.05, "bottom": 3, "level": 9}
    data = block([0, 40], 20, 1e-6, y=[0, 12]) | ends(18, 12) | {"mesh": {"size": 2}, "drains": [row]}
    solution = solve(Project.model_validate(data).site())
    problem, roles = solution.problem, solution.roles
    u = solution.state + np.random.default_rng(0).random(solution.nodes) * roles.saturated
    jacobian, rhs = newton.Jacobian(problem, roles), -problem.residual(u, roles)
    step = jacobian.step(rhs, 0.5)
    residual = problem.residual(jacobian.moved(u, rhs, step.change), roles)[solution.mesh.ground_nodes :]
    assert step.error > 0.01
    assert abs(residual[roles.saturated[-len(residual) :]]).max() < 1e-6 * abs(solution.flows["D"])
