"""The design checks and the search for the least grouting, as steps."""

from dataclasses import replace

from seeplab.arrays import Floats
from seeplab.assessment import grouting
from seeplab.assessment.limits import Verdict
from seeplab.errors import InputError
from seeplab.execution.progress import Progress
from seeplab.execution.step import Step
from seeplab.execution.store import key
from seeplab.observation import Probe
from seeplab.site.project import Project
from seeplab.steps import inversion
from seeplab.steps.forward import FiniteElements
from seeplab.steps.what_if import WhatIf

VERSION = 3


def spread(what_if: WhatIf) -> Step[dict[str, Floats]] | None:
    """Each checked output under the posterior, by name. None until an inversion has calibrated the site."""
    context, baseline = what_if.context, what_if.baseline
    columns = list(baseline.limits)
    if not (baseline.calibrated and columns):
        return None
    inverted = inversion.inversion(context)

    def compute(progress: Progress) -> dict[str, Floats]:
        from seeplab.inversion.consequences import consequences

        found = inverted.run(progress)
        in_time = context.modelled.site(baseline.stage).transient  # the inversion's predictions are then of its end
        known = [each for each in found.consequences if each.stage == baseline.stage and not in_time]
        carried = {each.column.name for each in known}
        rest = [(column, Probe(column.name, baseline.stage)) for column in columns if column.name not in carried]
        more = consequences(
            found.fit, found.draws, FiniteElements(replace(context, project=baseline.variant({}))), rest
        )
        return {each.column.name: each.draws for each in (*known, *more)}

    digest = key("spread", VERSION, inverted.key, what_if.solved({}).key, columns)
    return Step("Chance of exceeding", digest, context.store, compute)


def checks(what_if: WhatIf) -> Step[list[Verdict]]:
    """Each has its chance of exceeding once `spread` has been run."""
    step = spread(what_if)
    return what_if.solved({}).map(lambda outcome: what_if.baseline.verdicts(outcome, step.peek() if step else None))


def design_stages(project: Project) -> list[str]:
    """Those that a design is checked in: the design stage, and then the other steady ones."""
    return [stage.name for stage in project.stages if stage.transient is None] or [project.design_stage]


def least_grouting(whole: WhatIf) -> Step[grouting.Search]:
    context, baseline = whole.context, whole.baseline.for_grouting()
    what_if = WhatIf(context, baseline)
    if not baseline.levers:
        raise InputError("This stage has no curtain and no grout ring to size: add one on the Geology screen.")
    previewed = what_if.build(checks=2)  # the search itself solves the cases that matter to it

    def compute(progress: Progress) -> grouting.Search:
        preview = previewed.run(progress)
        progress(0, 0, "Confirming schemes by FE")
        return grouting.least_grouting(baseline, preview, lambda changes: whole.confirm(changes).run(progress))

    digest = key("least grouting", VERSION, previewed.key, baseline.levers, list(baseline.limits.values()))
    return Step("Least grouting", digest, context.store, compute)
