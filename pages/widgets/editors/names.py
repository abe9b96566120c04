"""Keys that hold the name of another part: what they may name, and how they follow a renaming."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from pages.widgets.editors.schema import Key, keys
from seeplab.site.plan import NATURAL
from seeplab.site.project import STAGED, Project
from seeplab.site.site import FLOWING

Data = dict[str, Any]

_REFERS = {
    "material": ("materials",),
    "Log.thickness": ("materials",),
    "Grout.fault": ("faults",),
    "Reading.of": ("boreholes", *FLOWING),
    "Reading.stage": ("stages",),
    "Stage.without": (*STAGED, "dam"),
    "Stage.levels": ("waters",),
    "Transient.levels": ("waters", "wells"),
    "Transient.rates": ("wells",),
}


def _parts_named_by(key: Key) -> tuple[str, ...]:
    return _REFERS.get(f"{key.owner}.{key.name}") or _REFERS.get(key.name, ())


def names_in(data: Data, part: str) -> list[str]:
    if part == "dam":
        return [data["dam"].get("name", "Dam")] if "dam" in data else []
    entries = data.get(part, [])
    return list(entries) if part == "materials" else [entry["name"] for entry in entries if "name" in entry]


def options(data: Data, key: Key) -> list[str] | None:
    """What the key may name, or None if it is not such a key."""
    if key.name == "target":
        return [target for part, value in data.items() if part in _VARIABLE for target in _targets(part, value)]
    if key.owner == "Log" and key.name == "thickness":
        return list(dict.fromkeys(layer.get("material", "") for layer in data.get("layers", [])[:-1]))
    if not (parts := _parts_named_by(key)):
        return None
    own = {"stage": [NATURAL], "of": ["tunnel"] if "tunnel" in data else []}.get(key.name, [])
    return list(dict.fromkeys([*own, *(name for part in parts for name in names_in(data, part))]))


_VARIABLE = ("layers", "faults", "conduits", "dam", "tunnel", "materials", *STAGED)


def _targets(path: str, node: Any) -> Iterator[str]:
    """The addresses of the numbers under `path`."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _targets(f"{path}.{name}", child)
    elif isinstance(node, list) and node and isinstance(node[0], dict):
        for index, child in enumerate(node):
            yield from _targets(f"{path}.{child.get('name', index)}", child)
    elif isinstance(node, float) or path.endswith((".level", ".reach", ".rate")):
        yield path


def follow(data: Data, part: str, old: str, new: str, model: type[BaseModel] = Project) -> None:
    """Make everything in `data` that named the `old` entry of a `part` name the `new` one."""

    def renamed(name: str) -> str:
        return new if name == old else name

    def moved(target: str) -> str:
        prefix = f"{part}.{old}."
        return f"{part}.{new}.{target.removeprefix(prefix)}" if target.startswith(prefix) else target

    for name, value in data.items():
        key = keys(model).get(name)
        if key and key.model:
            entries = [value] if key.kind == "group" else value.values() if isinstance(value, dict) else value
            for entry in entries:
                follow(entry, part, old, new, key.model)
        elif key and (change := moved if name in ("target", "values") else part in _parts_named_by(key) and renamed):
            if isinstance(value, dict):
                data[name] = {change(each): held for each, held in value.items()}
            else:
                data[name] = list(map(change, value)) if isinstance(value, list) else change(value)
