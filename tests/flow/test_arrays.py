"""The solver on arrays alone: networks built by hand, any numbering, and products with the Jacobian."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

from seeplab.discretize.meshing import build_mesh
from seeplab.discretize.problem import flow_problem
from seeplab.flow import nonlinear
from seeplab.flow.boundary import Boundary, Source
from seeplab.flow.network import Network
from seeplab.flow.numerics import multigrid, newton
from seeplab.flow.problem import Conductance, FlowProblem, Storage
from seeplab.flow.sensitivity import TangentLinearModel
from seeplab.flow.solution import FlowSolution
from seeplab.verification.problem import block, ends

KINDS = ["plain", "tilted", "confined and tilted", "leaky, in a time step"]


@pytest.fixture(params=[False, True], ids=["factorised", "multigrid"])
def either_solver(request, monkeypatch):
    monkeypatch.setattr(newton, "DIRECT_BELOW", 50 if request.param else np.inf)
    monkeypatch.setattr(multigrid, "COARSEST", 40)


@pytest.fixture(params=KINDS)
def problem(request, site_of):
    """A rainy slope with a seepage face, a pump and an inclined conduit."""
    data = block([0, 40], 20, 1e-6, y=[0, 16]) | ends(17, 4) | {"mesh": {"size": 3}}
    data["domain"] |= {"ground": [[0, 20], [25, 19], [31, 4.5], [40, 4.5]], "recharge": "2e-8 m/s"}
    data["domain"]["confined"] = "confined" in request.param
    if "tilted" in request.param:
        next(iter(data["materials"].values())).update(k=["1e-6 m/s", "7e-7 m/s", "3e-7 m/s"], dip=25, strike=40)
    data["materials"]["fill"] = {"k": "1e-4 m/s"}
    data["conduits"] = [{"name": "C", "points": [[8, 4, 18], [28, 11, 3]], "diameter": 0.4, "material": "fill"}]
    data["wells"] = [{"name": "W", "x": 14, "y": 11, "radius": 0.1, "rate": "5e-6 m3/s"}]
    site = site_of(data)
    problem = flow_problem(site, build_mesh(site))
    if "leaky" not in request.param:
        return problem
    nodes, rate = np.flatnonzero(problem.network.z == 0), 0.02 * problem.diagonal * problem.free
    bed = Source("bed", nodes, np.full(len(nodes), 9e-7), np.full(len(nodes), 1e-7))
    boundary = replace(problem.boundary, sources=(*problem.boundary.sources, bed))
    return replace(problem, boundary=boundary, storage=Storage(rate / 10, rate, rate / 2))


def test_rain_on_a_column_built_by_hand_percolates_to_its_water_table():
    """The nodes are out of order and the edges point both ways. Under the table the head rises by 0.25 m an edge."""
    z = np.array([3.0, 0.0, 4.0, 1.0, 2.0])
    network, foot = Network(z, tail=np.array([2, 1, 4, 4]), head=np.array([0, 3, 0, 3])), z == 0
    rain = Source("rain", np.array([2]), np.array([0.5]))
    boundary = Boundary(["base"], np.where(foot, 0, -1), foot, 1.6 * foot, np.zeros(5, bool), (rain,))
    solution = nonlinear.solve(FlowProblem(network, Conductance(np.full(4, 2.0)), boundary))
    assert solution.fields[0] == pytest.approx([0, 1.6, 0, 0.85, 0.1])
    assert solution.fields[1] == pytest.approx([0.35, 1, 0.25, 1, 1])
    assert solution.budget == pytest.approx({"base": -0.5, "rain": 0.5})


def renumbered(problem, nodes, edges, turned):
    """The problem with node i of it the old node `nodes[i]`, the same for the edges, and some edges `turned` round."""
    network, boundary, new = problem.network, problem.boundary, np.argsort(nodes)
    tail, head = new[network.tail[edges]], new[network.head[edges]]
    tail, head, signs = np.where(turned, head, tail), np.where(turned, tail, head), sp.diags_array(1.0 - 2 * turned)
    cross, storage = problem.conductance.cross, problem.storage
    return FlowProblem(
        Network(network.z[nodes], tail, head, network.openings[nodes], network.cut[edges]),
        Conductance(
            problem.conductance.direct[edges], cross if cross is None else signs @ cross[edges][:, edges] @ signs
        ),
        Boundary(
            boundary.names,
            *(each[nodes] for each in (boundary.owner, boundary.fixed, boundary.pressure, boundary.exposed)),
            tuple(replace(source, nodes=new[source.nodes]) for source in boundary.sources),
            tuple(new[each] for each in boundary.spill),
        ),
        problem.confined,
        storage and Storage(storage.elastic[nodes], storage.pores[nodes], storage.held[nodes]),
    )


def test_no_numbering_of_the_nodes_or_edges_changes_the_answer(problem, either_solver):
    random, count = np.random.default_rng(0), len(problem.network.tail)
    nodes, edges = random.permutation(problem.network.size), random.permutation(count)
    turned = random.random(count) < 0.5
    first, second = nonlinear.solve(problem), nonlinear.solve(renumbered(problem, nodes, edges, turned))
    assert problem.confined or (first.roles.dry.any() and first.roles.seeping.any())
    assert np.array(second.fields) == pytest.approx(np.array(first.fields)[:, nodes], abs=1e-4)
    assert second.budget == pytest.approx(first.budget, abs=1e-5 * first.throughflow)


def random_change(problem, random):
    direct, cross = problem.conductance.direct, problem.conductance.cross
    if cross is not None:
        cross = sp.csr_array((cross.data * random.normal(size=cross.nnz), cross.indices, cross.indptr), cross.shape)
    return Conductance(direct * random.normal(size=len(direct)), cross), 1e-7 * random.normal(size=problem.network.size)


def nudged(solution, change, source, hair):
    """The solution of the changed problem, to the last digits, which a difference needs."""
    problem, base = solution.problem, solution.problem.conductance
    cross = None if base.cross is None else base.cross + hair * change.cross
    extra = Source("extra", np.arange(solution.nodes), hair * source)
    boundary = replace(problem.boundary, sources=(*problem.boundary.sources, extra))
    problem = replace(problem, conductance=Conductance(base.direct + hair * change.direct, cross), boundary=boundary)
    near = nonlinear.solve(problem, solution.state)
    return FlowSolution(problem, near.state - TangentLinearModel(near).state_change(near.residual))


def test_the_tangent_linear_model_matches_finite_differences(problem, either_solver):
    solution, hair = nonlinear.solve(problem), 3e-5
    change, source = random_change(problem, np.random.default_rng(1))
    response = TangentLinearModel(solution).Jvec(change, source)
    up, down = (nudged(solution, change, source, own) for own in (hair, -hair))
    for name in ("state", "edge_flows", "inflows"):
        difference = (getattr(up, name) - getattr(down, name)) / (2 * hair)
        difference *= ~solution.roles.seeping if name == "state" else 1
        assert getattr(response, name) == pytest.approx(difference, abs=1e-4 * abs(difference).max()), name


@pytest.mark.parametrize("name", ["state", "edge_flows", "inflows"])
def test_the_adjoint_passes_the_dot_product_test(problem, either_solver, name):
    random, sensitivity = np.random.default_rng(2), TangentLinearModel(nonlinear.solve(problem))
    change, source = random_change(problem, random)
    response = getattr(sensitivity.Jvec(change, source), name)
    weights = random.normal(size=len(response))
    gradient = sensitivity.Jtvec(**{name: weights})
    backward = gradient.conductance.direct @ change.direct + gradient.source @ source
    backward += 0 if change.cross is None else (gradient.conductance.cross * change.cross).sum()
    assert backward == pytest.approx(weights @ response, abs=1e-5 * np.linalg.norm(response))


def test_a_non_darcy_solution_has_no_jacobian_that_leaves_its_law_out(problem):
    with pytest.raises(ValueError, match="non-Darcy"):
        TangentLinearModel(FlowSolution(replace(problem, law=lambda last, drops: last), np.zeros(problem.network.size)))
