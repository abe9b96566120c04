"""Samples: which cases will run, and are they balanced?"""

import streamlit as st

from pages.widgets import session
from pages.widgets.results import show_figures
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.errors import InputError
from seeplab.figures.samples import MOST_FACTORS, balance_chart, factor_table
from seeplab.figures.story import KeyFigure
from seeplab.sampling.balance import Balance, balance
from seeplab.site.plan import MAX_RUNS, Sample

METHODS = {"orthogonal": "Orthogonal array", "latin": "Latin hypercube", "sobol": "Sobol sequence"}
SCALES = {"log": "Logarithmic", "linear": "Linear"}


def show_balance(sampled: Balance) -> None:
    st.markdown(f"**{plain(sampled.summary)}**")
    meaning = "Between two factors. At 0, the runs can tell each factor's effect from every other's."
    show_figures(
        [
            KeyFigure("Runs", f"{sampled.runs:,}"),
            KeyFigure("Factors", str(len(sampled.columns))),
            KeyFigure("Largest correlation", f"{sampled.correlation:.2f}", meaning),
            KeyFigure("Already solved", f"{sampled.runs if study.sweep().ready else sum(study.cached_cases()):,}"),
        ]
    )
    st.subheader("Balance")
    names = [column.name for column in sampled.columns]
    if len(names) > MOST_FACTORS:
        names = st.multiselect("Factors in the picture", names, names[:4], max_selections=MOST_FACTORS) or names[:4]
    st.caption("Each panel sets one factor against another, with a dot where runs fall. An even spread is balanced.")
    st.altair_chart(balance_chart(sampled, names), width="content", alt=sampled.summary)


def show_tables(sampled: Balance) -> None:
    st.subheader("Factors")
    show_table(factor_table(sampled, display_units()), "Factors")
    st.subheader("Cases")
    st.caption("To use another solver, download these, add its results as columns, and import the file on Projects.")
    show_table(sampled.cases(), "Cases", height=min(35 * sampled.runs + 38, 320))


def edit_sample(old: Sample, expanded: bool) -> None:
    with st.expander("Change the sample", expanded, icon=":material/settings:"):
        key = f"sample {session.revision()}"
        method = st.segmented_control(
            "Method",
            list(METHODS),
            default=old.method,
            required=True,
            format_func=METHODS.__getitem__,
            key=f"{key} method",
        )
        changes: dict[str, object] = {"method": method}
        with st.container(horizontal=True):
            if method == "orthogonal":
                hint = "For each factor that lists none of its own: a prime or its power, such as 3, 4, 5, 7, 8 or 9."
                changes["levels"] = st.number_input("Levels", 2, 128, old.levels, key=f"{key} levels", help=hint)
            else:
                changes["runs"] = st.number_input("Runs", 2, MAX_RUNS, old.runs, key=f"{key} runs")
            hint = "Of conductivities, recharge and storage."
            changes["scale"] = st.selectbox(
                "Spacing", list(SCALES), list(SCALES).index(old.scale), SCALES.__getitem__, f"{key} scale", hint
            )
            hint = "They fill the gaps, to improve the surrogates. No earlier run is solved again."
            changes["extra"] = st.number_input("Extra runs", 0, MAX_RUNS, old.extra, key=f"{key} extra", help=hint)
            changes["seed"] = st.number_input("Random seed", 0, 2**32 - 1, old.seed, key=f"{key} seed")
        new = old.model_copy(update=changes)
        try:
            runs = balance(study.factors(), new).runs
            if st.button(f"Save this sample of {runs:,} runs", type="primary", disabled=new == old):
                session.save(project.model_copy(update={"sample": new}))
                st.rerun()
        except InputError as error:
            st.error(plain(error))


st.title("Samples")
project, study = session.modelled(), session.current()
if not study.factors():
    st.info("Nothing varies yet. On the Geology screen, give a material's conductivity a range to make it an unknown.")
    st.stop()
try:
    sampled = study.sample()
except InputError:
    edit_sample(project.sample, expanded=True)  # it gives the reason
    st.stop()
show_balance(sampled)
edit_sample(project.sample, expanded=False)
show_tables(sampled)
