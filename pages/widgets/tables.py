"""A table on a page, in the user's units, with its downloads."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.widgets import session
from pages.widgets.text import plain
from pages.widgets.units import display_units
from seeplab.exports import file_stem, labelled, to_csv, to_xlsx
from seeplab.figures.tables import column_format, in_units, without_negative_zeros
from seeplab.rounded import Rounded, as_text

_MOST_CELLS = 200_000
_STYLE = """<style>[data-testid=stDataFrame] button[aria-label^="Download as CSV"] { display: none; }</style>"""
"""Streamlit's own button would save the rounded text. Its option for hiding that forbids copying too."""


def show_table(
    frame: pd.DataFrame,
    name: str,
    *,
    formats: Mapping[str, str] | None = None,
    key: str | None = None,
    convert: bool = True,
    about: Mapping[str, object] | None = None,
    **options: Any,
) -> None:
    """Show `frame` without its index. `name` names the files, and must be unique on the page unless there is a `key`.

    Columns headed "Name (unit)" follow the user's display units, unless not to `convert`. Numbers get sensible digits
    on screen, or the printf `formats` given by header, and every digit in the files. So do `Rounded` cells.
    `about` is as for `download_table`, and `options` go to `st.dataframe`.
    """
    formats = dict(formats or {})
    if convert:
        frame = in_units(frame, display_units())
    floats = {header: values for header, values in frame.items() if values.dtype.kind == "f"}
    formats = {str(header): column_format(str(header), values) for header, values in floats.items()} | formats
    config = {header: st.column_config.NumberColumn(format=form) for header, form in formats.items()}
    defaults = {"hide_index": True, "placeholder": "–", "alt": name}
    shown = as_text(frame.head(max(_MOST_CELLS // max(frame.shape[1], 1), 1)))
    shown = shown.assign(**{str(each): without_negative_zeros(shown[each], formats[str(each)]) for each in floats})
    st.html(_STYLE)
    st.dataframe(shown, **{**defaults, **options, "column_config": config | options.get("column_config", {})})
    if len(shown) < len(frame):
        st.caption(f"The first {len(shown):,} of {len(frame):,} rows. The files hold them all.")
    download_table(frame, name, key, about)


def show_short_table(frame: pd.DataFrame, name: str, about: Mapping[str, object] | None = None) -> None:
    """As `show_table`, for a few rows that must be read whole: a long header or cell wraps, and is never cut."""
    frame = in_units(frame, display_units())
    shown = {}
    for header, cells in as_text(frame).items():
        form = column_format(str(header), cells) if cells.dtype.kind == "f" else None
        words = without_negative_zeros(cells, form).map(form.__mod__) if form else cells
        whole = frame[header].map(lambda cell: isinstance(cell, Rounded))
        words = words.map(plain)
        shown[plain(header)] = words.mask(whole, words.map(_unbroken)).where(cells.notna(), "–")
    st.table(pd.DataFrame(shown), border="horizontal", hide_index=True, alt=name)
    download_table(frame, name, about=about)


def download_table(
    frame: pd.DataFrame, name: str, key: str | None = None, about: Mapping[str, object] | None = None
) -> None:
    """The CSV and XLSX buttons alone. The files are made only on a click, and are named after the project and table.

    `about` holds what only the page around the table says, such as {"Stage": "Flood"}. Each entry is a column of the
    files.
    """
    project, frame = session.current().project.name, labelled(frame, about or {})
    stem = f"{file_stem(project)}-{file_stem(name)}"
    files = {"CSV": partial(to_csv, frame), "XLSX": partial(to_xlsx, frame, f"{project}: {name}")}
    with st.container(horizontal=True, horizontal_alignment="right", gap="small"):
        for kind, contents in files.items():
            st.download_button(
                kind,
                contents,
                f"{stem}.{kind.lower()}",
                key=f"download {key or name}.{kind.lower()}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )


def _unbroken(text: str) -> str:
    """A number and its unit share a line."""
    return re.sub(r"(?<=[\d⁰¹²³⁴-⁹]) (?!to )(?=[^\W\d])", "\N{NO-BREAK SPACE}", text)
