"""Holes, geology, water levels and permeability tests from AGS files, and the names of formats that are not read."""

import io
import zipfile
from datetime import datetime

import pytest

from seeplab.readers.layouts import PACKER
from seeplab.readers.terrain import read_terrain
from seeplab.site import files
from seeplab.site.tables import packer


def group(name, headings, units, *rows):
    lines = [f"GROUP,{name}", f"HEADING,{headings}", f"UNIT,{units}", *(f"DATA,{row}" for row in rows)]
    return "".join('"' + line.replace(",", '","') + '"\r\n' for line in lines) + "\r\n"


HOLES = group("PROJ", "PROJ_ID", "", "Made up") + group(
    "LOCA", "LOCA_ID,LOCA_NATE,LOCA_NATN,LOCA_GL", ",m,m,m", "B1,500030,4100030,102.00", "B2,500080,4100020,103.00"
)
GEOLOGY = group(
    "GEOL",
    "LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC,GEOL_GEOL",
    ",m,m,,",
    "B1,0.00,4.00,Soft brown CLAY,SOIL",
    "B1,4.00,11.50,Stiff grey CLAY,SOIL",
    "B1,11.50,30.00,Weak MUDSTONE,ROCK",
)
STRIKES = group(
    "WSTD", "LOCA_ID,WSTG_DPTH,WSTD_NMIN,WSTD_POST", ",m,min,m", "B2,12,20,8.25", "B2,12,5,10", "B2,25,20,20"
)
MONITORING = group(
    "MOND",
    "LOCA_ID,MONG_DIS,MOND_DTIM,MOND_TYPE,MOND_RDNG,MOND_UNIT",
    ",m,yyyy-mm-ddThh:mm:ss,,,",
    "B1,15,2024-03-02T09:30:00,WDEP,9.40,m",
    "B1,15,2024-03-02T09:30:00,GOX,20.9,%",
    "B1,15,2024-04-02T10:00:00,WHD,620,cm",
    "B1,15,2024-09-02T10:00:00,WDEP,Dry,m",
)
TESTS = group("FGHG", "LOCA_ID,FGHG_TOP,FGHG_BASE,FGHG_IPRM,FGHG_ILUG", ",m,m,m/s,", "B1,0,3,1E-6,", "B1,3,6,,1000")
SITE = HOLES + GEOLOGY + STRIKES + MONITORING + TESTS


@pytest.mark.parametrize("content", [SITE, SITE.replace("\r\n", "\n").encode("utf-8-sig"), SITE.replace('"', "")])
def test_holes_have_their_piezometer_or_the_level_that_their_first_strike_rose_to(read, content):
    assert [(hole.name, hole.x, hole.y, hole.z, hole.measured, hole.sd) for hole in read("boreholes", content)] == [
        ("B1", 30, 30, 87, None, 0.1),
        ("B2", 80, 20, None, 94.75, 0.5),
    ]


def test_geology_gives_the_logs_in_the_files_unit(read):
    assert [(log.name, log.x, log.thickness) for log in read("logs", SITE)] == [("B1", 30, {"soil": 11.5, "grout": 0})]
    in_feet = HOLES + GEOLOGY.replace('"m"', '"ft"')
    assert read("logs", in_feet)[0].thickness["soil"] == pytest.approx(11.5 * 0.3048)


def test_monitored_depths_and_heads_are_readings(read):
    assert [(each.of, each.date, each.level) for each in read("readings", SITE)] == [
        ("B1", datetime(2024, 3, 2, 9, 30), 92.6),
        ("B1", datetime(2024, 4, 2, 10), 93.2),
        ("B1", datetime(2024, 9, 2, 10), "dry"),
    ]


def test_two_piezometers_in_one_hole_are_two_boreholes(read):
    holes = read("boreholes", HOLES + MONITORING.replace('"15"', '"12"', 1))
    assert {hole.name: hole.z for hole in holes} == {"B1": None, "B2": None, "B1 at 12": 90, "B1 at 15": 87}


