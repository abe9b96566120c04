"""A record of rain, from a table of dates or times and depths or rates."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from seeplab.errors import InputError
from seeplab.readers.cells import numbers
from seeplab.readers.dates import read_dates
from seeplab.readers.headers import split_header
from seeplab.readers.sheet import Sheet, find_tables, joined
from seeplab.readers.source import MAX_TABLE_BYTES, inside, read_bytes
from seeplab.site.advance import MAX_ROWS, moment_text
from seeplab.units import write

_HEADERS = {"date": "date", "time": "time|elapsed|days?", "rain": "rain|rainfall|precipitation|recharge"}


def _means(header: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", split_header(header)[0].casefold().replace("_", " ")))


def _column(sheet: Sheet, role: str) -> int | None:
    found = [i for i, header in enumerate(sheet.headers) if _means(header, _HEADERS[role])]
    if len(found) > 1:
        both = " and ".join(sheet.title(i) for i in found[:2])
        raise InputError(f"{sheet.name} has the columns {both}, and either could be meant: rename one of them.")
    return found[0] if found else None


def _filled(sheet: Sheet, column: int, values: list[float | None], remedy: str) -> list[float]:
    for row, value in enumerate(values):
        if value is None or value < 0:
            raise sheet.fault(row, column, f"the value is {'missing' if value is None else 'negative'}: {remedy}")
    return [value or 0.0 for value in values]


def read_rain(folder: Path, name: str) -> list[tuple[str, object]]:
    """The series as a project file lists it. Each row's rain falls evenly from its own moment to the next row's.

    The last row lasts as long as the one before it, and no rain falls before the first or after the last.
    """
    raw, known = read_bytes(inside(folder, name), MAX_TABLE_BYTES), "|".join(_HEADERS.values())
    sheet = joined(find_tables(raw, name, lambda header: _means(header, known), MAX_ROWS)[:1], name)
    dated, timed, column = (_column(sheet, role) for role in _HEADERS)
    if column is None or (when := timed if dated is None else dated) is None or len(sheet.rows) < 2:
        raise InputError(f"{name} needs two rows or more under the headers 'date' or 'time (d)', and 'rain (mm)'.")
    moments: list[Any] = []
    if dated is None:
        in_days = "d" if _means(sheet.headers[when], "days?") else ""
        moments += _filled(sheet, when, numbers(sheet, when, "s", in_days), "give each row its time")
    else:
        clock = timed if timed is not None and sheet.headers[timed].casefold() == "time" else None
        moments += read_dates(sheet, when, range(len(sheet.rows)), clock)
    if not (unit := split_header(sheet.headers[column])[1]):
        raise InputError(f"{name} does not say the unit of its rain: write it in the header, as in 'rain (mm)'.")
    in_depths = "/" not in unit
    amounts = _filled(sheet, column, numbers(sheet, column, "m" if in_depths else "m/s"), "write 0 for a dry spell")
    moments.append(moments[-1] + (moments[-1] - moments[-2]))
    series: list[tuple[str, object]] = []
    before = 0.0
    for row, (start, end, amount) in enumerate(zip(moments, moments[1:], amounts, strict=False)):
        if (seconds := (end - start).total_seconds() if isinstance(start, datetime) else end - start) <= 0:
            raise sheet.fault(row + 1, when, "it comes no later than the row before: list the rows earliest first")
        rate = amount / seconds if in_depths else amount
        if rate != before or not row:
            series += [(moment_text(start), write(each, "mm/d")) for each in (before, rate)]
        before = rate
    return series + [(moment_text(moments[-1]), write(each, "mm/d")) for each in (before, 0.0)]
