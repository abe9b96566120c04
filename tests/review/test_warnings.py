"""Each kind of site that does not mean what it says gets its one warning, and a sound site gets none."""

import json
from copy import deepcopy

import numpy as np
import pytest
import tomlkit
from typer.testing import CliRunner

from seeplab.cli import answers
from seeplab.cli.main import app
from seeplab.figures.findings import Findings
from seeplab.geometry.surfaces import Terrain
from seeplab.results.steady import solve
from seeplab.review import project_warnings
from seeplab.site import files
from seeplab.site.checks import check
from seeplab.site.project import Project
from seeplab.verification.problem import block, material, water
from seeplab.workspace import library
from seeplab.workspace.relief import relief
from seeplab.workspace.templates import TEMPLATES

UP, DOWN = water("Up", "ground", 38, x=[0, 60]), water("Down", "ground", 21, x=[78, 150])
DAM = {"material": "Tight", "x": 60, "base": 20, "crest": 40, "base_width": 18, "crest_width": 3}
CURTAIN = {"name": "C", "material": "Tight", "x": 62, "thickness": 1, "depth": 10}
DRAINS = {"name": "D", "x": 66, "y": [0, 30], "spacing": 3, "radius": 0.05, "bottom": 10, "level": 21}
SOUND = block([0, 150], 20, 1e-6, y=[0, 30]) | {"mesh": {"size": 10}, "dam": DAM, "waters": [UP, DOWN]}
SOUND["materials"]["Tight"] = material(1e-9)
GROUND, DOMAIN = SOUND["materials"]["Ground"], SOUND["domain"]
FAULT = {"name": "F", "material": "Tight", "width": 2}


def project(**changes):
    """Checked as it is when it is opened, since a warning is only for what opens."""
    built = Project.model_validate(deepcopy(SOUND) | changes)
    check(built)
    return built


def zone(**ranges):
    return {"material": "Tight", **ranges}


def split_terrain():
    z = np.full((4, 16), 20.0)
    z[:, 9:11] = np.nan
    return Terrain("split", np.linspace(0, 150, 16), np.linspace(0, 30, 4), z)


