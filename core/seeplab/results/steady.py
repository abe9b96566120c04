"""Steady flow: the equations of a site, a good first guess, and the solution."""

from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.discretize import non_darcy
from seeplab.discretize.boundary import Boundary, boundary
from seeplab.discretize.conductance import assemble
from seeplab.errors import InputError, SeepLabError
from seeplab.flow.problem import FlowProblem
from seeplab.mesh.build import build_mesh, new_mesh
from seeplab.mesh.elements import Mesh
from seeplab.results.solution import Solution
from seeplab.site.site import Site

NESTED_ABOVE = 15_000
"""With more nodes than this, a coarser mesh finds the water table first."""
COARSER = 0.4


def flow_problem(site: Site, mesh: Mesh | None = None) -> FlowProblem:
    """With Darcy's law throughout."""
    mesh = mesh or build_mesh(site)
    return FlowProblem(mesh, boundary(site, mesh), assemble(site, mesh), site.saturated)


def at_state(site: Site, problem: FlowProblem, u: Floats) -> FlowProblem:
    """The equations with the conductances that pipes and Forchheimer ground have at the state `u`."""
    if non_darcy.is_darcy(site):
        return problem
    drops = Solution(site, problem, u).drops
    return replace(problem, conductance=non_darcy.slowed(site, problem.mesh, problem.conductance, drops))


def restore(site: Site, state: Floats) -> Solution:
    """The solution whose `state` was kept."""
    return Solution(site, at_state(site, flow_problem(site), state), state)


def settle(site: Site, problem: FlowProblem, u: Floats, rough: bool = False) -> Solution:
    """Solve from the state `u`."""
    from seeplab.flow.nonlinear import iterate  # restoring a kept state needs no linear solver

    return iterate(site, problem, u, lambda own, state: at_state(site, own, state), rough).checked()


def _from_cold(site: Site, problem: FlowProblem, rough: bool = False) -> Solution:
    points = problem.mesh.points
    if len(points) > NESTED_ABOVE and not site.saturated:
        coarse = site.model_copy(update={"mesh": site.mesh.model_copy(update={"refine": COARSER * site.mesh.refine})})
        try:
            fewer = flow_problem(coarse, new_mesh(coarse))
            guess = _from_cold(coarse, fewer, rough=True) if len(fewer.free) < len(points) / 2 else None
        except SeepLabError:  # a feature too small for that mesh
            guess = None
        if guess:
            pressure = guess.mesh.grid.interpolate(guess.head, points) - points[:, 2]
            return settle(site, problem, np.nan_to_num(pressure), rough)
    return settle(site, problem, np.zeros(len(points)), rough)


def check_heads_are_set(limits: Boundary) -> None:
    """Refuse a steady site that has neither a fixed head nor a surplus of rain that can seep out."""
    if not limits.fixed.any() and not (limits.rain.sum() > limits.pumped.sum() and limits.exposed.any()):
        raise InputError("No water covers any part of the model, so nothing sets its heads: raise a level.", "waters")


def solve(site: Site, start: Floats | None = None) -> Solution:
    """The steady flow. `start` is the state of a similar case on the same mesh, which saves iterations."""
    problem = flow_problem(site)
    check_heads_are_set(problem.boundary)
    if start is None:
        return _from_cold(site, problem)
    return settle(site, at_state(site, problem, start), start)
