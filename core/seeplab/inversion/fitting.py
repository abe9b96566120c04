"""How the fit is found."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from seeplab.arrays import Floats
from seeplab.execution.progress import SILENT, Progress
from seeplab.inversion.emulator import SPACING, Emulator
from seeplab.inversion.fit import Fit, Method
from seeplab.inversion.problem import Anchor, Forward, Problem, anchor
from seeplab.inversion.trend import Readings, Trend
from seeplab.optimizers.search import Search, minimize
from seeplab.surrogates.registry import Surrogate

MAX_RUNS = 15
_WORTHWHILE = 0.1  # a smaller gain in χ² moves the fit by less than a third of its standard deviation
_PULL = 0.5  # towards the middle of the ranges: enough to choose among equal fits, too little to bias a determined one


def search(problem: Problem, surrogate: Surrogate, method: Method) -> Search:
    readings, size = Readings(surrogate, problem), len(problem.space)
    return minimize(
        method.optimizer,
        lambda u: problem.misfit(readings(u)),
        np.zeros(size),
        np.ones(size),
        method.budget,
        method.seed,
    )


def fit(
    problem: Problem,
    method: Method,
    surrogate: Surrogate,
    process: Surrogate,
    forward: Forward | None,
    progress: Progress = SILENT,
) -> Fit:
    """Search `surrogate`, then refine with `forward`, or else on the Gaussian `process` alone."""
    progress(0, 0, f"Searching with {method.name}")
    found, trend = search(problem, surrogate, method), Trend.of(process, problem)
    promised = Readings(surrogate, problem)(found.x[None])[0]
    if forward is None:
        emulator = Emulator.of(trend, problem.logged)
        noise = np.hypot(problem.sd, emulator.sd(found.x[None])[0])
        best = emulator.anchor(optimum(problem, emulator, found.x, 1 / noise))
        return Fit(problem, method, found, promised, trend, (), best, settled=True)

    def run(u: Floats) -> Anchor:
        progress(0, 0, "Refining on the finite-element model")
        return anchor(forward, problem.space, problem.probes, u)

    return Fit(problem, method, found, promised, trend, *_refine(problem, trend, run, found.x))


def _refine(
    problem: Problem, trend: Trend, run: Callable[[Floats], Anchor], start: Floats
) -> tuple[tuple[Anchor, ...], Anchor, bool]:
    """Run the model, correct the emulator with that run, and go to the emulator's optimum, until the noise is reached.

    Near the best run this is the Gauss-Newton method, and further out the surrogate supplies the curvature. A worse run
    still teaches the emulator, so the step is cut only after two in a row, or one too close to learn from.
    """
    anchors = [best := run(start)]
    reach, failures = 1.0, 0
    while True:
        emulator = Emulator.of(trend, problem.logged, [best, *reversed(anchors)])
        u = optimum(problem, emulator, best.u, 1 / problem.sd, reach)
        misfit = problem.misfit(best.values)
        settled = misfit - problem.misfit(emulator(u[None])[0]) < _WORTHWHILE * max(1, misfit / len(problem.sd))
        if settled or len(anchors) == MAX_RUNS:
            return tuple(anchors), best, bool(settled)
        anchors.append(run(u))
        step = float(abs(u - best.u).max())
        if problem.misfit(anchors[-1].values) < misfit:
            best, failures, reach = anchors[-1], 0, max(reach, 2 * step)
        elif (failures := failures + 1) > 1 or step < SPACING:
            reach = step / 3


def optimum(problem: Problem, emulator: Emulator, start: Floats, weights: Floats, reach: float = 1.0) -> Floats:
    """The emulator's least-squares point within `reach` of `start`."""
    size = len(start)

    def residuals(u: Floats) -> Floats:
        return np.r_[problem.errors(emulator(u[None])[0]) * weights, _PULL * (u - 0.5)]

    def jacobian(u: Floats) -> Floats:
        at = emulator.anchor(u)
        counts = ~problem.dry | (at.values > problem.measured)
        return np.vstack([at.jacobian * (weights * counts)[:, None], _PULL * np.eye(size)])

    low, high = np.maximum(start - reach, 0), np.minimum(start + reach, 1)
    found = least_squares(residuals, start, jacobian, (low, high), ftol=1e-9, xtol=1e-9, gtol=None, max_nfev=150)
    return np.where(found.x < 1e-6, 0, np.where(found.x > 1 - 1e-6, 1, found.x))
