"""Tables as people save them give the clean file's result, or a message with the row and column."""

from datetime import datetime

import pytest

from seeplab.readers.layouts import LAYOUTS, PACKER
from seeplab.site import files
from seeplab.site.tables import packer

BODY = "B1,500030.5,4100030.25,92.5\n钻孔2,500080,4100020,94.125\nB3,500010,4100010,dry\n"
CLEAN = "name,x,y,measured\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "semicolons and decimal commas": EUROPEAN,
    "semicolons and points": CLEAN.replace(",", ";"),
    "thousands": EUROPEAN.replace("5000", "500.0").replace("41000", "4.100.0"),
    "spaced thousands": EUROPEAN.replace("41000", "4\u00a0100\u00a00"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "gbk": CLEAN.encode("gbk"),
    "gbk headers": ("孔号,X坐标,Y坐标,水位（m）\n" + BODY.replace("dry", "干")).encode("gbk"),
    "stray nulls": CLEAN.replace("B1", "B1\0") + "\0" * 200,
    "excel's mark": ("sep=;\n" + EUROPEAN).encode("utf-8-sig"),
    "titles": "Water levels, left bank,,\nSurveyed,2024,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "footer": CLEAN + "\nSource: site office\n",
    "a row of totals": CLEAN + "Mean,500040,4100020,93.3\n",
    "rules": CLEAN.replace("B1", "----,---,---,--\nB1") + "=====\n",
    "capitals": CLEAN.upper(),
    "units": "Name,X (m),Y [m],Measured (m a.s.l.)\n" + BODY,
    "a row of units": "name,x,y,measured\n,m,m,m\n" + BODY,
    "synonyms": "Borehole,Easting,Northing,Water level\n" + BODY,
    "a dated level": "name,x,y,Water level May 2024\n" + BODY,
    "snake case": "bh_id,x_m,y_m,water_level_m\n" + BODY,
    "extra columns": "ID,Borehole,x,y,GWL,Date,Ground level,Depth (m)\n"
    + "".join(f"{i},{row},1/2/24,103,40\n" for i, row in enumerate(BODY.split())),
    "depth and collar": "name,x,y,Depth to water (m),Collar elevation\nB1,500030.5,4100030.25,9.5,102\n"
    "钻孔2,500080,4100020,8.875,103\nB3,500010,4100010,Dry,100\n",
}


@pytest.mark.parametrize("form", SPELLINGS)
def test_boreholes_however_they_were_saved(read, form):
    assert [(hole.name, hole.x, hole.y, hole.measured) for hole in read("boreholes", SPELLINGS[form])] == [
        ("B1", 30.5, 30.25, 92.5),
        ("钻孔2", 80, 20, 94.125),
        ("B3", 10, 10, "dry"),
    ]


@pytest.mark.parametrize("name", ["Bië Rîfô-Nuçdüsî", "Piézomètre", "Ｓ１", "Скважина", "007", "=1+1", "#1"])
def test_names_stay_as_written(read, name):
    assert read("boreholes", f"name,x,y\n{name},500030,4100030\n")[0].name == name


@pytest.mark.parametrize("name", ["Côté aval ", "Forage n°", "É", "Łódź", "Скважина", "砂岩", "柄乎岸赤"])
@pytest.mark.parametrize("rows", [1, 2, 30])
def test_utf8_is_not_taken_for_another_encoding(read, name, rows):
    table = "name,x,y\n" + "".join(f"{name}{i},{500010 + i},4100030\n" for i in range(1, rows + 1))
    assert [hole.name for hole in read("boreholes", table)] == [f"{name}{i}" for i in range(1, rows + 1)]


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Piézomètre 1", "Piézomètre 2"], "cp1252"),
        (["Скважина 1", "Скважина 2"], "cp1251"),
        (["左岸の観測井", "右岸のボーリング"], "cp932"),
        (["左岸钻孔", "坝基测压管"], "gbk"),
        (["B1", "B2"], "utf-16-le"),
    ],
)
def test_common_encodings_are_detected(read, names, encoding):
    table = "name,x,y\n" + "".join(f"{name},500030,4100030\n" for name in names)
    assert [hole.name for hole in read("boreholes", table.encode(encoding))] == names


