"""The inversion as steps, bound to the finite-element model. A fit loads neither pandas nor the sampler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from seeplab.columns import Column
from seeplab.errors import InputError, SolveError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.inversion import fitting
from seeplab.inversion.fit import Fit, Method
from seeplab.inversion.problem import NO_READINGS, NO_UNKNOWNS, Problem, Space
from seeplab.inversion.trend import Readings
from seeplab.observation import Observation, Probe
from seeplab.site.factors import case
from seeplab.site.project import Project
from seeplab.steps import inversion_site as binding
from seeplab.steps import models, records, solving
from seeplab.steps.context import Context
from seeplab.steps.forward import FiniteElements
from seeplab.surrogates import registry
from seeplab.surrogates.registry import FOREST, PROCESS, Surrogate

if TYPE_CHECKING:
    from seeplab.inversion.contest import Contest
    from seeplab.inversion.result import Inversion
    from seeplab.inversion.sensitivity import Sensitivity
    from seeplab.inversion.twins import BlindTest
    from seeplab.table import Table

VERSION = 3
DEFAULT, ON_THE_PROCESS = Method(), Method(PROCESS)
T = TypeVar("T")


def has_unknowns(context: Context) -> bool:
    return any(column.role == "unknown" for column in records.columns(context))


def obstacle(context: Context) -> str:
    """Why the project cannot be inverted, or nothing."""
    if not has_unknowns(context):
        return NO_UNKNOWNS
    return "" if records.observations(context) else NO_READINGS


def fit(context: Context, method: Method = DEFAULT) -> Step[Fit]:
    """The search and the refinement alone."""
    return _Inverter(context).fit(method)


def calibration(context: Context) -> Step[Fit]:
    """The default fit if it is in the cache. Otherwise that on the Gaussian process, which waits for no comparison."""
    own = _Inverter(context)
    return default if (default := own.fit(DEFAULT)).ready else own.fit(ON_THE_PROCESS)


def inversion(context: Context, method: Method = DEFAULT) -> Step[Inversion]:
    """The fit with its uncertainty, checks, consequences and the best place for one more borehole."""
    return _Inverter(context).inversion(method)


def calibrated(context: Context) -> Project:
    """The project at its `calibration` if that is in the cache, and otherwise with its own values."""
    found = None if obstacle(context) else calibration(context).peek()
    return case(context.modelled, found.values) if found else context.modelled


def sensitivity(context: Context) -> Step[Sensitivity]:
    """Sobol indices of every output. Other inputs stand as at the last reading, or else as in the middle record."""
    own = _Inverter(context)
    held = next((each.inputs for each in reversed(own.observations)), {})

    def compute(progress: Progress) -> Sensitivity:
        from seeplab.inversion import sensitivity as sobol

        table = own.table.run(progress)
        space = Space.of(table)
        process = own.surrogate(PROCESS, [column.name for column in table.outputs], progress)
        return sobol.sensitivity(process, space, table.frame.iloc[len(table) // 2].to_dict() | held)

    return own.step("Sobol indices", compute, held)


def contest(context: Context, method: Method = DEFAULT) -> Step[Contest]:
    """Every optimiser with the surrogate and the budget of `method`."""
    own = _Inverter(context)

    def compute(progress: Progress) -> Contest:
        from seeplab.inversion import contest as contests

        problem, chosen = own.problem(progress), own.resolved(method, progress)
        surrogate = own.surrogate(str(chosen.surrogate), problem.outputs, progress)
        return contests.contest(problem, chosen, surrogate, _forward(context), progress)

    return own.step("Comparing the optimisers", compute, own.observations, replace(method, optimizer=DEFAULT.optimizer))


def blind_test(context: Context, seed: int, method: Method = DEFAULT) -> Step[BlindTest]:
    """Noisy readings of a random truth, inverted. A site without readings has each of its boreholes read."""
    own, observations = _Inverter(context), twin_readings(context)

    def compute(progress: Progress) -> BlindTest:
        from seeplab.inversion.appraisal import appraise
        from seeplab.inversion.twins import BlindTest, twin

        problem = Problem.of(*own.outline(progress), observations)
        rng, model = np.random.default_rng(seed), _forward(context)
        truth = rng.random(len(problem.space))
        if model:
            exact = model.evaluate(problem.space.named(truth), problem.probes)
        else:
            exact = Readings(own.surrogate(PROCESS, problem.outputs, progress), problem)(truth[None])[0]
        found = own.fitted(twin(problem, exact, rng), method, progress)
        return BlindTest(problem.space.named(truth), appraise(found, model, progress=progress))

    return own.step("Blind test", compute, observations, method, seed)


def twin_readings(context: Context) -> tuple[Observation, ...]:
    """The readings that a blind test makes up values for."""
    project, observations = context.project, records.observations(context)
    if observations or not isinstance(project, Project):
        return observations
    holes = tuple(hole.model_copy(update={"measured": 0.0}) for hole in project.boreholes)
    return records.observations(replace(context, project=project.model_copy(update={"boreholes": holes})))


@dataclass(frozen=True, eq=False)
class _Inverter:
    """What the steps share. Naming the table and the readings is slow with many boreholes, so it is done once."""

    context: Context

    @cached_property
    def table(self) -> Step[Table]:
        return records.table(self.context)

    @cached_property
    def observations(self) -> tuple[Observation, ...]:
        return records.observations(self.context)

    @cached_property
    def _key(self) -> str:
        stages = _stage_keys(self.context, [each.probe.stage for each in self.observations if each.probe])
        return key(VERSION, registry.VERSION, self.table.key, stages)

    def step(self, title: str, compute: Callable[[Progress], T], *inputs: Any) -> Step[T]:
        return Step(title, key(title, self._key, inputs), self.context.store, compute)

    def outline(self, progress: Progress) -> tuple[Space, tuple[Column, ...]]:
        """The table's unknowns and outputs. They are kept apart, so that new readings need not load its records."""
        return self.table.map(lambda table: (Space.of(table), table.outputs)).kept("outline", VERSION).run(progress)

    def problem(self, progress: Progress) -> Problem:
        if not (has_unknowns(self.context) and self.observations):
            raise InputError(obstacle(self.context))
        return Problem.of(*self.outline(progress), self.observations)

    def resolved(self, method: Method, progress: Progress) -> Method:
        return replace(method, surrogate=method.surrogate or models.comparison(self.context).run(progress).best)

    def surrogate(self, name: str, outputs: Sequence[str], progress: Progress) -> Surrogate:
        """It is kept, so that new readings of the same outputs need no training."""

        def compute(progress: Progress) -> Surrogate:
            settings = {"forest": models.comparison(self.context).run(progress).forest} if name == FOREST else {}
            return registry.fit(name, self.table.run(progress), outputs, 1, **settings)

        digest = key("surrogate", registry.VERSION, self.table.key, name, outputs)
        return Step("Training the surrogate", digest, self.context.store, compute).run(progress)

    def fitted(self, problem: Problem, method: Method, progress: Progress) -> Fit:
        method = self.resolved(method, progress)
        searched, process = (
            self.surrogate(str(name), problem.outputs, progress) for name in (method.surrogate, PROCESS)
        )
        progress(0, 0, f"Searching with {method.name}")
        found, model = fitting.search(problem, searched, method), _forward(self.context)
        if model:
            binding.start_near(model, problem.space, found.x)
        return fitting.fit(problem, method, found, searched, process, model, progress)

    def fit(self, method: Method) -> Step[Fit]:
        def compute(progress: Progress) -> Fit:
            problem = self.problem(progress)
            if method.surrogate is None:
                return self.fit(self.resolved(method, progress)).run(progress)
            return self.fitted(problem, method, progress)

        return self.step("Fitting the readings", compute, self.observations, method)

    def inversion(self, method: Method) -> Step[Inversion]:
        context, fitted, predictions = self.context, self.fit(method), records.predictions(self.context)

        def on_the_best(progress: Progress) -> Inversion:
            """The Gaussian process is nearly always the best, so work on it begins during the comparison."""
            self.problem(progress)
            with models.comparing_meanwhile(context) as busy:
                if busy:
                    with suppress(_Beaten, SolveError):  # a failure recurs below if it matters
                        self.inversion(replace(method, surrogate=PROCESS)).run(_until_beaten(context, progress))
                chosen = fitted.run(progress).method
            return self.inversion(chosen).run(progress)

        def compute(progress: Progress) -> Inversion:
            return _appraised(context, fitted.run(progress), predictions, progress)

        stages = _stage_keys(context, [probe.stage for _, probe in predictions])
        return self.step("Inversion", compute if method.surrogate else on_the_best, fitted.key, predictions, stages)


