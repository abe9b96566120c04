"""The text of project.toml: an edit changes only its own lines, so comments, order and units stay the user's."""

from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable, Table

from seeplab.site.comments import comments_kept
from seeplab.units import UNITS, parse, write


def patched(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text`, which means `old`, changed to mean `new`."""
    document = tomlkit.parse(text)
    with comments_kept(document):
        _patch_table(document, _materials_in_place(document, old, new), new)
    return tomlkit.dumps(document)


def _materials_in_place(document: Any, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Keep a renamed material in its place, which orders the factors and the colours. Gives what is then written."""
    before, after = list(old.get("materials", ())), list(new.get("materials", ()))
    table = document.get("materials")
    together = isinstance(table, Table | InlineTable) and not _is_dotted(document, "materials")
    if after == before or not before or (together and sorted(after, key=(before + after).index) == after):
        return old
    former = {name: name for name in after if name in before}
    gone = [name for name in before if name not in after]
    for _, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        fresh = [name for name in after[first:last] if name not in before]
        former |= dict(zip(fresh, (name for name in before[start:end] if name in gone), strict=False))
    taken_out = {name: table[name] for name in before}
    inline = any(isinstance(each, InlineTable) for each in (table, *taken_out.values()))
    if together:
        table.clear()
    else:  # They are spread over the file, and are brought together.
        del document["materials"]
        document["materials"] = table = tomlkit.table(is_super_table=True)
    for name in after:
        table[name] = taken_out[former[name]] if name in former else _item(new["materials"][name], inline)
    return old | {"materials": {name: old["materials"].get(former.get(name), new["materials"][name]) for name in after}}


def _patch_table(table: Any, old: dict[str, Any], new: dict[str, Any], inline: bool = False) -> None:
    """With `inline`, the table has no header under which another could follow."""
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if key not in table and value != old.get(key):
            table[key] = _item(value, inline)
        elif value != old.get(key):
            _patch(table, key, old.get(key), value, inline)


def _patch(parent: Any, key: str | int, old: Any, new: Any, inline: bool) -> None:
    written = parent[key]
    if isinstance(written, dict) and isinstance(new, dict):
        _patch_table(written, old or {}, new, inline or isinstance(written, InlineTable) or _is_dotted(parent, key))
    elif isinstance(written, AoT) and isinstance(new, list) and len(written) == len(old or ()):
        _patch_entries(written, old, new)
    elif isinstance(written, list) and isinstance(new, list) and isinstance(old, list) and len(old) == len(new):
        for index in (i for i in range(len(new)) if old[i] != new[i]):
            _patch(written, index, old[index], new[index], inline=True)
    elif isinstance(written, str) and isinstance(new, str) and written != old:
        parent[key] = _in_unit_of(str(written), new)
    else:
        item = _item(new, inline)
        if isinstance(item, AoT) and not isinstance(written, AoT):
            del parent[key]  # Tables must come after the plain keys, not in the place of one.
        parent[key] = item


def _patch_entries(entries: AoT, old: list[Any], new: list[Any]) -> None:
    changes = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False).get_opcodes()
    for _, start, end, first, last in reversed(changes):
        paired = min(end - start, last - first)
        for i in range(paired):
            _patch_table(entries[start + i], old[start + i], new[first + i])
        for i in reversed(range(start + paired, end)):
            del entries[i]
        for i in range(paired, last - first):
            entries.insert(start + i, tomlkit.item(_tidy(new[first + i])))


def _in_unit_of(written: str, new: str) -> str:
    """The quantity `new` in the unit that the user wrote the old one in."""
    for si, family in UNITS.items():
        if si and new.partition(" ")[2] in family:
            with suppress(ValueError):
                return write(parse(new, si), written.partition(" ")[2].strip(), si)
    return new


def _tidy(value: Any) -> Any:
    """Whole numbers without their ".0"."""
    if isinstance(value, dict):
        return {key: _tidy(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_tidy, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def _item(value: Any, inline: bool) -> Any:
    if not inline:
        return tomlkit.item(_tidy(value))
    holder = tomlkit.array()  # whatever goes into an array is written on one line
    holder.append(_tidy(value))
    return holder.item(0)


def _is_dotted(parent: Any, key: str | int) -> bool:
    """Whether the table is written as in `mesh.refine = 2`."""
    container = parent.value if isinstance(parent, Table) else parent
    return any(each and each.key == key and each.is_dotted() for each, _ in getattr(container, "body", ()))
