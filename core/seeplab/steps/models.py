"""The comparison of surrogates as a step."""

from dataclasses import replace

from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.steps import records
from seeplab.steps.context import Context
from seeplab.surrogates.comparison import Comparison
from seeplab.surrogates.registry import VERSION
from seeplab.surrogates.validation import compare


def comparison(context: Context) -> Step[Comparison]:
    """The threshold only judges the result, so a new one fits nothing again."""
    table, threshold = records.table(context), context.project.sample.threshold

    def compute(progress: Progress) -> Comparison:
        return compare(table.run(progress), context.store, context.workers, progress)

    step = Step("Comparing the surrogates", key("comparison", VERSION, table.key), context.store, compute)
    return step.map(lambda found: replace(found, threshold=threshold))
