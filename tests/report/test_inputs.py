"""The report states every input, so that another engineer can build the model again."""

import base64
import re
from copy import deepcopy
from xml.etree import ElementTree

import numpy as np
import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from seeplab.figures.dimensions import detail_section, dimensioned_section
from seeplab.figures.theme import DEFAULT_UNITS, DisplayUnits
from seeplab.geometry.surfaces import Terrain
from seeplab.report.blocks import Listing, Picture
from seeplab.report.inputs import input_tables, project_fingerprint
from seeplab.report.stated import by_row, entry, format_number
from seeplab.site import files
from seeplab.site.base import Degrees, Frozen, Metres, Name, Span
from seeplab.site.project import Project
from seeplab.units import Conductivity

SITE = {
    "domain": {"x": [0, 160], "y": [0, 40], "bottom": -12.5, "ground": 20, "recharge": "175 mm/year"},
    "mesh": {"size": 10},
    "materials": {"Shale": {"k": "3.125e-7 m/s"}, "Sand": {"k": "2 m/d"}, "Tight": {"k": "1e-9 m/s"}},
    "layers": [{"material": "Sand", "thickness": 6.5}, {"material": "Shale"}],
    "waters": [
        {"name": "Pool", "face": "ground", "level": 37.25, "x": [0, 60]},
        {"name": "River", "face": "ground", "level": 21.5, "x": [78, 160]},
    ],
    "dam": {"material": "Tight", "x": 60, "base": 20, "crest": 41, "base_width": 18, "crest_width": 3},
    "curtains": [{"name": "Main", "material": "Tight", "x": 62, "thickness": 1.5, "depth": 23, "natural": False}],
    "drains": [{"name": "Relief", "x": 67, "y": [0, 40], "spacing": 2.5, "radius": 0.06, "bottom": 9, "level": 22}],
    "stages": [{"name": "Built"}, {"name": "Flood", "levels": {"Pool": 40.125}, "without": ["Relief"]}],
}


def rows(units=DEFAULT_UNITS, **changes):
    """Each table by title, as the report prints it."""
    listings = (
        block for block in input_tables(Project.model_validate(SITE | changes), units) if isinstance(block, Listing)
    )
    return {each.title: [dict(zip(each.frame.columns, row, strict=True)) for row in each.rows] for each in listings}


def test_a_key_without_a_heading_is_stated_with_the_unit_of_its_type():
    class Liner(Frozen):
        name: Name
        toe_level: Metres | None = None
        batter: Degrees = 0.0
        z: Span | None = None
        k: Conductivity | None = None

    given = Liner(name="A", toe_level=3.5, z=(1, 2), k="2 m/d")
    table, _ = by_row([entry(given)], {}, DisplayUnits(conductivity="m/d"))
    assert table.map(str).to_dict("records") == [
        {"Name": "A", "Toe level (m)": "3.5", "z (m)": "1 to 2", "k (m/d)": "2"}
    ]


def test_shapes_are_stated_and_a_long_polygon_is_listed_under_its_table():
    outline = [[100 + 10 * np.cos(angle), 20 + 10 * np.sin(angle)] for angle in np.linspace(0, 6, 40).tolist()]
    zones = [{"material": "Sand", "outline": outline}, {"material": "Sand", "section": [[0, 0], [9, 0], [0, 9]]}]
    faults = [{"name": "F", "material": "Sand", "point": [120, 20, 0], "width": 1, "length": 25}]
    tables = rows(zones=zones, faults=faults, materials=SITE["materials"] | {"Sand": {"k": "2 m/d", "decay": 0.02}})
    assert [row["Outline x, y (m)"] for row in tables["Zones"]] == ["40 points", "–"]
    assert tables["Zones"][1]["Section x, z (m)"].split() == ["(0,", "0),", "(9,", "0),", "(0,", "9)"]
    assert [(row["Zone"], row["Points"].count("(")) for row in tables["Zones: the points"]] == [("1", 40)]
    assert tables["Faults"][0]["Length (m)"] == "25"
    assert tables["Materials"][1]["Decay with depth (1/m)"] == "0.02"


def test_an_orientation_is_stated_as_it_was_given():
    plane = {"point": [0, 0, 5], "dip": 14, "strike": 0}
    fault = {"name": "F", "material": "Sand", "point": [120, 20, 0], "width": 1, "dip": 70, "dip_direction": 10}
    tables = rows(layers=[{"material": "Sand", "base": plane}, {"material": "Shale"}], faults=[fault])
    assert tables["Layers"][0]["Elevation of the base (m)"].endswith("a dip of 14° and a strike of 0° from x")
    assert tables["Faults"][0]["Dip direction (°)"] == "10" and "Strike (°)" not in tables["Faults"][0]


