"""Each fault of a project gets one sentence and the field that it belongs beside."""

import subprocess
import sys
import tracemalloc

import pytest

from seeplab.site import files
from seeplab.study import Study

GROUND_WATER = [{"name": "Sea", "face": "ground", "level": 30}]
TUNNEL = {"y": 10, "z": 15, "radius": 2, "face": 50}
UNDER_WATER = {"waters": GROUND_WATER, "tunnel": TUNNEL}
DAM = {"material": "silt", "x": 40, "base": 30, "crest": 40, "base_width": 8, "crest_width": 2}
WELL = {"name": "W", "x": 50, "y": 10, "radius": 0.1, "rate": "1 L/s"}
STORING = {"materials.sand.specific_yield": 0.2}
GONE = object()

FAULTS = [
    ({"materials.sand.rnage": []}, "materials.sand.rnage", "did you mean 'range'"),
    ({"waters.0.level": GONE, "waters.0.levle": 3}, "waters.0.levle", "did you mean 'level'"),
    ({"borehole": []}, "borehole", "did you mean 'boreholes'"),
    ({"tunnel": TUNNEL | {"grout": {"thicknes": 1}}}, "tunnel.grout.thicknes", "did you mean 'thickness'"),
    ({"domain.bottom": GONE}, "domain.bottom", "lacks the key 'bottom'"),
    ({"materials.sand.k": 1e-5}, "materials.sand.k", "needs its unit"),
    ({"materials.sand.k": "1e-5"}, "materials.sand.k", "needs its unit"),
    ({"materials.sand.k": ["1 m/d", 2, "1 m/d"]}, "materials.sand.k.1", "needs its unit"),
    ({"materials.sand.k": ["1 m/d", "1 m/d"]}, "materials.sand.k", "too short"),
    ({"materials.sand.k": ["1 m/d"] * 4}, "materials.sand.k", "at most 3"),
    ({"materials.sand.k": "-1e-5 m/s"}, "materials.sand.k", "must be positive"),
    ({"materials.sand.k": "3 kg"}, "materials.sand.k", "'kg' is not a unit"),
    ({"materials.sand.k": "__import__('os').getcwd()"}, "materials.sand.k", "not a number with a unit"),
    ({"materials.sand.range": ["1 m/s", "1 m/d"]}, "materials.sand.range", "low to high"),
    ({"domain.recharge": 300}, "domain.recharge", 'needs its unit, as in "300 mm/year"'),
    ({"limits": {"leakage": 200}}, "limits.leakage", 'as in "200 m³/d"'),
    ({"domain.readings": "readings.csv"}, "domain.readings", "move its line above the first [table]"),
    ({"domain.ground": [[0, 30], [100, "high"]]}, "domain.ground.1.1", "plain number"),
    ({"domain.ground": [[100, 30], [0, 30]]}, "domain.ground", "in order"),
    ({"domain.ground": "30 m"}, "domain.ground", "without quotes"),
    ({"domain.bottom": float("nan")}, "domain.bottom", "domain.bottom: nan"),
    ({"mesh.size": -1}, "mesh.size", "at least"),
    ({"waters.0.face": "left"}, "waters.0.face", "'xmin'"),
    ({"boreholes.0.measured": "wet"}, "boreholes.0.measured", "or 'dry'"),
    ({"sample.runs": 10**9}, "sample.runs", "at most 20000"),
    ({"format": 2, "novelty": 1}, "format", "format 2"),
    ({"domain.outline": [[0, 0], [9, 0], [0, 9]]}, "boreholes.0.x", "outside the domain's outline"),
    (
        {"zones": [{"material": "sand", "outline": [[500, 0], [510, 0], [500, 9]]}]},
        "zones.0.outline",
        "outside the domain",
    ),
    ({"materials.sand.decay": 9}, "materials.sand.decay", "can be at most"),
    ({"domain.ground": "survey.asc"}, "domain.ground", "'survey.asc' is missing"),
    ({"boreholes": "holes.csv"}, "boreholes", "'holes.csv' is missing"),
    ({"boreholes": "../holes.csv"}, "boreholes", "outside the project's folder"),
    ({"layers.0.material": "sandd"}, "layers.0.material", "did you mean 'sand'"),
    ({"zones.0.material": "granite"}, "zones.0.material", "choose from sand, silt"),
    ({"waters.1.name": "West river"}, "waters.1.name", "both named"),
    ({"boreholes.1.name": "B1"}, "boreholes.1.name", "both named"),
    *(({"waters.0.name": name}, "waters.0.name", "reserved") for name in ("recharge", "seepage", "tunnel", "storage")),
    ({"stages": [{"name": "Natural"}]}, "stages.0.name", "reserved"),
    ({"boreholes.0.name": "sand"}, "factors", "two columns"),
    ({"boreholes.0.x": 101}, "boreholes.0.x", "'B1' at x = 101 m, y = 10 m is outside the domain"),
    ({"boreholes.1.z": 31}, "boreholes.1.z", "above the ground"),
    ({"boreholes.1.z": -1}, "boreholes.1.z", "outside the domain"),
    ({"boreholes.0.measured": -4}, "boreholes.0.measured", "not its depth"),
    ({"boreholes": [{"name": f"B{i}", "x": 1, "y": 1} for i in range(5001)]}, "boreholes", "limit of 5,000"),
    ({"domain.bottom": 30}, "domain.bottom", "not above the bottom"),
    ({"domain.ground": [[0, 30], [33.3, 0], [100, 30]]}, "domain.bottom", "not above the bottom"),
    ({"zones.0.x": [200, 300]}, "zones.0.x", "outside the domain"),
    ({"waters.0.y": [50, 60]}, "waters.0.y", "outside the domain"),
    ({"wells": [WELL | {"y": 50}]}, "wells.0.y", "outside the domain"),
    ({"sections": [{"name": "S", "line": [[500, 0], [500, 9]]}]}, "sections.0.line", "outside the domain"),
    ({"dam": DAM | {"x": 99}}, "dam.x", "outside the domain"),
    ({"dam": DAM | {"base": 10, "crest": 20}}, "dam.crest", "valley's floor"),
    ({"layers": [{"material": "silt"}, {"material": "sand"}]}, "layers.0.thickness", "needs a thickness"),
    ({"layers.0.thickness": 5}, "layers.0.thickness", "last layer"),
    ({"logs": [{"name": "L", "x": 0, "y": 0, "thickness": {"peat": 1}}]}, "logs.0.thickness", "'peat'"),
    ({"waters": [], "domain.confined": True}, "waters", "no outlet"),
    ({"waters": [], "domain.recharge": GONE}, "waters", "no water"),
    ({"domain.recharge": GONE, "stages": [{"name": "S", "without": ["West river", "East river"]}]}, "waters", "'S'"),
    (UNDER_WATER | {"tunnel.z": 29}, "tunnel", "does not lie inside the ground"),
    (UNDER_WATER | {"tunnel.face": 150}, "tunnel.face", "inside the domain"),
    (UNDER_WATER | {"tunnel.grout": {"material": "silt", "thickness": 9}}, "tunnel.grout.thickness", "ring"),
    (
        UNDER_WATER | {"tunnel.grout": {"material": "silt", "thickness": 1, "fault": "F", "advance": 5}},
        "tunnel.grout.fault",
        "unknown fault 'F'",
    ),
    (UNDER_WATER | {"boreholes.0.z": 15}, "boreholes.0.z", "inside the tunnel"),
    ({"stages": [{"name": "S", "without": ["West rivr"]}]}, "stages.0.without", "did you mean 'West river'"),
    ({"stages": [{"name": "S", "levels": {"Lake": 3}}]}, "stages.0.levels", "unknown water 'Lake'"),
    ({"readings": [{"of": "B7", "level": 3}]}, "readings.0.of", "unknown borehole 'B7'"),
    ({"readings": [{"of": "B1", "flow": "1 L/s"}]}, "readings.0.of", "unknown outlet 'B1'"),
    ({"readings": [{"of": "B1", "level": 3, "stage": "Flood"}]}, "readings.0.stage", "unknown stage"),
    ({"readings": [{"of": "B1", "level": 3, "time": "1 d"}]}, "readings.0.time", "steady"),
    ({"readings": [{"of": "B1", "level": 3, "face": 10}]}, "readings.0.face", "no tunnel"),
    ({"factors": [{"name": "F", "target": "tunnel.radius", "range": [1, 2]}]}, "factors.0.target", "no such number"),
    ({"factors": [{"name": "F", "target": "materials.sand.k", "range": [1, 2]}]}, "factors", "Two factors"),
    ({"factors": [{"name": "F", "target": "domain.ground", "range": [-5, 40]}]}, "factors.0", "At F = -5"),
    ({"transient": {"duration": "1 d"}}, "materials.sand.specific_storage", "no material stores water"),
    (STORING | {"transient": {"duration": "1 d", "rates": {"W": [["0 d", "1 L/s"]]}}}, "transient.rates", "'W'"),
    (
        STORING | {"transient": {"duration": "9 d", "levels": {"West river": [["2 d", 20], ["1 d", 21]]}}},
        "transient.levels.West river",
        "out of order",
    ),
    (
        STORING | {"transient": {"duration": "1 d"}, "readings": [{"of": "B1", "level": 3, "time": "2 d"}]},
        "readings.0.time",
        "after the end",
    ),
]


