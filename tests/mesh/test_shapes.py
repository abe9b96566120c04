"""Flow through shapes that the mesh does not follow, against closed forms and against the same site turned."""

import tomllib

import numpy as np
import pytest

from seeplab.mesh import planes
from seeplab.results.outputs import outputs
from seeplab.results.steady import solve
from seeplab.site.files import load
from seeplab.site.project import Project
from seeplab.verification import openings, shapes
from seeplab.verification.problem import block, ends, material, water
from seeplab.verification.turning import turned
from seeplab.workspace.library import app_folder

K = 1e-5


def solved(data, stage="Natural"):
    return solve(Project.model_validate(data).site(stage))


@pytest.fixture
def unturned(monkeypatch):
    """The lattice keeps to x and y, so that a turned site is met by triangles and cut cells."""
    monkeypatch.setattr(planes, "_best_axes", lambda shapes, traces: np.eye(2))


@pytest.mark.parametrize("seed", range(6))
def test_a_thin_sheet_is_tight_and_has_its_true_area_at_any_angle(seed):
    random = np.random.default_rng(seed)
    problem = shapes.slanting_sheet(random.uniform(-55, 55), random.uniform(-40, 40), 10 ** random.uniform(-3, -0.5))
    (check,) = problem.checks(solve(problem.site(0.4)))
    assert check.error < 0.01


@pytest.mark.parametrize("k", [10.0, 1e-12])
@pytest.mark.parametrize("dip", [2, 12, 40])
def test_a_dipping_bed_of_any_thickness_is_right_along_and_across(dip, k):
    for thickness in (0.05, 1.5, 3, 5):
        problem = shapes.dipping_bed(thickness, k, dip)
        (check,) = problem.checks(solve(problem.site(0.5)))
        assert check.error < 0.02


@pytest.mark.parametrize("order", [1, -1])
def test_a_sloping_core_between_zones_passes_its_own_flow_in_any_order(order):
    faces = [[[x, 0], [x + 15, 30]] for x in (-20, 40, 41.3, 120)]
    zones = [
        {"material": name, "section": [*faces[i], *faces[i + 1][::-1]]} for i, name in enumerate(["A", "Core", "A"])
    ]
    data = block([0, 100], 30, K, confined=True) | ends(50, 40) | {"zones": zones[::order], "mesh": {"size": 2}}
    data["materials"] |= {"A": material(1e-3), "Core": material(1e-10)}
    assert solved(data).flows["Upstream"] == pytest.approx(1e-10 * 10 * 30 * 1.25 / 1.3, rel=0.02)


def test_a_finite_fault_carries_water_only_as_far_as_it_runs():
    def flow(**extent):
        fault = {"name": "F", "material": "Open", "point": [50, 20, 15], "width": 0.1, "strike": 10, "dip": 70}
        data = block([0, 100], 30, 1e-9, y=[0, 40], confined=True) | ends(50, 40) | {"faults": [fault | extent]}
        data["materials"]["Open"] = material(1e-2)
        return solved(data | {"mesh": {"size": 2.5}}).flows["Upstream"]

    per_metre = 1e-2 * 0.1 * 10 * np.cos(np.radians(10)) / 100
    assert flow() == pytest.approx(per_metre * 30 / np.sin(np.radians(70)), rel=0.03)
    assert flow(height=16) == pytest.approx(per_metre * 16, rel=0.1)
    assert flow(length=60) < 1e-3 * flow()


def test_a_piezometer_beside_an_inclined_sheet_reads_its_own_side():
    problem = shapes.slanting_sheet(0, 30)
    solution = solve(problem.site(0.3))
    z = np.linspace(1, 19, 7)
    on_sheet = np.column_stack([(z - 20) * np.tan(np.radians(30)), 0 * z + 31, z])
    for side, level in ((-1, 40), (1, 30)):
        assert solution.head_at(on_sheet + np.array([0.05 * side, 0, 0])) == pytest.approx(level, abs=0.01)


@pytest.mark.parametrize("degrees", [27, 118])
def test_turning_the_reservoir_keeps_its_leakage(degrees):
    folder = app_folder() / "data" / "reservoir"
    data = tomllib.loads((folder / "project.toml").read_text(encoding="utf-8"))
    data["domain"]["ground"], data["mesh"]["refine"] = load(folder).domain.ground, 0.4
    square, other = (solved(each, "Normal storage") for each in (data, turned(data, degrees, (803.3, -41.7))))
    assert outputs(other, ("leakage",)) == pytest.approx(outputs(square, ("leakage",)), rel=0.02)


def test_a_cofferdam_at_a_slant_to_the_lattice_takes_as_much(unturned):
    problem = shapes.turned_cofferdam(21)
    solution = solve(problem.site(0.35))
    assert solution.columns.plan.triangles.any()
    assert [check.quantity for check in problem.checks(solution) if check.error > check.tolerance] == []


