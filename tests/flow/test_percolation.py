"""Eliminating the dry nodes changes nothing, also where their water has several ways down."""

from dataclasses import replace

import numpy as np
import pytest

from seeplab.discretize.conductance import Conductance
from seeplab.flow.numerics import newton
from seeplab.flow.problem import Storage
from seeplab.results.steady import flow_problem, settle


def with_sloping_edges(problem):
    """The equations with an edge from every third node down to a lower one in the next column, if there is one."""
    mesh, z = problem.mesh, problem.mesh.points[:, 2]
    beside = np.full(len(z), -1)
    level = np.flatnonzero(mesh.rise[: len(mesh.stretch)] == 0)
    beside[mesh.tail[level]] = mesh.head[level]
    heads = np.flatnonzero((mesh.drop > 0) & (mesh.drop[beside] > 0) & (beside >= 0))[::3]
    tails = beside[heads] - 1
    direct = np.r_[problem.conductance.direct, 0.1 * problem.fall[heads] + 1e-12]
    sloping = replace(mesh, tail=np.r_[mesh.tail, tails], head=np.r_[mesh.head, heads])
    return replace(problem, mesh=sloping, conductance=Conductance(direct))


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_one_step_balances_every_node(seed, stores, random_data, site_of, monkeypatch):
    site, random = site_of(random_data(seed, cells=5, contrast=2)), np.random.default_rng(seed)
    problem = with_sloping_edges(flow_problem(site))
    monkeypatch.setattr(newton, "DIRECT_BELOW", np.inf)
    if stores:
        rate = 0.1 * problem.diagonal * problem.free
        problem = replace(problem, storage=Storage(rate, rate, rate / 2))
    u = random.normal(size=len(problem.free)) * problem.free
    roles = problem.roles(u >= 0)
    rhs = -problem.residual(u, roles)
    left = problem.residual(u + newton.Jacobian(problem, roles).step(rhs, 1e-12).change, roles)
    assert (roles.dry & problem.branching).any()
    assert abs(left[roles.saturated | roles.dry]).max() < 1e-9 * abs(rhs).max()
    monkeypatch.setattr(newton, "DIRECT_BELOW", 50)
    assert settle(site, problem, 0 * u).balance_error < 1e-5
