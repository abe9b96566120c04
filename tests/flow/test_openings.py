"""Openings of any radius, position and heading, against the closed form for a line in a bed between two waters."""

import numpy as np
import pytest

from seeplab.discretize import meshing
from seeplab.mesh.grading import GradedAxis
from seeplab.results.dams import curtain_gradients
from seeplab.results.steady import solve
from seeplab.site.project import Project
from seeplab.verification import openings
from seeplab.verification.problem import block, ends, material, water

K, HEIGHT, LEVEL = 1e-6, 100, 20


def solved(data):
    return solve(Project.model_validate(data).site())


def bed(x, y, radius, points, size=5):
    return block(x, 0, K, y=y, bottom=-HEIGHT, confined=True) | {
        "mesh": {"size": size},
        "waters": [water("Lake", "ground", LEVEL), water("Aquifer", "bottom", LEVEL)],
        "galleries": [{"name": "Gallery", "radius": radius, "points": points}],
    }


def per_metre(depth, radius, height=HEIGHT, share=None):
    share = depth / height if share is None else share
    return 2 * np.pi * K * (LEVEL + depth) / np.log(2 * height / (np.pi * radius) * np.sin(np.pi * share))


@pytest.fixture
def unaligned(monkeypatch):
    """No plane of the mesh is put on a gallery."""
    monkeypatch.setattr(GradedAxis, "mark", lambda *positions, **wishes: None)
    yield
    meshing._build.cache_clear()


@pytest.mark.parametrize("radius", [0.02, 0.3, 1, 2.5, 6])
def test_a_gallery_takes_the_same_water_wherever_it_lies_in_a_cell(unaligned, radius):
    for x, depth in np.random.default_rng(1).uniform([-5, 47.5], [5, 52.5], (5, 2)):
        data = bed([-250, 250], [0, 5], radius, [[x, 0, -depth], [x, 5, -depth]])
        assert -solved(data).flows["Gallery"] / 5 == pytest.approx(per_metre(depth, radius), rel=0.01)


@pytest.mark.parametrize("radius", [0.1, 4])
def test_a_gallery_at_a_slant_to_the_mesh_takes_as_much_for_each_metre(radius):
    def inflow(length):
        points = [[0, 0, -50], [0.5 * length, length, -50]]
        return -solved(bed([-200, 200 + 0.5 * length], [0, length], radius, points, 10)).flows["Gallery"]

    added = (inflow(400) - inflow(200)) / (200 * np.hypot(1, 0.5))  # the ends' share drops out
    assert added == pytest.approx(per_metre(50, radius), rel=0.015)


@pytest.mark.parametrize("radius", [0.1, 3])
def test_a_gallery_in_anisotropic_ground_acts_as_its_stretched_ellipse(radius):
    data = bed([-700, 700], [0, 5], radius, [[0, 0, -50], [0, 5, -50]], [8, 5, 4])
    data["materials"]["Ground"] = {"k": [f"{3 * K} m/s", f"{K} m/s", f"{K / 3} m/s"]}
    exact = per_metre(50, radius * (1 + 3) / 2, 3 * HEIGHT, share=0.5)
    assert -solved(data).flows["Gallery"] / 5 == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("refine", [0.5, 1, 2])
@pytest.mark.parametrize("problem", [openings.wide_well(), openings.wide_gallery()], ids=lambda each: each.name)
def test_a_wide_opening_is_right_on_coarse_and_fine_meshes(problem, refine):
    (check,) = problem.checks(solve(problem.site(refine)))
    assert check.error < 0.01 / min(refine, 1) ** 2


def test_a_gallery_above_the_water_table_takes_and_gives_nothing():
    data = block([0, 60], 30, K, y=[0, 10]) | ends(12, 8) | {"mesh": {"size": 2}}
    data["galleries"] = [{"name": "Gallery", "radius": 2, "points": [[30, 0, 20], [30, 10, 20]]}]
    flows = solved(data).flows
    assert flows["Gallery"] == pytest.approx(0, abs=1e-9 * flows["Upstream"])
    assert flows["Upstream"] == pytest.approx(10 * K * (12**2 - 8**2) / 120, rel=1e-3)


@pytest.mark.parametrize("height", [10.4, 11.5, 12.7])
def test_a_conduit_that_runs_part_full_drains_the_ground_to_within_a_third_of_a_cell_of_its_level(height):
    data = block([0, 40], 30, 1e-4, y=[0, 20], recharge="1e-9 m/s") | {"mesh": {"size": 4}}
    data["materials"]["Fill"] = material(10)
    data["waters"] = [water("Ditch", "ymin", 0, x=[16.9, 17.1])]
    data["zones"] = [{"material": "Seal", "y": [0, 4]}]
    data["materials"]["Seal"] = material(1e-9)
    points = [[17, 0, height], [17.9, 20, height]]
    data["conduits"] = [{"name": "Cave", "material": "Fill", "diameter": 0.2, "points": points}]
    assert solved(data).water_table(30, 15) == pytest.approx(height, abs=3.75 / 3)


def test_an_open_borehole_in_a_well_reads_the_well():
    data = block([-50, 50], 20, 1e-5, y=[-50, 50]) | ends(18, 18) | {"mesh": {"size": [10, 10, 2]}}
    data["wells"] = [{"name": "Well", "x": 3, "y": 4, "radius": 0.3, "level": 7.3}]
    data["boreholes"] = [{"name": "In", "x": 3.1, "y": 4}, {"name": "Beside", "x": 5, "y": 4}]
    levels = solved(data).levels
    assert levels["In"] == pytest.approx(7.3)
    assert 12 < levels["Beside"] < 18  # above the seepage face


@pytest.mark.parametrize("size", [3, 7])
def test_a_curtain_is_steepest_where_it_plugs_a_conduit(size):
    data = block([0, 60], 30, 1e-8, y=[0, 30], confined=True) | ends(50, 40) | {"mesh": {"size": size}}
    data["materials"] |= {"Fill": material(1), "Grout": material(1e-9)}
    data["conduits"] = [{"name": "Cave", "material": "Fill", "diameter": 1, "points": [[0, 4, 22], [60, 23, 15]]}]
    data["curtains"] = [{"name": "Curtain", "material": "Grout", "x": 30, "thickness": 2, "depth": 25}]
    assert max(curtain_gradients(solved(data)).values()) == pytest.approx((50 - 40) / 2, rel=1e-3)