def test_levels_depths_and_spacings_are_stated_in_full():
    tables = rows()
    assert [(row["Name"], row["Level (m)"]) for row in tables["Waters"]] == [("Pool", "37.25"), ("River", "21.5")]
    assert tables["Materials"][0] == {"Material": "Shale", "k (m/s)": "3.125×10⁻⁷"}
    assert {"Depth (m)": "23", "Foot (m)": "−3", "Thickness (m)": "1.5"}.items() <= tables["Curtains"][0].items()
    assert {"Spacing (m)": "2.5", "Holes": "16", "Overflow (m)": "22"}.items() <= tables["Drain rows"][0].items()
    assert {"Item": "Recharge (mm/year)", "Value": "175"} in tables["Domain"]
    assert rows(DisplayUnits(conductivity="m/d"))["Materials"][1]["k (m/d)"] == "2"


def test_each_stage_states_its_levels_and_what_it_lacks():
    stages = [(row["Stage"], row["Water levels (m)"], row["Left out"]) for row in rows()["Stages"]]
    assert stages == [
        ("Natural", "Pool: 37.25; River: 21.5", "Main"),
        ("Built", "Pool: 37.25; River: 21.5", "Nothing"),
        ("Flood", "Pool: 40.125; River: 21.5", "Relief"),
    ]


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e15, 1e15).filter(lambda value: value == 0 or abs(value) > 1e-20))
def test_a_stated_number_reads_back_to_six_digits_and_a_coordinate_to_the_millimetre(value):
    text = format_number(value).replace("×10", "e").translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--"))
    assert float(text) == pytest.approx(value, rel=5e-6, abs=0)
    assert abs(value) > 1e9 or float(text) == pytest.approx(value, abs=0.000501, rel=0)


@pytest.mark.parametrize(("extent", "drawings"), [([0, 160], 1), ([-300, 500], 2)])
def test_the_sections_carry_the_levels_and_dimensions(extent, drawings):
    built = Project.model_validate(SITE | {"domain": SITE["domain"] | {"x": extent}}).site("Built")
    sources = [Picture(chart, "").source for chart in (dimensioned_section(built), detail_section(built)) if chart]
    pictures = [ElementTree.fromstring(base64.b64decode(source.partition(",")[2])) for source in sources]
    written = {part.text for picture in pictures for part in picture.iter()}
    assert len(pictures) == drawings
    assert {"Pool 37.25 m", "River 21.5 m", "Crest 41 m", "Height 21 m", "Depth 23 m", "6.5 m"} <= written
    assert {"Foot −3 m, 1.5 m thick", "Drains to 9 m, 2.5 m apart"} <= written


def test_the_fingerprint_follows_the_values_and_not_their_layout(tmp_path):
    def of(text):
        (tmp_path / "project.toml").write_text(text, encoding="utf-8")
        return project_fingerprint(files.load(tmp_path))

    text = tomlkit.dumps(SITE)
    assert re.fullmatch("[0-9a-f]{16}", of(text))
    assert of(f"# Checked\n{tomlkit.dumps(dict(reversed(SITE.items())))}") == of(text)
    assert of(text.replace("depth = 23", "depth = 2.3e1")) == of(text)
    assert of(text.replace("depth = 23", "depth = 23.001")) != of(text)


def test_the_fingerprint_covers_every_cell_of_the_terrain():
    def of(z):
        data = deepcopy(SITE)
        data["domain"]["ground"] = Terrain("ground.asc", np.linspace(0, 160, 5), np.linspace(0, 40, 3), z)
        return project_fingerprint(Project.model_validate(data))

    level = np.full((3, 5), 20.0)
    assert of(level) == of(level.copy()) != of(level + 0.01 * np.eye(3, 5))


def test_a_long_record_crowds_no_other_instrument_out_of_the_readings():
    holes = [{"name": name, "x": 100, "y": 20} for name in ("Logged", "Dipped")]
    readings = [{"of": "Logged", "level": 22 + i / 1000} for i in range(400)] + [{"of": "Dipped", "level": 23}]
    tables = input_tables(Project.model_validate(SITE | {"boreholes": holes, "readings": readings}), DEFAULT_UNITS)
    listing = next(each for each in tables if isinstance(each, Listing) and each.title == "Readings as entered")
    assert [row[0] for row in listing.rows] == ["Logged"] * 299 + ["Dipped"] and len(listing.frame) == 401