def test_tests_in_the_ground_come_before_those_of_specimens(stored):
    specimens = group("PTST", "LOCA_ID,SAMP_TOP,PTST_K", ",m,m/s", "B1,2,3E-9")
    for content, tests, k in ((SITE + specimens, 2, 1e-5), (HOLES + specimens, 1, 3e-9)):
        sheet = PACKER.sheet(content.encode(), "site.ags")
        (found,) = packer.suggestions(sheet, PACKER.mapping(sheet), files.load(stored))
        assert (found.material, found.tests, found.k) == ("soil", tests, k)


def test_ags3_with_its_broken_rows(read):
    content = (
        '"**HOLE"\n"*HOLE_ID","*HOLE_NATE","*HOLE_NATN",\n"*HOLE_GL"\n"<UNITS>","m","m",\n"m"\n'
        '"B2","500080","4100020","103"\n\n'
        '"**GEOL"\n"*HOLE_ID","*GEOL_TOP","*GEOL_BASE","*GEOL_DESC","*GEOL_GEOL"\n"<UNITS>","m","m","",""\n'
        '"B2","0","7","Firm brown",""\n"<CONT>","",""," CLAY","soil"\n"B2","7","9","SHALE","rock"\n\n'
        '"**POBS"\n"*HOLE_ID","*PREF_TDEP","*POBS_DATE","*POBS_TIME","*POBS_DEP"\n"B2","9","02/03/2004","093000","6.5"\n'
    )
    assert [(log.x, log.thickness["soil"]) for log in read("logs", content)] == [(80, 7)]
    assert [(each.date, each.level) for each in read("readings", content)] == [(datetime(2004, 3, 2, 9, 30), 96.5)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (HOLES, "has no geology (GEOL); its groups are: PROJ, LOCA"),
        (SITE.replace('"11.50","30.00"', '"11.50"'), "Line 17 does not have the same number of entries"),
        (SITE.replace('"DATA","B1","4.00"', '"DTA","B1","4.00"'), "row 16, does not begin with"),
        (SITE.replace('"30.00"', '"deep"'), "row 17, column 'to': 'deep' is not a number"),
        (SITE + GEOLOGY, "GEOL group duplicated"),
        (SITE + group("HORN", "LOCA_ID,HORN_INCL", ",deg", "B1,60"), "'B1' is inclined at 60°"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_named_with_its_line(read, refused, content, words):
    refused(lambda: read("logs", content), words)


def test_a_fault_in_a_group_that_is_not_used_does_no_harm(read):
    assert read("logs", SITE + group("LLPL", "LOCA_ID,LLPL_LL", ",%", "B1,45,too many")) == read("logs", SITE)


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("raw", "found"),
    [
        (b"%PDF-1.7\n", "PDF"),
        (b"AC1032\0\0\0", "DWG"),
        (b"  0\r\nSECTION\r\n  2\r\nHEADER\r\n", "DXF"),
        (b"\0\0\x27\x0a\0\0", "shapefile"),
        (b"SQLite format 3\0", "GeoPackage"),
        (b"LASF\0\0", "point cloud"),
        (b'{"type": "FeatureCollection", "features": []}', "GeoJSON"),
        (b'<?xml version="1.0"?>\n<kml xmlns="x"></kml>', "KML"),
        (b"#GEFID= 1,1,0\n#COLUMN= 2\n", "GEF"),
        (b"DSAA\n3 3\n0 2\n", "Surfer"),
        (zipped("content.xml"), "OpenDocument"),
        (zipped("doc.kml"), "KMZ"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_named_in_its_refusal(read, refused, raw, found):
    refused(lambda: read("boreholes", raw), found, "XLSX or CSV")
    refused(lambda: read_terrain(raw, "ground"), found, "GeoTIFF")
