"""What-ifs as steps: the baseline, a solved case, and the preview that is built from many of them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from cachetools import LRUCache

from seeplab.assessment import plans
from seeplab.assessment.baseline import Baseline, Changes, Outcome
from seeplab.assessment.grid import Grid
from seeplab.assessment.levers import levers
from seeplab.assessment.preview import Coarse, Preview, Run
from seeplab.errors import InputError, SeepLabError, SolveError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.execution.workers import cached_map
from seeplab.figures import field as fields
from seeplab.flow.warm import solve_warm
from seeplab.sampling.sweep import state_key, view_key
from seeplab.site import geometry
from seeplab.site.site import Site
from seeplab.steps import inversion, solving
from seeplab.steps.context import Context

VERSION = 1
COARSE_NODES = 8000
"""What the many runs aim at. Features keep their planes, so a real site's mesh shrinks less than this."""
MOST_CONFIRMED = 40

_improved: LRUCache[str, Preview] = LRUCache(4)
_lock = threading.Lock()


def display_grid(site: Site) -> Grid:
    """Finest where the section is drawn and near the structures."""
    floor, (_, cut) = fields.floor(site), fields.focus(site)
    slab = fields.slab_direction(site)
    x, y = fields.stations(site, "x", 110 if slab == "x" else 54), fields.stations(site, "y", 9 if slab == "x" else 40)
    y = np.union1d(y, [cut])
    if (tunnel := site.tunnel) is None:
        return Grid(x, y, 1 - np.linspace(1, 0, 30) ** 1.3, floor)
    roof = float(geometry.ground(site.domain, x, tunnel.y).max())
    z = np.union1d(np.linspace(floor, roof, 14), np.clip(fields.around(tunnel.z, tunnel.radius), floor, roof))
    y = np.union1d(fields.stations(site, "y", 15), [cut])
    return Grid(x, y, (z - floor) / (roof - floor), floor, roof, tunnel.face)


def _solve(task: tuple[Site, Grid]) -> Outcome | str:
    """A corner of the ranges that cannot be solved gives its reason, and the preview does without it."""
    try:
        return Outcome.of(solve_warm(task[0]), task[1])
    except SeepLabError as error:
        return str(error)


@dataclass(frozen=True, eq=False)
class WhatIf:
    context: Context
    baseline: Baseline

    @classmethod
    def of(cls, context: Context) -> "WhatIf":
        """From the calibrated site if an inversion has been run, and otherwise from the project's own values."""
        project = inversion.calibrated(context)
        grid = display_grid(project.site(project.design_stage))
        return cls(context, Baseline(project, levers(project), grid, project is not context.project))

    def solved(self, changes: Changes) -> Step[Outcome]:
        """On the project's own mesh."""
        baseline = self.baseline

        def compute(progress: Progress) -> Outcome:
            baseline.refuse_faults(changes)
            solution = solving.solution(self.context, baseline.stage, baseline.variant(changes)).run(progress)
            return Outcome.of(solution, baseline.grid)

        return Step("FE solution", self._case_key(baseline.site(changes)), self.context.store, compute)

    def confirm(self, changes: Changes) -> None:
        """Let the preview learn from this case, once it is solved."""
        store = self.context.store
        known = store.get(self._confirmed_key) or []
        if changes not in known and not self.baseline.beyond(changes):
            store.put(self._confirmed_key, [*known[1 - MOST_CONFIRMED :], dict(changes)])

    @cached_property
    def first(self) -> Step[Preview]:
        """From moves of one lever at a time, so that there is something to show early."""
        return self._preview("First preview", together=False, checks=plans.FIRST_CHECKS)

    @cached_property
    def final(self) -> Step[Preview]:
        return self._preview("Preview", together=True, checks=plans.CHECKS)

    def for_search(self) -> Step[Preview]:
        """The search solves the cases that matter to it, so it needs few others on the project's mesh."""
        return self._preview("Preview", together=True, checks=plans.FIRST_CHECKS, after_first=False)

    def preview(self) -> Preview | None:
        """The best that there is so far, with what it has learned from confirmed cases."""
        step = self.final if self.final.ready else self.first
        if (built := step.peek()) is None:
            return None
        confirmed = self.context.store.get(self._confirmed_key) or []
        identity = key(step.key, confirmed)
        with _lock:
            if identity not in _improved:
                outcomes = [self.solved(changes).peek() for changes in confirmed]
                _improved[identity] = built.with_runs(self._runs(confirmed, outcomes))
            return _improved[identity]

    @cached_property
    def _view_key(self) -> str:
        return key(VERSION, view_key(self.baseline.project), self.baseline.grid)

    @cached_property
    def _key(self) -> str:
        ranges = [(lever.target, lever.sampled) for lever in self.baseline.sampled]
        return key(self._case_key(self.baseline.site({})), ranges)

    @cached_property
    def _confirmed_key(self) -> str:
        return key("confirmed", self._key)

    def _case_key(self, site: Site) -> str:
        return key("what-if", state_key(site), self._view_key)

    def _runs(self, cases: Sequence[Changes], outcomes: Sequence[object]) -> list[Run]:
        pairs = zip(cases, outcomes, strict=True)
        return [Run(self.baseline.features(case), outcome) for case, outcome in pairs if isinstance(outcome, Outcome)]

    def _solve_all(self, cases: Sequence[Changes], refine: float, progress: Progress, note: str) -> list[Run]:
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

    def _preview(self, title: str, together: bool, checks: int, after_first: bool = True) -> Step[Preview]:
        baseline, moved = self.baseline, self.baseline.sampled

        def compute(progress: Progress) -> Preview:
            if not moved:
                raise InputError("This site has nothing that a preview could vary.")
            if together and after_first:
                self.first.run(progress)
            start, refine = self.solved({}).run(progress), baseline.project.mesh.refine
            rough = refine * min(round((COARSE_NODES / start.nodes) ** (1 / 3), 2), 1)
            cases = plans.one_at_a_time(moved) + (plans.together(moved) if together else [])
            runs = self._solve_all(cases, rough, progress, f"{title}, coarse runs")
            full = self._solve_all(plans.checks(moved)[:checks], refine, progress, f"{title}, full-size runs")
            progress(0, 0, f"{title}, fitting")
            ((_, coarse),) = self.context.workers.map(Coarse.of, [runs])
            return Preview(baseline.columns, coarse, (Run(baseline.features({}), start), *full))

        return Step(title, key("preview", self._key, together, checks), self.context.store, compute)
