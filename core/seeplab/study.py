"""The public face of the library, which the dashboard and the command line both call.

    study = Study.open("my-site")
    study.solution().run().flows
    study.inversion().run().summary

Each method returns a Step, whose `run` computes whichever earlier steps it needs and keeps the result. The steps are
imported where they are used, so that one solve does not pay for the machine learning.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seeplab.execution.step import Step, sequence
from seeplab.execution.store import Store
from seeplab.execution.workers import shared_workers
from seeplab.site.files import AnyProject, load
from seeplab.site.plan import NATURAL
from seeplab.steps.context import Context


@dataclass(frozen=True)
class Study:
    context: Context

    @classmethod
    def open(cls, path: str | Path, cache: str | Path | None = None, scheduler: str | None = None) -> "Study":
        """The project in a folder or file. With a Dask `scheduler`'s address, parallel work runs on that cluster."""
        return cls(Context(load(path), Store(cache), shared_workers(scheduler or "")))

    @property
    def project(self) -> AnyProject:
        return self.context.project

    def solution(self, stage: str = NATURAL) -> Step[Any]:
        from seeplab.steps import solving

        return solving.solution(self.context, stage)

    def sweep(self) -> Step[Any]:
        from seeplab.steps import records

        return records.sweep(self.context)

    def table(self) -> Step[Any]:
        from seeplab.steps import records

        return records.table(self.context)

    def comparison(self, **options: Any) -> Step[Any]:
        from seeplab.steps import models

        return models.comparison(self.context, **options)

    def everything(self) -> Step[bool]:
        return sequence("Study", self.context.store, [])
