"""The public face of the library, which the dashboard and the command line both call.

    study = Study.open("my-site")
    study.solution().run().flows
    study.inversion().run().summary

Most methods return a Step, whose `run` computes whichever earlier steps it needs and keeps the result. The steps are
imported where they are used, so that one solve does not pay for the machine learning.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.execution.step import Step, sequence
from seeplab.execution.store import Store
from seeplab.execution.workers import shared_workers
from seeplab.site.factors import case
from seeplab.site.files import AnyProject, load
from seeplab.site.plan import NATURAL
from seeplab.site.project import Project
from seeplab.steps import records, solving
from seeplab.steps.context import Context

if TYPE_CHECKING:
    from seeplab.arrays import Floats
    from seeplab.assessment.grouting import GroutingSearch
    from seeplab.assessment.verdicts import Verdict
    from seeplab.inversion.fit import Fit, Method
    from seeplab.inversion.result import Inversion
    from seeplab.inversion.sensitivity import Sensitivity
    from seeplab.report.document import Report
    from seeplab.results.solution import Solution
    from seeplab.results.transient import History
    from seeplab.sampling.analysis import Analysis
    from seeplab.sampling.balance import Balance
    from seeplab.steps.mesh_check import MeshCheck
    from seeplab.steps.what_if import WhatIf
    from seeplab.surrogates.comparison import Comparison
    from seeplab.surrogates.protocol import Protocol
    from seeplab.surrogates.tuning import Tuning
    from seeplab.table import Table


@dataclass(frozen=True)
class Study:
    context: Context

    @classmethod
    def open(cls, path: str | Path, cache: str | Path | None = None, scheduler: str | None = None) -> Study:
        """The project in a folder or file. With a Dask `scheduler`'s address, parallel work runs on that cluster."""
        return cls(Context(load(path), Store(cache), shared_workers(scheduler or "")))

    @property
    def project(self) -> AnyProject:
        return self.context.project

    def variant(self, project: AnyProject) -> Study:
        """Another project with the same cache and workers."""
        return Study(replace(self.context, project=project))

    def case(self, number: int) -> Study:
        """With each factor at its value in one case of the sample. Cases count from 1."""
        cases = records.cases(self.context)
        if not 1 <= number <= len(cases):
            raise InputError(f"There is no case {number}: the sample has cases 1 to {len(cases)}.")
        return self.variant(case(self.context.modelled, cases.iloc[number - 1].to_dict()))

    def calibrated(self) -> Study:
        """With the unknowns at their values in `fit`, once that has been run; until then as they are."""
        from seeplab.steps import inversion

        return self.variant(inversion.calibrated(self.context))

    def solution(self, stage: str = NATURAL) -> Step[Solution]:
        """Of a transient stage, its last moment."""
        return solving.solution(self.context, stage)

    def history(self, stage: str) -> Step[History]:
        return solving.history(self.context, stage)

    def mesh_check(self, stage: str = NATURAL) -> Step[MeshCheck]:
        from seeplab.steps.mesh_check import mesh_check

        return mesh_check(self.context, stage)

    def factors(self) -> tuple[Column, ...]:
        return records.columns(self.context)

    def sample(self) -> Balance:
        from seeplab.sampling.balance import balance

        return balance(self.factors(), self.context.modelled.sample)

    def cached_cases(self) -> list[bool]:
        return records.cached_cases(self.context)

    def sweep(self) -> Step[records.SweepResult]:
        return records.sweep(self.context)

    def table(self) -> Step[Table]:
        """The sweep's records, or those imported from another solver."""
        return records.table(self.context)

    def effects(self, output: str | None = None) -> Step[Analysis]:
        """Range analysis and analysis of variance of an output, by default the first main one."""
        from seeplab.sampling.analysis import analyse

        extra = self.project.sample.extra if isinstance(self.project, Project) else 0
        return self.table().map(lambda table: analyse(table, table.output(output), extra))

    def comparison(self) -> Step[Comparison]:
        from seeplab.steps.models import comparison

        return comparison(self.context)

    def tuning(self, protocol: Protocol | None = None, output: str | None = None) -> Step[Tuning]:
        from seeplab.steps import tuning

        return tuning.tuning(self.context, protocol or tuning.QUICK, output)

    def fit(self) -> Step[Fit]:
        """The best fit without its uncertainty: the default inversion's if cached, else from the Gaussian process."""
        from seeplab.steps.inversion import calibration

        return calibration(self.context)

    def inversion(self, method: Method | None = None) -> Step[Inversion]:
        from seeplab.steps import inversion

        return inversion.inversion(self.context, method or inversion.DEFAULT)

    def sensitivity(self) -> Step[Sensitivity]:
        from seeplab.steps.inversion import sensitivity

        return sensitivity(self.context)

    def what_if(self, stage: str | None = None) -> WhatIf:
        """Previews, solved cases and scenarios of the calibrated site, by default in its design stage."""
        from seeplab.steps.what_if import WhatIf

        return WhatIf.of(self.context, stage)

    def checks(self, stage: str | None = None) -> Step[list[Verdict]]:
        """Each design check with all its error, in one stage or by default in its worst."""
        from seeplab.steps import design

        return design.checks(self.what_if(stage), stage)

    def stage_checks(
        self, stages: Sequence[str] | None = None, changes: Mapping[str, float] | None = None
    ) -> Step[list[Verdict]]:
        """Every check in each of the `stages`, by default all. `changes` are SI values by target, as in a what-if."""
        from seeplab.steps import design

        return design.stage_checks(self.what_if(), stages, changes)

    def chances(self, stage: str | None = None) -> Step[dict[str, Floats]] | None:
        """The draws of each of the `checks`, by name. None until `fit` has been run."""
        from seeplab.steps import design

        return design.chances(self.what_if(stage), stage)

    def least_grouting(self, stage: str | None = None) -> Step[GroutingSearch]:
        """The smallest curtain or ring that passes in one stage, or by default in all that it is designed for."""
        from seeplab.steps import design

        return design.least_grouting(self.context, stage)

    def report(self) -> Step[Report]:
        from seeplab.report.document import report

        return report(self)

    def steps(self) -> Iterator[tuple[str, Step[Any]]]:
        """Every step that applies, tuning aside, by name. Run each before taking the next, which may depend on it."""
        from seeplab.site.tables.results import MIN_CASES
        from seeplab.steps.inversion import obstacle

        site = self.project if isinstance(self.project, Project) else None
        if site and self.factors():
            yield "sweep", self.sweep()
        if not site or (self.factors() and self.sample().runs >= MIN_CASES):
            if not obstacle(self.context):  # first, since it runs the comparison beside its own work
                yield "invert", self.inversion()
            yield "compare", self.comparison()
            if any(column.role == "unknown" for column in self.factors()):
                yield "sensitivity", self.sensitivity()
        if site:
            yield "solve", self.calibrated().solution()
        if site and site.design_stage != NATURAL:
            yield "design_stage", self.calibrated().solution(site.design_stage)

    def everything(self) -> Step[bool]:
        """All of `steps` as one, for running in the background."""
        return sequence("Study", self.context.store, lambda: (step for _, step in self.steps()))
