"""Eliminating the dry nodes changes nothing, also where their water has several ways down."""

from dataclasses import replace

import numpy as np
import pytest

from seeplab.discretize.conductance import Conductance
from seeplab.flow.equations import Storage
from seeplab.flow.numerics import newton
from seeplab.flow.solver import equations_of, settle


def with_sloping_edges(equations):
    """The equations with an edge from every third node down to a lower one in the next column, if there is one."""
    mesh, z = equations.mesh, equations.mesh.points[:, 2]
    beside = np.full(len(z), -1)
    level = np.flatnonzero(mesh.rise[: len(mesh.stretch)] == 0)
    beside[mesh.tail[level]] = mesh.head[level]
    heads = np.flatnonzero((mesh.drop > 0) & (mesh.drop[beside] > 0) & (beside >= 0))[::3]
    tails = beside[heads] - 1
    direct = np.r_[equations.conductance.direct, 0.1 * equations.fall[heads] + 1e-12]
    sloping = replace(mesh, tail=np.r_[mesh.tail, tails], head=np.r_[mesh.head, heads])
    return replace(equations, mesh=sloping, conductance=Conductance(direct))


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_one_step_balances_every_node(seed, stores, random_data, site_of, monkeypatch):
    site, random = site_of(random_data(seed, cells=5, contrast=2)), np.random.default_rng(seed)
    equations = with_sloping_edges(equations_of(site))
    monkeypatch.setattr(newton, "DIRECT_BELOW", np.inf)
    if stores:
        rate = 0.1 * equations.diagonal * equations.free
        equations = replace(equations, storage=Storage(rate, rate, rate / 2))
    u = random.normal(size=len(equations.free)) * equations.free
    roles = equations.roles(u >= 0)
    rhs = -equations.need(u, roles)
    left = equations.need(u + newton.Jacobian(equations, roles).step(rhs, 1e-12).change, roles)
    assert (roles.dry & equations.branching).any()
    assert abs(left[roles.pressed | roles.dry]).max() < 1e-9 * abs(rhs).max()
    monkeypatch.setattr(newton, "DIRECT_BELOW", 50)
    assert settle(site, equations, 0 * u).balance_error < 1e-5
