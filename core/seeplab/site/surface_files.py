"""A terrain from arrays, and the files for those surfaces of a project that its folder does not hold yet."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from seeplab.arrays import Floats
from seeplab.errors import InputError
from seeplab.execution.atomic import write_atomically
from seeplab.geometry.surfaces import SpotLevels, Survey, Terrain
from seeplab.readers.grids import refuse_size
from seeplab.readers.terrain import read_terrain
from seeplab.site.keywords import as_file_values

_UNEVEN = 1e-3  # of a cell
_NO_DATA = -9999


def terrain_from_arrays(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Terrain:
    """Return a grid of elevations, for a domain's `ground` or a layer's `base`.

    It is checked as a terrain file is, and `Project.save` writes it as an ESRI ASCII grid.

    Args:
        x: Evenly spaced eastings in metres, of shape (nx,). They are the model's x unless the domain has an `origin`
            or a `rotation`.
        y: Evenly spaced northings in metres, of shape (ny,).
        z: Elevations in metres, of shape (ny, nx) as from `numpy.meshgrid(x, y)`. NaN is no data.

    Raises:
        InputError: The shapes do not match, or an axis is not evenly spaced.

    Example:
        >>> x, y = np.linspace(0, 100, 11), np.linspace(0, 50, 6)
        >>> east, north = np.meshgrid(x, y)
        >>> terrain = terrain_from_arrays(x, y, 30 - 0.1 * east)
        >>> terrain.elevation(np.array([25.0]), np.array([10.0])).tolist()
        [27.5]
    """
    try:
        east, north, levels = (np.array(as_file_values(a) if hasattr(a, "m_as") else a, float) for a in (x, y, z))
    except (ValueError, TypeError):
        raise InputError("A terrain's x, y and z must be arrays of numbers, in metres.") from None
    if np.ma.isMaskedArray(z):
        levels[np.ma.getmaskarray(z)] = np.nan
    if east.ndim != 1 or north.ndim != 1 or levels.shape != (len(north), len(east)):
        raise InputError(
            f"The terrain's x, y and z have the shapes {east.shape}, {north.shape} and {levels.shape}: "
            "give (nx,), (ny,) and (ny, nx)."
        )
    refuse_size(len(east), len(north), "The terrain")
    for name, axis in (("x", east), ("y", north)):
        step = (axis[-1] - axis[0]) / (len(axis) - 1)
        if not (abs(axis - np.linspace(axis[0], axis[-1], len(axis))) < _UNEVEN * abs(step)).all():
            raise InputError(f"The terrain's {name} is not evenly spaced: interpolate it onto an even grid.")
    i, j = np.argsort(east), np.argsort(north)
    # Reading it back makes it exactly the terrain that its file will give.
    terrain = read_terrain(_esri_grid(east[i], north[j], levels[np.ix_(j, i)]), "The terrain")
    return replace(terrain, name=_name_by_content(terrain))


def write_surface(survey: Survey, folder: Path) -> str:
    """Write a grid or points into a project's folder, unless its file is there. Return the file's name."""
    if (folder / survey.name.replace("\\", "/")).exists():
        return survey.name
    name = _name_by_content(survey)
    if Path(survey.name).name == survey.name and Path(survey.name).suffix == Path(name).suffix:
        name = survey.name
    if isinstance(survey, Terrain):
        write_atomically(folder / name, _esri_grid(survey.x, survey.y, survey.z))
    elif isinstance(survey, SpotLevels):
        write_atomically(folder / name, f"x,y,z\n{_rows(survey.points, ',')}".encode())
    return name


def _name_by_content(survey: Survey) -> str:
    """Other numbers get another name, so a new surface is never taken for a file that is already in the folder."""
    return f"surface-{survey.digest[:12]}.{'asc' if isinstance(survey, Terrain) else 'csv'}"


def _esri_grid(x: Floats, y: Floats, z: Floats) -> bytes:
    dx, dy = _spacing(x), _spacing(y)
    header = {"ncols": len(x), "nrows": len(y), "xllcenter": float(x[0]), "yllcenter": float(y[0])}
    header |= ({"cellsize": dx} if dx == dy else {"dx": dx, "dy": dy}) | {"NODATA_value": _NO_DATA}
    lines = "".join(f"{name} {value}\n" for name, value in header.items())
    return (lines + _rows(np.where(np.isfinite(z), z, _NO_DATA)[::-1], " ")).encode()


def _spacing(axis: Floats) -> float:
    """Return the shortest number from which a reader rebuilds the axis exactly, or else the step to nine digits."""
    steps = [float(f"{np.ptp(axis) / (len(axis) - 1):.{digits}g}") for digits in range(1, 18)]
    return next((step for step in steps if (axis[0] + step * np.arange(len(axis)) == axis).all()), steps[8])


def _rows(values: Floats, separator: str) -> str:
    return "".join(separator.join(map(str, row.tolist())) + "\n" for row in values)