def test_an_accent_stored_as_its_own_character_gives_the_same_name(read):
    assert read("boreholes", "name,x,y\nBru\u0308cke,500030,4100030\n")[0].name == "Br\u00fccke"


def test_a_workbook_with_a_cover_sheet_and_a_title(read, workbook):
    rows = [["Levels"], [], [None, "Borehole", "X (m)", "Y (m)", "Level (ft)"], [None, 115, 500030.5, "4100030", 300]]
    (hole,) = read("boreholes", workbook(Cover=[["Project", "Dam"], ["Year", 2024]], Data=rows))
    assert (hole.name, hole.x, hole.y, hole.measured) == ("115", 30.5, 30, pytest.approx(91.44))


@pytest.mark.parametrize(
    "header", ["Depth to water", "Water level (m bgl)", "Water depth", "DTW", "Level below ground", "水位埋深", "Depth"]
)
def test_a_depth_is_never_taken_for_an_elevation(read, refused, header):
    refused(lambda: read("boreholes", f"name,x,y,{header}\nB1,500030,4100030,60\n"), "row 2", header, "collar")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            "name;x;y;measured\nB1;500030;4100030;92,125\n",
            "row 2, column 'measured': '92,125' could be 92.125 or 92125",
        ),
        ("Title\nname,x,y\nB1,500030,4100030\n\nB2,east,4100030\n", "row 5, column 'x': 'east' is not a number"),
        ("name,x,y\nB1,500030,\n", "row 2, column 'y': the cell has no value"),
        ("name,x,y,measured\nB1,500030,4100030,92,5\n", "row 2, has 5 cells under 4 headers"),
        ("name,x,y,sd\nB1,500030,4100030,-1\n", "row 2: sd"),
        ("name,x,y,Water level,GWL\nB1,500030,4100030,92,93\n", "'Water level' and 'GWL' could both be"),
        ("name,x,y,head (kPa)\nB1,500030,4100030,92\n", "'kPa' is not a length"),
        ("name,Longitude,Latitude\nB1,107.2,29.4\n", "degrees"),
        ("Pegel,Rechts,Hoch\nB1,1,2\n", "no column 'name'"),
        ('name,x,y\n"B1,500030,4100030\nB2,500030,4100030\n', "quotation marks"),
        ("name,x,y\n", "no rows"),
        (b"\xd0\xcf\x11\xe0 old", "save it as XLSX"),
        (b"PK\x03\x04 cut short", "not a readable XLSX"),
        ("name,x,y" + ",a" * 1000, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(read, refused, content, words):
    assert refused(lambda: read("boreholes", content), words).field == "boreholes"


@pytest.mark.parametrize(
    "content",
    [
        "name,material,from,to\nB1,soil,0,4\nB1,soil,4,12\nB1,grout,12,15\nB1,rock,15,40\nB2,grout,0,7\nB2,rock,7,9\n",
        "Borehole;Lithology;Depth to (m)\nB1;SOIL;12,0\n;Grout;15\n;rock;40\nB2;grout;7\n;rock;9\n",
        "name,layer,top,bottom\nB1,soil,102,90\nB1,grout,90,87\nB1,rock,87,60\nB2,grout,103,96\nB2,rock,96,94\n",
        "name,material,thickness\nB1,soil,12\nB1,grout,3\nB2,grout,7\n",
        "name,x,y,Soil thickness (m),grout (cm)\nB1,500030,4100030,12,300\nB2,500080,4100020,0,700\n",
    ],
)
def test_logs_in_any_layout_and_a_layer_that_is_skipped_pinches_out(read, content):
    assert [(log.x, log.y, log.thickness) for log in read("logs", content)] == [
        (30, 30, {"soil": 12, "grout": 3}),
        (80, 20, {"soil": 0, "grout": 7}),
    ]


def test_the_layer_that_a_hole_ends_in_has_no_known_thickness(read):
    assert read("logs", "name,material,from,to\nB1,soil,0,12\nB1,grout,12,13\n")[0].thickness == {"soil": 12}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("B1,soill,0,3", "row 2, column 'material': there is no layer 'soill': did you mean 'soil'?"),
        ("B1,soil,0,5\nB1,rock,3,9", "row 3, column 'to': this interval overlaps"),
        ("B1,soil,5,2\nB1,rock,5,9", "row 2, column 'to': the interval has a negative length"),
        ("B9,rock,0,3", "needs x and y"),
    ],
)
def test_faults_in_logs(read, refused, rows, words):
    refused(lambda: read("logs", f"name,material,from,to\n{rows}\n"), words)


