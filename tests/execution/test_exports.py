import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from seeplab.errors import InputError
from seeplab.exports import encoder, to_csv, to_xlsx

NAMES = ["=1+1", "{=A1}", "+x", "-x", "@x", " =x", "<b>井</b>"]
FRAME = pd.DataFrame({"=Name": NAMES, "k (m/s)": [-1.5, 1.23456789e-9, np.nan, np.inf, 0, 1, 2]})


def test_a_workbook_holds_no_formula_and_every_digit():
    names, values = load_workbook(io.BytesIO(to_xlsx(FRAME))).active.columns
    assert [(cell.value, cell.data_type) for cell in names] == [(name, "s") for name in ["=Name", *NAMES]]
    assert [cell.value for cell in values[1:5]] == [-1.5, 1.23456789e-9, None, "inf"]


def test_csv_marks_text_that_starts_like_a_formula_and_leaves_numbers():
    frame = pd.read_csv(io.BytesIO(to_csv(FRAME)))
    assert list(frame["'=Name"]) == ["'=1+1", "{=A1}", "'+x", "'-x", "'@x", "' =x", "<b>井</b>"]
    pd.testing.assert_series_equal(frame["k (m/s)"], FRAME["k (m/s)"])


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv or \.xlsx"):
        encoder(tmp_path / "table.doc")
