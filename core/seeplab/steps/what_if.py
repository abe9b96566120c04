"""What-ifs as steps: the baseline, a solved case, and the preview that is built from many of them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from cachetools import LRUCache

from seeplab.assessment import plans
from seeplab.assessment.baseline import Baseline, Changes, Outcome
from seeplab.assessment.estimates import OutputEstimate
from seeplab.assessment.grid import SamplingGrid
from seeplab.assessment.preview import CoarseModel, Preview, TrainingRun
from seeplab.assessment.scenarios import BASELINE, Answer, Scenarios
from seeplab.assessment.sliders import design_variables, within_budget
from seeplab.errors import InputError, SeepLabError, SolveError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.execution.workers import cached_map
from seeplab.results.solution import Solution
from seeplab.results.warm import solve_warm
from seeplab.sampling.sweep import state_key, view_key
from seeplab.site.site import Site
from seeplab.steps import inversion, solving
from seeplab.steps.context import Context
from seeplab.steps.estimates import Estimator

VERSION = 3
PREVIEW_VERSION = 5
COARSE_NODES = 8000
"""What the many runs aim at. Features keep their planes, so a real site's mesh shrinks less than this."""
COARSEST = 0.5
"""As a part of the mesh's density. Below it the mesh's error jumps from case to case, and cannot be corrected."""
MOST_CONFIRMED = 40

_improved: LRUCache[str, Preview] = LRUCache(4)
_lock = threading.Lock()


def _solve(task: tuple[Site, SamplingGrid]) -> Outcome | str:
    """A corner of the ranges that cannot be solved gives its reason, and the preview does without it."""
    try:
        return Outcome.of(solve_warm(task[0]), task[1])
    except SeepLabError as error:
        return str(error)


