"""The model follows a log, or says where it does not."""

import numpy as np
import pytest

from seeplab.discretize.fingerprint import fingerprint
from seeplab.readers.layouts import LOGS
from seeplab.review import project_warnings
from seeplab.site import files, layout
from seeplab.workspace import uploads

REPEATING = "B1,soil,0,2\nB1,grout,2,7\nB1,soil,7,18\nB1,rock,18,30\n"


@pytest.fixture
def logged(stored):
    def load(rows, *layers):
        (stored / "logs.csv").write_text(f"name,material,from,to\n{rows}")
        listed = [each if isinstance(each, dict) else {"material": each} for each in layers]
        return files.validate(files.read_data(stored) | {"layers": listed}, stored)

    return load


def depths(project):
    return (layout.ground(project.domain, 30, 30) - layout.contacts(project, 30, 30)).round(6).tolist()


def materials_at(project, x, y, depths):
    points = np.array([[x, y, layout.ground(project.domain, x, y) - depth] for depth in depths])
    return [list(project.materials)[each] for each in layout.material_at(project, points)]


def said(project):
    return " ".join(each for each in project_warnings(project) if each.startswith("The log"))


def test_a_log_that_starts_below_the_ground_keeps_its_contact(logged):
    project = logged("B1,soil,3,12\nB1,rock,12,20\n", "soil", "rock")
    assert depths(project) == [12] and not said(project)


def test_a_gap_between_layers_keeps_the_lower_contact_and_is_pointed_out(logged):
    project = logged("B1,soil,0,4\nB1,grout,6,11\nB1,rock,11,20\n", "soil", "grout", "rock")
    assert depths(project) == [4, 11] and "nothing is logged from 4 m to 6 m" in said(project)


def test_a_material_that_returns_is_followed_where_the_layers_list_it_twice(logged, stored):
    layers = "soil", "grout", "soil", "rock"
    project = logged(REPEATING, *layers)
    assert depths(project) == [2, 7, 18] and not said(project)
    assert files.validate(files.as_data(project), stored) == project
    assert fingerprint(project.site()) != fingerprint(logged(REPEATING.replace("18", "19"), *layers).site())


@pytest.mark.parametrize(
    ("rows", "found"),
    [
        (REPEATING, {1: "soil", 4: "grout", 12: "soil", 25: "rock"}),
        ("B1,rock,0,4\nB1,grout,4,9\nB1,soil,9,20\n", {2: "rock", 6: "grout", 19: "soil"}),
        ("B1,soil,0,4\nB1,rock,4,5\nB1,soil,5,9\nB1,rock,9,20\n", {2: "soil", 4.5: "rock", 7: "soil", 15: "rock"}),
    ],
    ids=["repeats", "reversed", "boulder"],
)
def test_a_log_out_of_the_layers_order_adds_the_layers_that_it_needs(logged, stored, rows, found):
    project = logged(rows, "soil", "grout", "rock")
    assert materials_at(project, 30, 30, found) == list(found.values())
    assert f"so the model has {len(project.layers)}" in said(project)
    assert files.validate(files.as_data(project), stored) == project


def test_a_hole_that_ends_in_bedrock_is_not_taken_for_another_holes_boulder(logged):
    project = logged("B1,soil,0,4\nB1,rock,4,5\nB1,soil,5,9\nB1,rock,9,20\nB2,soil,0,6\nB2,rock,6,20\n", "soil", "rock")
    hole = project.logs[1]
    assert materials_at(project, hole.x, hole.y, [5, 6.5, 8, 15]) == ["soil", "rock", "rock", "rock"]


def test_added_layers_are_written_with_the_next_edit(stored):
    layers = [{"material": each} for each in ("soil", "grout", "rock")]
    (stored / "many.csv").write_text(f"name,material,from,to\n{REPEATING}")
    base = files.save_data(files.read_data(stored) | {"layers": layers, "logs": "many.csv"}, stored, files.load(stored))
    saved = files.save(base.model_copy(update={"logs": (base.logs[0].model_copy(update={"x": 31.0}),)}), stored, base)
    assert len(files.read_data(stored)["layers"]) == len(saved.layers) == 4


@pytest.mark.parametrize("name", ["logs.csv", "site.ags"])
def test_an_upload_proposes_the_layers_that_its_logs_repeat(stored, name):
    layers = [{"material": "soil", "thickness": 5}, {"material": "grout", "thickness": 1}, {"material": "rock"}]
    base = files.save_data(files.read_data(stored) | {"layers": layers, "logs": []}, stored, files.load(stored))
    rows = [row.split(",") for row in REPEATING.split()]
    groups = [
        ("GROUP", "GEOL"),
        ("HEADING", "LOCA_ID", "GEOL_GEOL", "GEOL_TOP", "GEOL_BASE"),
        ("UNIT", "", "", "m", "m"),
    ]
    ags = "\n".join(",".join(f'"{cell}"' for cell in row) for row in [*groups, *(("DATA", *row) for row in rows)])
    raw = (ags if name.endswith("ags") else f"name,material,from,to\n{REPEATING}").encode()
    sheet = LOGS.sheet(raw, name)
    uploads.apply(uploads.table_change(stored, base, "logs", raw, sheet, LOGS.mapping(sheet)), stored, base)
    assert [each["material"] for each in files.read_data(stored)["layers"]] == ["soil", "grout", "soil", "rock"]
    assert depths(project := files.load(stored)) == [2, 7, 18] and not project.caveats


def test_a_log_out_of_order_beside_a_given_thickness_is_pointed_out(logged):
    project = logged(REPEATING, "soil", {"material": "grout", "thickness": 1}, "rock")
    assert "'B1' is not modelled as drilled: it meets soil, grout, soil, rock" in said(project)


def test_rows_from_the_bottom_up_give_the_same_log(logged):
    project = logged("B1,rock,11,20\nB1,grout,4,11\nB1,soil,0,4\n", "soil", "grout", "rock")
    assert depths(project) == [4, 11] and not said(project)


def test_logs_beside_a_thickness_are_pointed_out(logged):
    project = logged("B1,soil,0,12\nB1,rock,12,20\n", {"material": "soil", "thickness": 5}, "rock")
    assert depths(project) == [5] and "The logs of 'soil' (layer 1) have no effect" in said(project)
