"""What the Models and Tuning screens share, and the user's error threshold."""

import pandas as pd
import streamlit as st

from pages.widgets import session
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from seeplab.execution import jobs
from seeplab.site.plan import MAX_RUNS
from seeplab.site.project import Project
from seeplab.steps import models
from seeplab.surrogates.comparison import Comparison

PAIRED_NOTE = (
    "Paired t-tests over the splits; a positive improvement favours the row. The splits overlap, so the plain interval "
    "and p are too sure. The verdict rests on the corrected p, which allows for that (Nadeau and Bengio) and for the "
    "number of comparisons (Holm), at the 5% level. Cohen's dz is the mean improvement over its standard deviation."
)


def show_paired(tests: pd.DataFrame, name: str) -> None:
    formats = {
        "Mean improvement": "%.3g",
        "Cohen's dz": "%.2f",
        "Relative (%)": "%.1f",
        "p": "%.2g",
        "Corrected p": "%.2g",
    }
    show_table(tests, name, formats=formats, height="content")


def threshold_notice(found: Comparison) -> None:
    """If even the best model misses the threshold: say so, and offer more runs."""
    if not found.misses(found.best):
        return
    project = session.current().project
    if not isinstance(project, Project):
        st.warning("No model meets the threshold. Run more cases in your solver and import the larger table.")
        return
    st.warning("No model meets the threshold. More FE runs, spread between the present ones, usually lower the error.")
    more = min(max(sum(found.cases) // 2, 8), MAX_RUNS - project.sample.extra)
    if more and st.button(f"Add {more} runs", type="primary", icon=":material/add:"):
        _change_sample(extra=project.sample.extra + more)
        jobs.start(models.comparison(session.current().context))
        st.rerun()


def threshold_form(found: Comparison) -> None:
    with st.expander("Error threshold"), st.form(f"threshold {session.revision()}", border=False):
        label = f"Largest acceptable test RMSE ({found.unit()})" if found.unit() else "Largest acceptable test RMSE"
        value = st.number_input(plain(label), 0.0, value=found.threshold, format="%g", placeholder="None", width=320)
        if st.form_submit_button("Save threshold"):
            _change_sample(threshold=value or None)
            st.rerun()


def _change_sample(**changes: float | None) -> None:
    project = session.current().project
    session.save(project.model_copy(update={"sample": project.sample.model_copy(update=changes)}))
