"""The parts of the Inversion screen that show the fit, and how it was found."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.widgets.field import show_field
from pages.widgets.steps import offer
from pages.widgets.tables import download_table, show_table
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.figures import inversion as figures
from seeplab.figures.inversion_tables import answer_table, reading_table
from seeplab.figures.theme import material_colours
from seeplab.inversion.contest import SEEDS
from seeplab.inversion.fit import Method
from seeplab.inversion.result import Inversion
from seeplab.optimizers import OPTIMIZERS
from seeplab.site.factors import case
from seeplab.steps import inversion, solving
from seeplab.steps.context import Context
from seeplab.surrogates.registry import FOREST, MODELS

_BEST, _PUBLISHED = "Best surrogate", "Random forest, as published"
_PRESETS = {_BEST: ("", "SBOA"), _PUBLISHED: (FOREST, "SBOA")}
_MISFIT = "The misfit is the root mean square of the readings' errors, each over its standard deviation"


def choose_method(top: Any) -> Method:
    """The two usual methods, one click apart in `top`, and every setting in an expander."""
    state, default = st.session_state, inversion.DEFAULT

    def apply_preset() -> None:
        state["surrogate"], state["optimiser"] = _PRESETS[state["preset"] or _BEST]

    with st.expander("Search settings", icon=":material/tune:"), st.container(horizontal=True):
        titles = {"": "The best of the comparison"} | {name: model.title for name, model in MODELS.items()}
        surrogate = st.selectbox("Surrogate", titles, format_func=titles.__getitem__, key="surrogate")
        optimizer = st.selectbox(
            "Optimiser", OPTIMIZERS, format_func=lambda n: f"{OPTIMIZERS[n]} ({n})", key="optimiser"
        )
        budget = st.number_input("Evaluations", 100, 100_000, default.budget, 1000, width=150)
        seed = st.number_input("Seed", 0, 1_000_000, default.seed, width=130)
    state["preset"] = next((name for name, preset in _PRESETS.items() if preset == (surrogate, optimizer)), None)
    top.segmented_control("Search on", _PRESETS, key="preset", on_change=apply_preset, label_visibility="collapsed")
    return Method(surrogate or None, optimizer, budget, seed)


def show_intervals(context: Context, result: Inversion, truth: Mapping[str, float] | None = None) -> None:
    colours = material_colours(context.modelled) if result.fit.checked else {}
    for chart in figures.interval_charts(result, display_units(), colours, truth):
        st.altair_chart(chart, alt="Each unknown's range, 95% interval and best fit")
    st.caption(
        "The pale bar is the range that was searched, the inner bar the 95% interval and the dot the best fit"
        + ("; the red line is the hidden truth." if truth else ".")
    )


def readings(result: Inversion) -> None:
    left, right = st.columns(2, gap="large")
    left.altair_chart(figures.reading_chart(result.fit, display_units()), alt="Computed against measured readings")
    right.altair_chart(figures.error_chart(result.fit), alt="Each reading's error before and after the refinement")
    show_table(reading_table(result, display_units()), "Readings", formats={"Error (%)": "%.3f"})
    st.caption(
        "An error is computed less measured, and the grey band is two standard deviations. "
        "The error if left out is that of predicting a borehole or gauge from the others."
    )


def search(context: Context, result: Inversion, method: Method) -> None:
    fit = result.fit
    show_table(answer_table(result, display_units()), "Surrogate and refined answers", height="content")
    left, right = st.columns(2, gap="large")
    left.altair_chart(figures.convergence_chart(fit), alt="The misfit during the search")
    if fit.checked:
        right.altair_chart(figures.refinement_chart(fit), alt="The misfit of each FE run of the refinement")
    st.caption(
        f"{OPTIMIZERS[fit.method.optimizer]} ({fit.method.optimizer}) searched the surrogate "
        f"“{MODELS[str(fit.method.surrogate)].title}”. {_MISFIT}: 1 or less is within the noise."
    )
    download_table(fit.convergence(), "Convergence")
    st.subheader("Does the optimiser matter?")
    hint = f"All {len(OPTIMIZERS)} optimisers search this surrogate with the same budget, {SEEDS} times each."
    if found := offer(inversion.contest(context, method), "Compare the optimisers", hint=hint):
        st.markdown(plain(found.summary))
        st.altair_chart(figures.contest_chart(found), alt="Each optimiser's misfit against its evaluations")
        table = found.table()
        show_table(table, "Optimisers", formats=dict.fromkeys(table.columns[1:], "%.3f"))
        st.caption("Lines are medians and bands span the seeds. The FE error is that of the median seed, unrefined.")


def checks(result: Inversion) -> None:
    table = result.check_table()
    table["Verdict"] = table["Verdict"].map({"Pass": "✓ Pass", "Fail": "✗ Fail"})
    widths = {name: st.column_config.TextColumn(width=280) for name in ("Check", "Value", "Criterion")}
    show_table(table, "Checks after the fit", height="content", column_config=widths)
    st.caption("An unknown that is not determined does not spoil a prediction whose own interval is narrow enough.")


def field(context: Context, result: Inversion) -> None:
    step = solving.solution(context, project=case(context.modelled, result.values))
    if solution := offer(step, "Solve the natural stage", auto=True):
        st.markdown("The natural seepage field at the best fit.")
        show_field(solution, "inverted field")
