"""Rule out the draws for which the site has no solution, as when a well cannot yield the rate that it was pumped at."""

import numpy as np

from seeplab.arrays import Floats, Mask
from seeplab.errors import DryWellError, SolveError
from seeplab.inversion.fit import Fit
from seeplab.inversion.problem import ForwardModel

_MAX_RUNS = 12
_HARD_MARGIN_COST = 1e5  # the classifier's C, which lets the margin close to a few thousandths of a range


def feasible(fit: Fit, draws: Floats, forward: ForwardModel | None) -> Mask:
    """Return which `draws` lie on the solvable side of a plane between the points with and without a solution.

    The plane is a linear support vector classifier. Each further run is at the draw nearest to it, which bisects the
    draws that are still undecided. Nothing is ruled out unless a well runs dry at some draw: a solver that merely fails
    says nothing about the ground.
    """
    everything = np.ones(len(draws), bool)
    if forward is None or not len(fit.solve_record.failed):
        return everything
    from sklearn.svm import SVC

    problem, solve_record = fit.problem, fit.solve_record.adding(solved=[each.u for each in fit.training_points])
    untried, any_failed = everything.copy(), False
    for run in range(_MAX_RUNS + 1):
        labels = np.repeat([True, False], [len(solve_record.solved), len(solve_record.failed)])
        plane = SVC(kernel="linear", C=_HARD_MARGIN_COST)
        margins = plane.fit(np.vstack([solve_record.solved, solve_record.failed]), labels).decision_function(draws)
        if run == _MAX_RUNS or (run and not any_failed and margins.min() > 0):
            break
        index = np.where(untried, abs(margins) if any_failed else margins, np.inf).argmin()
        untried[index] = False
        try:
            forward.evaluate(problem.space.named(draws[index]), problem.probes)
            solve_record = solve_record.adding(solved=[draws[index]])
        except DryWellError:
            solve_record, any_failed = solve_record.adding(failed=[draws[index]]), True
        except SolveError:
            continue
    kept = margins > 0
    return kept if any_failed and kept.any() else everything
