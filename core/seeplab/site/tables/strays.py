"""The rows of a table that have no place in a project, as when a whole investigation meets the model of a part."""

import numpy as np

from seeplab.site import layout
from seeplab.site.project import Project
from seeplab.site.tables.columns import MappedSheet, bare


def stray_rows(kind: str, table: MappedSheet, project: Project) -> dict[int, str]:
    """The name in each row whose borehole is outside the model or has no position, or is one that the project lacks.

    Raises InputError if the names or positions cannot be read.
    """
    key = "of" if kind == "readings" else "name"
    if key not in table or (kind == "packer" and "material" in table):
        return {}
    names = table.names(key)
    east, north = (np.array(table.numbers(axis), float) for axis in "xy")
    domain = project.domain
    placed = np.isfinite(east if domain.is_section else east + north)
    if kind == "boreholes":
        x, y = domain.to_model(np.nan_to_num(east), np.nan_to_num(north))
        if domain.is_section:
            x, y = np.where(np.isnan(north), np.nan_to_num(east), x), np.zeros(len(x))
        inside = placed & layout.covered(domain, x, y)
        return {row: name for row, name in enumerate(names) if not inside[row]}
    others = {"readings": project.outlets, "packer": [log.name for log in project.logs]}.get(kind, [])
    known = {*(hole.name for hole in project.boreholes), *others, *(names[row] for row in np.flatnonzero(placed))}
    spelt = set(map(bare, known))
    return {row: name for row, name in enumerate(names) if bare(name) not in spelt}
