"""All that a flow field depends on and nothing else, for the cache's keys."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from seeplab.site.logs import logged
from seeplab.site.site import Site

SOLVER_VERSION = 6
"""Raise it with any change to the mesh or the equations."""
_BYSTANDERS = {
    "name",
    "natural",
    "range",
    "levels",
    "storage_range",
    "recharge_range",
    "riverbed",
    "boreholes",
    "sections",
}
_STORAGE = {"specific_storage", "specific_yield"}


def fingerprint(site: Site) -> Any:
    """The site as plain values, with each name replaced by what it names."""
    ignored = _BYSTANDERS | {"materials", "logs", "transient"} | (set() if site.transient else _STORAGE)

    def plain(value: Any, field: str = "") -> Any:
        if field == "material" and value:
            return plain(site.materials[value])
        if field == "fault" and value:
            return [fault.name for fault in site.faults].index(value)
        if isinstance(value, BaseModel):
            return [(name, plain(own, name)) for name, own in value if name not in ignored]
        return [plain(item) for item in value] if isinstance(value, tuple) else value

    def series(named: dict[str, Any], parts: Iterable[Any]) -> list[Any]:
        return [named.get(part.name) for part in parts]

    logs = [logged(site, i) for i, layer in enumerate(site.layers[:-1]) if layer.thickness is None]
    time = site.transient and (
        site.transient.duration,
        site.transient.initial,
        series(site.transient.levels, (*site.waters, *site.wells)),
        series(site.transient.rates, site.wells),
    )
    return SOLVER_VERSION, sorted(plain(site)), logs, time
