"""The table and the readings of a project whose runs came from another solver."""

from collections import Counter
from typing import TYPE_CHECKING

from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.observation import Observation
from seeplab.sampling.samples import sample
from seeplab.site.factors import factors
from seeplab.site.imported import ImportedProject
from seeplab.site.tables.results import inputs_at
from seeplab.steps.context import Context

if TYPE_CHECKING:
    import pandas as pd

    from seeplab.table import Table

VERSION = 1


def _project(context: Context) -> ImportedProject:
    if not isinstance(context.project, ImportedProject):
        raise InputError("This project has a site of its own, and no table from another solver.")
    return context.project


def columns(context: Context) -> tuple[Column, ...]:
    """The factors: the inputs that are constant within a case."""
    return tuple(column for column in _project(context).records.columns if column.role in ("unknown", "choice"))


def table(context: Context) -> Step["Table"]:
    records = _project(context).records

    def compute(progress: Progress) -> "Table":
        import pandas as pd

        from seeplab.table import Table

        frame = pd.DataFrame(records.values, columns=[column.name for column in records.columns])
        return Table(frame, records.columns, records.groups)

    return Step("Imported runs", key("imported table", VERSION, records), context.store, compute)


def observations(context: Context) -> tuple[Observation, ...]:
    """Several readings of one output are told apart by a number."""
    project = _project(context)
    total, seen = Counter(reading.of for reading in project.readings), Counter[str]()
    found = []
    for reading in project.readings:
        seen[reading.of] += 1
        name = f"{reading.of} ({seen[reading.of]})" if total[reading.of] > 1 else reading.of
        found.append(Observation(name, reading.of, reading.value, reading.sd, inputs_at(reading, project.records)))
    return tuple(found)


def blank_results(context: Context) -> "pd.DataFrame":
    """A site's sample for another solver to run: one row a case, and an empty column for each borehole's level."""
    import pandas as pd

    project = context.modelled
    varied = [factor.column for factor in factors(project)]
    cases = pd.DataFrame(sample(varied, project.sample), columns=[column.label for column in varied])
    cases.insert(0, "Case", cases.index + 1)
    return cases.reindex(columns=[*cases.columns, *(f"{hole.name} (m)" for hole in project.boreholes)])
