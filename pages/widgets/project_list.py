"""The user's projects: new from a template, listed, duplicated, and passed on as archives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st

from pages.widgets import session
from pages.widgets.text import plain
from seeplab.errors import InputError
from seeplab.site import archives, library, uploads
from seeplab.site.files import AnyProject
from seeplab.site.readers.source import MB
from seeplab.site.templates import TEMPLATES

TABS = ("All projects", "Your own files", "Your own solver")
_LISTED = 12


@contextmanager
def refusals() -> Iterator[None]:
    """Shows bad input where it was given, and lets the rest of the screen carry on."""
    try:
        yield
    except InputError as error:
        st.error(plain(error), icon=":material/error:")


def finish(path: Path, notice: str, tab: str | None = None) -> None:
    """Open the project that was just made or changed, and say so at the top of the screen."""
    session.open_project(path)
    st.session_state["projects notice"] = notice, tab
    st.rerun()


def show_notice() -> None:
    """Comes before the tabs, whose choice cannot be set once they are drawn."""
    notice, tab = st.session_state.pop("projects notice", ("", None))
    place = st.container()  # Always there, so that the tabs below keep their identity.
    if notice:
        place.success(plain(notice), icon=":material/check_circle:")
    if tab:
        st.session_state["projects tab"] = tab


def show_library(project: AnyProject | None) -> None:
    listing, starting = st.columns([5, 3], gap="large")
    with starting:
        _new_project()
        _upload_archive()
    with listing:
        own = library.projects()
        st.subheader("Your projects")
        if len(own) > _LISTED:
            wanted = st.text_input("Find by name", placeholder=f"The latest {_LISTED} of {len(own)} are listed")
            own = [each for each in own if wanted.casefold() in each.name.casefold()][:_LISTED]
        examples = list(map(library.entry, library.examples().values()))
        if project is not None and not any(map(_is_open, [*own, *examples])):
            own.insert(0, library.entry(session.path()))
        if not own:
            st.caption("None yet. Start one from a template, or duplicate an example.")
        for each in own:
            readable = each.kind != library.UNREADABLE
            _row(
                each,
                f"{each.kind}, changed {each.changed:%d %b %Y, %H:%M}" if readable else "Open it to see the fault.",
            )
        st.subheader("Examples")
        for each in examples:
            _row(each, f"{each.kind}. An edit is saved to a copy.")
        st.caption(f"Your projects are kept in {plain(library.home())}.")


def _is_open(entry: library.Entry) -> bool:
    return entry.folder.resolve() == session.folder().resolve()


def _row(entry: library.Entry, detail: str) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**{plain(entry.name)}**  \n:small[:gray[{detail}]]", width="stretch")
            is_open = _is_open(entry)
            opening = st.button("Is open" if is_open else "Open", key=f"open {entry.file}", disabled=is_open)
            copying = st.button(
                ":material/content_copy:", key=f"duplicate {entry.file}", help="Duplicate", type="tertiary"
            )
            st.download_button(
                ":material/download:",
                partial(archives.pack, entry.file),
                f"{entry.folder.name}.zip",
                key=f"archive {entry.file}",
                help="Download as one archive",
                on_click="ignore",
                type="tertiary",
                disabled=entry.kind == library.UNREADABLE,
            )
        if opening:
            finish(entry.file, "")
        if copying:
            _attempt(partial(library.duplicate, entry.file), "The copy is open.")


def _attempt(make: Callable[[], Path], notice: str, tab: str | None = None) -> None:
    with refusals():
        finish(make(), notice, tab)


def _new_project() -> None:
    st.subheader("New project")
    with st.form("new project"):
        name = st.text_input("Name", max_chars=100, placeholder="My dam site")
        template = st.radio("Template", list(TEMPLATES), format_func=lambda key: TEMPLATES[key].title)
        if st.form_submit_button("Create", type="primary", icon=":material/add:"):
            notice = "The project is made. Upload its terrain first, and then its boreholes."
            _attempt(partial(uploads.new_project, template, name), notice, TABS[1])


def _upload_archive() -> None:
    archive = st.file_uploader(
        "Or upload a project's archive",
        "zip",
        key=f"archive upload {session.revision()}",
        max_upload_size=archives.MAX_ARCHIVE_BYTES // MB,
    )
    if archive:
        _attempt(partial(archives.unpack, archive.getvalue(), archive.name), "The uploaded project is open.")
