"""Terrain from an ESRI ASCII grid, a GeoTIFF or XYZ points."""

import re
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.errors import InputError
from seeplab.site.domain import Domain, Terrain
from seeplab.site.readers.source import MAX_TERRAIN_BYTES, inside, read_bytes, refuse_over, text_of

MAX_CELLS = 50_000_000
KEPT_SIDE = 1500
"""No mesh resolves more cells a side, and the terrain travels to a worker with every case."""
NO_ELEVATION = 9999
"""No ground is this far from sea level, so -9999, -32768 and 3.4e38 mean no data even where they are not declared."""

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEADER_LINE = re.compile(r"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata(?:_value)?)\s+(\S+)", re.I)
_REPROJECT = "project it to a system in metres, such as UTM"


def read_terrain(raw: bytes, name: str) -> Terrain:
    """The terrain in a file's bytes. Their content tells the format, whatever the name."""
    refuse_over(len(raw), MAX_TERRAIN_BYTES, name)
    if raw.startswith(_TIFF):
        x, y, z = _geotiff(raw, name)
    elif _HEADER_LINE.match(text := "" if raw.startswith(b"PK") else text_of(raw, name)):
        x, y, z = _esri(text, name)
    else:
        from seeplab.site.readers.points import read_points

        x, y, z = read_points(raw, text, name)
    z[~(np.abs(z) < NO_ELEVATION)] = np.nan
    if np.isnan(z).all():
        raise InputError(f"{name} holds no elevations: every cell is marked as having no data.")
    if not (np.abs([x[[0, -1]], y[[0, -1]]]).max() < 1e8 and x[1] - x[0] > 1e-8 and y[1] - y[0] > 1e-8):
        raise InputError(f"{name} has a position or a cell size that no survey in metres has.")
    _refuse_degrees(x, y, z, name)
    return Terrain(name, x, y, z)


def terrain_in(folder: Path, name: str) -> Terrain:
    """A project's terrain file, parsed once for as long as it stays the same."""
    path = inside(folder, name)
    stat = path.stat()
    return _stored(path, name, (stat.st_ino, stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=3)
def _stored(path: Path, name: str, version: tuple[int, ...]) -> Terrain:
    return read_terrain(read_bytes(path, MAX_TERRAIN_BYTES), name)


def refuse_size(columns: float, rows: float, name: str) -> None:
    if min(columns, rows) < 2:
        raise InputError(f"{name} has {columns:g} by {rows:g} cells, and a terrain needs at least 2 by 2.")
    if columns * rows > MAX_CELLS:
        raise InputError(
            f"{name} has {columns:,.0f} by {rows:,.0f} cells, over the limit of {MAX_CELLS:,}: clip it to the site."
        )


def _refuse_degrees(x: Floats, y: Floats, z: Floats, name: str) -> None:
    """Only a GeoTIFF names its system. Degrees show as a tiny patch far from zero, or one far higher than wide."""
    east, north, width = np.abs(x).max(), np.abs(y).max(), max(np.ptp(x), np.ptp(y))
    if max(east, north) > 360 or min(east, north) > 90:
        return
    if (x[1] - x[0] < 0.01 and max(east, north) > 3 * width) or np.nanmax(z) - np.nanmin(z) > 20 * width:
        raise InputError(f"{name} is in degrees of longitude and latitude: {_REPROJECT}.")


def _esri_header(text: str, name: str) -> tuple[dict[str, float], int]:
    header, end = {}, 0
    while line := _HEADER_LINE.match(text, end):
        key, end = line[1].lower().removesuffix("_value"), line.end()
        try:
            header[key] = float(line[2].replace(",", "."))
        except ValueError:
            raise InputError(f"{name} gives {line[1]} as '{line[2][:20]}', which is not a number.") from None
    for axis in "xy":
        header.setdefault(f"d{axis}", header.get("cellsize", np.nan))
        header.setdefault(f"{axis}llcenter", header.get(f"{axis}llcorner", np.nan) + header[f"d{axis}"] / 2)
    needed = {"ncols": "ncols", "nrows": "nrows", "dx": "cellsize", "dy": "cellsize"}
    for key, usual in (needed | {"xllcenter": "xllcorner", "yllcenter": "yllcorner"}).items():
        if not abs(header.get(key, np.nan)) < 1e12:
            raise InputError(f"The header of the ESRI ASCII grid {name} lacks a usable {usual}.")
    return header, end


def _esri(text: str, name: str) -> tuple[Floats, Floats, Floats]:
    header, end = _esri_header(text, name)
    refuse_size(header["ncols"], header["nrows"], name)
    columns, rows = int(header["ncols"]), int(header["nrows"])
    try:
        z = np.fromstring(text[end:].replace(",", ".").strip(" \t\r\n\x1a"), sep=" ")
    except ValueError:
        raise InputError(_first_word(text, end, name)) from None
    if z.size != rows * columns:
        raise InputError(f"{name} holds {z.size:,} values, but its header promises {columns:,} by {rows:,}.")
    z[np.isclose(z, header.get("nodata", np.nan), rtol=1e-7, atol=0)] = np.nan
    x, y = (header[f"{axis}llcenter"] + header[f"d{axis}"] * np.arange(n) for axis, n in (("x", columns), ("y", rows)))
    return x, y, z.reshape(rows, columns)[::-1].copy()


def _first_word(text: str, start: int, name: str) -> str:
    word = re.compile(r"(?<!\S)(?![-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?(?!\S)|nan(?!\S))\S+", re.I)
    if found := word.search(text, start):
        return f"{name}, line {text.count(chr(10), 0, found.start()) + 1}: '{found[0][:20]}' is not an elevation."
    return f"{name} holds something other than numbers and spaces below its header."


def _geotiff(raw: bytes, name: str) -> tuple[Floats, Floats, Floats]:
    import rasterio
    from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

    try:
        # From memory and with the one driver, so that the file cannot name other files or addresses to read.
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.MemoryFile(raw) as memory,
            memory.open(driver="GTiff") as grid,
        ):
            _refuse_unusable(grid, name)
            z = grid.read(1, masked=True, out_dtype=float).filled(np.nan) * grid.scales[0] + grid.offsets[0]
            place = grid.transform
    except (RasterioError, CRSError, UnicodeError):
        raise InputError(f"{name} is a damaged or unsupported GeoTIFF: export it again.") from None
    x, y = place.c + place.a * (np.arange(z.shape[1]) + 0.5), place.f + place.e * (np.arange(z.shape[0]) + 0.5)
    across, up = (1 if place.a > 0 else -1), (1 if place.e > 0 else -1)
    return x[::across], y[::up], np.ascontiguousarray(z[::up, ::across])


