"""Tables from drillers, loggers and national archives, with the conventions of each."""

import pytest

from seeplab.readers import delimited
from seeplab.readers.layouts import BOREHOLES, PACKER, READINGS
from seeplab.readers.source import in_utf8
from seeplab.site import files
from seeplab.site.tables import packer
from seeplab.workspace import library, uploads


def upload(folder, layout, raw, name="field.csv", tables=slice(1)):
    base = files.load(folder)
    sheet = layout.joined(layout.tables(raw, name)[tables], name)
    change = uploads.table_change(folder, base, layout.kind, raw, sheet, layout.mapping(sheet, base.domain))
    uploads.apply(change, folder, base)
    assert files.load(folder) == change.project
    return getattr(change.project, layout.kind)


def test_a_static_level_that_only_fits_its_hole_as_a_depth_is_one(read):
    header = "Well,x,y,Ground elevation,Total depth,Static water level\n"
    assert read("boreholes", f"{header}W1,500030,4100030,102,30,6.25\n")[0].measured == 95.75
    assert read("boreholes", f"{header}W1,500030,4100030,102,30,95.75\n")[0].measured == 95.75


@pytest.mark.parametrize("collar", [("", ""), (",collar", ",102")])
def test_a_static_level_that_could_be_either_is_asked_about(read, refused, collar):
    content = "Well,x,y,Static water level{}\nW1,500030,4100030,6.25{}\n".format(*collar)
    refused(lambda: read("boreholes", content), "'Static water level' a depth or an elevation?")


@pytest.mark.parametrize("place", ["4100020,500030", "500030,4100020"])
def test_a_chinese_x_is_the_axis_that_puts_the_holes_on_the_site(read, place):
    (hole,) = read("boreholes", f"孔号,X坐标,Y坐标\nZK1,{place}\n")
    assert (hole.x, hole.y) == (30, 20)


def test_a_chinese_x_that_could_be_either_axis_is_asked_about(small_site, refused):
    sheet = BOREHOLES.sheet("孔号,X坐标,Y坐标\nZK1,12,8\n".encode(), "holes.csv")
    refused(lambda: BOREHOLES.mapping(sheet, files.load(small_site).domain), "is 'X坐标' the northing")


def test_a_header_below_any_number_of_comments(read):
    comments = "".join(f"# Note {i}: checked, 12.5, by the gauge keeper\n" for i in range(500))
    assert [each.level for each in read("readings", f"{comments}of\tlevel\nB1\t93.5\nB2\t94\n")] == [93.5, 94]


def test_each_of_two_tables_in_a_file_is_found(read):
    content = "Wells\nWell;Easting;Northing\nB1;500030;4100030\n\nDips\nWell;Date;Level (cm)\nB1;2024-03-02;9350\n"
    assert [(hole.name, hole.x) for hole in read("boreholes", content)] == [("B1", 30)]
    assert [(each.of, each.level) for each in read("readings", content)] == [("B1", 93.5)]


def test_a_series_is_of_the_borehole_that_its_file_is_named_after(stored, refused):
    raw = b"# date, water level (m)\n2024-03-02 93.5\n2024-03-09 93.75\n"
    for content in (raw, raw + b"2024-03-16 94\n"):  # The second is stored under another name.
        assert {each.of for each in upload(stored, READINGS, content, "b2.txt")} == {"B2"}
    refused(lambda: upload(stored, READINGS, raw, "logger 7.txt"), "'logger 7' is no borehole")


def test_a_packer_result_below_a_limit_counts_as_half_of_it(stored):
    sheet = PACKER.sheet(b"material,lugeon\nrock,<1\nrock,8\nsoil,>100\n", "tests.csv")
    suggested = packer.suggestions(sheet, PACKER.mapping(sheet), files.load(stored))
    assert {each.material: (each.k, each.limits) for each in suggested} == {"rock": (2e-7, 1), "soil": (1e-5, 1)}


@pytest.mark.parametrize(("name", "encoding"), [("Łódź", "cp1250"), ("Γεώτρηση", "cp1253"), ("石英", "gb18030")])
def test_a_chosen_encoding_is_stored(small_site, name, encoding):
    raw = in_utf8(f"name,x,y\n{name},30,10\n".encode(encoding), "holes.csv", encoding)
    assert upload(small_site, BOREHOLES, raw)[0].name == name


def test_a_chosen_sheet_is_stored_and_its_names_stay_text(small_site, workbook):
    raw = workbook(**{title: [["name", "x", "y"], ["@B1", x, 10]] for title, x in (("Old", 30.125), ("New", 35.125))})
    assert [(hole.name, hole.x) for hole in upload(small_site, BOREHOLES, raw, tables=slice(1, 2))] == [("@B1", 35.125)]
    assert "'@B1" in library.contents(small_site)["field.csv"].read_text("utf-8-sig")


def test_too_many_readings_are_refused_before_a_row_is_split(read, refused, monkeypatch):
    split = delimited._split
    monkeypatch.setattr(delimited, "_split", lambda text, *a, **k: split(text, *a, **k) if "B9" not in text else 1 / 0)
    refused(lambda: read("readings", "of,level\n" + "B9,93\n" * 400_000), "over the limit of")
