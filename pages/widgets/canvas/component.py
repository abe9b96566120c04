"""Mounts the editor in the page, and hands over each of its edits exactly once.

The browser numbers its edits and sends all that have not been acknowledged, so none is lost when two messages merge,
and none counts twice when a message is sent again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from pages.widgets import session
from seeplab.errors import InputError

Edit = dict[str, Any]
_SCRIPTS = ("geometry.js", "painting.js", "editor.js")
"""They are joined into one module, so each can use what those before it define."""


@dataclass
class _Channel:
    token: str = field(default_factory=lambda: uuid4().hex)
    """An edit that was meant for another project, or for a server that has since been restarted, lacks it."""
    done: dict[str, int] = field(default_factory=dict)
    """The number of the last edit that was taken from each editor that the tab has shown."""
    refusal: str = ""


@cache
def _source(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)


def mount(name: str, data: dict[str, Any], apply: Callable[[Edit], None]) -> None:
    """Show `data`, and pass each edit to `apply`, whose InputError is shown where the edit was made."""
    channel: _Channel = session.tab().controls.setdefault(f"canvas {name}", _Channel())
    key = f"canvas-{channel.token}"

    def receive() -> None:
        sent = st.session_state[key].get("edits") or {}
        for edit in sent["queue"] if sent.get("token") == channel.token else ():
            if edit["number"] > channel.done.get(sent["editor"], 0):
                channel.done[sent["editor"]], channel.refusal = edit["number"], ""
                try:
                    apply(edit)
                except InputError as refusal:
                    channel.refusal = str(refusal)

    files = {"html": _source("editor.html"), "css": _source("editor.css"), "js": _source(*_SCRIPTS)}
    editor = st.components.v2.component("seeplab_canvas", **files)  # type: ignore[arg-type]
    editor(key=key, data=data | vars(channel), on_edits_change=receive)
