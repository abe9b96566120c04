"""The model follows a log, or says where it does not."""

import pytest

from seeplab.discretize.fingerprint import fingerprint
from seeplab.review import project_warnings
from seeplab.site import files, layout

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


@pytest.mark.parametrize("rows", [REPEATING, "B1,rock,0,4\nB1,grout,4,9\nB1,soil,9,20\n"], ids=["repeats", "reversed"])
def test_a_log_out_of_the_layers_order_is_pointed_out(logged, rows):
    met = ", ".join(row.split(",")[1] for row in rows.split())
    assert f"'B1' is not modelled as drilled: it meets {met}" in said(logged(rows, "soil", "grout", "rock"))


def test_rows_from_the_bottom_up_give_the_same_log(logged):
    project = logged("B1,rock,11,20\nB1,grout,4,11\nB1,soil,0,4\n", "soil", "grout", "rock")
    assert depths(project) == [4, 11] and not said(project)


def test_logs_beside_a_thickness_are_pointed_out(logged):
    project = logged("B1,soil,0,12\nB1,rock,12,20\n", {"material": "soil", "thickness": 5}, "rock")
    assert depths(project) == [5] and "The logs of 'soil' (layer 1) have no effect" in said(project)
