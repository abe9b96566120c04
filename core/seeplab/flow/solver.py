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
    mesh = build_mesh(site)
    return Equations(mesh, boundary(site, mesh), assemble(site, mesh), site.saturated)


def settle(site: Site, equations: Equations, u: Floats) -> Solution:
    """Solve from the state `u`."""
    mesh = equations.mesh
    tolerance = HEAD_TOLERANCE * np.ptp(mesh.points[:, 2])
    switches = equations.drains | (equations.boundary.exposed & equations.free)
    wet, jacobian, reduction = u >= 0, None, 1e-2
    darcy = inertia.is_darcy(site)
    for it in range(MAX_ITERATIONS):
        roles = equations.roles(wet)
        if not darcy:
            slowing = inertia.slowing(site, mesh, equations.drops(*equations.split(u, roles)))
            equations, jacobian = replace(equations, conductance=assemble(site, mesh, slowing)), None
        jacobian = jacobian or Jacobian(equations, roles)
        step = jacobian.solve(-equations.need(u, roles), reduction)
        u = u + step
        need = equations.need(u, roles)
        u = np.where(roles.seeping, -need / equations.diagonal, u)
        flips = switches & np.where(wet, u < 0, u > 0)
        error = max(abs(step).max() * (reduction if darcy else 1), abs(u[flips]).max(initial=0))
        if TRACE:
            print(it, flips.sum(), abs(step).max(), error, reduction)
        if error <= tolerance:
            solution = Solution(site, equations, u * equations.free)
            if solution.balanced:
                return solution
        if flips.any():
            wet, jacobian = wet ^ flips, None
        reduction = 1e-2 if flips.sum() > 20 else 1e-4
    raise SolveError(f"The flow did not settle in {MAX_ITERATIONS} iterations: try another mesh size.")


def solve(site: Site, start: Floats | None = None) -> Solution:
    """The steady flow. `start` is the state of a similar case on the same mesh, which saves iterations."""
    equations = equations_of(site)
    limits = equations.boundary
    if not limits.fixed.any() and not (limits.rain.sum() > limits.pumped.sum() and limits.exposed.any()):
        raise InputError("No water covers any part of the model, so nothing sets its heads: raise a level.", "waters")
    return settle(site, equations, np.zeros(len(limits.fixed)) if start is None else start).checked()
