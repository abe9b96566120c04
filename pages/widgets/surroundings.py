"""The effect of a stage on its surroundings: the map of the drawdown, and what each outlet loses."""

from dataclasses import replace

import streamlit as st

from pages.widgets import results
from pages.widgets.choices import choose
from pages.widgets.field import show_drawing
from pages.widgets.steps import offer
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.figures.framing import is_slab
from seeplab.figures.surroundings import Effects
from seeplab.figures.topics import Topic
from seeplab.site.plan import NATURAL
from seeplab.site.project import Project
from seeplab.steps import surroundings
from seeplab.steps.context import Context


def show_surroundings(context: Context, project: Project, stage: str, time: float | None, about: results.About) -> None:
    """`project` is the context's, calibrated if it can be, and `time` the seconds into a transient stage."""

    def title(name: str) -> str:
        return "The start of this stage" if name == stage else f"Stage: {name}"

    against, *others = known = surroundings.references(project, stage)
    if others:
        against = choose(st.selectbox, "Compared with", known, key=f"against {stage}", format_func=title, width=300)
    found = offer(surroundings.surroundings(replace(context, project=project), stage, against, time), auto=True)
    if found is None:
        return
    answer = st.container()
    step = surroundings.intervals(context, stage, time) if against == NATURAL else None
    hint = "The intervals carry the errors of the calibration and of the mesh to each drawdown and loss."
    effects = Effects(found, (step and offer(step, "Find the intervals", hint=hint)) or {})
    answer.markdown(f"**{plain(effects.summary(display_units()))}**")
    if not is_slab(found.after.site):
        show_drawing(effects.map((900, 390)))
    tables = Topic("Surroundings", lambda units: [((1, list(effects.tables(units))),)])
    results.topic(tables, {**about, "Compared with": title(against)})
