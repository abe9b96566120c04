"""The FE model as a function of the factors, with its exact derivatives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.observation import Probe
from seeplab.results.sensitivity import is_linear, tangent_linear
from seeplab.results.solution import Solution
from seeplab.results.transient import History
from seeplab.results.warm import remember
from seeplab.sampling import runs
from seeplab.sampling.runs import Result, Situation
from seeplab.sampling.sweep import Case
from seeplab.site.factors import case, factors
from seeplab.site.plan import NATURAL
from seeplab.steps.context import Context

Values = Mapping[str, float]
Results = dict[Situation, Result]
HAIR = 1e-5
"""The relative nudge for a derivative with the wet set held."""
STEP = 1e-3
"""That for a derivative by solving again, which must stand clear of the solver's tolerance."""


def _last(result: Result) -> Solution:
    return result.at(result.times[-1]) if isinstance(result, History) else result


@dataclass(frozen=True, eq=False)
class Linearised:
    solution: Solution
    shifted: list[tuple[Solution, float]]
    """For each unknown, the solution once it is nudged, and the nudge in its logarithm."""

    def derivative(self, read: Callable[[Solution], ArrayLike]) -> Floats:
        """Of any result with respect to the logarithm of each unknown, in a new first axis."""
        base = np.asarray(read(self.solution), float)
        return np.array([(np.asarray(read(solution), float) - base) / step for solution, step in self.shifted])


class FiniteElements:
    """`values` name factors and give them in their columns' units. The others keep the project's own."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.solves = 0
        """The cases that were not in the cache."""
        self._recent: tuple[list[str], Results] = ([], {})

    def _case(self, values: Values, probes: Sequence[Probe]) -> Case:
        return Case(case(self.context.modelled, values), tuple(probes))

    def _results(self, own: Case) -> Results:
        keys, store = list(own.state_keys.values()), self.context.store
        if keys != self._recent[0] or list(own.sites) != list(self._recent[1]):
            kept = own.kept(store)
            found = runs.results(own.sites, kept)
            own.keep(store, {each: runs.state_of(result) for each, result in found.items() if each not in kept})
            self.solves += len(kept) < len(found)
            self._recent = keys, found
        return self._recent[1]

    def start_near(self, values: Values, stage: str = NATURAL) -> None:
        """Let the next solves start from this case's field, if the cache has it."""
        own = self._case(values, [Probe("", stage)])
        for situation, state in own.kept(self.context.store).items():
            if own.sites[situation].transient is None:
                remember(own.sites[situation], state)

    def evaluate(self, values: Values, probes: Sequence[Probe]) -> Floats:
        return runs.read(self._results(self._case(values, probes)), probes)

    def _shifted(
        self, values: Values, probes: Sequence[Probe], unknowns: Sequence[str]
    ) -> Iterator[tuple[Results, float]]:
        project, base = self.context.modelled, self._case(values, probes)
        found = self._results(base)
        own = {factor.name: factor.value_in(project) for factor in factors(project)} | dict(values)
        stages, models = runs.by_stage(found), None
        for name in unknowns:
            nudged = self._case(own | {name: own[name] * (1 + HAIR)}, probes)
            if all(is_linear(site, nudged.sites[each]) for each, site in base.sites.items()):
                models = models or [tangent_linear([_last(found[each]) for each in stage]) for stage in stages]
                shifted: Results = {}
                for stage, model in zip(stages, models, strict=True):
                    shifted |= zip(stage, model([nudged.sites[each] for each in stage]), strict=True)
                yield shifted, float(np.log1p(HAIR))
            else:
                yield (
                    runs.results(self._case(own | {name: own[name] * (1 + STEP)}, probes).sites, {}),
                    float(np.log1p(STEP)),
                )

    def jacobian(self, values: Values, probes: Sequence[Probe], unknowns: Sequence[str]) -> Floats:
        """Probes by unknowns: the derivative with respect to the logarithm of each unknown."""
        base = self.evaluate(values, probes)
        return np.transpose(
            [(runs.read(found, probes) - base) / step for found, step in self._shifted(values, probes, unknowns)]
        )

    def linearise(self, values: Values, stage: str, unknowns: Sequence[str]) -> Linearised:
        probes, situation = [Probe("", stage)], (stage, None)
        shifted = [(_last(found[situation]), step) for found, step in self._shifted(values, probes, unknowns)]
        return Linearised(_last(self._results(self._case(values, probes))[situation]), shifted)
