"""The way back into a project that one of its files keeps from opening."""

from pathlib import PurePath

import streamlit as st

from pages.widgets import session
from pages.widgets.project_list import refusals
from pages.widgets.session import Notice
from pages.widgets.text import plain
from seeplab.errors import InputError
from seeplab.readers.source import MAX_TERRAIN_BYTES, MB
from seeplab.workspace import repair


def show_repair() -> None:
    path = session.path()
    if not (faulty := repair.faulty_file(path)):
        return
    with st.container(border=True), refusals():
        st.markdown(f"Correct **{plain(faulty)}** as the message says, and upload it here. Nothing else is changed.")
        if stored := repair.stored_file(path, faulty):
            name = PurePath(faulty).name
            st.download_button(
                "The file as it is", stored.read_bytes, name, on_click="ignore", icon=":material/download:"
            )
        upload = st.file_uploader(
            "The corrected file", key=f"repair {session.revision()}", max_upload_size=MAX_TERRAIN_BYTES // MB
        )
        if upload:
            _replace(faulty, upload.name, upload.getvalue())


def _replace(faulty: str, name: str, raw: bytes) -> None:
    tab, path = session.tab(), session.path()
    try:
        repair.replace(path, faulty, name, raw)
    except InputError as error:
        if not (fit := repair.refitted(path, faulty, name, raw)):
            raise
        st.warning(f"The site does not stand on this terrain as it is. {plain(error)}", icon=":material/warning:")
        st.caption("A new project can keep its materials and layers, with its features placed afresh on this terrain.")
        if not st.button("Make a new project on this terrain", type="primary"):
            return
        tab.open(repair.new_project(path, fit, name, raw))
        tab.notice = Notice("The new project is open. Set its real dimensions on the Geology screen.")
    else:
        tab.opened.reload()
        tab.notice = Notice(f"{faulty} is replaced. The earlier file stays in the project's folder.")
    st.rerun()
