"""How solutions change with the site.

While the wet set stays as it is, the equations are linear in the state. So one more solve with the same matrix gives
the state of a site that differs by a hair, and the difference in any result is its exact derivative.
"""

from collections.abc import Callable, Sequence

import numpy as np

from seeplab.flow import advance, inertia
from seeplab.flow.numerics.newton import Jacobian
from seeplab.flow.solution import Solution
from seeplab.flow.solver import equations_of
from seeplab.mesh.build import shape_of
from seeplab.site.site import Site


def is_linear(site: Site, nudged: Site) -> bool:
    """Whether `shifter` applies. Otherwise the nudged site needs a solve of its own."""
    return site.transient is None and inertia.is_darcy(site) and shape_of(site) == shape_of(nudged)


def shifter(solutions: Sequence[Solution]) -> Callable[[Sequence[Site]], list[Solution]]:
    """A function from slightly changed sites to their solutions. Several solutions are the faces of one tunnel."""
    sites = [solution.site for solution in solutions]
    together = advance.Advance(sites, [each.equations for each in solutions]) if advance.pays(sites) else None
    jacobians = [] if together else [Jacobian(each.equations, each.roles, each.state) for each in solutions]

    def shift(nudged: Sequence[Site]) -> list[Solution]:
        equations = advance.equations_for(nudged) if together else map(equations_of, nudged)
        pairs = list(zip(solutions, nudged, equations, strict=True))
        changes = [old.need - new.need(old.state, old.roles) for old, _, new in pairs]
        if together:
            steps = list(together.solve(np.transpose(changes)).T)
        else:
            steps = [jacobian.solve(change, 1e-6) for jacobian, change in zip(jacobians, changes, strict=True)]
        return [Solution(site, new, old.state + step) for (old, site, new), step in zip(pairs, steps, strict=True)]

    return shift
