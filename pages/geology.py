"""Is the model my site? Edit it beside a live picture."""

import streamlit as st

from pages.widgets.editors.parts import draft_form, show_editor
from pages.widgets.field import show_field
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.warnings import show_warnings
from seeplab.figures import story
from seeplab.review import project_warnings
from seeplab.site.contacts import log_readings

st.title("Geology")
form = draft_form()
editor, picture = st.columns([3, 7], gap="medium")
with editor:
    stage = show_editor(form)
project = form.draft.valid
with picture:  # All that changes with an edit is on this side, so the boxes stay where they are.
    st.markdown(plain(story.description(project)))
    with st.container():
        show_warnings(project_warnings(project))
    stage = stage if stage in project.stage_names else None
    show_field(project.site(stage) if stage else story.as_built(project), "geology", size=(640, 440))
    for sentence in log_readings(project).values():
        st.caption(plain(sentence))
    if form.draft.error:
        st.caption("The picture shows the site as it last was without an error.")
    elif stage:
        st.caption(f"The site in stage {plain(stage)}.")
st.subheader("Materials")
show_table(story.materials(project), form.title("Materials"))