def _appraised(
    context: Context, found: Fit, predictions: Sequence[tuple[Column, Probe]], progress: Progress
) -> Inversion:
    from seeplab.inversion.appraisal import appraise, follow

    if (model := _forward(context)) is None:
        return appraise(found, None, progress)
    at = binding.AtFit(model, found)
    with binding.solving_ahead(model, found, [probe for _, probe in predictions]):
        places, result = binding.spots(at), appraise(found, at, progress)
    progress(0, 0, "Carrying the uncertainty to the predictions")
    result = follow(result, at, predictions, places)
    return replace(result, scale_source=binding.scale_source(context.modelled, found.problem, result.estimates))


def _stage_keys(context: Context, stages: Sequence[str]) -> list[str]:
    """What identifies these stages of the site as built, whatever values the project gives its unknowns."""
    if not stages:
        return []
    lowest = {c.name: c.bounds[0] for c in records.columns(context) if c.role == "unknown" and c.bounds}
    project = case(context.modelled, lowest)
    return [solving.solution(context, stage, project).key for stage in dict.fromkeys(stages)]


def _forward(context: Context) -> FiniteElements | None:
    return FiniteElements(context) if isinstance(context.project, Project) else None


class _Beaten(Exception):
    """The comparison has ended, and prefers another surrogate to the Gaussian process."""


def _until_beaten(context: Context, progress: Progress) -> Progress:
    comparison = models.comparison(context)

    def report(done: float, total: float, note: str = "") -> None:
        progress(done, total, note)
        if (found := comparison.peek()) and found.best != PROCESS:
            raise _Beaten

    return report
