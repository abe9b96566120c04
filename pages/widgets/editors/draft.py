"""The project as it is being edited. It may be wrong for a while: nothing typed is lost, and nothing wrong is saved."""

from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

from pages.widgets.editors import names
from pages.widgets.editors.schema import keys
from pages.widgets.editors.templates import template
from pages.widgets.editors.wording import PARTS
from seeplab.errors import InputError
from seeplab.site import files
from seeplab.site.project import Project

Address = tuple[Any, ...]
Entry = Any
"""A list's index, or a material's name."""


class Draft:
    def __init__(self, saved: Project, folder: Path) -> None:
        self.saved, self.folder = saved, folder
        self.data = files.as_data(saved)
        self._original = deepcopy(self.data)
        self.valid = saved
        """The last state that passed every check."""
        self.error: InputError | None = None
        self.layout = 0
        """Counts the changes that move entries, after which the form's boxes no longer match their addresses."""

    @property
    def changed(self) -> bool:
        return self.valid != self.saved or (self.error is not None and self.data != self._original)

    def get(self, address: Address) -> Any:
        node: Any = self.data
        for step in address:
            node = node.get(step) if isinstance(node, dict) else None if node is None else node[step]
        return node

    def set(self, address: Address, value: Any) -> None:
        """None removes the key."""
        if address == ("dam", "name"):  # the one name that has an ordinary box
            names.follow(self.data, "dam", names.names_in(self.data, "dam")[0], value)
        node = self.data
        for step in address[:-1]:
            node = node.setdefault(step, {}) if isinstance(node, dict) else node[step]
        if value is None:
            node.pop(address[-1], None)
        else:
            node[address[-1]] = value
        self._check()

    def entries(self, part: str) -> list[Entry]:
        held = self.data.get(part, [])
        return list(held) if isinstance(held, dict) else list(range(len(held)))

    def add(self, part: str) -> Entry:
        """A new entry. A layer goes above the last, which has to reach the bottom."""
        entry, taken = template(part, self.valid), names.names_in(self.data, part)
        name = next(name for n in count(1) if (name := f"{PARTS[part].noun.capitalize()} {n}") not in taken)
        model = keys(Project)[part].model
        where: Entry
        if part == "materials":
            self.data[part][name], where = entry, name
        else:
            held = self.data.setdefault(part, [])
            where = max(len(held) - (part == "layers"), 0)
            held.insert(where, {"name": name, **entry} if model and "name" in keys(model) else entry)
        self._rearranged()
        return where

    def remove(self, part: str, entry: Entry) -> None:
        del self.data[part][entry]
        self._rearranged()

    def move_up(self, part: str, index: int) -> None:
        held = self.data[part]
        held.insert(index - 1, held.pop(index))
        if part == "layers" and index == len(held) - 1 and "thickness" in held[index]:
            held[index - 1]["thickness"] = held[index].pop("thickness")
        self._rearranged()

    def rename(self, address: Address, new: str) -> None:
        """Rename the entry at `address`, and every mention of it. A name that is empty or taken is refused."""
        part, new = address[0], new.strip()
        old = address[1] if part == "materials" else self.get((*address, "name"))
        if new != old and (not new or new in names.names_in(self.data, part)):
            raise InputError(f"The name '{new}' is taken: choose another." if new else "A name cannot be empty.")
        if part == "materials":
            self.data[part] = {new if name == old else name: held for name, held in self.data[part].items()}
        else:
            self.get(address)["name"] = new
        names.follow(self.data, part, old, new)
        self._rearranged()

    def _rearranged(self) -> None:
        self.layout += 1
        self._check()

    def _check(self) -> None:
        try:
            self.valid, self.error = files.validate(self.data, self.folder), None
        except InputError as error:
            self.error = error
