"""How solutions change with the site.

While the wet set stays as it is, the equations are linear in the state. So one more solve with the same matrix gives
the state of a site that differs by a hair, and the difference in any result is its exact derivative.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from seeplab.arrays import Floats
from seeplab.discretize import non_darcy
from seeplab.errors import SolveError
from seeplab.flow.numerics.newton import Jacobian
from seeplab.flow.numerics.tilted import TiltedJacobian
from seeplab.mesh.build import shape_of
from seeplab.results import tunnel_faces
from seeplab.results.solution import Solution
from seeplab.results.steady import flow_problem
from seeplab.site.site import Site

REDUCTION, RESTARTS = 1e-6, 20


def is_linear(site: Site, nudged: Site) -> bool:
    """Whether `shifter` applies. Otherwise the nudged site needs a solve of its own."""
    return site.transient is None and non_darcy.is_darcy(site) and shape_of(site) == shape_of(nudged)


def _inverse(solution: Solution) -> Callable[[Floats], Floats]:
    """From a change in the nodes' need to the change in u that causes it, to within `REDUCTION` of itself."""
    problem, roles = solution.problem, solution.roles

    @cache
    def linearised(direct: bool) -> Jacobian | TiltedJacobian:
        if problem.tilted:
            return TiltedJacobian(problem, roles, solution.state, direct=direct)
        return Jacobian(problem, roles, direct=direct)

    def solved(rhs: Floats) -> Floats:
        for jacobian in map(linearised, (False, True)):
            change, left, residual = np.zeros(len(rhs)), 1.0, rhs
            for _ in range(RESTARTS):
                step = jacobian.step(residual, REDUCTION / left)
                change, left = change + step.change, left * step.reduction
                if left <= REDUCTION:
                    return change
                residual = rhs - jacobian.apply(change)
        raise SolveError("The equations for the sensitivities did not converge: lower mesh.refine.")

    return solved


def shifter(solutions: Sequence[Solution]) -> Callable[[Sequence[Site]], list[Solution]]:
    """A function from slightly changed sites to their solutions. Several solutions are the faces of one tunnel."""
    sites = [solution.site for solution in solutions]
    together = tunnel_faces.Advance(sites, [each.problem for each in solutions]) if tunnel_faces.pays(sites) else None
    inverses = [] if together else [_inverse(each) for each in solutions]

    def shift(nudged: Sequence[Site]) -> list[Solution]:
        problem = tunnel_faces.flow_problems(nudged) if together else map(flow_problem, nudged)
        pairs = list(zip(solutions, nudged, problem, strict=True))
        changes = [old.residual - new.residual(old.state, old.roles) for old, _, new in pairs]
        if together:
            steps = list(together.solve(np.transpose(changes)).T)
        else:
            steps = [inverse(change) for inverse, change in zip(inverses, changes, strict=True)]
        return [Solution(site, new, old.state + step) for (old, site, new), step in zip(pairs, steps, strict=True)]

    return shift