@pytest.mark.parametrize("ratio", [1, 20])
def test_a_well_in_ground_that_is_anisotropic_at_a_slant(unturned, ratio):
    shore, radius = 100, 0.2
    data = block(None, 10, K, confined=True, outline=(np.array(shapes.circle(shore)) * [ratio**0.5, 1]).tolist())
    del data["domain"]["x"], data["domain"]["y"]
    data["materials"]["Ground"] = {"k": [f"{ratio * K} m/s", f"{K} m/s", f"{K} m/s"]}
    data |= {"waters": [water("Shore", "side", 30)], "mesh": {"size": 9}}
    data["wells"] = [{"name": "Well", "x": 0, "y": 0, "radius": radius, "level": 20}]
    exact = 2 * np.pi * ratio**0.5 * K * 10 * 10 / np.log(shore / (radius * (1 + ratio**-0.5) / 2))
    assert solved(turned(data, 31)).flows["Shore"] == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("spacing", [2.5, 20])
def test_a_row_of_drains_at_a_slant_to_the_lattice(unturned, spacing):
    reach, width, radius = 60, 40, 0.05
    data = block([-reach, reach], 10, K, y=[0, width], confined=True) | {"mesh": {"size": 6}}
    data["waters"] = [water(f"At {x}", "side", 30, x=[x - 1e-3, x + 1e-3]) for x in (-reach, reach)]
    data["drains"] = [
        {"name": "D", "x": 0, "y": [0, width], "spacing": spacing, "radius": radius, "bottom": 0, "level": 9}
    ]
    exact = K * 10 * width * 21 / (reach / 2 + spacing / (2 * np.pi) * np.log(spacing / (2 * np.pi * radius)))
    assert -solved(turned(data, 38)).flows["D"] == pytest.approx(exact, rel=0.01)


def test_open_faults_that_nearly_meet_stay_apart():
    data = block([0, 150], 10, 1e-9, y=[0, 60], confined=True) | ends(40, 30) | {"mesh": {"size": [6, 6, 5]}}
    data["materials"]["Open"] = material(1e-3)
    along, across = (np.array([np.cos(each), np.sin(each), 0]) for each in np.radians([8, 98]))
    data["faults"] = [
        {"name": name, "material": "Open", "point": list([75, 30, 5] + side * (30 * along + 1.5 * across))}
        | {"strike": 8, "width": 0.5, "length": 100}
        for name, side in (("West", -1), ("East", 1))
    ]
    through_overlap = 1e-9 * 10 * 40 * 10 / 2.5
    assert 1 < solved(data).flows["Upstream"] / through_overlap < 1.5


def test_a_blind_fault_does_not_reach_the_lake_above_it():
    data = block([0, 80], 30, 1e-9, y=[0, 40], confined=True) | {"mesh": {"size": 8}}
    data["materials"]["Open"] = material(1e-3)
    data["waters"] = [water("Lake", "ground", 50), water("Aquifer", "bottom", 40)]
    data["faults"] = [
        {"name": "F", "material": "Open", "point": [40, 20, 0], "width": 0.5, "strike": 70, "dip": 65, "height": 62}
    ]
    assert solved(data).flows["Lake"] < 10 * 1e-9 * 80 * 40 * 10 / 30


@pytest.mark.parametrize("inclination", [0, 12])
def test_an_open_borehole_beside_a_wall_that_is_a_little_askew_reads_its_own_side(inclination):
    data = block([0, 60], 20, K, y=[0, 100]) | ends(18, 6) | {"mesh": {"size": 4}}
    data["materials"]["Steel"] = material(1e-13)
    walls = [[[30, 0], [30.015, 100]], [[2, 50], [2, 50.5]]]
    data["curtains"] = [
        {"name": f"W{i}", "material": "Steel", "line": line, "thickness": 0.1, "bottom": 0}
        for i, line in enumerate(walls)
    ]
    data["curtains"][0]["inclination"] = inclination
    upstream, downstream = (
        30 + (z - 20) * np.tan(np.radians(inclination)) + side for z, side in ((6, -0.3), (18, 0.3))
    )
    solution, y = solved(data), np.linspace(3, 97, 9)
    assert solution.water_table(downstream, y) == pytest.approx(6, abs=0.05)
    assert solution.water_table(upstream, y) == pytest.approx(18, abs=0.05)


def test_a_buried_toe_carries_uplift():
    data = block([-150, 180], 60, K) | {
        "waters": [water("Up", "ground", 90, x=[-150, 0]), water("Down", "ground", 62, x=[20, 180])]
    }
    data["materials"]["Concrete"] = material(1e-12)
    data["dam"] = {
        "material": "Concrete",
        "x": 0,
        "base": 48,
        "crest": 92,
        "base_width": 30,
        "crest_width": 4,
        "embedment": 12,
    }
    (uplift,) = outputs(solved(data | {"mesh": {"size": [3, 1, 3]}}), ("uplift",)).values()
    assert uplift == pytest.approx(9.81 * 30 * ((90 + 62) / 2 - 48), rel=0.03)


def test_a_well_in_a_model_of_few_cells():
    problem = openings.piezometers()
    data = problem.data | {"mesh": {"size": [12, 12, 5]}}
    data["wells"] = [data["wells"][0] | {"radius": 3}]
    exact = 2 * np.pi * K * 10 * 10 / np.log(openings.REACH / 3)
    assert -solved(data).flows["Well"] == pytest.approx(exact, rel=0.02)
