"""What every step is given."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from seeplab.errors import InputError
from seeplab.execution.store import Store
from seeplab.execution.workers import Workers
from seeplab.site.project import Project
from seeplab.words import describe

if TYPE_CHECKING:
    from seeplab.site.imported import ImportedProject


@dataclass(frozen=True)
class Context:
    project: "Project | ImportedProject"
    store: Store
    workers: Workers

    def __repr__(self) -> str:
        return describe(self, project=self.project.name, cache=str(self.store.folder))

    @property
    def modelled(self) -> Project:
        """The project, for a step that needs its site."""
        if not isinstance(self.project, Project):
            raise InputError("This project holds a table from another solver, and no site for the FE model to solve.")
        return self.project
