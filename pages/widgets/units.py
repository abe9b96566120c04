"""The user's choice of units for conductivities and flows."""

import streamlit as st

from pages.widgets import session
from pages.widgets.choices import recall, remember
from seeplab.figures.theme import CONDUCTIVITY_UNITS, DEFAULT_UNITS, FLOW_UNITS, DisplayUnits


def choose_units() -> None:
    """The control, which the navigation shows on every screen."""
    for key, default in (("conductivity_unit", DEFAULT_UNITS.conductivity), ("flow_unit", DEFAULT_UNITS.flow)):
        remember(key, st.session_state.setdefault(key, recall(key, default)))  # They outlast a change of project too.
    with st.popover("Units", icon=":material/straighten:", width="stretch"):
        st.selectbox("Conductivity", CONDUCTIVITY_UNITS, key="conductivity_unit", help="Lu is the Lugeon unit.")
        st.selectbox("Flow", FLOW_UNITS, key="flow_unit", help="A section has its flows for each metre.")


def display_units() -> DisplayUnits:
    return DisplayUnits(
        st.session_state.get("conductivity_unit", DEFAULT_UNITS.conductivity),
        st.session_state.get("flow_unit", DEFAULT_UNITS.flow),
    ).of(session.current().project)
