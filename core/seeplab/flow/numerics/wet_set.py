"""Iterate on the set of wet nodes until it stops changing. For one wet set the equations are linear."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.errors import SolveError
from seeplab.flow.equations import Equations, Roles
from seeplab.flow.numerics.hierarchies import Grids
from seeplab.flow.numerics.krylov import RESTART, Step
from seeplab.flow.numerics.newton import Care, Jacobian
from seeplab.flow.numerics.relaxation import Relaxation
from seeplab.flow.solution import Solution
from seeplab.mesh.elements import Mesh
from seeplab.site.site import Site

MAX_ITERATIONS = 300
HEAD_TOLERANCE = 1e-7
"""As a part of the model's height."""
ROUGH = 3e-3
"""The same for a solution that only serves as a first guess."""
PATIENCE = 25
"""After this many iterations every solve is exact, in case it is their error that keeps the wet set moving."""
LOOSE, CLOSE, TIGHT = 0.05, 1e-4, 1e-6
"""How far a linear solve reduces the error: while many nodes still change sides, while a few do, and once none does."""
FEW = 30


class _WetSet:
    """Changes the wet set, and sees to it that it does not go round in a cycle."""

    def __init__(self, equations: Equations) -> None:
        self.seen, self.random = Counter[int](), np.random.default_rng(0)
        self.repeats = 0
        self.switches = equations.drains | (equations.boundary.exposed & equations.free)
        self._relaxation: Relaxation | None = None

    def balance(self, equations: Equations, u: Floats, changed: Ints | None = None) -> Floats:
        if u.any() and not equations.saturated:
            if not self._relaxation or self._relaxation.equations is not equations:
                self._relaxation = Relaxation(equations)
            u = self._relaxation(u, changed)
        self.wet = u >= 0
        return u

    def wrong(self, u: Floats) -> Mask:
        return self.switches & ((self.wet & (u < 0)) | (~self.wet & (u > 0)))

    def flip(self, equations: Equations, u: Floats, flips: Mask) -> Floats:
        self.seen[label := hash(self.wet.tobytes())] += 1
        self.repeats = max(self.repeats, self.seen[label] - 1)
        if self.repeats or equations.saturated:
            self.wet = self.wet ^ (flips & (self.random.random(len(u)) < 0.5) if self.repeats > 1 else flips)
            return u
        # A node that has just filled holds its surplus as a saturation, which is far more than the pressure it makes.
        filled, u = np.flatnonzero(flips & ~self.wet & equations.drains), u.copy()
        u[filled] *= equations.fall[filled] / equations.diagonal[filled]
        return self.balance(equations, u, np.flatnonzero(flips))


class _Steps:
    """The linear solves, made with no more care than the site has been found to need."""

    def __init__(self, mesh: Mesh, tolerance: float) -> None:
        self.grids, self.height = Grids(mesh), mesh.height
        self.jacobian: Jacobian | None = None
        self.care, self.reduction, self.enough = Care(), LOOSE, tolerance / 4

    def take(self, equations: Equations, roles: Roles, u: Floats) -> tuple[Floats, Step] | None:
        """The next state and the step to it, or None if that must be taken again, with more care."""
        care, reused, rhs = self.care, self.jacobian is not None, -equations.need(u, roles)
        jacobian = self.jacobian = self.jacobian or Jacobian(equations, roles, u, self.grids, care)
        step = jacobian.step(rhs, TIGHT if care.exact else self.reduction, self.enough)
        # Perched pockets that spill into each other can defeat multigrid, and magnify a loose solve's error.
        stalled = step.cycles > RESTART and not care.direct
        failed = stalled or (step.error > self.height and not care.exact)
        if failed:
            stale = self.grids.current is not None and (reused or not self.grids.new)
            self.care = replace(care, exact=True, direct=care.direct or (stalled and not stale))
        if stalled or step.slow:
            self.jacobian = None
            self.grids.discard()
        return None if failed else (jacobian.moved(u, rhs, step.change), step)

    def adjust(self, count: int, flips: int, linear: bool, cycling: bool, error: float) -> None:
        """To what the last of `count` steps has shown."""
        if flips or not linear:
            self.jacobian = None
        timid = count // PATIENCE % 2 == 1 and error > ROUGH * self.height
        self.care = Care(self.care.exact or cycling or count > PATIENCE, self.care.direct, timid)
        self.reduction = LOOSE if flips > FEW or not linear else CLOSE if flips else TIGHT


@np.errstate(over="ignore", invalid="ignore")  # an iteration that diverges ends in the error below
def iterate(
    site: Site, equations: Equations, u: Floats, update: Callable[[Equations, Floats], Equations], rough: bool = False
) -> Solution:
    """From the state `u`. `update` gives the equations at a state: the same object if they are linear."""
    tolerance = (ROUGH if rough else HEAD_TOLERANCE) * equations.mesh.height
    wet_set, steps = _WetSet(equations), _Steps(equations.mesh, tolerance)
    u = wet_set.balance(equations, u)
    for count in range(MAX_ITERATIONS):
        if not (taken := steps.take(equations, equations.roles(wet_set.wet), u)):
            continue
        u, step = taken
        flips, before, equations = wet_set.wrong(u), equations, update(equations, u)
        linear = equations is before and not equations.tilted
        error = max(step.error, 0 if linear else abs(step.change).max(), abs(u[flips]).max(initial=0))
        if not np.isfinite(error):
            break
        if error <= tolerance:
            solution = Solution(site, equations, u)
            if rough or solution.balanced:
                return solution
            steps.enough = min(steps.enough, step.error / 10)  # the flows in the most open ground have yet to settle
        if flips.any():
            u = wet_set.flip(equations, u, flips)
        steps.adjust(count, int(flips.sum()), linear, wet_set.repeats > 0, error)
    raise SolveError("The flow did not settle: try another mesh size.")
