"""Steady flow: iterate on the set of wet nodes until it stops changing. There is nothing to tune."""

from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.errors import InputError, SolveError
from seeplab.flow import inertia
from seeplab.flow.assembly import assemble
from seeplab.flow.boundary import boundary
from seeplab.flow.equations import Equations
from seeplab.flow.newton import Jacobian
from seeplab.flow.solution import Solution
from seeplab.mesh.build import build_mesh
from seeplab.site.site import Site

MAX_ITERATIONS = 200
HEAD_TOLERANCE = 1e-8
"""As a part of the model's height."""
TRACE = False


def equations_of(site: Site) -> Equations:
    """With Darcy's law throughout."""
    mesh = build_mesh(site)
    return Equations(mesh, boundary(site, mesh), assemble(site, mesh), site.saturated)


def at_state(site: Site, equations: Equations, u: Floats) -> Equations:
    """The equations with the conductances that pipes and Forchheimer ground have at the state `u`."""
    if inertia.is_darcy(site):
        return equations
    slowing = inertia.slowing(site, equations.mesh, Solution(site, equations, u).drops)
    return replace(equations, conductance=assemble(site, equations.mesh, slowing))


def restore(site: Site, state: Floats) -> Solution:
    """The solution whose `state` was kept."""
    return Solution(site, at_state(site, equations_of(site), state), state)


def settle(site: Site, equations: Equations, u: Floats) -> Solution:
    """Solve from the state `u`."""
    tolerance = HEAD_TOLERANCE * np.ptp(equations.mesh.points[:, 2])
    switches = equations.drains | (equations.boundary.exposed & equations.free)
    wet, jacobian, reduction = u >= 0, None, 1e-2
    darcy = inertia.is_darcy(site)
    for it in range(MAX_ITERATIONS):
        roles = equations.roles(wet)
        jacobian = jacobian or Jacobian(equations, roles)
        step = jacobian.solve(-equations.need(u, roles), reduction)
        u = np.where(roles.seeping, -equations.need(u + step, roles) / equations.diagonal, u + step) * equations.free
        flips = switches & np.where(wet, u < 0, u > 0)
        error = max(abs(step).max() * (reduction if darcy else 1), abs(u[flips]).max(initial=0))
        if TRACE:
            print(it, flips.sum(), abs(step).max(), error, reduction)
        equations = at_state(site, equations, u)
        if error <= tolerance and (solution := Solution(site, equations, u)).balanced:
            return solution.checked()
        if flips.any() or not darcy:
            wet, jacobian = wet ^ flips, None
        reduction = 1e-2 if flips.sum() > 20 or not darcy else 1e-4
    raise SolveError(f"The flow did not settle in {MAX_ITERATIONS} iterations: try another mesh size.")


def solve(site: Site, start: Floats | None = None) -> Solution:
    """The steady flow. `start` is the state of a similar case on the same mesh, which saves iterations."""
    equations = equations_of(site)
    limits = equations.boundary
    if not limits.fixed.any() and not (limits.rain.sum() > limits.pumped.sum() and limits.exposed.any()):
        raise InputError("No water covers any part of the model, so nothing sets its heads: raise a level.", "waters")
    if start is None:
        return settle(site, equations, np.zeros(len(limits.fixed)))
    return settle(site, at_state(site, equations, start), start)
