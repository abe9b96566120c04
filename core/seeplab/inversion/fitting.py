"""How the fit is found."""

from dataclasses import replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.execution.progress import SILENT, Progress
from seeplab.inversion.emulator import SPACING, Emulator, on_scale
from seeplab.inversion.fit import Fit, Method
from seeplab.inversion.problem import Anchor, Forward, Problem, anchor
from seeplab.inversion.trend import Readings, Trend
from seeplab.optimizers.search import Search, minimize
from seeplab.surrogates.registry import Surrogate

MAX_RUNS = 15
_NOISE, _TRIFLE = 1.0, 0.02  # gains in χ²: a step of one standard deviation, and one of a seventh
_SHARP, _VISIBLE = 0.35, 0.01  # in ln k: a standard deviation that holds k within a factor of 2, and a visible change
_SHORT = 0.05  # a step over which the emulator's derivatives can stand in for the model's
_REFINING = "Refining on the finite-element model"
_FAR, _SECOND_OPINIONS = 0.05, 2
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
    found: Search,
    surrogate: Surrogate,
    process: Surrogate,
    forward: Forward | None,
    progress: Progress = SILENT,
) -> Fit:
    """Refine what was `found` on `surrogate` with `forward`, or else on the Gaussian `process` alone."""
    trend = Trend.of(process, problem)
    promised = Readings(surrogate, problem)(found.x[None])[0]
    if forward is None:
        emulator = Emulator.of(trend, problem.logged)
        noise = np.hypot(problem.sd, emulator.sd(found.x[None])[0])
        best = emulator.anchor(optimum(problem, emulator, found.x, 1 / noise))
        return Fit(problem, method, found, promised, trend, (), best, settled=True)
    return Fit(problem, method, found, promised, trend, *_refine(problem, trend, forward, found.x, progress))


def with_exact_slopes(fit: Fit, forward: Forward | None) -> Fit:
    """The fit with the full model's derivatives at its best point, if the refinement ended without them."""
    if forward is None or fit.best.exact:
        return fit
    best = anchor(forward, fit.problem.space, fit.problem.probes, fit.best.u)
    return replace(fit, anchors=(*fit.anchors[:-1], best), best=best)


def _refine(
    problem: Problem, trend: Trend, forward: Forward, start: Floats, progress: Progress
) -> tuple[tuple[Anchor, ...], Anchor, bool]:
    """Run the model, correct the emulator with that run, and go to the emulator's optimum, until the noise is reached.

    Near the best run this is the Gauss-Newton method, and further out the surrogate supplies the curvature. A worse run
    still teaches the emulator, so the step is cut only after two in a row, or one too close to learn from.
    The surrogate's curvature may be wrong along a thin ridge, so the plain tangent is asked too before stopping.
    Derivatives cost as much as a run, so a run with no more misfit than noise leaves is first judged without them.
    """
    space, probes, ordinary = problem.space, problem.probes, max((~problem.dry).sum() - len(start), _TRIFLE)
    progress(0, 0, _REFINING)
    anchors = [best := anchor(forward, space, probes, start)]
    reach, failures, opinions = 1.0, 0, _SECOND_OPINIONS
    while True:
        emulator, u, settled = _proposal(problem, trend, best, anchors, reach)
        if settled and opinions and len(anchors) < MAX_RUNS and (further := _second_opinion(problem, best)) is not None:
            u, settled, reach, failures, opinions = further, False, 1.0, -1, opinions - 1
        if settled or len(anchors) == MAX_RUNS:
            return tuple(anchors), best, settled
        progress(0, 0, _REFINING)
        misfit, step = problem.misfit(best.values), float(abs(u - best.u).max())
        last = replace(emulator.anchor(u), values=forward.evaluate(space.named(u), probes))
        within_noise = problem.misfit(last.values) < min(misfit, ordinary if step < _SHORT else _TRIFLE)
        if within_noise and _is_final(problem, trend, last, anchors):
            return (*anchors, last), last, True
        anchors.append(anchor(forward, space, probes, u))
        if problem.misfit(anchors[-1].values) < misfit:
            best, failures, reach = anchors[-1], 0, max(reach, 2 * step)
        elif (failures := failures + 1) > 1 or step < SPACING:
            reach = step / 3


def _proposal(
    problem: Problem, trend: Trend, best: Anchor, anchors: list[Anchor], reach: float
) -> tuple[Emulator, Floats, bool]:
    """The corrected emulator, its optimum, and whether a step there would gain less than the noise."""
    emulator = Emulator.of(trend, problem.logged, [best, *reversed(anchors)])
    u, misfit = optimum(problem, emulator, best.u, 1 / problem.sd, reach), float(problem.misfit(best.values))
    gain = (misfit - float(problem.misfit(emulator(u[None])[0]))) / max(1, misfit / len(problem.sd))
    return emulator, u, gain < (_TRIFLE if _shows(problem, best, u, _VISIBLE) else _NOISE)


def _is_final(problem: Problem, trend: Trend, last: Anchor, anchors: list[Anchor]) -> bool:
    return _proposal(problem, trend, last, anchors, 1.0)[2] and _second_opinion(problem, last) is None


def _second_opinion(problem: Problem, best: Anchor) -> Floats | None:
    """The Gauss-Newton point, if it promises a better fit and quite another value of an unknown that is held."""
    tangent = Emulator.of(Trend.plane(best.u, *on_scale(best, problem.logged)), problem.logged)
    u, misfit = optimum(problem, tangent, best.u, 1 / problem.sd), float(problem.misfit(best.values))
    promising = misfit - problem.misfit(tangent(u[None])[0]) > max(misfit / 2, _TRIFLE)
    return u if promising and _shows(problem, best, u, _FAR) else None


def _shows(problem: Problem, best: Anchor, u: Floats, change: float) -> bool:
    """Whether a step to `u` changes an unknown that the readings hold by so much."""
    slopes, scale = best.jacobian / problem.sd[:, None], np.where(problem.space.logged, problem.space.spans, 1)
    sd = np.sqrt(np.diag(np.linalg.inv(slopes.T @ slopes + _PULL**2 * np.eye(len(u)))))
    return bool(((sd * scale < _SHARP) & (abs(u - best.u) * scale > change)).any())


def optimum(problem: Problem, emulator: Emulator, start: Floats, weights: Floats, reach: float = 1.0) -> Floats:
    """The emulator's least-squares point within `reach` of `start`."""
    from scipy.optimize import least_squares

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
