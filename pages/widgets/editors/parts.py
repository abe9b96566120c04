"""Choosing a part of the site, and one of its entries, to edit."""

from typing import Any

import streamlit as st

from pages.widgets import session
from pages.widgets.editors.draft import Draft, Entry
from pages.widgets.editors.form import Form
from pages.widgets.editors.schema import keys
from pages.widgets.editors.wording import PARTS
from pages.widgets.text import plain
from seeplab.errors import InputError
from seeplab.site.project import Project

_ORDERED = ("layers", "zones", "waters", "stages")
_PART = "geology part"


def current_draft(project: Project) -> Draft:
    """This tab's edit of the open project. It lasts through visits to other screens."""
    if st.session_state.get("draft revision") != session.revision():
        st.session_state["draft revision"] = session.revision()
        st.session_state["draft"] = Draft(project, session.folder())
    draft: Draft = st.session_state["draft"]
    return draft


def show_editor(draft: Draft) -> str | None:
    """The form. Gives the name of the stage that is being edited, if one is."""
    form = Form(draft, session.revision())
    part = st.selectbox("Part of the site", PARTS, format_func=lambda part: PARTS[part].title, key=_PART)
    st.caption(PARTS[part].about)
    elsewhere, key, entry = st.empty(), keys(Project).get(part), None
    if key is None or key.model is None:
        form.show((), [keys(Project)[name] for name in ("name", "description", "assumptions")])
    elif key.kind == "groups":
        if (entry := _choose_entry(form, part)) is not None:
            _name(form, part, entry)
            form.show((part, entry), [each for each in keys(key.model).values() if each.name != "name"])
    elif PARTS[part].noun:
        form.optional((part,), key, f"The site has a {PARTS[part].noun}")
    else:
        form.show((part,), keys(key.model).values())
    if draft.error and not form.explained:
        with elsewhere.container():
            st.error(plain(draft.error), icon=":material/error:")
            if not form.at_fault((part,) if entry is None else (part, entry)):
                st.button("Go to it", on_click=_go_to_error, args=(draft,), icon=":material/arrow_forward:")
    return draft.get((part, entry, "name")) if part == "stages" and entry is not None else None


def _select(part: str, entry: Entry) -> None:
    st.session_state[f"geology entry {part}"] = entry


def _go_to_error(draft: Draft) -> None:
    field = f"{draft.error.field}." if draft.error else ""
    part = field.partition(".")[0]
    st.session_state[_PART] = part if part in PARTS else ""
    if part in PARTS and keys(Project)[part].kind == "groups":
        _select(part, next((entry for entry in draft.entries(part) if field.startswith(f"{part}.{entry}.")), None))


def _title(draft: Draft, part: str, entry: Entry) -> str:
    held = draft.get((part, entry))
    if part == "materials" or "name" in held:
        return str(held.get("name", entry))
    return f"{entry + 1}. {held.get('material') or held.get('of') or PARTS[part].noun}"


def _choose_entry(form: Form, part: str) -> Entry:
    draft, noun = form.draft, PARTS[part].noun
    entries = draft.entries(part)
    entry: Entry = st.session_state.get(f"geology entry {part}")
    entry = entry if entry in entries else next(iter(entries), None)

    def button(label: str, icon: str, action: Any, **options: Any) -> None:
        st.button(label, icon=f":material/{icon}:", key=f"geology {icon}", on_click=action, type="tertiary", **options)

    def move_up() -> None:
        draft.move_up(part, entry)
        _select(part, entry - 1)

    if entries:
        state = form.key(part, entry, "entry")
        titles = {each: _title(draft, part, each) for each in entries}
        label = f"{noun.capitalize()} ({len(entries)} in all)"
        chosen = lambda: _select(part, st.session_state[state])  # noqa: E731
        st.selectbox(label, entries, entries.index(entry), titles.__getitem__, key=state, on_change=chosen)
    with st.container(horizontal=True, gap="medium"):
        button("Add" if entries else f"Add a {noun}", "add", lambda: _select(part, draft.add(part)))
        if entries:
            last = len(entries) == 1 and keys(Project)[part].required
            button("Remove", "delete", lambda: draft.remove(part, entry), disabled=last)
        if entries and part in _ORDERED:
            button("Up", "arrow_upward", move_up, disabled=entry == 0)
    return entry


def _name(form: Form, part: str, entry: Entry) -> None:
    name = entry if part == "materials" else form.draft.get((part, entry, "name"))
    if name is None:
        return
    state = form.key(part, entry, "name")

    def rename() -> None:
        try:
            form.draft.rename((part, entry), st.session_state[state])
            _select(part, st.session_state[state].strip() if part == "materials" else entry)
        except InputError as error:
            st.session_state[f"{state} refusal"] = str(error)

    if st.text_input("Name", name, key=state, on_change=rename) != name:
        st.error(plain(st.session_state.get(f"{state} refusal", "")), icon=":material/error:")
    form.explain((part, entry, "name"))
