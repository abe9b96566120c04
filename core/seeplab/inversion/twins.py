"""Twin tests: readings made from a known truth, against which an inversion can be judged."""

from dataclasses import dataclass, replace

import numpy as np

from seeplab.arrays import Floats
from seeplab.inversion.problem import Problem
from seeplab.inversion.result import Inversion


def twin(problem: Problem, exact: Floats, rng: np.random.Generator) -> Problem:
    """The problem with noisy readings of `exact`. An output on a log scale keeps its relative standard deviation."""
    observations = []
    for each, column, value in zip(problem.observations, problem.columns, exact, strict=True):
        sd = float(each.sd * value / each.value if column.log and each.value > 0 else each.sd)
        read, floor = float(rng.normal(value, sd)), -np.inf if column.dry_below is None else column.dry_below
        observations.append(replace(each, value=max(read, floor), sd=sd, dry=read <= floor, synthetic=True))
    return replace(problem, observations=tuple(observations))


@dataclass(frozen=True, eq=False)
class BlindTest:
    truth: dict[str, float]
    inversion: Inversion

    @property
    def held(self) -> dict[str, bool]:
        """Whether each interval holds the truth."""
        return {e.column.name: e.low <= self.truth[e.column.name] <= e.high for e in self.inversion.estimates}

    @property
    def summary(self) -> str:
        return (
            f"The hidden truth lies inside {sum(self.held.values())} of the {len(self.held)} intervals. "
            "A sound 95% interval misses once in twenty."
        )
