"""Tables that state entered values in full, unlike results, which are rounded to what their errors allow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import pandas as pd

from seeplab.figures.theme import DisplayUnits, number
from seeplab.rounded import Rounded
from seeplab.site.base import date_text
from seeplab.units import SIZE

MOST_POINTS = 300
"""A longer profile or series is cut short, and says so."""


@dataclass(frozen=True)
class Field:
    """How the report states one field of a project."""

    heading: str
    unit: str = ""
    """The unit to state an SI value in. The user's own choice replaces one of conductivity or flow."""
    span: bool = False
    """Whether a pair is a range, as in "0 to 50", rather than a list."""
    absent: str = ""
    """What leaving the field out means. Without it, a column that no entry has is dropped."""
    optional: bool = False
    """Whether zero also counts as left out."""

    def shown_unit(self, units: DisplayUnits) -> str:
        return self.unit if self.unit == "mm/year" else units.unit_for(self.unit)

    def header(self, units: DisplayUnits) -> str:
        return f"{self.heading} ({self.shown_unit(units)})" if self.unit else self.heading

    def cell(self, value: Any, units: DisplayUnits) -> Rounded | str | None:
        if value is None or value == () or value == {} or (self.optional and not value):
            return self.absent or None
        size = SIZE.get(self.shown_unit(units), 1.0)
        if self.span:
            low, high = (end / size for end in value)
            return Rounded.between(f"{format_number(low)} to {format_number(high)}", low, high)
        if isinstance(value, float | int) and not isinstance(value, bool):
            return Rounded.of(format_number(value / size), float(f"{value / size:.11g}"))  # a saved value has 12 digits
        if isinstance(value, tuple) and all(isinstance(each, float | int) for each in value):
            return Rounded(format_value(value, size), {f"no. {at}": each / size for at, each in enumerate(value, 1)})
        return format_value(value, size)


def format_number(value: float) -> str:
    """To six digits or three decimals, whichever is finer, and without trailing zeros.

    It has no thousands separators, since commas part a point's numbers.
    """
    short = Decimal(f"{value:.3f}" if 1e3 <= abs(value) < 1e10 else f"{value + 0.0:.6g}").normalize()
    if value == 0 or 1e-3 <= abs(value) < 1e10:
        return f"{short:f}".replace("-", "−")
    return number(value, digits=len(short.as_tuple().digits))


def format_value(value: Any, size: float = 1.0) -> str:
    """Any value of a project as text, with its numbers in units of `size`."""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float | int):
        return format_number(value / size)
    if isinstance(value, datetime):
        return date_text(value)
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {format_value(each, size)}" for name, each in value.items())
    if not isinstance(value, tuple):
        return str(value)
    # A space that cannot break keeps each point on one line.
    parts = [
        f"({format_value(each, size)})".replace(" ", "\u00a0") if isinstance(each, tuple) else format_value(each, size)
        for each in value[:MOST_POINTS]
    ]
    rest = len(value) - MOST_POINTS
    return ", ".join(parts) + (f" and {rest:,} more, which are in the project's file" if rest > 0 else "")


def listing(entries: Iterable[Mapping[str, Any]], fields: Mapping[str, Field], units: DisplayUnits) -> pd.DataFrame:
    """A table with a row for each entry and a column for each field."""
    rows = [{each.header(units): each.cell(entry[key], units) for key, each in fields.items()} for entry in entries]
    return pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")


def particulars(entry: Mapping[str, Any], fields: Mapping[str, Field], units: DisplayUnits) -> pd.DataFrame:
    """A table of one entry, with a row for each field that it has."""
    rows = [(each.header(units), each.cell(entry[key], units)) for key, each in fields.items()]
    return pd.DataFrame([row for row in rows if row[1] is not None], columns=["Item", "Value"])