KINDS = {
    "it is in the air: it starts at 25 m": {"zones": [zone(x=[10, 20], z=[25, 30])]},
    "lies outside the modelled ground": {"zones": [zone(x=[150, 170])]},
    "later zones cover all of it": {"zones": [zone(x=[10, 20]), zone(z=[0, 9]), zone(x=[5, 20], z=[9, 20])]},
    "already reach the model's bottom": {"layers": [{"material": "Ground", "thickness": 20}, {"material": "Tight"}]},
    "no thickness anywhere": {"layers": [{"material": "Tight", "thickness": 0}, {"material": "Ground"}]},
    "zones cover all of it, and a zone overrides a layer": {
        "layers": [{"material": "Ground", "thickness": 5}, {"material": "Ground"}],
        "zones": [zone(z=[15, 20])],
    },
    "'F' has no effect, because it passes outside": {"faults": [FAULT | {"point": [50, 0, 30], "dip": 0}]},
    "it is in the air: its base lies above": {"layers": [{"material": "Tight", "base": 25}, {"material": "Ground"}]},
    "nowhere below the layers above it": {
        "layers": [{"material": "Ground", "base": 5}, {"material": "Tight", "base": 9}, {"material": "Ground"}]
    },
    "lies outside the modelled ground: check its corners": {
        "zones": [zone(outline=[[140, -20], [170, -20], [170, 9]])]
    },
    "all of it lies above the ground": {"zones": [zone(section=[[140, 30], [170, 30], [170, 10]])]},
    "(zone 1) has no effect, because later": {
        "zones": [zone(outline=[[10, 0], [20, 1], [10, 1]]), zone(section=[[0, -9], [90, -9], [0, 60]])]
    },
    "and its length and height": {"faults": [FAULT | {"point": [50, 0, 40], "dip": 60, "height": 20}]},
    "The decay of 'Ground'": {"materials": SOUND["materials"] | {"Ground": GROUND | {"decay": 3}}},
    "zones, which override a fault": {"faults": [FAULT | {"point": [50, 0, 5]}], "zones": [zone()]},
    "in the air: it reaches down to 25 m": {
        "dam": None,
        "waters": [UP | {"x": None}],
        "curtains": [CURTAIN | {"top": 35}],
    },
    "top at 8 m is not above its own foot at 10 m": {"curtains": [CURTAIN | {"top": 8}]},
    "leaves 5 m of open ground under the dam": {"curtains": [CURTAIN | {"top": 15}]},
    "reaches down to -180 m, far below the model's bottom": {"curtains": [CURTAIN | {"depth": 200}]},
    "stands 19.5 m clear of the dam": {"curtains": [CURTAIN | {"x": 40}]},
    "no tighter than the ground": {"curtains": [CURTAIN | {"material": "Ground"}]},
    "base at 26 m is in the air": {"dam": DAM | {"base": 26}},
    "Give the dam an embedment of 1 m": {"dam": DAM | {"base": 19}},
    "base at 10 m is not reached: the concrete ends at 18 m": {"dam": DAM | {"base": 10, "embedment": 2}},
    "has 5 of its 10 holes outside the ground": {"drains": [DRAINS | {"y": [15, 45]}]},
    "overflows at 24 m, above the ground": {"drains": [DRAINS | {"x": 90, "level": 24}]},
    "drilled inside the curtain": {"curtains": [CURTAIN], "drains": [DRAINS | {"x": 62}]},
    "screen of the well 'W' is in the air": {
        "wells": [{"name": "W", "x": 9, "y": 9, "radius": 0.1, "z": [22, 30], "level": 25}]
    },
    "gallery 'G' lies in the ground for 5 m of its 25 m": {
        "galleries": [{"name": "G", "radius": 1, "points": [[9, 9, 15], [9, 9, 40]]}]
    },
    "section 'S' cuts no ground": {"sections": [{"name": "S", "line": [[9, 0], [9, 30]], "z": [21, 30]}]},
    "at 41 m overtops the dam's crest": {"waters": [UP | {"level": 41}, DOWN]},
    "ends 20 m short of the dam": {"domain": DOMAIN | {"confined": True}, "waters": [UP | {"x": [0, 40]}, DOWN]},
    "ends 45 m short of the dam": {
        "domain": DOMAIN | {"ground": [[10, 20], [20, 56], [30, 20]]},
        "waters": [UP | {"x": [0, 15]}, DOWN],
    },
    "up to x = 100 m, has no effect": {"waters": [UP | {"x": [0, 100]}, DOWN]},
    "The dam holds nothing back": {"waters": [UP | {"x": None}]},
    "It would flood the whole site": {"dam": None, "waters": [UP]},
    "It would run into 'Down'": {"dam": None, "waters": [UP, DOWN | {"x": [60, 150]}]},
    "of lower ground beyond its range": {
        "dam": None,
        "domain": DOMAIN | {"ground": [[0, 40], [150, 20]]},
        "waters": [UP | {"x": [0, 30]}],
    },
    "'Down' has no effect, because it covers no ground": {"waters": [UP, DOWN | {"level": 2}]},
    "'Down' has no effect, because other waters": {"waters": [UP, DOWN, DOWN | {"name": "Later"}]},
    "touches no ground on the face xmax": {"waters": [UP, DOWN, water("Side", "xmax", 9, x=[0, 50])]},
    "a later water takes its place": {"waters": [UP, DOWN, water("A", "xmax", 9), water("B", "xmax", 8)]},
    "stands up to 18 m above the ground at the side xmin": {"waters": [water("Side", "xmin", 38), DOWN]},
    "The recharge has no effect": {"domain": DOMAIN | {"recharge": "100 mm/year"}},
    "lies between the nodes of the mesh": {
        "dam": None,
        "domain": DOMAIN | {"ground": [[x, 19 if x == 14 else 20 + x / 1000] for x in range(151)]},
        "waters": [water("Ditch", "ground", 19.5), water("Side", "xmax", 9)],
    },
    "no water reaches it. It has no level, nor has the borehole 'Far'": {
        "dam": None,
        "domain": DOMAIN | {"ground": split_terrain()},
        "waters": [water("Side", "xmin", 15)],
        "boreholes": [{"name": "Near", "x": 40, "y": 9}, {"name": "Far", "x": 130, "y": 9}],
    },
    "strike and dip of the material 'Ground'": {"materials": SOUND["materials"] | {"Ground": GROUND | {"dip": 30}}},
    "focus at x = 200 to 300 m": {"mesh": {"size": 10, "focus": {"x": [200, 300]}}},
    "neither in the natural stage nor in any other": {"curtains": [CURTAIN | {"natural": False}]},
    "because the stage leaves it out": {"stages": [{"name": "Dry", "without": ["Down"], "levels": {"Down": 22}}]},
    "nothing is made of it": {
        "materials": SOUND["materials"] | {"Spare": GROUND | {"range": ["1e-7 m/s", "1e-5 m/s"]}}
    },
    "no stage runs in time": {
        "materials": SOUND["materials"] | {"Ground": GROUND | {"storage_range": ["1e-6 1/m", "1e-4 1/m"]}}
    },
    "In the stage “Flood”, the water 'Up' at 42 m overtops": {"stages": [{"name": "Flood", "levels": {"Up": 42}}]},
    "'Up' at 43 m overtops": {
        "materials": SOUND["materials"] | {"Ground": GROUND | {"specific_yield": 0.1}},
        "transient": {"duration": "2 d", "levels": {"Up": [["0 d", 38], ["1 d", 43], ["2 d", 30]]}},
    },
    "At Crest = 35, the water 'Up' at 38 m overtops": {
        "factors": [{"name": "Crest", "target": "dam.crest", "range": [35, 45]}]
    },
}


