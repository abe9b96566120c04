"""Leakage, gradients and uplift for barriers of every shape, in any order, direction and heading."""

import numpy as np
import pytest

from seeplab.results import dams
from seeplab.results.sections import section_flows
from seeplab.results.steady import solve
from seeplab.verification.problem import block, ends, material, water
from tests.structures.dam_sites import ARCH, GRAVITY_SECTION, SQUARE, curtain, dammed, flat, site, turned


def solved(data):
    return solve(site(data))


def figures(data):
    solution = solved(data)
    leakage = dams.leakage(solution)
    found = {"leakage": leakage.total, "exit": dams.exit_gradient(solution).value} | dams.curtain_gradients(solution)
    return found | {" ".join(part): flow for part, flow in leakage.parts.items()}


def by_path(solution, path):
    return sum(flow for (_, own), flow in dams.leakage(solution).parts.items() if own == path)


def cofferdam(left=3, right=3):
    """Two pile walls round a pit 8 m wide and 5 m deep, in a section."""
    ground = [[-50, 0], [-4.2, 0], [-3.8, -5], [3.8, -5], [4.2, 0], [50, 0]]
    data = block([-50, 50], ground, 1e-4, bottom=-25) | {"mesh": {"size": [3, 1, 1.5]}}
    data["materials"]["Grout"] = material(1e-12)
    data["curtains"] = [curtain(name, x=x, thickness=0.6, top=0) for name, x in (("West", -4), ("East", 4))]
    sides = [water("West side", "ground", left, x=[-50, -4]), water("East side", "ground", right, x=[4, 50])]
    return data | {"waters": [*sides, water("Pit", "ground", -5, x=[-3.9, 3.9])]}


def pit(*lines):
    waters = [water("River", "ground", 25), water("Pit", "ground", 20, x=[-10, 10], y=[-10, 10])]
    return flat() | {"waters": waters, "curtains": [curtain(f"Wall {i}", line=line) for i, line in enumerate(lines)]}


@pytest.mark.parametrize("levels", [(3, 3), (3, 1), (1, 3)])
def test_a_cofferdams_leakage_is_what_enters_its_pit_in_either_order(levels):
    data = cofferdam(*levels)
    solution = solved(data)
    assert dams.leakage(solution).total == pytest.approx(-solution.flows["Pit"], rel=1e-4)
    assert figures(data | {"curtains": data["curtains"][::-1]}) == pytest.approx(figures(data), rel=1e-6)


def test_a_cofferdams_exit_gradient_is_that_of_its_floor():
    solution = solved(cofferdam())
    found, mean = dams.exit_gradient(solution), -solution.flows["Pit"] / 7.4 / 1e-4
    assert found.point[2] == -5
    assert found.value == pytest.approx(mean, rel=0.03)


def test_the_exit_gradient_under_a_thin_blanket_needs_no_plane_on_its_base():
    data = flat() | {"curtains": [curtain(x=-70, depth=20)], "mesh": {"size": [40, 50, 10]}}
    data["layers"] = [{"material": "Grout", "base": [[-80, 18.49], [80, 18.5]]}, {"material": "Ground"}]
    data["waters"] = [water("Aquifer", "bottom", 24), water("High", "ground", 25, x=[-80, -70])]
    data["waters"].append(water("Low", "ground", 20, x=[-70, 80]))
    assert dams.exit_gradient(solved(data)).value == pytest.approx(4 / (1.5 + 18.5 / 100), rel=0.03)


def test_a_ring_leaks_the_same_as_one_line_either_way_round_or_as_four():
    solution = solved(pit(SQUARE))
    assert dams.leakage(solution).total == pytest.approx(-solution.flows["Pit"], rel=1e-3)
    assert {bank for bank, _ in dams.leakage(solution).parts} == {"Riverbed"}
    assert figures(pit(SQUARE[::-1])) == pytest.approx(figures(pit(SQUARE)), rel=1e-6)
    four = solved(pit([[-11, -10], [11, -10]], [[10, 11], [10, -11]], [[-11, 10], [11, 10]], [[-10, -11], [-10, 11]]))
    assert dams.leakage(four).total == pytest.approx(dams.leakage(solution).total, rel=0.02)
    assert by_path(four, "Curtain") == pytest.approx(by_path(solution, "Curtain"), rel=0.05)


def test_a_ring_with_a_well_in_it_leaks_what_is_pumped():
    data = flat(confined=True) | ends(25, 25) | {"curtains": [curtain(line=SQUARE)]}
    data["wells"] = [{"name": "Well", "x": 0, "y": 0, "radius": 0.1, "rate": "1e-3 m³/s"}]
    assert dams.leakage(solved(data)).total == pytest.approx(1e-3)


@pytest.mark.parametrize("heads", [(30, 22), (22, 30)])
def test_two_curtains_in_series_pass_the_flow_once(heads):
    walls = [curtain("A", x=-20, depth=20), curtain("B", line=[[20, 50], [20, -50]], depth=20, thickness=1)]
    solution = solved(flat(confined=True) | ends(*heads) | {"curtains": walls})
    flux = 8 / (157 / 1e-5 + 3 / 1e-7)
    assert dams.leakage(solution).parts == pytest.approx({("Riverbed", "Curtain"): flux * 2000})
    assert dams.curtain_gradients(solution) == pytest.approx({"Riverbed": flux / 1e-7})


def test_the_flow_through_both_of_two_overlapping_curtains_is_counted():
    walls = [curtain("A", line=[[0, -50], [0, 10]], depth=20), curtain("B", line=[[3, 50], [3, -10]], depth=20)]
    solution = solved(flat(confined=True) | ends(30, 22) | {"curtains": walls})
    total = solution.flows["Upstream"]
    assert dams.leakage(solution).total == pytest.approx(total)
    through = [max(dams.curtain_gradients(solution, each).values()) * 1e-7 * 20 for each in solution.site.curtains]
    assert by_path(solution, "Curtain") > 1.3 * max(through) * 50


