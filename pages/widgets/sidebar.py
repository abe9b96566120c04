"""What surrounds every screen: the open project, the examples, the units and the work in the background."""

import streamlit as st

from pages.widgets import session
from pages.widgets.text import plain
from pages.widgets.units import choose_units
from seeplab.execution import jobs
from seeplab.figures.theme import ACCENT
from seeplab.site import library

_DROP = '<path d="M14 3C9 11 5 15 5 20a9 9 0 0 0 18 0c0-5-4-9-9-17z"/>'
ICON = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-2 0 32 32" fill="{ACCENT}">{_DROP}</svg>'
"""For the browser's tab, where Streamlit would fetch one of its own icons from the internet."""
_LOGO = f"""<svg xmlns="http://www.w3.org/2000/svg" width="150" height="32" viewBox="0 0 150 32" fill="{ACCENT}">
{_DROP}<text x="32" y="25" font-family="sans-serif" font-size="22" font-weight="700">SeepLab</text></svg>"""


def show_sidebar() -> None:
    st.logo(_LOGO, size="large")
    if name := session.link_name():
        st.query_params["project"] = name  # so that a reload, or a copied link, opens the same project
    else:
        st.query_params.pop("project", None)
    with st.sidebar.container(gap="xsmall"):
        _choose_example()
        choose_units()
    if session.changed_elsewhere():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("This project has been changed in another tab or program. This tab shows the earlier version.")
            st.button("Reload", on_click=session.reload, icon=":material/refresh:")


def start_example() -> None:
    """An example's study starts by itself, once a tab, so that no screen is empty."""
    started = st.session_state.setdefault("examples started", set())
    if library.is_example(session.folder()) and session.folder() not in started:
        started.add(session.folder())
        study = session.current().everything()
        if not study.ready and jobs.find(study) is None:
            jobs.start(study)


@st.fragment(run_every=2)
def show_activity() -> None:
    for job in jobs.running()[:2]:
        st.progress(job.meter.fraction, f":small[{plain(job.meter.status)}]")


def _choose_example() -> None:
    examples = library.examples()
    shown = next((name for name, path in examples.items() if path == session.folder().resolve()), None)
    if shown is None:
        st.caption(f"Open: **{plain(library.entry(session.folder()).name)}**")
    key = f"example {session.revision()}"
    st.pills(
        "Examples",
        list(examples),
        default=shown,
        format_func=str.capitalize,
        key=key,
        size="small",
        on_change=lambda: session.open_project(examples.get(st.session_state[key]) or session.folder()),
    )
