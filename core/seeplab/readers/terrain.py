"""Terrain from an ESRI ASCII grid, a GeoTIFF, a LandXML surface or XYZ points."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from seeplab.arrays import Floats, Ints
from seeplab.errors import InputError
from seeplab.geometry.surfaces import Terrain
from seeplab.readers import formats
from seeplab.readers.grids import KEPT_SIDE, REPROJECT, Grid, elevations, refuse_size
from seeplab.readers.source import MAX_TERRAIN_BYTES, decode_text, inside, read_bytes, refuse_over
from seeplab.site.domain import Domain

_HEADER_LINE = re.compile(r"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata(?:_value)?)\s+(\S+)", re.I)


def read_terrain(raw: bytes, name: str) -> Terrain:
    """The terrain in a file's bytes. Their content tells the format, whatever the name."""
    refuse_over(len(raw), MAX_TERRAIN_BYTES, name)
    caveats: list[str] = []
    x, y, z = _grid(raw, name, caveats)
    if np.isnan(z).all():
        raise InputError(f"{name} holds no elevations: every cell is marked as having no data.")
    if not (np.abs([x[[0, -1]], y[[0, -1]]]).max() < 1e8 and x[1] - x[0] > 1e-8 and y[1] - y[0] > 1e-8):
        raise InputError(f"{name} has a position or a cell size that no survey in metres has.")
    _refuse_degrees(x, y, z, name)
    return Terrain(name, x, y, z, tuple(caveats))


def _grid(raw: bytes, name: str, caveats: list[str]) -> Grid:
    """Each reader is imported only when it is needed, since some bring large libraries."""
    found = formats.binary_format(raw)
    text = "" if found else decode_text(raw, name)
    match found or formats.text_format(text):
        case formats.ESRI_GRID:
            return _esri(text, name)
        case formats.GEOTIFF:
            from seeplab.readers.geotiff import read_geotiff

            return read_geotiff(raw, name, caveats)
        case formats.LANDXML:
            from seeplab.readers.landxml import read_landxml

            return read_landxml(text, name)
        case formats.WORKBOOK | None:
            from seeplab.readers.points import read_points

            return read_points(raw, text, name, caveats)
        case other:
            raise formats.not_a_terrain(name, other)


def terrain_in(folder: Path, name: str) -> Terrain:
    """A project's terrain file, parsed once for as long as it stays the same."""
    path = inside(folder, name)
    stat = path.stat()
    return _stored(path, name, (stat.st_ino, stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=3)
def _stored(path: Path, name: str, version: tuple[int, ...]) -> Terrain:
    return read_terrain(read_bytes(path, MAX_TERRAIN_BYTES), name)


def _refuse_degrees(x: Floats, y: Floats, z: Floats, name: str) -> None:
    """Only a GeoTIFF names its system. Degrees show as a tiny patch far from zero, or one far higher than wide."""
    east, north, width = np.abs(x).max(), np.abs(y).max(), max(np.ptp(x), np.ptp(y))
    if max(east, north) > 360 or min(east, north) > 90:
        return
    if (x[1] - x[0] < 0.01 and max(east, north) > 3 * width) or np.nanmax(z) - np.nanmin(z) > 20 * width:
        raise InputError(f"{name} is in degrees of longitude and latitude: {REPROJECT}.")


def _esri_header(text: str, name: str) -> tuple[dict[str, float], str, int]:
    """The header's numbers, the word that marks no data if it is not a number, and where the header ends."""
    header, word, end = {}, "", 0
    while line := _HEADER_LINE.match(text, end):
        key, end = line[1].lower().removesuffix("_value"), line.end()
        try:
            header[key] = float(line[2].replace(",", "."))
        except ValueError:
            if key != "nodata":
                raise InputError(f"{name} gives {line[1]} as '{line[2][:20]}', which is not a number.") from None
            word = line[2]
    for axis in "xy":
        header.setdefault(f"d{axis}", header.get("cellsize", np.nan))
        header.setdefault(f"{axis}llcenter", header.get(f"{axis}llcorner", np.nan) + header[f"d{axis}"] / 2)
    needed = {"ncols": "ncols", "nrows": "nrows", "dx": "cellsize", "dy": "cellsize"}
    for key, usual in (needed | {"xllcenter": "xllcorner", "yllcenter": "yllcorner"}).items():
        if not abs(header.get(key, np.nan)) < 1e12:
            raise InputError(f"The header of the ESRI ASCII grid {name} lacks a usable {usual}.")
    return header, word, end


def _esri(text: str, name: str) -> Grid:
    header, no_data, end = _esri_header(text, name)
    if no_data:
        text = text[:end] + re.sub(rf"(?<!\S){re.escape(no_data)}(?!\S)", "nan", text[end:], flags=re.I)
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
    return x, y, elevations(z.reshape(rows, columns)[::-1])


def _first_word(text: str, start: int, name: str) -> str:
    word = re.compile(r"(?<!\S)(?![-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?(?!\S)|nan(?!\S))\S+", re.I)
    if found := word.search(text, start):
        return f"{name}, line {text.count(chr(10), 0, found.start()) + 1}: '{found[0][:20]}' is not an elevation."
    return f"{name} holds something other than numbers and spaces below its header."


def corners(domain: Domain) -> tuple[Floats, Floats]:
    """The survey coordinates of the domain's four corners, in order round it."""
    return domain.to_survey(np.array(domain.x)[[0, 1, 1, 0]], np.array(domain.y)[[0, 0, 1, 1]])


def trimmed(terrain: Terrain, domain: Domain) -> Terrain:
    """The part of a large terrain under the domain, resampled to at most KEPT_SIDE cells a side."""
    if max(terrain.z.shape) <= KEPT_SIDE:
        return terrain
    (x, i), (y, j) = (_kept(axis, ends) for axis, ends in zip((terrain.x, terrain.y), corners(domain), strict=True))
    # A domain that misses the terrain keeps all of it, so that the refusal can say where the terrain is.
    return replace(terrain, x=x, y=y, z=terrain.z[np.ix_(j, i)]) if min(len(i), len(j)) > 2 else terrain


def _kept(axis: Floats, ends: Floats) -> tuple[Floats, Ints]:
    first = int(np.clip(np.searchsorted(axis, ends.min()) - 1, 0, len(axis) - 2))
    last = int(np.clip(np.searchsorted(axis, ends.max()), first + 1, len(axis) - 1))
    count = min(last - first + 1, KEPT_SIDE)
    return np.linspace(axis[first], axis[last], count), np.rint(np.linspace(first, last, count)).astype(int)
