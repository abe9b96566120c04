"""How the solution of a site changes with the site.

The tangent-linear model gives the state of a site that differs by a hair for one more solve with the same matrix. The
difference in any result is then its exact derivative, with the wet set held.
"""

from collections.abc import Callable, Sequence

from seeplab.discretize import non_darcy
from seeplab.discretize.meshing import shape_of
from seeplab.discretize.problem import flow_problem
from seeplab.results import tunnel_faces
from seeplab.results.solution import Solution
from seeplab.site.site import Site


def is_linear(site: Site, nudged: Site) -> bool:
    """Whether `tangent_linear` applies. Otherwise the nudged site needs a solve of its own."""
    return site.transient is None and non_darcy.is_darcy(site) and shape_of(site) == shape_of(nudged)


def tangent_linear(solutions: Sequence[Solution]) -> Callable[[Sequence[Site]], list[Solution]]:
    """A function from slightly changed sites to their solutions. Several solutions are the faces of one tunnel."""
    together = tunnel_faces.joint_inverse(solutions) if tunnel_faces.pays([each.site for each in solutions]) else None
    from seeplab.flow.sensitivity import TangentLinearModel  # reading a cached solution needs no linear solver

    alone = [TangentLinearModel(each) for each in solutions]

    def solve_nudged(nudged: Sequence[Site]) -> list[Solution]:
        meshes = [each.mesh for each in solutions]
        problems = tunnel_faces.flow_problems(nudged) if together else map(flow_problem, nudged, meshes)
        pairs = list(zip(solutions, nudged, problems, strict=True))
        gains = [old.residual - new.residual(old.state, old.roles) for old, _, new in pairs]
        steps = together(gains) if together else map(TangentLinearModel.state_change, alone, gains)
        return [
            Solution(new, old.state + step, site, old.mesh, old)
            for (old, site, new), step in zip(pairs, steps, strict=True)
        ]

    return solve_nudged