def _refuse_unusable(grid: Any, name: str) -> None:
    refuse_size(grid.width, grid.height, name)
    if grid.crs and grid.crs.is_geographic:
        raise InputError(f"{name} is in degrees of longitude and latitude: {_REPROJECT}.")
    if grid.crs and grid.crs.is_projected and grid.crs.linear_units_factor[1] != 1:
        raise InputError(f"{name} has its coordinates in the unit '{grid.crs.linear_units}': {_REPROJECT}.")
    if (unit := grid.units[0] or "m").lower().startswith(("f", "us")):
        raise InputError(f"{name} has its elevations in the unit '{unit}': convert them to metres.")
    if grid.transform.is_identity:
        raise InputError(f"{name} is a TIFF picture without coordinates: export the terrain as a GeoTIFF.")
    if grid.transform.b or grid.transform.d:
        raise InputError(f"{name} is a rotated grid: export it with north up, and turn the model's axes instead.")
    if grid.count >= 3 and grid.dtypes[0] == "uint8":
        raise InputError(f"{name} is a colour picture, not a grid of elevations: export the elevation model itself.")


def corners(domain: Domain) -> tuple[Floats, Floats]:
    """The survey coordinates of the domain's four corners, in order round it."""
    return domain.to_survey(np.array(domain.x)[[0, 1, 1, 0]], np.array(domain.y)[[0, 0, 1, 1]])


def trimmed(terrain: Terrain, domain: Domain) -> Terrain:
    """The part of a large terrain under the domain, resampled to at most KEPT_SIDE cells a side."""
    if max(terrain.z.shape) <= KEPT_SIDE:
        return terrain
    (x, i), (y, j) = (_kept(axis, ends) for axis, ends in zip((terrain.x, terrain.y), corners(domain), strict=True))
    # A domain that misses the terrain keeps all of it, so that the refusal can say where the terrain is.
    return Terrain(terrain.name, x, y, terrain.z[np.ix_(j, i)]) if min(len(i), len(j)) > 2 else terrain


def _kept(axis: Floats, ends: Floats) -> tuple[Floats, Ints]:
    first = int(np.clip(np.searchsorted(axis, ends.min()) - 1, 0, len(axis) - 2))
    last = int(np.clip(np.searchsorted(axis, ends.max()), first + 1, len(axis) - 1))
    count = min(last - first + 1, KEPT_SIDE)
    return np.linspace(axis[first], axis[last], count), np.rint(np.linspace(first, last, count)).astype(int)
