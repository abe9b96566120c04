"""Water fills what it touches, a reservoir follows its dam, and everything agrees on where the water stands."""

import numpy as np
import pytest

from seeplab.discretize.boundary import boundary
from seeplab.discretize.meshing import build_mesh
from seeplab.discretize.timing import site_at
from seeplab.figures.field import water_depth
from seeplab.results import dams
from seeplab.results.steady import solve
from seeplab.site import layout
from seeplab.site.factors import case
from seeplab.site.project import Project
from seeplab.verification.problem import block, material, water
from seeplab.workspace.relief import relief
from seeplab.workspace.templates import TEMPLATES


def dammed(x=60, up=(0, 60), down=(78, 150), **domain):
    """Level ground at 20 m. The dam's face meets it 15 m behind the heel, short of the 18 m of its buried base."""
    data = block([0, 150], 20, 1e-6, y=[0, 30], **domain) | {"mesh": {"size": [3, 30, 2]}}
    data["materials"]["Concrete"] = material(1e-12)
    data["dam"] = {"material": "Concrete", "x": x, "base": 16, "crest": 40, "base_width": 18, "crest_width": 3}
    data["waters"] = [water("Up", "ground", 38, x=up), water("Down", "ground", 23, x=down)]
    return data


def site_of(data):
    return Project.model_validate(data).site()


def levels(data, *x, y=0.5):
    return np.nan_to_num(layout.open_water(site_of(data), x, y), nan=-1).tolist()


def results(site):
    solution = solve(site)
    return dams.leakage(solution).total, dams.exit_gradient(solution).value, dams.uplift(solution).force


@pytest.mark.parametrize(
    "ranges",
    [{"down": (78, 150)}, {"down": (100, 120)}, {"up": (20, 35)}, {"up": (0, 78)}, {"up": None}, {"up": (0, 110)}],
)
def test_no_range_leaves_a_dry_strip_or_lets_the_reservoir_through_the_dam(ranges):
    # The ends of a range are planes of the mesh, so the two meshes differ a little.
    assert results(site_of(dammed(**ranges))) == pytest.approx(results(site_of(dammed(down=(60, 150)))), rel=0.03)


def test_a_water_fills_the_valley_beyond_its_range_of_y():
    data = dammed()
    data["waters"][1]["y"] = [10, 20]
    assert levels(data, 100, y=2) == [23]


@pytest.mark.parametrize("x", [25, 100])
def test_a_reservoir_follows_its_dam_as_a_value_and_as_a_factor(x):
    factor = {"name": "Position", "target": "dam.x", "range": [25, 100]}
    project = Project.model_validate(dammed() | {"factors": [factor]})
    expected = results(site_of(dammed(x, (0, x), (x, 150))))
    for moved in (project.with_values({"dam.x": x}), case(project, {"Position": x})):
        assert results(moved.site()) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("shift", [-80, 80])
def test_the_templates_reservoir_follows_its_dam_and_leaves_the_river_below_it(shift):
    template = TEMPLATES["valley"]
    laid = template.lay_out(relief(template.terrain(), 0))
    project = Project.model_validate(template.geology | laid)
    x = project.dam.x + shift
    site = project.with_values({"dam.x": x}).site("Normal storage")
    before, after = layout.open_water(site, [x - 0.01, x + project.dam.base_width + 5], 300)
    assert before == project.waters[1].level
    assert after == pytest.approx(layout.along(project.waters[0].level, x + project.dam.base_width + 5))


def test_leakage_is_counted_at_the_dam_when_its_curtain_was_left_behind():
    data = dammed(100)
    data["curtains"] = [{"name": "Curtain", "material": "Concrete", "x": 62, "thickness": 1, "depth": 5}]
    solution = solve(site_of(data))
    assert dams.leakage(solution).total == pytest.approx(solution.flows["Up"], rel=1e-3)


def test_the_boundary_the_rain_and_the_picture_agree():
    site = site_of(dammed(100, recharge="1e-9 m/s"))
    mesh = build_mesh(site)
    limits = boundary(site, mesh)
    x, y, z = mesh.points[mesh.on_ground].T
    level_ground = z < 20 + 1e-6
    assert limits.fixed[mesh.on_ground][level_ground].all()
    assert water_depth(site, x, y)[level_ground] == pytest.approx(limits.pressure[mesh.on_ground][level_ground])
    assert limits.supply.sum() == 0


def test_a_rising_water_spreads_up_its_bank_but_not_over_it():
    data = block([0, 100], [[0, 5], [30, 5], [50, 15], [70, 5], [100, 5]], 1e-5)
    data["waters"] = [water("Lake", "ground", 6, x=[0, 33])]
    data["transient"] = {"duration": "1 d", "levels": {"Lake": [["0 d", 6], ["1 d", 14.9]]}}
    risen = layout.open_water(site_at(site_of(data), 86400), [49.7, 49.9, 50.3, 90], 0.5)
    assert np.isnan(risen).tolist() == [False, True, True, True]


def test_a_sheet_pile_parts_two_waters():
    data = block([0, 100], 10, 1e-5)
    data["waters"] = [water("High", "ground", 14, x=[0, 20]), water("Low", "ground", 11, x=[55, 100])]
    data["curtains"] = [{"name": "Pile", "material": "Ground", "x": 50, "thickness": 0.2, "depth": 5}]
    assert levels(data, 30, 49.9, 50.1, 53) == [14, 14, 11, 11]


def test_a_water_that_nothing_holds_keeps_to_its_range():
    canal = block([0, 100], 10, 1e-5) | {"waters": [water("Canal", "ground", 11, x=[40, 60])]}
    assert levels(canal, 30, 50, 70) == [-1, 11, -1]
    stepped = block([0, 100], [[0, 20], [10, 10], [100, 10]], 1e-5)
    stepped["waters"] = [water("Upper", "ground", 12, x=[0, 50]), water("Lower", "ground", 11, x=[50, 100])]
    assert levels(stepped, 40, 60) == [12, 11]


def test_sealed_ground_beside_a_water_stays_sealed():
    assert levels(dammed(up=(0, 40), confined=True), 30, 50) == [38, -1]
