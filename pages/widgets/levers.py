"""The sliders of a what-if. What they have changed is kept in the tab, and a saved scenario also in the address."""

import streamlit as st

from pages.widgets.choices import choose, recall, remember
from pages.widgets.controls import bound
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.assessment.baseline import Baseline, Changes
from seeplab.assessment.levers import DesignVariable
from seeplab.figures.design import lever_text
from seeplab.figures.what_if import stop_text

LINK = "scenario"
_CHANGES = "what-if changes"


def changes() -> dict[str, float]:
    return dict(recall(_CHANGES, {}))


def set_changes(values: Changes, scenario: str | None = None) -> None:
    remember(_CHANGES, dict(values))
    if scenario is None:
        st.query_params.pop(LINK, None)
    else:
        st.query_params[LINK] = scenario


def follow_link(baseline: Baseline) -> None:
    """Set the sliders to the scenario that the address names."""
    name = st.query_params.get(LINK)
    saved = {each.name: each.values for each in baseline.project.scenarios}
    if name is not None and name not in saved:
        st.warning(f"This project has no scenario “{plain(name[:80])}”.", icon=":material/link_off:")
        del st.query_params[LINK]
    elif name is not None:
        set_changes(saved[name], name)


def show_levers(baseline: Baseline) -> None:
    """One group at a time."""
    groups = list(dict.fromkeys(lever.group for lever in baseline.levers))
    if not groups:
        return
    settings = {"required": True, "label_visibility": "collapsed", "width": "stretch", "size": "small"}
    group = choose(st.segmented_control, "Group", groups, key="lever group", **settings)
    shown = [lever for lever in baseline.levers if lever.group == group]
    # A long list scrolls by itself, so that the picture stays in sight of every slider.
    with st.container(height=480 if len(shown) > 6 else "content"):
        for lever in shown:
            _slider(baseline, lever)


def _slider(baseline: Baseline, lever: DesignVariable) -> None:
    units = display_units()

    def value() -> float:
        return changes().get(lever.target, lever.base)

    # A scenario's value may lie between two stops, or look just like one.
    stops = {stop_text(lever, stop, units): stop for stop in (*lever.stops, value())}

    def move(stop: str) -> None:
        set_changes(baseline.changed(changes() | {lever.target: stops[stop]}))

    low, high = (lever_text(lever, end, units) for end in lever.sampled)
    reach = f"Previewed from {low} to {high}, and solved beyond." if lever.is_sampled else "Each change is solved."
    about = f"The baseline is {lever_text(lever, lever.base, units)}. {reach}"
    bound(
        st.select_slider,
        plain(lever.name),
        sorted(stops, key=stops.__getitem__),
        name=f"lever {lever.target}",
        read=lambda: stop_text(lever, value(), units),
        write=move,
        help=about,
    )
