"""Which table in a file holds another solver's runs, and a first guess at the role of each of its columns."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from seeplab.arrays import Floats
from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.readers import cells
from seeplab.readers.headers import last_brackets
from seeplab.readers.sheet import RawTable, Sheet, find_tables
from seeplab.site.imported import ImportedColumn
from seeplab.site.tables.columns import bare
from seeplab.site.tables.results import MAX_CATEGORIES, MAX_RECORDS, MIN_CASES, column_names, kind_of
from seeplab.words import nearest

UNUSED = "unused"
"""The role of a column that is to be left out."""

_GROUP = re.compile(r"(case|group|run|scenario|simulation)(id|no\.?|number)?|工况")
_CONDUCTIVITY = re.compile(r"(log(10)?)?[ _]?(k([xyzhvs]|sat)?([\d _].*)?|.*(conductivity|permeability).*)", re.I)
_INPUTS = ("unknown", "choice", "record")
_EXPLAINED = 0.6
"""The share of a column's variance, by rank, that the columns before it must explain for it to be their result."""


def run_tables(raw: bytes, name: str) -> list[RawTable]:
    """The file's tables that are large enough to hold runs, or failing that its widest."""
    tables = find_tables(raw, name, most_rows=2 * MAX_RECORDS)
    return [table for table in tables if len(table.body) >= MIN_CASES and len(table.headers) > 1] or tables[:1]


def chosen_tables(tables: Sequence[RawTable], name: str, worksheets: Sequence[str] = ()) -> list[RawTable]:
    """The tables on the named `worksheets`. A file with only one table needs none named."""
    titles = [table.worksheet for table in tables if table.worksheet]
    for title in (title for title in worksheets if title not in titles):
        raise InputError(f"{name} has no sheet '{title}' with runs on it; it has: {', '.join(titles) or 'none'}.")
    if len(tables) > 1 and not worksheets:
        raise InputError(
            f"{name}: {tables[0].label} and {tables[1].label} could both hold the runs. Choose with --sheet."
        )
    return [table for table in tables if table.worksheet in worksheets or not worksheets]


def guess_columns(
    sheet: Sheet, known: Sequence[Column] = (), given: Mapping[str, str] | None = None
) -> list[ImportedColumn]:
    """Each column's role, for the user to correct.

    `known` are the factors of an exported sample, and `given` the roles that the user has stated, by column name.
    Once an output is stated, no other is guessed.
    """
    if not any(sheet.headers):
        raise InputError(f"{sheet.name} has no header row: name each column, with its unit in brackets.")
    names, factors = column_names(sheet), {bare(column.name): column for column in known}
    stated = {_position(sheet, names, name): role for name, role in (given or {}).items()}
    roles: dict[int, str] = {}
    for i, name in enumerate(names):
        factor = factors.get(bare(name))
        grouped = "group" in (*roles.values(), *stated.values())
        if role := factor.role if factor else _by_header(sheet, i, name, grouped):
            roles[i] = role
    inputs = [i for i, role in roles.items() if role == "output"]
    if "output" not in stated.values():
        inputs = [] if {*roles.values()} & {*_INPUTS} else _independent(sheet, inputs)
    roles |= {i: "unknown" if _CONDUCTIVITY.fullmatch(names[i]) else "choice" for i in inputs} | stated
    logs = {name: column.log for name, column in factors.items()}
    return [
        ImportedColumn.model_validate({"name": names[i], "role": role, "log": logs.get(bare(names[i]))})
        for i, role in sorted(roles.items())
        if role != UNUSED
    ]


def _position(sheet: Sheet, names: list[str], name: str) -> int:
    for spelt in (names, sheet.headers):
        if (found := next((i for i, each in enumerate(spelt) if bare(each) == bare(name)), None)) is not None:
            return found
    raise InputError(f"{sheet.name} has no column '{name}': {nearest(name, names)}")


def _by_header(sheet: Sheet, at: int, name: str, grouped: bool) -> str | None:
    distinct, unit = set(sheet.shown(at)), last_brackets(sheet.headers[at])[1]
    if not 0 < len(name) <= 200 or distinct <= cells.BLANK:
        return None
    if _GROUP.fullmatch(bare(name)) and not grouped:
        return "group"
    # A column of numbers with a stray word or formula in it is kept, so that reading it names the cell.
    numeric = any(cells.is_number(row[at], unit) or str(row[at]).startswith("=") for row in sheet.rows)
    if kind_of(unit) in ("conductivity", "recharge", "storage") and numeric:
        return "unknown" if len(distinct) > 1 else "choice"
    few = min(len(sheet.rows) / (3 if numeric else 2), MAX_CATEGORIES)
    if 1 < len(distinct) <= few and at < len(sheet.headers) - 1:
        return "choice"
    return "output" if numeric else None


def _independent(sheet: Sheet, columns: list[int]) -> list[int]:
    """A sample's inputs come first and are drawn independently, so the first column that they explain is a result."""
    try:
        values = np.array([cells.numbers(sheet, column) for column in columns], float).T
    except InputError:
        return columns[:-1]
    ranks = values.argsort(0).argsort(0) - (len(values) - 1) / 2
    results = (i for i in range(1, len(columns)) if _explained(ranks[:, :i], ranks[:, i]) > _EXPLAINED)
    return columns[: next(results, len(columns) - 1)]


def _explained(inputs: Floats, result: Floats) -> float:
    """The adjusted R² of a linear fit to centred columns, or 0 if there are too few rows to tell."""
    spare = len(result) - 1 - inputs.shape[1]
    residual = result - inputs @ np.linalg.lstsq(inputs, result)[0]
    return 1 - (residual @ residual / spare) / (result @ result / (len(result) - 1)) if spare >= 5 else 0.0
