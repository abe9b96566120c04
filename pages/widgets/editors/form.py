"""The boxes for one entry of the project, each with its error beside it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.widgets.editors import names, wording
from pages.widgets.editors.draft import Address, Draft
from pages.widgets.editors.schema import Key, as_text, from_text, keys
from pages.widgets.editors.templates import template
from pages.widgets.text import plain
from seeplab.site.units import write

_UNIT_OF_DEFAULT = {"recharge": "mm/year", "specific_storage": "1/m"}


@dataclass
class Form:
    draft: Draft
    prefix: str
    explained: bool = False
    """Whether the draft's error has been shown yet."""

    def key(self, *address: Any) -> str:
        return f"{self.prefix} {self.draft.layout} {'.'.join(map(str, address))}"

    def at_fault(self, address: Address) -> bool:
        dotted = "".join(f"{step}." for step in address)
        return self.draft.error is not None and f"{self.draft.error.field}.".startswith(dotted)

    def explain(self, address: Address) -> None:
        if self.at_fault(address) and not self.explained:
            # Beside its field, a message need not begin with the field's address.
            message = str(self.draft.error)
            st.error(plain(message.partition(f".{address[-1]}: ")[2] or message), icon=":material/error:")
            self.explained = True

    def show(self, address: Address, shown: Iterable[Key]) -> None:
        """The keys of the entry at `address`: the usual ones, and the rest behind an expander."""
        shown = list(shown)
        self._grid(address, [key for key in shown if not wording.is_expert(key)])
        if expert := [key for key in shown if wording.is_expert(key)]:
            given = sum(self.draft.get((*address, key.name)) is not None for key in expert)
            wrong = any(self.at_fault((*address, key.name)) for key in expert)
            with st.expander(f"More ({given} set)" if given else "More", wrong, key=self.key(*address, wrong, "more")):
                self._grid(address, expert)

    def _grid(self, address: Address, shown: list[Key]) -> None:
        """Single numbers two to a row, and anything longer on a row of its own."""
        free: list[Any] = []
        for index, key in enumerate(shown):
            if not free and index + 1 < len(shown) and _is_short(key) and _is_short(shown[index + 1]):
                free = list(st.columns(2, vertical_alignment="bottom"))
            with free.pop(0) if free else st.container():
                self._field((*address, key.name), key)
            self.explain((*address, key.name))

    def _bound(self, address: Address, key: Key, read: Callable[[Any], Any], label: str = "") -> dict[str, Any]:
        """The arguments that make a widget write to the draft."""
        own, explanation = wording.words(key)
        state = self.key(*address)

        def changed() -> None:
            self.draft.set(address, read(st.session_state[state]))

        return {
            "label": f"{plain(label)} · {own}" if label else own,
            "help": explanation,
            "key": state,
            "on_change": changed,
        }

    def _field(self, address: Address, key: Key) -> None:
        value, options = self.draft.get(address), names.options(self.draft.data, key)
        if key.kind == "group":
            self.optional(address, key, wording.words(key)[0])
        elif key.kind == "keyed":
            for name in dict.fromkeys([*(options or []), *(value or {})]):
                self._numbers((*address, name), key, name)
                self.explain((*address, name))
        elif key.kind == "numbers":
            self._numbers(address, key)
        elif key.kind == "flag":
            st.checkbox(value=key.default if value is None else value, **self._bound(address, key, bool))
        elif key.kind == "lines" and options is not None:
            st.multiselect(
                options=dict.fromkeys([*options, *(value or [])]), default=value, **self._bound(address, key, list)
            )
        elif key.kind == "choice" or options is not None:
            self._choice(address, key, options or list(key.choices))
        elif key.kind == "lines":
            read = self._bound(address, key, lambda text: [line for line in text.splitlines() if line.strip()])
            st.text_area(value="\n".join(value or []), height="content", **read)
        elif key.name == "description":
            st.text_area(value=value or "", height="content", **self._bound(address, key, str))
        else:
            st.text_input(value=value or key.default or "", **self._bound(address, key, str))

    def _numbers(self, address: Address, key: Key, label: str = "") -> None:
        text, bound = (
            as_text(self.draft.get(address)),
            self._bound(address, key, lambda t: from_text(t, key.depths), label),
        )
        unit = _UNIT_OF_DEFAULT.get(key.name)
        default = write(key.default, unit) if unit else as_text(key.default)
        if 2 in key.depths:
            st.text_area(value=text, height="content" if text.count("\n") < 8 else 200, **bound)
        else:
            st.text_input(value=text, placeholder=default, **bound)

    def _choice(self, address: Address, key: Key, options: list[str]) -> None:
        value = self.draft.get(address) or key.default
        listed: list[str | None] = list(dict.fromkeys([*options, *([value] if value else [])]))
        listed += [] if key.required or key.default else [None]

        def title(option: str | None) -> str:
            if key.name == "target":
                return str(option).replace(".", " › ").replace("_", " ")
            return "None" if option is None else wording.CHOICES.get(option, option) if key.choices else option

        index = listed.index(value) if value in listed else None
        st.selectbox(options=listed, index=index, format_func=title, **self._bound(address, key, lambda chosen: chosen))

    def optional(self, address: Address, key: Key, label: str) -> None:
        """A group that the site may have or not, such as a dam."""
        state = self.key(*address)

        def changed() -> None:
            # Switched off and on again, it comes back as it was.
            kept = f"{state} kept"
            st.session_state[kept] = self.draft.get(address) or st.session_state.get(kept)
            entry = st.session_state[kept] or template(key.name, self.draft.valid)
            self.draft.set(address, entry if st.session_state[state] else None)

        if st.toggle(label, self.draft.get(address) is not None, key=state, on_change=changed) and key.model:
            self.show(address, keys(key.model).values())


def _is_short(key: Key) -> bool:
    return key.kind == "numbers" and key.depths == {0}
