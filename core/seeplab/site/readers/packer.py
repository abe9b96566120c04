"""The conductivity and the range that packer tests suggest for each material."""

from dataclasses import dataclass

import numpy as np

from seeplab.errors import InputError
from seeplab.site import geometry
from seeplab.site.project import Project
from seeplab.site.readers.layouts import Mapping
from seeplab.site.readers.sheet import Sheet
from seeplab.site.readers.site_tables import Columns
from seeplab.site.units import LUGEON

NO_TAKE = 0.1 * LUGEON
"""What a test in which the rock took no water counts as."""
LEAST_SPREAD = 3.0
"""A few metres of borehole say little of the rock mass, so a range reaches at least this factor to either side."""


@dataclass(frozen=True)
class Suggestion:
    """The geometric mean of a material's tests, and two standard deviations of their logarithms to either side."""

    material: str
    tests: int
    k: float
    low: float
    high: float


def suggestions(sheet: Sheet, mapping: Mapping, project: Project) -> list[Suggestion]:
    table = Columns(sheet, mapping)
    if not (key := next((key for key in ("lugeon", "k") if key in table), None)):
        raise InputError(f"{sheet.name} has no column 'lugeon' or 'k'.")
    values = table.numbers(key, "m/s", "Lu" if key == "lugeon" else "")
    for row in (row for row, value in enumerate(values) if value is not None and not 0 <= value <= 10):
        raise table.fault(row, key, "a test's result cannot be negative, or above 10 m/s")
    tests: dict[str, list[float]] = {}
    for material, value in zip(_materials(table, project), values, strict=True):
        if value is not None:
            tests.setdefault(material, []).append(value or NO_TAKE)
    if not tests:
        raise InputError(f"{sheet.name} has no results in its column {sheet.title(mapping[key])}.")
    return [_suggestion(material, tests[material]) for material in project.materials if material in tests]


def _materials(table: Columns, project: Project) -> list[str]:
    """As the table names them, or else as the model has them in the middle of each tested length."""
    if "material" in table:
        return table.among("material", table.names("material"), project.materials, "material")
    if not {"name", "from", "to"} <= table.mapping.keys():
        raise InputError(f"{table.sheet.name} needs a column 'material', or the columns 'name', 'from' and 'to'.")
    holes = {hole.name: (hole.x, hole.y) for hole in project.boreholes} | {
        log.name: (log.x, log.y) for log in project.logs
    }
    x, y = np.transpose([holes[name] for name in table.among("name", table.names("name"), holes, "borehole")])
    depth = np.mean([table.filled(key, table.numbers(key)) for key in ("from", "to")], axis=0)
    points = np.column_stack([x, y, geometry.ground(project.domain, x, y) - depth])
    return [list(project.materials)[i] for i in geometry.material_at(project, points)]


def _suggestion(material: str, values: list[float]) -> Suggestion:
    logs = np.log(values)
    spread = max(2 * logs.std(ddof=len(logs) > 1), np.log(LEAST_SPREAD))
    k, low, high = (float(f"{np.exp(logs.mean() + side * spread):.2g}") for side in (0, -1, 1))
    return Suggestion(material, len(values), k, low, high)


def with_suggestions(project: Project, suggested: list[Suggestion]) -> Project:
    """Each tested material takes its suggested conductivity, keeping any anisotropy, and becomes an unknown."""
    project = project.with_values({f"materials.{each.material}.k": each.k for each in suggested})
    changed = {
        each.material: project.materials[each.material].model_copy(
            update={"range": (each.low, each.high), "levels": ()}
        )
        for each in suggested
    }
    return project.model_copy(update={"materials": project.materials | changed})
