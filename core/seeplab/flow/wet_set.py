"""Iterate on the set of wet nodes until it stops changing. There is nothing to tune.

For one wet set the equations are linear. A node that is wrongly dry acts as a drain, and can send the next solve far
astray, so between solves each node is first balanced against its neighbours. That costs little and halves the solves.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.errors import SolveError
from seeplab.flow.equations import Equations
from seeplab.flow.multigrid import RESTART
from seeplab.flow.newton import Care, Jacobian
from seeplab.flow.solution import Solution
from seeplab.site.site import Site

MAX_ITERATIONS = 300
HEAD_TOLERANCE = 1e-7
"""As a part of the model's height."""
ROUGH = 3e-3
"""The same for a solution that only serves as a first guess."""
SWEEPS = 4
PATIENCE = 25
"""After this many iterations every solve is exact, in case it is their error that keeps the wet set moving."""


def _relaxed(equations: Equations, u: Floats) -> Floats:
    """Nonlinear Jacobi sweeps. Cross terms are held as they are, since they could make the sweeps diverge."""
    exposed, drains, stiffness = equations.boundary.exposed, equations.drains, equations.stiffness
    wet_slope = stiffness.diagonal() + np.finfo(float).tiny
    dry_slope = np.where(drains, equations.fall + equations.soaks, wet_slope)

    def pulls(u: Floats) -> tuple[Floats, Floats]:
        """Each node's outflow that is due to its own u, and that due to its neighbours'."""
        p, short = np.where(np.where(u < 0, drains, exposed), 0, u), np.minimum(u, 0) * drains
        others = stiffness @ p - wet_slope * p
        others[:-1] -= (equations.fall * short)[1:]
        return wet_slope * p + dry_slope * short, equations.spilled(others)

    u = np.where(drains, np.maximum(u, -equations.mesh.drop), u) * equations.free
    own, others = pulls(u)
    given = own + others - equations.need(u, equations.roles(u >= 0))
    for sweep in range(SWEEPS):
        surplus = given - (pulls(u)[1] if sweep else others)
        u = surplus / np.where(surplus < 0, dry_slope, wet_slope) * equations.free
    return np.where(drains, np.maximum(u, -equations.mesh.drop), u) if equations.tilted else u


class _Flips:
    """Changes the wet set, and sees to it that it does not go round in a cycle."""

    def __init__(self) -> None:
        self.seen, self.random = Counter[int](), np.random.default_rng(0)
        self.repeats = 0

    def apply(self, equations: Equations, u: Floats, wet: Mask, flips: Mask) -> tuple[Floats, Mask]:
        self.seen[label := hash(wet.tobytes())] += 1
        self.repeats = max(self.repeats, self.seen[label] - 1)
        if self.repeats or equations.saturated:
            return u, wet ^ (flips & (self.random.random(len(u)) < 0.5) if self.repeats > 1 else flips)
        # A node that has just filled holds its surplus as a saturation, which is far more than the pressure it makes.
        filled = flips & ~wet & equations.drains
        u = _relaxed(equations, np.where(filled, u * equations.fall / equations.diagonal, u))
        return u, u >= 0


@np.errstate(over="ignore", invalid="ignore")  # an iteration that diverges ends in the error below
def iterate(
    site: Site, equations: Equations, u: Floats, update: Callable[[Equations, Floats], Equations], rough: bool = False
) -> Solution:
    """From the state `u`. `update` gives the equations at a state: the same object if they are linear."""
    height = float(np.ptp(equations.mesh.points[:, 2]))
    tolerance = (ROUGH if rough else HEAD_TOLERANCE) * height
    switches = equations.drains | (equations.boundary.exposed & equations.free)
    u = _relaxed(equations, u) if u.any() and not equations.saturated else u
    wet, flipper, jacobian, hierarchy = u >= 0, _Flips(), None, None
    reduction, enough, care = 0.03, tolerance / 4, Care()
    for count in range(MAX_ITERATIONS):
        roles = equations.roles(wet)
        jacobian = jacobian or Jacobian(equations, roles, u, hierarchy, care)
        step = jacobian.step(-equations.need(u, roles), 1e-6 if care.exact else reduction, enough)
        stalled = step.cycles > RESTART and not care.direct
        if stalled or (step.error > height and not care.exact):
            # Perched pockets that spill into each other can defeat multigrid, and magnify a loose solve's error.
            stale = hierarchy is not None and jacobian.hierarchy is hierarchy
            care = replace(care, exact=True, direct=care.direct or (stalled and not stale))
            jacobian, hierarchy = None if stalled else jacobian, None
            continue
        u = u + step.change
        if equations.tilted:
            u = np.where(roles.dry, np.maximum(u, -equations.mesh.drop), u)
        u = np.where(roles.seeping, -equations.need(u, roles) / equations.diagonal, u) * equations.free
        flips = switches & np.where(wet, u < 0, u > 0)
        before, equations = equations, update(equations, u)
        linear = equations is before and not equations.tilted
        error = max(step.error, 0 if linear else abs(step.change).max(), abs(u[flips]).max(initial=0))
        if not np.isfinite(error):
            break
        solution = Solution(site, equations, u)
        if error <= tolerance and (rough or solution.balanced):
            return solution
        hierarchy = None if step.slow else jacobian.hierarchy
        if flips.any() or step.slow or not linear:
            jacobian = None
        if flips.any():
            u, wet = flipper.apply(equations, u, wet, flips)
        exact = care.exact or flipper.repeats > 0 or count > PATIENCE
        care = Care(exact, care.direct, timid=count // PATIENCE % 2 == 1 and error > ROUGH * height)
        reduction = 0.03 if flips.sum() > 20 or not linear else 1e-3 if flips.any() else 1e-6
        if error <= tolerance:  # the heads have settled, but not yet the flows in the most open ground
            enough = min(enough, step.error / 10)
    raise SolveError("The flow did not settle: try another mesh size.")
