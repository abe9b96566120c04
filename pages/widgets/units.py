"""The user's choice of units for conductivities and flows."""

import streamlit as st

from seeplab.figures.theme import CONDUCTIVITY_UNITS, DEFAULT_UNITS, FLOW_UNITS, DisplayUnits


def choose_units() -> None:
    """The control, which the navigation shows on every screen."""
    with st.popover("Units", icon=":material/straighten:", width="stretch"):
        st.selectbox("Conductivity", CONDUCTIVITY_UNITS, key="conductivity_unit", help="Lu is the Lugeon unit.")
        st.selectbox("Flow", FLOW_UNITS, FLOW_UNITS.index(DEFAULT_UNITS.flow), key="flow_unit")


def display_units() -> DisplayUnits:
    return DisplayUnits(
        st.session_state.get("conductivity_unit", DEFAULT_UNITS.conductivity),
        st.session_state.get("flow_unit", DEFAULT_UNITS.flow),
    )
