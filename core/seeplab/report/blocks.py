"""What a chapter of the report is made of. All text is plain, and the template escapes it."""

import base64
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from seeplab.figures.story import KeyFigure
from seeplab.figures.tables import column_format
from seeplab.figures.theme import for_print, number

MOST_ROWS = 60


@dataclass(frozen=True)
class Text:
    words: str
    style: str = ""
    """A class of the template: lead, note or warning."""


@dataclass(frozen=True)
class Heading:
    words: str


@dataclass(frozen=True)
class Bullets:
    points: list[str]


@dataclass(frozen=True)
class Cards:
    figures: list[KeyFigure]


@dataclass(frozen=True)
class Picture:
    chart: Any
    """An Altair chart or a Vega-Lite specification."""
    caption: str

    @property
    def source(self) -> str:
        """An image of its own, so that nothing in a chart can reach the page."""
        import vl_convert

        svg = vl_convert.vegalite_to_svg(for_print(self.chart), allowed_base_urls=[])
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table. The report prints its first rows, and the exports hold all of it."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    digits: int | None = None
    """Significant ones, for a table whose rows differ in size."""

    @cached_property
    def numeric(self) -> list[bool]:
        return [dtype.kind in "fiu" for dtype in self.frame.dtypes]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        columns = [_cells(str(header), values, self.digits) for header, values in self.frame.head(MOST_ROWS).items()]
        return list(zip(*columns, strict=True))


def _cells(header: str, values: pd.Series, digits: int | None) -> list[str]:
    if values.dtype.kind != "f":
        return ["–" if pd.isna(value) else str(value) for value in values]
    form = column_format(header, values)
    if digits or form.endswith("e"):
        return [number(value, digits=digits or 3) for value in values]
    return ["–" if pd.isna(value) else f"{value:z,{form[1:]}}".replace("-", "−") for value in values]


Block = Text | Heading | Bullets | Cards | Picture | Sheet
