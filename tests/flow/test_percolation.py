"""Eliminating the dry nodes changes nothing, also where their water has several ways down."""

from dataclasses import replace

import numpy as np
import pytest

from seeplab.discretize.meshing import build_mesh
from seeplab.discretize.problem import flow_problem
from seeplab.flow import nonlinear
from seeplab.flow.numerics import newton
from seeplab.flow.problem import Conductance, Storage


def with_sloping_edges(problem):
    """The problem with an edge from every third node down to a lower one in the next column, if there is one."""
    network = problem.network
    beside, level = np.full(network.size, -1), np.flatnonzero(network.rise == 0)
    beside[network.tail[level]] = network.head[level]
    heads = np.flatnonzero((network.drop > 0) & (network.below[beside] >= 0) & (beside >= 0))[::3]
    direct = np.r_[problem.conductance.direct, 0.1 * problem.fall[heads] + 1e-12]
    sloping = replace(network, tail=np.r_[network.tail, network.below[beside[heads]]], head=np.r_[network.head, heads])
    return replace(problem, network=sloping, conductance=Conductance(direct))


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_one_step_balances_every_node(seed, stores, random_data, site_of, monkeypatch):
    site, random = site_of(random_data(seed, cells=5, contrast=2)), np.random.default_rng(seed)
    problem = with_sloping_edges(flow_problem(site, build_mesh(site)))
    monkeypatch.setattr(newton, "DIRECT_BELOW", np.inf)
    if stores:
        rate = 0.1 * problem.diagonal * problem.free
        problem = replace(problem, storage=Storage(rate, rate, rate / 2))
    u = random.normal(size=len(problem.free)) * problem.free
    roles = problem.roles(u >= 0)
    rhs = -problem.residual(u, roles)
    left = problem.residual(u + newton.Jacobian(problem, roles).step(rhs, 1e-12).change, roles)
    assert (roles.dry & problem.network.branching).any()
    assert abs(left[roles.saturated | roles.dry]).max() < 1e-9 * abs(rhs).max()
    monkeypatch.setattr(newton, "DIRECT_BELOW", 50)
    solution = nonlinear.solve(problem)
    assert abs(sum(solution.budget.values())) < 1e-5 * solution.throughflow
