"""From a surrogate's answer to the full model's best fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.errors import SolveError
from seeplab.execution.progress import Progress
from seeplab.inversion.emulator import SPACING, Emulator, on_scale
from seeplab.inversion.problem import ForwardModel, InverseProblem, TrainingPoint, training_point
from seeplab.inversion.trend import Trend

MAX_RUNS = 15
_TOLERANCE, _FINE_TOLERANCE = 1.0, 0.02  # gains in χ²: a step of one standard deviation, and one of a seventh
_DETERMINED_SD, _VISIBLE_CHANGE = (
    0.35,
    0.01,
)  # in ln k: a standard deviation that holds k within a factor of 2, and a visible change
_SHORT_STEP = 0.05  # a step over which the emulator's derivatives can stand in for the model's
REFINING = "Refining on the finite-element model"
_LARGE_CHANGE, _GAUSS_NEWTON_RESTARTS = 0.05, 2
_REGULARISATION = (
    0.5  # towards the middle of the ranges: enough to choose among equal fits, too little to bias a determined one
)


@dataclass(frozen=True, eq=False)
class Refinement:
    training_points: tuple[TrainingPoint, ...]
    best: TrainingPoint
    converged: bool
    failed: tuple[Floats, ...]
    """The points at which the model had no solution."""


def refine(
    problem: InverseProblem, trend: Trend, forward: ForwardModel, known: Sequence[TrainingPoint], progress: Progress
) -> Refinement:
    """Go to the emulator's optimum, run the model there and correct the emulator, until the noise is reached.

    It starts from the best of the `known` runs. Near the best run this is the Gauss-Newton method, and further out the
    surrogate supplies the curvature. A worse run still teaches the emulator, so the step is cut only after two in a
    row, one too close to learn from, or one without a solution.
    The surrogate's curvature may be wrong along a thin ridge, so the plain tangent is asked too before stopping.
    Derivatives cost as much as a run, so a run with no more misfit than noise leaves is first judged without them.
    """
    space, probes = problem.space, problem.probes
    expected_misfit = max((~problem.dry).sum() - len(space), _FINE_TOLERANCE)
    training_points, best = list(known), min(known, key=lambda each: float(problem.misfit(each.values)))
    failed: list[Floats] = []
    trust_radius, rejections, restarts = 1.0, 0, _GAUSS_NEWTON_RESTARTS
    while True:
        exhausted = len(training_points) + len(failed) - len(known) + 1 >= MAX_RUNS
        emulator, u, converged = _proposal(problem, trend, best, training_points, trust_radius)
        if (
            converged
            and restarts
            and not (exhausted or failed)
            and (further := _gauss_newton_point(problem, best)) is not None
        ):
            u, converged, trust_radius, rejections, restarts = further, False, 1.0, -1, restarts - 1
        if converged or exhausted:
            return Refinement(tuple(training_points), best, converged, tuple(failed))
        progress(0, 0, REFINING)
        misfit, step = problem.misfit(best.values), float(abs(u - best.u).max())
        try:
            last = replace(emulator.linearised_at(u), values=forward.evaluate(space.named(u), probes))
            good_enough = problem.misfit(last.values) < min(
                misfit, expected_misfit if step < _SHORT_STEP else _FINE_TOLERANCE
            )
            if good_enough and _is_final(problem, trend, last, training_points):
                return Refinement((*training_points, last), last, True, tuple(failed))
            training_points.append(training_point(forward, space, probes, u))
        except SolveError:
            failed.append(u)
            trust_radius = step / 3
            continue
        if problem.misfit(training_points[-1].values) < misfit:
            best, rejections, trust_radius = training_points[-1], 0, max(trust_radius, 2 * step)
        elif (rejections := rejections + 1) > 1 or step < SPACING:
            trust_radius = step / 3


def _proposal(
    problem: InverseProblem,
    trend: Trend,
    best: TrainingPoint,
    training_points: list[TrainingPoint],
    trust_radius: float,
) -> tuple[Emulator, Floats, bool]:
    """The corrected emulator, its optimum, and whether a step there would gain less than the noise."""
    emulator = Emulator.of(trend, problem.logged, [best, *(each for each in reversed(training_points) if each.exact)])
    u, misfit = (
        optimum(problem, emulator, best.u, problem.noise.whitener, trust_radius),
        float(problem.misfit(best.values)),
    )
    left = float(problem.misfit(emulator(u[None])[0]))
    gain = (misfit - left) / max(1, left / len(problem.sd))
    return (
        emulator,
        u,
        gain < (_FINE_TOLERANCE if _moves_a_determined_unknown(problem, best, u, _VISIBLE_CHANGE) else _TOLERANCE),
    )


def _is_final(problem: InverseProblem, trend: Trend, last: TrainingPoint, training_points: list[TrainingPoint]) -> bool:
    return _proposal(problem, trend, last, training_points, 1.0)[2] and _gauss_newton_point(problem, last) is None


def _gauss_newton_point(problem: InverseProblem, best: TrainingPoint) -> Floats | None:
    """The Gauss-Newton point, if it promises a better fit and quite another value of an unknown that is held."""
    tangent = Emulator.of(Trend.plane(best.u, *on_scale(best, problem.logged)), problem.logged)
    u, misfit = optimum(problem, tangent, best.u, problem.noise.whitener), float(problem.misfit(best.values))
    promising = misfit - problem.misfit(tangent(u[None])[0]) > max(misfit / 2, _FINE_TOLERANCE)
    return u if promising and _moves_a_determined_unknown(problem, best, u, _LARGE_CHANGE) else None


def _moves_a_determined_unknown(problem: InverseProblem, best: TrainingPoint, u: Floats, change: float) -> bool:
    """Whether a step to `u` changes an unknown that the readings hold by so much."""
    whitened, scale = problem.noise.whitener @ best.jacobian, np.where(problem.space.logged, problem.space.spans, 1)
    sd = np.sqrt(np.diag(np.linalg.inv(whitened.T @ whitened + _REGULARISATION**2 * np.eye(len(u)))))
    return bool(((sd * scale < _DETERMINED_SD) & (abs(u - best.u) * scale > change)).any())


def optimum(
    problem: InverseProblem, emulator: Emulator, start: Floats, whitener: Floats, trust_radius: float = 1.0
) -> Floats:
    """The emulator's least-squares point within `trust_radius` of `start`, for the errors times `whitener`."""
    from scipy.optimize import least_squares

    size = len(start)

    def residuals(u: Floats) -> Floats:
        return np.r_[whitener @ problem.errors(emulator(u[None])[0]), _REGULARISATION * (u - 0.5)]

    def jacobian(u: Floats) -> Floats:
        at = emulator.linearised_at(u)
        counts = ~problem.dry | (at.values > problem.target)
        return np.vstack([whitener @ (at.jacobian * counts[:, None]), _REGULARISATION * np.eye(size)])

    low, high = np.maximum(start - trust_radius, 0), np.minimum(start + trust_radius, 1)
    found = least_squares(residuals, start, jacobian, (low, high), ftol=1e-9, xtol=1e-9, gtol=None, max_nfev=150)
    return np.where(found.x < 1e-6, 0, np.where(found.x > 1 - 1e-6, 1, found.x))
