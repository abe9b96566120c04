"""The site that what-ifs and design checks start from."""

from functools import partial

import streamlit as st

from pages.widgets import controls, session
from pages.widgets.choices import recall, remember
from pages.widgets.steps import offer
from seeplab.assessment.baseline import Baseline
from seeplab.steps import inversion
from seeplab.study import Study

_SKIPPED = "calibration skipped"


def calibrated_study() -> Study:
    """A project with readings is calibrated first, unless the user would rather not wait. Until then the page ends."""
    session.modelled()
    study = session.current()
    if recall(_SKIPPED) or inversion.obstacle(study.context) or study.fit().ready:
        return study
    st.markdown("**This screen starts from the calibrated site, so the readings have to be inverted first.**")
    calibration = study.inversion(inversion.GAUSSIAN_PROCESS_METHOD)  # it waits for no comparison of surrogates
    offer(calibration, "Calibrate the site", hint="It runs in the background, and keeps each result.")
    controls.button("Go on with uncalibrated values", partial(remember, _SKIPPED, True), name=_SKIPPED, repeatable=True)
    st.stop()


def basis(baseline: Baseline) -> str:
    return "the calibrated values" if baseline.calibrated else "the project's own values, not calibrated"