def changed(folder, changes):
    data = files.read_data(folder)
    for path, value in changes.items():
        *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
        node = data
        for key in parents:
            node = node[key]
        if value is GONE:
            del node[last]
        else:
            node[last] = value.copy() if isinstance(value, dict) else value
    return data


@pytest.mark.parametrize(("changes", "field", "words"), FAULTS, ids=[f"{fault[1]} {fault[2]}" for fault in FAULTS])
def test_a_fault_gets_one_sentence_and_its_field(small_site, refused, changes, field, words):
    error = refused(lambda: files.validate(changed(small_site, changes), small_site), words)
    assert error.field == field
    assert not any(jargon in str(error) for jargon in ("function-", "constrained-", "Input should", "Value error"))


@pytest.mark.parametrize(
    "changes",
    [
        {"domain.ground": [[0, 0], [40, 30], [60, 30], [100, 0]]},  # an embankment's toes
        {"waters": []},  # recharge leaves through the ground's seepage face
        {"boreholes.0.x": 100, "boreholes.0.z": 30},  # ranges include their ends
        {"boreholes.0.measured": 31},  # artesian
        {"zones": []},  # an unknown that nothing is made of yet
        UNDER_WATER,
    ],
)
def test_unusual_but_sound_sites_pass(small_site, changes):
    assert files.validate(changed(small_site, changes), small_site).name == "Small site"