@dataclass(frozen=True, eq=False, repr=False)
class WhatIf:
    """Cases that depart from a `baseline`. Their `changes` are SI values by target, as for `Project.with_values`."""

    context: Context
    baseline: Baseline

    def __repr__(self) -> str:
        return f"<WhatIf in the stage {self.baseline.stage!r}, with {len(self.baseline.levers)} design variables>"

    @classmethod
    def of(cls, context: Context, stage: str | None = None) -> "WhatIf":
        """From the calibrated site if an inversion has been run, and otherwise from the project's own values."""
        project = inversion.calibrated(context)
        stage = stage or project.design_stage
        variables, grid = within_budget(design_variables(project, stage)), SamplingGrid.of(project.site(stage))
        return cls(context, Baseline(project, stage, variables, grid, project is not context.project))

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.context)

    @cached_property
    def errors(self) -> Step[list[OutputEstimate]]:
        """The baseline's checked results with all their error, which the cases take theirs from."""
        return self.estimator.estimates(self.baseline.variant({}), [self.baseline.stage])

    def solution(self, changes: Changes) -> Step[Solution]:
        """The whole field of a case."""
        self.baseline.refuse_overridden(changes)
        return solving.solution(self.context, self.baseline.stage, self.baseline.variant(changes))

    def solved(self, changes: Changes) -> Step[Outcome]:
        """On the project's own mesh."""
        baseline = self.baseline
        baseline.refuse_overridden(changes)

        def compute(progress: Progress) -> Outcome:
            baseline.refuse_faults(changes)
            return Outcome.of(self.solution(changes).run(progress), baseline.grid)

        return Step("FE solution", self._case_key(baseline.site(changes)), self.context.store, compute)

    def confirm(self, changes: Changes) -> Step[Outcome]:
        """As `solved`, and the preview learns from the case once the step has run."""
        store, step = self.context.store, self.solved(changes)
        known = store.get(self._confirmed_key) or {}
        if step.key not in known and not self.baseline.beyond(changes) and self.baseline.is_complete(changes):
            store.put(self._confirmed_key, dict([*known.items()][1 - MOST_CONFIRMED :]) | {step.key: dict(changes)})
        return step

    def answer(self, changes: Changes) -> Answer | None:
        """At once: the solution if the cache has it, or else a trusted preview. None if only a solve can tell."""
        if beyond := self.baseline.beyond(changes):
            self.baseline.refuse_faults(changes)
        solved = self.solved(changes).peek()
        preview = self.preview() if changes and not beyond and self.baseline.is_complete(changes) else None
        if preview is None or not preview.accuracy.is_trusted:
            return self._judged(Answer(dict(changes), solved)) if solved else None
        features = self.baseline.features(changes)
        if solved:
            return self._judged(Answer(dict(changes), solved, previewed=preview.without(features).outcome(features)))
        outcome, inexact = preview.outcome(features), preview.accuracy.inexact
        outcome = replace(outcome, figures=np.where(inexact, np.nan, outcome.figures))
        withheld = tuple(compress(self.baseline.columns, inexact))
        return self._judged(Answer(dict(changes), outcome, preview.accuracy, withheld=withheld))

    def _judged(self, answer: Answer) -> Answer:
        preview_sd = np.sqrt(np.square(answer.accuracy.figures).mean(axis=0)) if answer.accuracy else None
        verdicts = self.baseline.verdicts(answer.outcome, self.errors.peek() or [], preview_sd)
        return replace(answer, verdicts=[each for each in verdicts if each.limit.column not in answer.withheld])

    def scenarios(self) -> Step[Scenarios]:
        """The baseline and the project's scenarios, each solved and checked in the baseline's stage."""
        saved, start = self.baseline.project.scenarios, self.solved({})

        def compute(progress: Progress) -> Scenarios:
            self.errors.run(progress)
            solved, failed = [(BASELINE, self._judged(Answer({}, start.run(progress))))], {}
            for done, each in enumerate(saved):
                progress(done, len(saved))
                try:
                    solved.append((each.name, self._judged(Answer(each.values, self.confirm(each.values).run()))))
                except (InputError, SolveError) as error:
                    failed[each.name] = str(error)
            return Scenarios(solved, failed)

        digest = key(
            "scenarios", start.key, self.errors.key, self.baseline.site({}), saved, self.baseline.project.limits
        )
        return Step("Solving the scenarios", digest, self.context.store, compute)

    def build(self, checks: int = plans.CHECKS) -> Step[Preview]:
        """The preview, with this many runs on the project's own mesh to correct it and to measure its error."""
        baseline, moved = self.baseline, self.baseline.sampled

        def compute(progress: Progress) -> Preview:
            if not moved:
                raise InputError("This site has nothing that a preview could vary.")
            if baseline.site({}).transient:
                raise InputError(f"The stage '{baseline.stage}' runs in time: preview a steady one.", "stages")
            start, refine = self.solved({}).run(progress), baseline.project.mesh.refine
            rough = refine * min(max(round((COARSE_NODES / start.nodes) ** (1 / 3), 2), COARSEST), 1)
            cases = plans.one_at_a_time(moved) + plans.together(moved)
            runs = self._solve_all(cases, rough, progress, "Preview, coarse runs")
            full = self._solve_all(plans.checks(moved)[:checks], refine, progress, "Preview, full-size runs")
            progress(0, 0, "Preview, fitting")
            ((_, coarse),) = self.context.workers.map(CoarseModel.of, [runs])
            return Preview(baseline.columns, coarse, (TrainingRun(baseline.features({}), start), *full))

        return Step("Preview", key("preview", PREVIEW_VERSION, self._key, checks), self.context.store, compute)

    def preview(self) -> Preview | None:
        """Once it is built, with what it has learned from confirmed cases."""
        step = self.build()
        if (built := step.peek()) is None:
            return None
        store = self.context.store
        confirmed = {own: changes for own, changes in (store.get(self._confirmed_key) or {}).items() if own in store}
        identity = key(str(store.folder), step.key, list(confirmed))
        with _lock:
            if identity not in _improved:
                runs = self._runs(list(confirmed.values()), [store.get(own) for own in confirmed])
                _improved[identity] = built.with_runs(runs)
            return _improved[identity]

    @cached_property
    def _view_key(self) -> str:
        return key(VERSION, view_key(self.baseline.project), self.baseline.grid)

    @cached_property
    def _key(self) -> str:
        ranges = [(variable.target, variable.sampled) for variable in self.baseline.sampled]
        return key(self._case_key(self.baseline.site({})), ranges)

    @cached_property
    def _confirmed_key(self) -> str:
        return key("confirmed", self._key)

    def _case_key(self, site: Site) -> str:
        return key("what-if", state_key(site), self._view_key)

    def _runs(self, cases: Sequence[Changes], outcomes: Sequence[object]) -> list[TrainingRun]:
        pairs = zip(cases, outcomes, strict=True)
        return [
            TrainingRun(self.baseline.features(case), outcome)
            for case, outcome in pairs
            if isinstance(outcome, Outcome)
        ]

    def _solve_all(self, cases: Sequence[Changes], refine: float, progress: Progress, note: str) -> list[TrainingRun]:
        cases = [case for case in cases if self.baseline.is_complete(case)]
        sites = [self.baseline.site({**case, "mesh.refine": refine}) for case in cases]
        tasks, keys = [(site, self.baseline.grid) for site in sites], [key("run", self._case_key(s)) for s in sites]
        outcomes = cached_map(
            self.context.store, self.context.workers, _solve, tasks, keys, lambda n, of, _="": progress(n, of, note)
        )
        runs = self._runs(cases, outcomes)
        if 2 * len(runs) < len(cases):
            reason = next(each for each in outcomes if isinstance(each, str))
            raise SolveError(f"Too few of the preview's cases could be solved: {reason}")
        return runs
