"""Iterate on the set of wet nodes until it stops changing. For one wet set the equations are linear."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats, Ints, Mask
from seeplab.discretize.cross_terms import is_tilted
from seeplab.errors import SolveError
from seeplab.flow.numerics.hierarchies import Grids
from seeplab.flow.numerics.krylov import RESTART, Step
from seeplab.flow.numerics.newton import Jacobian
from seeplab.flow.numerics.relaxation import Relaxation
from seeplab.flow.numerics.tilted import Damping, TiltedJacobian
from seeplab.flow.problem import FlowProblem, Roles
from seeplab.mesh.elements import Mesh
from seeplab.results.solution import Solution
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
RUNAWAY = 1e3
"""A pump that takes more than can reach it has no solution, and draws the heads down by so many model heights."""


class _WetSet:
    """Changes the wet set, and sees to it that it does not go round in a cycle."""

    def __init__(self, problem: FlowProblem) -> None:
        self.seen, self.random = Counter[int](), np.random.default_rng(0)
        self.repeats = 0
        self.switches = problem.drains | (problem.boundary.exposed & problem.free)
        self._relaxation: Relaxation | None = None

    def balance(self, problem: FlowProblem, u: Floats, changed: Ints | None = None) -> Floats:
        if u.any() and not problem.confined:
            if not self._relaxation or self._relaxation.problem is not problem:
                self._relaxation = Relaxation(problem)
            u = self._relaxation(u, changed)
        self.wet = u >= 0
        return u

    def wrong(self, u: Floats) -> Mask:
        return self.switches & ((self.wet & (u < 0)) | (~self.wet & (u > 0)))

    def flip(self, problem: FlowProblem, u: Floats, flips: Mask) -> Floats:
        self.seen[label := hash(self.wet.tobytes())] += 1
        self.repeats = max(self.repeats, self.seen[label] - 1)
        if self.repeats or problem.confined:
            self.wet = self.wet ^ (flips & (self.random.random(len(u)) < 0.5) if self.repeats > 1 else flips)
            return u
        # A node that has just filled holds its surplus as a saturation, which is far more than the pressure it makes.
        filled, u = np.flatnonzero(flips & ~self.wet & problem.drains), u.copy()
        u[filled] *= problem.fall[filled] / problem.diagonal[filled]
        return self.balance(problem, u, np.flatnonzero(flips))


class _Steps:
    """The linear solves, made with no more care than the site has been found to need."""

    def __init__(self, problem: FlowProblem, tolerance: float) -> None:
        self.grids, self.height = Grids(problem.mesh), problem.mesh.height
        self.wet_set = _WetSet(problem)
        self.jacobian: Jacobian | None = None
        self.reduction, self.enough = LOOSE, tolerance / 4
        self.exact = False
        """Tight linear solves, even while the wet set moves."""
        self.direct = False
        """A factorisation, where it is affordable."""

    def take(self, problem: FlowProblem, roles: Roles, u: Floats) -> tuple[Floats, Step] | None:
        """The next state and the step to it, or None if that must be taken again, with more care."""
        reused, rhs = self.jacobian is not None, -problem.residual(u, roles)
        jacobian = self.jacobian = self.jacobian or Jacobian(problem, roles, self.grids, self.direct)
        step = jacobian.step(rhs, TIGHT if self.exact else self.reduction, self.enough)
        stale = self.grids.current is not None and (reused or not self.grids.new)
        # Perched pockets that spill into each other can defeat multigrid, and magnify a loose solve's error.
        wild = not step.error <= self.height
        stalled = not self.direct and (step.cycles > RESTART or (wild and self.exact and (stale or problem.confined)))
        failed = stalled or (wild and not self.exact)
        if failed:
            self.exact, self.direct = True, self.direct or (stalled and not stale)
        if stalled or step.slow:
            self.jacobian = None
            self.grids.discard()
        return None if failed else (jacobian.moved(u, rhs, step.change), step)

    def go_on(self, problem: FlowProblem, u: Floats, flips: Mask, count: int, linear: bool) -> Floats:
        """The state from which to take the next step, after `count` of them have led to `u`."""
        if flips.any():
            u = self.wet_set.flip(problem, u, flips)
        if flips.any() or not linear:
            self.jacobian = None
        self.exact = self.exact or self.wet_set.repeats > 0 or count > PATIENCE
        self.reduction = LOOSE if flips.sum() > FEW or not linear else CLOSE if flips.any() else TIGHT
        return u


class _TiltedSteps(_Steps):
    """Damped Newton steps. Dry nodes magnify the error of a linear solve, so none is loose."""

    def __init__(self, problem: FlowProblem, tolerance: float) -> None:
        super().__init__(problem, tolerance)
        self.damping = Damping(len(problem.free))

    def take(self, problem: FlowProblem, roles: Roles, u: Floats) -> tuple[Floats, Step] | None:
        jacobian = TiltedJacobian(problem, roles, u, self.grids, self.direct, self.damping)
        step = jacobian.step(rhs := -problem.residual(u, roles), CLOSE, self.enough / 100)
        if step.cycles > RESTART and step.reduction > LOOSE and not self.direct:
            self.direct = self.grids.new or self.grids.current is None
            self.grids.discard()
            return None
        moved, undamped = jacobian.moved(u, rhs, step.change), step.change * jacobian.held_back
        length = self.damping.length()
        self.next = jacobian.across(u + length * (moved - u))
        self.damping.follow(length * step.change, self.next - u, abs(undamped))
        return moved, replace(step, change=undamped)

    def go_on(self, problem: FlowProblem, u: Floats, flips: Mask, count: int, linear: bool) -> Floats:
        self.wet_set.wet = self.next >= 0
        return self.next


def _unsettled(site: Site, mesh: Mesh, errors: Floats) -> SolveError:
    x, y, z = mesh.points[np.nan_to_num(errors, nan=np.inf).argmax()]
    remedy = "Set mesh.refine a tenth higher or lower, or bring the conductivities that meet there closer together"
    if is_tilted(site):
        remedy += ", or those along and across the beds"
    return SolveError(f"The flow did not settle near x = {x:.1f}, y = {y:.1f}, z = {z:.1f} m. {remedy}.")


@np.errstate(over="ignore", invalid="ignore")  # an iteration that diverges ends in the error below
def iterate(
    site: Site,
    problem: FlowProblem,
    u: Floats,
    update: Callable[[FlowProblem, Floats], FlowProblem],
    rough: bool = False,
) -> Solution:
    """From the state `u`. `update` gives the equations at a state: the same object if they are linear."""
    tolerance = (ROUGH if rough else HEAD_TOLERANCE) * problem.mesh.height
    steps = (_TiltedSteps if problem.tilted else _Steps)(problem, tolerance)
    u = steps.wet_set.balance(problem, u)
    errors: Floats = np.zeros(len(u))
    for count in range(MAX_ITERATIONS):
        if not (taken := steps.take(problem, problem.roles(steps.wet_set.wet), u)):
            continue
        u, step = taken
        flips, before, problem = steps.wet_set.wrong(u), problem, update(problem, u)
        linear, errors = problem is before and not problem.tilted, abs(step.change)
        error = max(step.error, 0 if linear else errors.max(), abs(u[flips]).max(initial=0))
        if not np.isfinite(error):
            break
        if u.min() < -RUNAWAY * problem.mesh.height and (count > PATIENCE or not flips.any()):
            Solution(site, problem, u).checked()
        if error <= tolerance:
            solution = Solution(site, problem, u)
            if rough or solution.balanced:
                return solution
            steps.enough = min(steps.enough, step.error / 10)  # the flows in the most open ground have yet to settle
        u = steps.go_on(problem, u, flips, count, linear)
    raise _unsettled(site, problem.mesh, errors)
