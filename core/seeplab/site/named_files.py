"""The files that a project names, each by the field that names it, such as "logs" or "layers.0.base"."""

from collections.abc import Mapping
from typing import Any

from seeplab.geometry.surfaces import Survey
from seeplab.site.site import Site

Data = dict[str, Any]

GROUND = "domain.ground"
TABLES = ("boreholes", "logs", "readings")
"""The keys that may name a table's file instead of listing their entries."""


def _surfaces(data: Data) -> dict[str, Any]:
    """`data` has not been checked, so any part of it may have the wrong shape."""
    domain, layers = data.get("domain"), data.get("layers")
    found = {GROUND: domain.get("ground")} if isinstance(domain, dict) else {}
    listed = enumerate(layers if isinstance(layers, list | tuple) else ())
    return found | {f"layers.{i}.base": layer.get("base") for i, layer in listed if isinstance(layer, dict)}


def named_surfaces(data: Data) -> dict[str, str]:
    """The files of the terrain and of the layers' bases."""
    return {field: name for field, name in _surfaces(data).items() if isinstance(name, str)}


def named_tables(data: Data) -> dict[str, str]:
    return {key: data[key] for key in TABLES if isinstance(data.get(key), str)}


def named_records(data: Data) -> dict[str, str]:
    """The files that say how far a face or a lining had come, or what rain fell. `data` may have the wrong shape."""

    def listed(node: Any, key: str) -> list[tuple[int, Any]]:
        entries = node.get(key) if isinstance(node, dict) else None
        return [pair for pair in enumerate(entries) if isinstance(pair[1], dict)] if isinstance(entries, list) else []

    owners = {"": data} | {f"stages.{i}.": stage for i, stage in listed(data, "stages")}
    runs = {path: owner["transient"] for path, owner in owners.items() if isinstance(owner.get("transient"), dict)}
    rain = {f"{path}transient.rain": run["rain"] for path, run in runs.items() if isinstance(run.get("rain"), str)}
    return rain | {
        f"{path}transient.advance.{i}.{key}": advance[key]
        for path, owner in owners.items()
        for i, advance in listed(owner.get("transient"), "advance")
        for key in ("faces", "lined")
        if isinstance(advance.get(key), str)
    }


def tunnel_entries(data: Data) -> dict[str, Data]:
    """The entry of each tunnel, by its field. `data` may have the wrong shape."""
    several = data["tunnels"] if isinstance(data.get("tunnels"), list | tuple) else ()
    found = {"tunnel": data.get("tunnel")} | {f"tunnels.{i}": entry for i, entry in enumerate(several)}
    return {field: entry for field, entry in found.items() if isinstance(entry, dict)}


def named_alignments(data: Data) -> dict[str, str]:
    """The tables that give the points of tunnels."""
    points = {f"{field}.points": entry.get("points") for field, entry in tunnel_entries(data).items()}
    return {field: name for field, name in points.items() if isinstance(name, str)}


def named_files(data: Data) -> dict[str, str]:
    """Every file, with the table of an imported project's runs."""
    results = {"results": data["results"]} if isinstance(data.get("results"), str) else {}
    return named_surfaces(data) | named_tables(data) | named_records(data) | named_alignments(data) | results


def named_images(data: Data) -> list[str]:
    """The drawing editor's backgrounds. A project is whole without them, so `named_files` leaves them out."""
    listed = data["backgrounds"] if isinstance(data.get("backgrounds"), list) else ()
    return [each["file"] for each in listed if isinstance(each, dict) and isinstance(each.get("file"), str)]


def file_named(data: Data, field: str | None) -> str | None:
    """The name of the file that the `field` of an InputError is read from, if it is read from one."""
    named, key = named_files(data), (field or "").partition(".")[0]
    return named.get(field or "") or named.get("results" if key == "columns" else key)


def surveys(site: Site) -> dict[str, Survey]:
    """What was read from the files of the site's terrain and bases."""
    return surveys_in({"domain": dict(site.domain), "layers": list(map(dict, site.layers))})


def surveys_in(data: Data) -> dict[str, Survey]:
    """The surfaces that stand in `data` in place of their files' names."""
    return {field: value for field, value in _surfaces(data).items() if isinstance(value, Survey)}


def with_fields(data: Data, values: Mapping[str, Any]) -> Data:
    """A copy of `data` with these values at their fields: a file's name, or what was read from it."""
    for field, value in values.items():
        data = _replaced(data, field.split("."), value)
    return data


def _replaced(node: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    if isinstance(node, dict):
        return node | {path[0]: _replaced(node.get(path[0]), path[1:], value)}
    return [_replaced(each, path[1:], value) if str(i) == path[0] else each for i, each in enumerate(node)]