@pytest.mark.parametrize(("heading", "inclination"), [(30, 0), (0, 25), (-20, -15)])
@pytest.mark.parametrize("thickness", [0.2, 3])
def test_the_gradient_is_square_to_a_tight_sheet_at_any_angle(heading, inclination, thickness):
    reach = 60 * np.tan(np.radians(heading))
    wall = curtain(line=[[-reach, -60], [reach, 60]], inclination=inclination, thickness=thickness, depth=21)
    solution = solved(flat(confined=True) | ends(30, 22) | {"curtains": [wall | {"material": "Tight"}]})
    assert dams.curtain_gradients(solution) == pytest.approx({"Riverbed": 8 / thickness}, rel=0.02)
    assert by_path(solution, "Curtain") == pytest.approx(solution.flows["Upstream"], rel=0.01)


@pytest.mark.parametrize("grout", [2e-6, 1e-7])
@pytest.mark.parametrize("slant", [0, 3])
def test_the_gradient_in_a_thin_leaky_sheet_is_its_flux_over_its_conductivity(grout, slant):
    data = flat(confined=True) | ends(30, 22)
    data["materials"]["Grout"] = material(grout)
    wall = curtain(line=[[1 - slant, -50], [1 + slant, 50]], thickness=0.05, depth=21, inclination=slant)
    solution = solved(data | {"curtains": [wall]})
    expected = solution.flows["Upstream"] / 2000 / grout
    assert dams.curtain_gradients(solution) == pytest.approx({"Riverbed": expected}, rel=0.05)


def test_drains_behind_the_first_of_two_curtains_take_leakage():
    row = {"name": "Row", "x": 7, "y": [-50, 50], "spacing": 10, "radius": 0.05, "bottom": 12, "level": 21}
    walls = [curtain("Main", x=2, y=[-30, 30]), curtain("Toe", x=13)]
    for order in (1, -1):
        solution = solved(dammed(x=0) | {"curtains": walls[::order], "drains": [row]})
        assert dams.leakage(solution).total == pytest.approx(solution.flows["Up"])
    assert -solution.flows["Row"] > 0.2 * solution.flows["Up"]


def test_a_reservoir_on_a_sloping_face_leaks_through_the_dam_behind_its_curtain():
    data = dammed(x=0, section=[[-30, 20], [-2, 40], [2, 40], [30, 20]], material="Ground")
    data["waters"][0]["x"] = [-80, -40]
    solution = solved(data | {"curtains": [curtain(x=-27)]})
    assert dams.leakage(solution).total == pytest.approx(solution.flows["Up"], rel=1e-4)


def test_each_of_two_dams_in_line_has_its_uplift_and_both_leak():
    parts = [{"name": "Main", "axis": [[0, -50], [0, 0]]}, {"name": "Side", "axis": [[0, 0], [0, 50]], "crest": 39}]
    data = dammed(x=0) | {"dam": None, "dams": [GRAVITY_SECTION | each for each in parts]}
    solution, whole = solved(data), solved(dammed(x=0))
    assert dams.leakage(solution).total == pytest.approx(dams.leakage(whole).total, rel=0.02)
    # With no cutoff the pressure is antisymmetric about the middle of the base.
    forces = {name: each.force for name, each in dams.uplifts(solution).items()}
    assert forces == pytest.approx(dict.fromkeys(("Main", "Side"), 9.81 * 16 * (18 + 2) / 2), rel=0.02)
    assert figures(data | {"dams": data["dams"][::-1]}) == pytest.approx(figures(data), rel=1e-6)


def test_a_weir_below_a_dam_does_not_take_its_place():
    weir = GRAVITY_SECTION | {"name": "Weir", "x": 45, "crest": 26, "base_width": 4}
    data = dammed(x=0) | {"dams": [weir]}
    data["waters"].append(water("Basin", "ground", 24, x=[20, 40]))
    solution = solved(data)
    assert dams.leakage(solution).total == pytest.approx(solution.flows["Up"])


def test_an_arch_with_a_leaning_curtain_gives_the_same_turned_or_drawn_backwards():
    line = np.add(ARCH, [4, 0]).tolist()
    data = dammed(axis=ARCH) | {"curtains": [curtain(line=line, inclination=10)]}
    plain, backwards = figures(data), figures(data | {"curtains": [curtain(line=line[::-1], inclination=10)]})
    assert backwards == pytest.approx(plain, rel=1e-6)
    solution = solved(turned(data, 127))
    assert dams.leakage(solution).total == pytest.approx(solution.flows["Up"])
    assert dams.leakage(solution).total == pytest.approx(plain["leakage"], rel=0.02)
    assert dams.uplift(solution).force == pytest.approx(dams.uplift(solved(data)).force, rel=0.02)


def test_a_section_between_two_planes_of_the_mesh_takes_its_own_layer_alone():
    data = flat(confined=True) | ends(30, 22) | {"zones": [{"material": "Grout", "z": [0, 9]}]}
    spans = {"Upper": ([-50, 50], [9, 20]), "Window": ([-13, 22], [10.3, 17.1])}
    data["sections"] = [{"name": name, "line": [[3, y] for y in across], "z": z} for name, (across, z) in spans.items()]
    flux = 1e-5 * 8 / 160
    assert section_flows(solved(data)) == pytest.approx({"Upper": flux * 1100, "Window": flux * 35 * 6.8}, rel=0.005)
