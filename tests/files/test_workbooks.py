"""A workbook is read as its user sees it, or else they are asked."""

import io

import pytest
from xlsxwriter import Workbook

from seeplab.readers.layouts import BOREHOLES

HOLES = ["name", "x", "y", "level"]


def written(fill):
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        fill(book, book.add_worksheet("Data"))
    return buffer.getvalue()


def test_a_merged_cell_holds_for_all_its_rows(read):
    def fill(book, tab):
        tab.merge_range("A1:D1", "Levels on the left bank")
        tab.write_row("A2", ["of", "level", "stage", "sd"])
        for row, cells in enumerate([["B1", 93], ["B2", 94], ["B1", 91]], 2):
            tab.write_row(row, 0, cells)
        tab.merge_range("C3:C4", "Built")
        tab.merge_range("D4:D5", "")
        tab.write("D4", 0.7)

    readings = read("readings", written(fill))
    assert [(each.stage, each.sd) for each in readings] == [("Built", 0.1), ("Built", 0.7), ("Natural", 0.7)]


def with_formula(result, column="D"):
    def fill(book, tab):
        tab.write_row("A1", [*HOLES, "Check"])
        tab.write_row("A2", ["B1", 500030, 4100030, 91])
        tab.write_formula(f"{column}2", "=100-7.5", None, result)

    return written(fill)


def test_a_formula_gives_the_result_that_was_saved_with_it(read):
    assert read("boreholes", with_formula(92.5))[0].measured == 92.5


def test_a_formula_that_was_never_worked_out_is_refused_where_it_is_used(read, refused, workbook):
    for raw in (with_formula(0), workbook(Data=[HOLES, ["B1", 500030, 4100030, "=100-7.5"]])):
        refused(lambda: read("boreholes", raw), "sheet 'Data', row 2, column 'level'", "=100-7.5", "recalculate")  # noqa: B023
    assert read("boreholes", with_formula(0, "E"))[0].measured == 91


def test_an_upload_starts_from_all_the_sheets_that_continue_each_other(workbook):
    raw = workbook(Left=[HOLES, ["B1", 500030, 4100030, 92]], Right=[HOLES, ["B2", 500080, 4100020, 94]])
    assert [table.worksheet for table in BOREHOLES.preferred(BOREHOLES.tables(raw, "a"))] == ["Left", "Right"]


@pytest.mark.parametrize(
    "second", [[HOLES, ["B1", 500030, 4100030, 95]], [["Well", "Easting", "Northing"], ["W1", 500080, 4100020]]]
)
def test_an_upload_asks_about_rival_sheets(workbook, second):
    raw = workbook(Spring=[HOLES, ["B1", 500030, 4100030, 92]], Autumn=second)
    assert BOREHOLES.preferred(BOREHOLES.tables(raw, "a")) == []


def test_a_reading_merged_over_two_rows_of_remarks_is_one_reading(read):
    def fill(book, tab):
        tab.write_row("A1", ["of", "level", "Remark"])
        tab.merge_range("A2:A3", "B1")
        tab.merge_range("B2:B3", 93)
        tab.write_column("C2", ["Cap broken", "Cap replaced"])

    assert [each.level for each in read("readings", written(fill))] == [93]


def test_a_total_that_was_never_worked_out_is_no_row(read, workbook):
    raw = workbook(Data=[HOLES, ["B1", 500030, 4100030, 92], [None, None, None, "=AVERAGE(D2:D2)"]])
    assert [hole.measured for hole in read("boreholes", raw)] == [92]


def test_a_sheet_named_logger_is_not_taken_for_the_logs(read, workbook):
    logs = [["name", "material", "from", "to"], ["B1", "soil", 0, 6], ["B1", "rock", 6, 9]]
    raw = workbook(Boreholes=logs, Logger=[["name", "date", "level"], ["B1", "2024-03-02", 93]])
    assert read("logs", raw)[0].thickness == {"soil": 6, "grout": 0}


def test_a_hidden_sheet_is_not_read(read):
    def fill(book, tab):
        for each, level in ((tab, 92), (old := book.add_worksheet("Old"), 80)):
            each.write_row("A1", HOLES)
            each.write_row("A2", ["B1", 500030, 4100030, level])
        old.hide()

    assert [hole.measured for hole in read("boreholes", written(fill))] == [92]


def test_each_kind_of_table_finds_its_own_sheet(read, workbook):
    raw = workbook(
        A=[["name", "material", "from", "to"], ["B1", "soil", 0, 6], ["B1", "rock", 6, 9]],
        B=[HOLES, ["B1", 500030, 4100030, 92]],
        C=[["of", "stage", "level"], ["B2", "Built", 95]],
    )
    assert read("logs", raw)[0].thickness == {"soil": 6, "grout": 0}
    assert [each.measured for each in read("boreholes", raw)] == [92]
    assert [(each.of, each.level) for each in read("readings", raw)] == [("B2", 95)]


def test_a_loggers_sheets_are_named_after_their_boreholes(read, workbook):
    raw = workbook(B1=[["date", "level"], ["2024-03-02", 93]], B2=[["date", "level"], ["2024-03-02", 95]])
    assert [(each.of, each.level) for each in read("readings", raw)] == [("B1", 93), ("B2", 95)]