@pytest.mark.parametrize(
    "days",
    [
        ("2024-03-02", "2024-03-15"),
        ("2024/3/2", "2024/3/15"),
        ("02/03/2024", "15/03/2024"),
        ("3/2/24", "3/15/24"),
        ("2.3.2024", "15.3.2024"),
        ("2-Mar-24", "March 15 2024"),
        ("2024年3月2日", "2024年3月15日"),
        ("20240302", "20240315"),
        ("45353", "45366"),
        ("2024-03-02T06:00", "2024-03-15 06:00:00"),
    ],
)
def test_dates_however_they_are_written(read, days):
    content = "Borehole,Date,Stage,Water level\nb1,{},filling,93\nB1,{},Filling,94\n".format(*days)
    assert [(each.of, str(each.date.date())) for each in read("readings", content)] == [
        ("B1", "2024-03-02"),
        ("B1", "2024-03-15"),
    ]


def test_dates_and_clock_times_in_a_workbook(read, workbook):
    rows = [["B1", datetime(2024, 3, day), clock, "Filling", 93] for day, clock in ((2, "06:00"), (3, "18:30"))]
    readings = read("readings", workbook(Readings=[["name", "date", "time", "stage", "level"], *rows]))
    assert readings[1].date == datetime(2024, 3, 3, 18, 30)


def test_an_ambiguous_date_matters_only_where_time_does(read, refused):
    content = "name,date,stage,level\nB1,01/02/2024,{0},93\nB1,03/02/2024,{0},94\n"
    refused(lambda: read("readings", content.format("Filling")), "row 2, column 'date'", "01 February or 02 January")
    assert [each.date for each in read("readings", content.format("Built"))] == [None, None]


def test_a_flow_needs_its_unit(read, refused):
    for content in ("of,Discharge (M3/H),flow sd\nRiver,3.6,0.36\n", "of,flow,flow sd\nRiver,1 L/s,8.64 m³/d\n"):
        (reading,) = read("readings", content)
        assert (reading.flow, reading.flow_sd) == pytest.approx((1e-3, 1e-4))
    refused(lambda: read("readings", "of,flow\nRiver,3.6\n"), "row 2, column 'flow'", "needs its unit")


@pytest.mark.parametrize("kind", LAYOUTS)
def test_every_column_of_a_template_is_recognised(kind):
    sheet = LAYOUTS[kind].sheet(LAYOUTS[kind].template.encode("utf-8-sig"), "template.csv")
    assert sorted(LAYOUTS[kind].mapping(sheet).values()) == list(range(len(sheet.headers)))


@pytest.mark.parametrize(
    "content",
    [
        "material,Lugeon\nsoil,10\nsoil,100\nsoil,1000\nrock,4\n",
        "Borehole,From,To,k (cm/s)\nB1,0,3,1e-4\nB1,3,6,1e-3\nB1,6,9,1e-2\nB2,5,10,4e-5\n",
    ],
)
def test_packer_tests_suggest_ranges(stored, content):
    project, sheet = files.load(stored), PACKER.sheet(content.encode(), "tests.csv")
    suggested = packer.suggestions(sheet, PACKER.mapping(sheet), project)
    materials = files.save(packer.with_suggestions(project, suggested), stored, project).materials
    assert (materials["soil"].k, materials["soil"].range) == (1e-5, (1e-7, 1e-3))
    assert (materials["rock"].k, materials["rock"].range) == ((4e-7, 4e-7, 2e-7), (1.3e-7, 1.2e-6))
