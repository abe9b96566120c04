"""Choosing a part of the site, and one of its entries, to edit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import session
from pages.widgets.choices import choose, remember
from pages.widgets.controls import button
from pages.widgets.editors.form import Form
from pages.widgets.editors.wording import PARTS
from pages.widgets.text import plain
from seeplab.figures.framing import focus
from seeplab.site.cross_section import LACKING
from seeplab.site.project import Project
from seeplab.workspace.draft import Address, Draft
from seeplab.workspace.new_entries import new_entry
from seeplab.workspace.schema import keys

_ORDERED = ("layers", "zones", "waters", "stages")
CHOSEN_PART = "geology part"


def draft_form() -> Form:
    """For a screen that edits the draft. Without a site the screen ends here."""
    session.modelled()
    return Form(session.tab().opened)


def show_editor(form: Form) -> str | None:
    """The form for any part. Gives the name of the stage that is being edited, if one is."""
    lacking = LACKING["Project"] if form.draft.valid.domain.is_section else ()
    parts = [part for part in PARTS if part not in lacking]
    part = choose(st.selectbox, "Part of the site", parts, key=CHOSEN_PART, format_func=lambda part: PARTS[part].title)
    st.caption(PARTS[part].about)
    key, entry = keys(Project).get(part), None
    with st.container():
        if key is None or key.model is None:
            form.show((), [keys(Project)[name] for name in ("name", "description", "assumptions")])
        elif key.kind == "groups":
            entry = edit_entries(form, part)
        elif PARTS[part].noun:
            form.optional((part,), key, f"The site has a {PARTS[part].noun}")
        else:
            form.show((part,), keys(key.model).values())
    if form.draft.error and not form.explained:
        st.error(plain(form.draft.error), icon=":material/error:")
        fault = form.draft.fault or ("",)
        if fault[0] in PARTS and not form.at_fault((part,) if entry is None else (part, entry)):
            button("Go to it", partial(go_to, fault), name=f"go to {fault}", icon=":material/arrow_forward:")
    return form.draft.get((part, entry, "name")) if part == "stages" and entry is not None else None


def edit_entries(form: Form, part: str) -> str | None:
    """The list of a part's entries, its buttons, and the boxes of the chosen entry, whose identity it gives."""
    with st.container():
        entry = choose_entry(form.draft, part)
    _entry_buttons(form, part, entry)
    if entry is not None:
        own = keys(keys(Project)[part].model or Project)
        with st.container():
            if "name" in own or part == "materials":
                form.box(st.text_input, (part, entry, "name"), "Name", shown=lambda name: name or "")
                form.explain((part, entry, "name"))
        last = part == "layers" and entry == form.draft.entries(part)[-1]  # It has no base to give.
        held = form.draft.get((part, entry))
        shown = [key for key in own.values() if key.name != "name" and (not last or key.required or len(held) > 1)]
        form.show((part, entry), shown)
    return entry


def choose_entry(draft: Draft, part: str) -> str | None:
    noun, titles = PARTS[part].noun, {}
    for place, (identity, entry) in enumerate(draft.data.get(part, {}).items(), 1):
        titles[identity] = entry.get("name") or f"{place}. {entry.get('material') or entry.get('of') or noun}"
    if not titles:
        return None
    label = f"{noun.capitalize()} ({len(titles)} in all)"
    return str(choose(st.selectbox, label, titles, key=f"entry {part}", format_func=titles.__getitem__))


def _entry_buttons(form: Form, part: str, entry: str | None) -> None:
    entries, chosen = form.draft.entries(part), session.tab().choices

    def action(label: str, icon: str, subject: str, edit: Callable[[Draft], object], **settings: Any) -> None:
        def act() -> None:
            with form.opened.editing() as draft:
                edit(draft)

        button(label, act, name=f"{icon} {subject}", icon=f":material/{icon}:", type="tertiary", **settings)

    def add(draft: Draft) -> None:
        chosen[f"entry {part}"] = draft.add(part, new_entry(part, draft.valid, focus(draft.valid)))

    def move_up(draft: Draft) -> None:
        draft.move_up(part, str(entry))
        chosen[f"entry {part}"] = entry

    with st.container(horizontal=True, gap="medium"):
        action("Add" if entries else f"Add a {PARTS[part].noun}", "add", part, add)
        if entry is not None:
            last = len(entries) == 1 and keys(Project)[part].required
            action("Remove", "delete", f"{part} {entry}", lambda draft: draft.remove(part, entry), disabled=last)
        if entry is not None and part in _ORDERED:
            action("Up", "arrow_upward", f"{part} {entry}", move_up, disabled=entry == entries[0])


def go_to(address: Address) -> None:
    """Open the form of the entry at this address."""
    remember(CHOSEN_PART, address[0])
    if len(address) > 1:
        remember(f"entry {address[0]}", address[1])
