"""The design checks and the search for the least grouting, as steps."""

from seeplab.arrays import Floats
from seeplab.assessment import grouting
from seeplab.assessment.limits import Verdict, limits, verdicts
from seeplab.errors import InputError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.observation import Probe
from seeplab.steps import inversion
from seeplab.steps.context import Context
from seeplab.steps.forward import FiniteElements
from seeplab.steps.what_if import WhatIf

VERSION = 1


def spread(what_if: WhatIf) -> Step[dict[str, Floats]] | None:
    """Each checked output under the posterior, by name. None until an inversion has calibrated the site."""
    context, baseline = what_if.context, what_if.baseline
    columns = list(limits(baseline.project, baseline.columns))
    if not (baseline.calibrated and columns):
        return None
    inverted = inversion.inversion(context)

    def compute(progress: Progress) -> dict[str, Floats]:
        from seeplab.inversion.consequences import consequences

        found = inverted.run(progress)
        carried = {each.column.name for each in found.consequences}
        rest = [(column, Probe(column.name, baseline.stage)) for column in columns if column.name not in carried]
        more = consequences(found.fit, found.draws, FiniteElements(context), rest)
        return {each.column.name: each.draws for each in (*found.consequences, *more)}

    return Step("Chance of exceeding", key("spread", VERSION, inverted.key, columns), context.store, compute)


def checks(context: Context) -> Step[list[Verdict]]:
    """Of the design stage. Each has its chance of exceeding once `spread` has been run."""
    what_if = WhatIf.of(context)
    baseline, step = what_if.baseline, spread(what_if)
    return what_if.solved({}).map(
        lambda outcome: verdicts(baseline.project, baseline.columns, outcome.figures, step.peek() if step else None)
    )


def least_grouting(context: Context) -> Step[grouting.Search]:
    what_if = WhatIf(context, WhatIf.of(context).baseline.for_grouting())
    baseline = what_if.baseline
    if not baseline.levers:
        raise InputError("The design stage has no curtain and no grout ring to size: add one on the Geology screen.")
    previewed = what_if.for_search()

    def compute(progress: Progress) -> grouting.Search:
        preview = previewed.run(progress)
        progress(0, 0, "Confirming schemes by FE")
        return grouting.least_grouting(baseline, preview, lambda changes: what_if.solved(changes).run(progress))

    allowed = list(limits(baseline.project, baseline.columns).values())
    digest = key("least grouting", VERSION, previewed.key, [(each.value, each.own) for each in allowed])
    return Step("Least grouting", digest, context.store, compute)