@pytest.mark.parametrize("words", KINDS)
def test_each_kind_of_mistake_gets_one_warning(words):
    (warning,) = project_warnings(project(**KINDS[words]))
    assert words in warning


@pytest.mark.parametrize(
    "changes",
    [
        {"curtains": [CURTAIN | {"depth": 22}], "drains": [DRAINS]},
        {"zones": [zone(x=[10, 20]), zone(x=[10, 19.99])]},
        {"zones": [zone(z=[29.9, 40])], "domain": DOMAIN | {"ground": [[0, 20], [120, 20], [121, 30], [122, 20]]}},
        {"faults": [FAULT | {"point": [0, 0, 0], "width": 0.1}]},
        {"faults": [FAULT | {"point": [50, 0.5, 9], "width": 0.01, "strike": 40, "dip": 70, "length": 1, "height": 1}]},
        {"zones": [zone(outline=[[0, 0], [150, 1], [150, 0.999]])]},
        {"dam": DAM | {"x": 70}},
    ],
)
def test_a_site_that_is_only_near_a_mistake_gets_none(changes):
    assert project_warnings(project(**changes)) == []


@pytest.mark.parametrize("name", library.examples())
def test_the_examples_get_none(name):
    assert project_warnings(files.load(library.examples()[name])) == []


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_templates_get_none_but_that_the_blank_one_lacks_its_dam(name):
    template = TEMPLATES[name]
    laid = template.lay_out(relief(template.terrain(), 0))
    domain = template.geology.get("domain", {}) | laid["domain"]
    warnings = project_warnings(Project.model_validate(template.geology | laid | {"domain": domain}))
    assert ["add the bank, dam or cutoff" in each for each in warnings] == [True] * (name == "section")


@pytest.mark.parametrize("confined", [False, True])
def test_a_borehole_that_no_water_reaches_has_the_reason_in_place_of_a_level(confined):
    changes = KINDS["no water reaches it. It has no level, nor has the borehole 'Far'"]
    built = project(**changes | {"domain": changes["domain"] | {"confined": confined}})
    solution = solve(built.site("Natural"))
    near, far = Findings(solution).levels().to_dict("records")
    assert near["Level (m)"] == pytest.approx(15, abs=0.01) and not near["Note"]
    assert np.isnan(far["Level (m)"]) and far["Note"] == "No water reaches it"
    assert "nor has the borehole 'Far'" in answers.solution(solution).data["warnings"][0]


@pytest.fixture
def doubtful(tmp_path):
    """A folder with a zone in the air, and a curtain that no stage has."""
    data = SOUND | {"zones": [zone(z=[25, 30])], "curtains": [CURTAIN | {"natural": False}]}
    (tmp_path / "project.toml").write_text(tomlkit.dumps(data), encoding="utf-8")
    return tmp_path


def test_solve_prints_the_warnings_and_lists_them_in_its_json(doubtful):
    expected = project_warnings(files.load(doubtful))
    text, data = (CliRunner().invoke(app, ["solve", str(doubtful), *more]).stdout for more in ([], ["--json"]))
    assert len(expected) == 2
    assert json.loads(data)["warnings"] == expected
    assert all(f"Warning: {sentence}" in text for sentence in expected)


@pytest.mark.parametrize("name", ["overview", "seepage", "geology"])
def test_the_screens_show_the_warnings(screen, doubtful, name):
    assert any("it is in the air" in warning.value for warning in screen(name, doubtful).warning)
