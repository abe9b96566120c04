"""Iterate on the set of wet nodes until it stops changing. There is nothing to tune.

For one wet set the equations are linear. A node that is wrongly dry acts as a drain, and can send the next solve far
astray, so between solves each node is first balanced against its neighbours. That costs little and halves the solves.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.errors import SolveError
from seeplab.flow.equations import Equations
from seeplab.flow.newton import Jacobian
from seeplab.flow.solution import Solution
from seeplab.site.site import Site

MAX_ITERATIONS = 300
HEAD_TOLERANCE = 1e-7
"""As a part of the model's height."""
ROUGH = 3e-3
"""The same for a solution that only serves as a first guess."""
SWEEPS = 4
PATIENCE = 40
"""After this many iterations every solve is exact, in case it is their error that keeps the wet set moving."""


def _relaxed(equations: Equations, u: Floats) -> Floats:
    """Nonlinear Jacobi sweeps. They leave cross terms out, which could make them diverge."""
    exposed, drains, pressure = equations.boundary.exposed, equations.drains, equations.boundary.pressure
    wet_slope = equations.stiffness.diagonal() + np.finfo(float).tiny
    dry_slope = np.where(drains, equations.fall + equations.soaks, wet_slope)
    base = equations.outflow(pressure, np.ones(len(u))) - equations.source
    u = np.where(drains, np.maximum(u, -equations.mesh.drop), u) * equations.free
    for _ in range(SWEEPS):
        p, short = np.where(np.where(u < 0, drains, exposed), 0, u), np.minimum(u, 0) * drains
        others = equations.stiffness @ p - wet_slope * p
        others[:-1] -= (equations.fall * short)[1:]
        surplus = -equations.spilled(others) - base
        u = surplus / np.where(surplus < 0, dry_slope, wet_slope) * equations.free
    return u


def _guess(equations: Equations, u: Floats, wetted: Mask) -> Floats:
    """A node that has just filled holds its surplus as a saturation, which is far more than the pressure it makes."""
    return _relaxed(equations, np.where(wetted & equations.drains, u * equations.fall / equations.diagonal, u))


def iterate(
    site: Site, equations: Equations, u: Floats, update: Callable[[Equations, Floats], Equations], rough: bool = False
) -> Solution:
    """From the state `u`. `update` gives the equations at a state: the same object if they are linear."""
    tolerance = (ROUGH if rough else HEAD_TOLERANCE) * np.ptp(equations.mesh.points[:, 2])
    switches = equations.drains | (equations.boundary.exposed & equations.free)
    relaxes = not equations.saturated and equations.conductance.cross is None
    u = _relaxed(equations, u) if relaxes and u.any() else u
    wet, jacobian, hierarchy, reduction, enough = u >= 0, None, None, 0.03, tolerance / 4
    seen, random, repeats = Counter[int](), np.random.default_rng(0), 0
    for count in range(MAX_ITERATIONS):
        roles = equations.roles(wet)
        jacobian = jacobian or Jacobian(equations, roles, hierarchy)
        step = jacobian.step(-equations.need(u, roles), reduction, enough)
        u = u + step.change
        u = np.where(roles.seeping, -equations.need(u, roles) / equations.diagonal, u) * equations.free
        flips = switches & np.where(wet, u < 0, u > 0)
        before, equations = equations, update(equations, u)
        linear = equations is before
        error = max(step.error, 0 if linear else abs(step.change).max(), abs(u[flips]).max(initial=0))
        if not np.isfinite(error):
            break
        if error <= tolerance and (rough or Solution(site, equations, u).balanced):
            return Solution(site, equations, u)
        hierarchy = None if step.slow else jacobian.hierarchy
        if flips.any() or step.slow or not linear:
            jacobian = None
        if flips.any():
            seen[label := hash(wet.tobytes())] += 1
            repeats = max(repeats, seen[label] - 1)
        if flips.any() and relaxes and not repeats:
            u = _guess(equations, u, flips & ~wet)
            wet = u >= 0
        else:  # changing only some of the nodes breaks a cycle
            wet = wet ^ (flips & (random.random(len(u)) < 0.5) if repeats > 1 else flips)
        reduction = 1e-6 if repeats or count > PATIENCE else 0.03 if flips.sum() > 20 or not linear else 1e-3
        enough = min(enough, step.error / 30) if error <= tolerance else enough
    raise SolveError(f"The flow did not settle in {MAX_ITERATIONS} iterations: try another mesh size.")
