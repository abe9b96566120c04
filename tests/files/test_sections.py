"""A project without a y: its file, its units, and the things that run across it."""

import numpy as np
import pytest

import seeplab
from seeplab.errors import InputError
from seeplab.results.outputs import outputs
from seeplab.results.sections import section_flows
from seeplab.results.steady import solve
from seeplab.site import Borehole, Domain, Project, files
from seeplab.workspace.new_entries import new_entry

K = 1e-5
AQUIFER = {
    "domain": {"x": [0, 200], "bottom": 0, "ground": 10, "confined": True},
    "mesh": {"size": [5, 5]},
    "materials": {"sand": {"k": [f"{K} m/s", f"{K / 4} m/s"]}},
    "layers": [{"material": "sand"}],
    "waters": [{"name": "Lake", "face": "xmin", "level": 30}, {"name": "River", "face": "xmax", "level": 25}],
}


def test_a_section_has_its_flows_for_each_metre():
    solution = solve(Project(**AQUIFER, sections=[{"name": "Middle", "x": 90}]).site())
    darcy = K * 10 * 5 / 200
    found = {column.label: value for column, value in outputs(solution).items()}
    assert found["River outflow (m³/(m·d))"] == pytest.approx(darcy * 86400)
    assert section_flows(solution)["Middle"] == pytest.approx(darcy)


def test_a_site_one_metre_wide_is_no_section():
    project = Project(
        **AQUIFER
        | {"domain": AQUIFER["domain"] | {"y": [-0.5, 0.5]}, "mesh": {}, "materials": {"sand": {"k": "1 m/d"}}},
        boreholes=[{"name": "B", "x": 5, "y": 0}],
    )
    again = files.validate(files.as_data(project), ".")
    assert (again, again.unit("m³/d")) == (project, "m³/d")
    with pytest.raises(InputError, match="lacks the key 'y'"):
        files.validate(files.as_data(project) | {"boreholes": [{"name": "B", "x": 5}]}, ".")


def test_a_section_is_saved_as_it_was_written(tmp_path):
    parts = {
        "galleries": [{"name": "Pipe", "radius": 0.1, "x": 50, "z": 4}],
        "faults": [{"name": "F", "material": "sand", "point": [80, 5], "width": 2}],
        "readings": [{"of": "River", "flow": "0.2 m³/(m·d)"}],
        "limits": {"leakage": "0.5 m³/(m·d)"},
    }
    given = AQUIFER | parts | {"domain": Domain(**AQUIFER["domain"]), "boreholes": [Borehole(name="B", x=5)]}
    saved = Project(**given).save(tmp_path)
    written = files.read_data(tmp_path)
    assert {key: written[key] for key in parts} == parts
    assert written["boreholes"] == [{"name": "B", "x": 5}]
    assert saved.readings[0].flow == pytest.approx(0.2 / 86400)
    with pytest.raises(InputError, match="the same all the way across"):
        saved.with_values({"galleries.Pipe.points.1.0": 60})


def test_tables_need_no_y_and_give_flows_for_each_metre(tmp_path):
    (tmp_path / "holes.csv").write_text("name,x,measured\nB1,40,29\n")
    (tmp_path / "flows.csv").write_text("of,flow (L/(m·min))\nRiver,0.6\n", encoding="utf-8")
    files.save_data(AQUIFER | {"boreholes": "holes.csv", "readings": "flows.csv"}, tmp_path)
    project = seeplab.load(tmp_path)
    assert (project.boreholes[0].x, project.readings[0].flow) == (40, pytest.approx(1e-5))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"wells": [{"name": "W", "x": 5, "radius": 0.1, "level": 3}]}, "cannot have wells.*row of drains"),
        ({"boreholes": [{"name": "B", "x": 5, "y": 0}]}, "no key 'y'"),
        ({"boreholes": [Borehole(name="B", x=5, y=0.2)]}, "the same all the way across"),
        ({"waters": [{"name": "W", "face": "ymin", "level": 3}]}, "choose from xmin"),
        ({"materials": {"sand": {"k": ["1 m/d", "2 m/d"], "dip": 10, "strike": 30}}}, "strike of 90"),
        ({"limits": {"leakage": "80 m³/d"}}, "for each metre"),
        ({"galleries": [{"name": "G", "x": 5, "radius": 1}]}, "needs its z"),
    ],
)
def test_what_a_section_cannot_have_is_refused_with_the_reason(change, reason):
    with pytest.raises(InputError, match=reason):
        Project(**AQUIFER | change)


@pytest.mark.parametrize(
    "part", ["zones", "faults", "boreholes", "curtains", "drains", "galleries", "sections", "dams"]
)
def test_a_new_entry_fits_a_section(part):
    entry = {"name": "New"} | new_entry(part, Project(**AQUIFER), (100, 0))
    assert getattr(Project(**AQUIFER | {part: [entry]}), part)[0].name == "New"


@pytest.mark.parametrize(("spacing", "radius"), [(3, 0.05), (50, 0.1)])
def test_a_row_of_drains_takes_the_flow_of_its_true_spacing(spacing, radius):
    row = {"name": "Row", "x": 100, "spacing": spacing, "radius": radius, "bottom": 0, "level": 10}
    muskat = K * 10 * 17.5 / (50 + spacing * np.log(spacing / (2 * np.pi * radius)) / (2 * np.pi))
    assert -solve(Project(**AQUIFER, drains=[row]).site()).flows["Row"] == pytest.approx(muskat, rel=0.005)


def test_a_pipe_across_the_section_takes_the_flow_of_the_closed_form():
    project = Project(
        domain={"x": [-300, 300], "bottom": -300, "ground": 0, "confined": True},
        mesh={"size": 10},
        materials={"sand": {"k": f"{K} m/s"}},
        layers=[{"material": "sand"}],
        waters=[{"name": "Lake", "face": "ground", "level": 0}],
        galleries=[{"name": "Pipe", "x": 0, "z": -20, "radius": 0.1}],
    )
    assert -solve(project.site()).flows["Pipe"] == pytest.approx(2 * np.pi * K * 20 / np.arccosh(200), rel=0.01)