def test_the_terrain_must_cover_the_domain_and_the_boreholes(stored, refused):
    refused(lambda: files.validate(changed(stored, {"domain.x": [0, 101]}), stored), "does not cover the domain")
    on_gap = {"boreholes": [{"name": "B1", "x": 90, "y": 50}], "logs": [], "layers.0.thickness": 1}
    refused(lambda: files.validate(changed(stored, on_gap), stored), "'B1'", "no data there")


def test_files_that_are_no_project(tmp_path, refused):
    refused(lambda: files.load(tmp_path), "There is no project at")
    for raw, words in ((b"name = \n", "line 1"), ("x = 1".encode("utf-16"), "UTF-8"), (b"#" * 11 * 2**20, "limit")):
        (tmp_path / "project.toml").write_bytes(raw)
        refused(lambda: files.load(tmp_path), words)


def test_a_link_out_of_the_folder_is_not_followed(stored, tmp_path, refused):
    (stored / "boreholes.csv").rename(tmp_path / "elsewhere.csv")
    (stored / "boreholes.csv").symlink_to(tmp_path / "elsewhere.csv")
    refused(lambda: files.load(stored), "outside the project's folder")


def test_the_command_line_prints_the_sentence_alone(small_site):
    file = small_site / "project.toml"
    file.write_text(file.read_text().replace('"3e-6 m/s"', "3e-6"))
    run = subprocess.run([sys.executable, "-m", "seeplab", "solve", small_site], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert "needs its unit" in run.stderr and "Traceback" not in run.stderr


@pytest.mark.parametrize("changes", [{"mesh.size": 0.002}, UNDER_WATER | {"mesh.size": 0.002}], ids=["open", "tunnel"])
def test_a_mesh_past_the_limit_is_refused_before_it_is_built(small_site, refused, changes):
    study = Study.open(small_site)
    step = study.variant(files.validate(changed(small_site, changes), small_site)).solution()
    tracemalloc.start()
    try:
        refused(step.run, "the limit is 5,000,000")
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
