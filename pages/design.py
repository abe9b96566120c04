"""Does the scheme meet its limits, and what is the least grouting that does?"""

from pathlib import Path

import streamlit as st

from pages.widgets import levers, scenarios, session
from pages.widgets.baseline import basis, calibrated_study
from pages.widgets.results import show_figures, show_topics
from pages.widgets.steps import offer, require
from pages.widgets.tables import download_table, show_table
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.assessment.limits import Limit, with_limits
from seeplab.errors import InputError
from seeplab.figures import design as figures
from seeplab.figures import design_charts as charts
from seeplab.figures.theme import number
from seeplab.steps import design

SCENARIO = "Least grouting"


def show_checks() -> None:
    st.altair_chart(charts.check_chart(verdicts), alt="Each result as a share of its limit")
    table = figures.check_table(verdicts, units)
    show_table(table, "Design checks", formats={"Margin (%)": "%.1f"}, column_order=list(table.columns[:-1]))
    st.caption(figures.CHECKS_NOTE)
    if (spread := design.spread(what_if)) and not spread.ready and offer(spread, "Compute the chances", auto=True):
        st.rerun()
    st.markdown("**Where the limits come from**")
    st.markdown("\n".join(f"- {each.name}. {each.limit.source}" for each in verdicts))


def edit_limits() -> None:
    values: dict[Limit, float | None] = {}
    key = f"limits {session.revision()} {units}"
    with st.popover("Edit the limits", icon=":material/edit:", key=key), st.form(f"{key} form", border=False):
        for column, limit in baseline.limits.items():
            size = units.convert(1.0, column.unit)
            own = st.number_input(
                units.label(column.name, column.unit),
                value=limit.value * size if limit.own else None,
                format="%g",
                placeholder="The default" if limit.own else f"{number(limit.value * size)}, the default",
            )
            values[limit] = own and own / size
        st.caption("An empty box keeps the default.")
        if st.form_submit_button("Save limits", type="primary"):
            try:
                session.save(with_limits(session.modelled(), values))
                st.rerun()
            except InputError as error:
                st.error(plain(error))


def show_search() -> None:
    hint = "The search previews many sizes of the grouting, and solves the most promising by finite elements (FE)."
    if (search := offer(design.least_grouting(what_if), "Find the least grouting", hint=hint)) is None:
        return
    st.markdown(f"**{plain(figures.search_summary(search))}**")
    st.altair_chart(charts.trade_off_chart(search, units), alt="The flow against the volume of grouted ground")
    st.caption(plain(f"The marks are solved by finite elements. {figures.search_note(search)}"))
    download_table(figures.trade_off(search), "Trade-off curve")
    show_table(figures.scheme_table(search), "Solved schemes", height="content")
    label = f"Save as the scenario “{SCENARIO}”"
    keep = search.best.passed and search.best.changes and st.button(label, icon=":material/bookmark_add:")
    if keep and scenarios.save(SCENARIO, search.best.changes):
        st.switch_page(Path(__file__).with_name("what_if.py"), query_params={levers.LINK: SCENARIO})


heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Design", width="stretch")
study, units = calibrated_study(), display_units()
stages = design.design_stages(session.modelled())
stage = stages[0]
if len(stages) > 1:
    stage = heading.selectbox("Stage", stages, format_func="Stage: {}".format, width=240, label_visibility="collapsed")
what_if = study.what_if(stage)
baseline = what_if.baseline
if not baseline.limits:
    st.info("There is nothing to check: this stage has no dam, curtain or tunnel. Add one on the Geology screen.")
    st.stop()
with heading:
    edit_limits()

verdicts = require(design.checks(what_if), "Solve", auto=True)
st.markdown(f"**{figures.checks_summary(verdicts)}**")
st.caption(f"Solved by finite elements with {basis(baseline)}. {figures.assumed_limits(verdicts)}")
cards = zip(figures.check_figures(verdicts, units), verdicts, strict=True)
show_figures([card if each.passed else card._replace(note=f":red[**{card.note}**]") for card, each in cards])
sized = any(lever.sizes_grout for lever in baseline.sampled)
show_topics({"Checks": show_checks} | ({"Least grouting": show_search} if sized else {}), "design tab")
