"""Is the model my site? Edit it beside a live picture."""

import streamlit as st

from pages.widgets import session
from pages.widgets.editors.parts import current_draft, show_editor
from pages.widgets.field import show_field
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from seeplab.errors import InputError
from seeplab.figures import story
from seeplab.site import library

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Geology", width="stretch")
draft = current_draft(session.modelled())
st.markdown(plain(story.description(draft.valid)))

with heading:
    if draft.changed:
        st.badge("Not saved", icon=":material/edit:", color="orange")
    st.button("Discard", on_click=session.reload, disabled=not draft.changed, icon=":material/undo:")
    saving = st.button(
        "Save a copy" if library.is_example(session.folder()) else "Save",
        type="primary",
        icon=":material/save:",
        disabled=not draft.changed or draft.error is not None,
        help="The other screens work on the saved site.",
    )
if saving:
    try:
        session.save(draft.valid)
    except InputError as refusal:
        st.error(plain(refusal), icon=":material/error:")
    else:
        st.toast("Saved", icon=":material/check:")
        st.rerun()

editor, picture = st.columns([3, 7], gap="medium")
with editor:
    stage = show_editor(draft)
with picture:
    project = draft.valid
    stage = stage if stage in project.stage_names else None
    show_field(project.site(stage) if stage else story.as_built(project), "geology", size=(640, 490))
    if draft.error:
        st.caption("The picture shows the site as it last was without an error.")
    elif stage:
        st.caption(f"The site in stage {plain(stage)}.")
st.subheader("Materials")
show_table(story.materials(project), "Materials")
