"""The inversion as steps, bound to the finite-element model. The numerical parts load only when a step is computed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from seeplab.errors import InputError, SolveError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.inversion import contest as contests
from seeplab.inversion import sensitivity as sobol
from seeplab.inversion.fit import Fit, Method
from seeplab.inversion.problem import NO_READINGS, NO_UNKNOWNS, Problem, Space
from seeplab.inversion.result import Inversion
from seeplab.inversion.trend import Readings
from seeplab.inversion.twins import BlindTest, twin
from seeplab.observation import Observation
from seeplab.site.factors import case
from seeplab.site.project import Project
from seeplab.steps import inversion_site as binding
from seeplab.steps import models, records, solving
from seeplab.steps.context import Context
from seeplab.steps.forward import FiniteElements
from seeplab.surrogates import registry
from seeplab.surrogates.registry import FOREST, PROCESS, Surrogate

VERSION = 2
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

    def compute(progress: Progress) -> Fit:
        problem = _problem(context, progress)
        if method.surrogate is None:
            return fit(context, _resolved(context, method, progress)).run(progress)
        return _fit(context, problem, method, progress)

    return _step(context, "Fitting the readings", compute, records.observations(context), method)


def calibration(context: Context) -> Step[Fit]:
    """The default fit if it is in the cache. Otherwise that on the Gaussian process, which waits for no comparison."""
    default = fit(context)
    return default if default.ready else fit(context, ON_THE_PROCESS)


def inversion(context: Context, method: Method = DEFAULT) -> Step[Inversion]:
    """The fit with its uncertainty, checks, consequences and the best place for one more borehole."""
    fitted = fit(context, method)
    predictions = records.predictions(context)

    def on_the_best(progress: Progress) -> Inversion:
        """The best surrogate is nearly always the Gaussian process, so work on that begins during the comparison."""
        _problem(context, progress)
        with models.comparing_meanwhile(context) as busy:
            if busy:
                with suppress(_Beaten, SolveError):  # a failure recurs below if it matters
                    inversion(context, replace(method, surrogate=PROCESS)).run(_until_beaten(context, progress))
            chosen = fitted.run(progress).method
        return inversion(context, chosen).run(progress)

    def compute(progress: Progress) -> Inversion:
        from seeplab.inversion.appraisal import appraise, follow

        found, model = fitted.run(progress), _forward(context)
        if model is None:
            return appraise(found, None, progress)
        with binding.solving_ahead(model, found, [probe for _, probe in predictions]):
            places, result = binding.spots(model, found), appraise(found, model, progress)
        progress(0, 0, "Carrying the uncertainty to the predictions")
        result = follow(result, model, predictions, places)
        return replace(result, scale_source=binding.scale_source(context.modelled, result))

    stages = _stage_keys(context, [probe.stage for _, probe in predictions])
    return _step(context, "Inversion", compute if method.surrogate else on_the_best, fitted.key, predictions, stages)


def calibrated(context: Context) -> Project:
    """The project at its `calibration` if that is in the cache, and otherwise with its own values."""
    found = None if obstacle(context) else calibration(context).peek()
    return case(context.modelled, found.values) if found else context.modelled


def sensitivity(context: Context) -> Step[sobol.Sensitivity]:
    """Sobol indices of every output. Other inputs stand as at the last reading, or else as in the middle record."""
    held = next((each.inputs for each in reversed(records.observations(context))), {})

    def compute(progress: Progress) -> sobol.Sensitivity:
        table = records.table(context).run(progress)
        space = Space.of(table)
        process = _surrogate(context, PROCESS, [column.name for column in table.outputs], progress)
        return sobol.sensitivity(process, space, table.frame.iloc[len(table) // 2].to_dict() | held)

    return _step(context, "Sobol indices", compute, held)


def contest(context: Context, method: Method = DEFAULT) -> Step[contests.Contest]:
    """Every optimiser with the surrogate and the budget of `method`."""

    def compute(progress: Progress) -> contests.Contest:
        problem, chosen = _problem(context, progress), _resolved(context, method, progress)
        surrogate = _surrogate(context, str(chosen.surrogate), problem.outputs, progress)
        return contests.contest(problem, chosen, surrogate, _forward(context), progress)

    shared = replace(method, optimizer=DEFAULT.optimizer)
    return _step(context, "Comparing the optimisers", compute, records.observations(context), shared)


def blind_test(context: Context, seed: int, method: Method = DEFAULT) -> Step[BlindTest]:
    """Noisy readings of a random truth, inverted. A site without readings has each of its boreholes read."""
    observations = twin_readings(context)

    def compute(progress: Progress) -> BlindTest:
        from seeplab.inversion.appraisal import appraise

        problem = Problem.of(records.table(context).run(progress), observations)
        rng, model = np.random.default_rng(seed), _forward(context)
        truth = rng.random(len(problem.space))
        if model:
            exact = model.evaluate(problem.space.named(truth), problem.probes)
        else:
            exact = Readings(_surrogate(context, PROCESS, problem.outputs, progress), problem)(truth[None])[0]
        found = _fit(context, twin(problem, exact, rng), method, progress)
        return BlindTest(problem.space.named(truth), appraise(found, model, progress=progress))

    return _step(context, "Blind test", compute, observations, method, seed)


def twin_readings(context: Context) -> tuple[Observation, ...]:
    """The readings that a blind test makes up values for."""
    project, observations = context.project, records.observations(context)
    if observations or not isinstance(project, Project):
        return observations
    holes = tuple(hole.model_copy(update={"measured": 0.0}) for hole in project.boreholes)
    return records.observations(replace(context, project=project.model_copy(update={"boreholes": holes})))


def _step(context: Context, title: str, compute: Callable[[Progress], T], *inputs: Any) -> Step[T]:
    stages = _stage_keys(context, [each.probe.stage for each in records.observations(context) if each.probe])
    digest = key(title, VERSION, registry.VERSION, records.table(context).key, stages, inputs)
    return Step(title, digest, context.store, compute)


def _stage_keys(context: Context, stages: Sequence[str]) -> list[str]:
    """What identifies these stages of the site as built, whatever values the project gives its unknowns."""
    if not stages:
        return []
    lowest = {c.name: c.bounds[0] for c in records.columns(context) if c.role == "unknown" and c.bounds}
    project = case(context.modelled, lowest)
    return [solving.solution(context, stage, project).key for stage in dict.fromkeys(stages)]


def _forward(context: Context) -> FiniteElements | None:
    return FiniteElements(context) if isinstance(context.project, Project) else None


def _problem(context: Context, progress: Progress) -> Problem:
    if reason := obstacle(context):
        raise InputError(reason)
    return Problem.of(records.table(context).run(progress), records.observations(context))


def _resolved(context: Context, method: Method, progress: Progress) -> Method:
    return method if method.surrogate else replace(method, surrogate=models.comparison(context).run(progress).best)


class _Beaten(Exception):
    """The comparison has ended, and prefers another surrogate to the Gaussian process."""


def _until_beaten(context: Context, progress: Progress) -> Progress:
    comparison = models.comparison(context)

    def report(done: float, total: float, note: str = "") -> None:
        progress(done, total, note)
        if (found := comparison.peek()) and found.best != PROCESS:
            raise _Beaten

    return report


def _fit(context: Context, problem: Problem, method: Method, progress: Progress) -> Fit:
    from seeplab.inversion import fitting

    method = _resolved(context, method, progress)
    searched, process = (_surrogate(context, str(n), problem.outputs, progress) for n in (method.surrogate, PROCESS))
    progress(0, 0, f"Searching with {method.name}")
    found, model = fitting.search(problem, searched, method), _forward(context)
    if model:
        binding.start_near(model, problem.space, found.x)
    return fitting.fit(problem, method, found, searched, process, model, progress)


def _surrogate(context: Context, name: str, outputs: Sequence[str], progress: Progress) -> Surrogate:
    """It is kept, so that new readings of the same outputs need no training."""
    table = records.table(context)

    def compute(progress: Progress) -> Surrogate:
        settings = {"forest": models.comparison(context).run(progress).forest} if name == FOREST else {}
        return registry.fit(name, table.run(progress), outputs, 1, **settings)

    digest = key("surrogate", registry.VERSION, table.key, name, outputs)
    return Step("Training the surrogate", digest, context.store, compute).run(progress)
