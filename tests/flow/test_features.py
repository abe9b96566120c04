"""Boreholes, conduits, curtains, drains and time, against what physics demands of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seeplab.errors import InputError, SolveError
from seeplab.geometry.surfaces import Terrain
from seeplab.results import dams
from seeplab.results.conduits import conduit_flows
from seeplab.results.sections import section_flows
from seeplab.results.steady import solve
from seeplab.results.transient import simulate
from seeplab.site.project import Project
from seeplab.verification.problem import block, ends, material, water


def solved(data):
    return solve(Project.model_validate(data).site())


def strip(k=1e-6):
    holes = [{"name": "Deep", "x": 43, "y": 0.4}, {"name": "Short", "x": 43, "y": 0.4, "bottom": 28}]
    holes.append({"name": "High tip", "x": 43, "y": 0.4, "z": 29})
    return (
        block([0, 100], 30, k, recharge="300 mm/year")
        | ends(12, 10)
        | {"mesh": {"size": [5, 1, 3]}, "boreholes": holes}
    )


def test_a_level_varies_continuously_with_k_across_planes():
    levels = np.array([solved(strip(k)).levels["Deep"] for k in np.geomspace(8e-8, 4e-7, 60)])
    steps = -np.diff(levels)
    assert np.ptp(levels) > 4
    assert steps.min() > 0
    assert steps.max() < 3 * np.median(steps)


def test_a_dry_borehole_is_reported_as_dry():
    levels = solved(strip()).levels
    assert levels == {"Deep": pytest.approx(12.2, abs=0.3), "Short": None, "High tip": None}


def test_the_water_table_over_a_drained_base_is_exact_between_planes():
    data = block([0, 4], 30, 1e-8, recharge="4e-9 m/s") | {"waters": [water("Aquifer", "bottom", 10)]}
    data |= {"mesh": {"size": [2, 1, 4]}, "boreholes": [{"name": "B", "x": 1, "y": 0.5}]}
    assert solved(data).levels["B"] == pytest.approx(10 / (1 - 0.4), abs=1e-3)


def test_a_site_at_rest_is_a_result():
    solution = solved(block([0, 10], 5, 1e-5) | ends(3, 3))
    assert solution.balance_error < 1e-4
    assert solution.flows["Upstream"] == pytest.approx(0, abs=1e-15)


def test_a_site_whose_water_covers_nothing_is_refused():
    with pytest.raises(InputError, match="nothing sets its heads"):
        solved(block([0, 10], 5, 1e-5) | {"waters": [water("Pond", "ground", 2)]})


def test_a_well_that_runs_dry_is_an_error():
    data = block([0, 40], 10, 1e-6, y=[0, 40]) | ends(5, 5) | {"mesh": {"size": [8, 8, 2]}}
    with pytest.raises(SolveError, match="runs dry"):
        solved(data | {"wells": [{"name": "W", "x": 20, "y": 20, "radius": 0.1, "rate": "500 m³/d"}]})


@pytest.mark.parametrize("size", [10, 7, 4])
def test_a_slanting_conduit_conducts_the_same_on_any_mesh(size):
    data = block([0, 80], 40, 1e-13, y=[0, 52], confined=True) | ends(60, 50) | {"mesh": {"size": size}}
    data["materials"]["Fill"] = material(1e-3)
    data["conduits"] = [{"name": "Cave", "material": "Fill", "diameter": 2, "points": [[0, 2, 2], [80, 50, 38]]}]
    solution = solved(data)
    assert solution.flows["Upstream"] == pytest.approx(1e-3 * np.pi * 10 / 100, rel=1e-4)
    assert conduit_flows(solution)[0].flow == pytest.approx(solution.flows["Upstream"], rel=1e-4)


@pytest.mark.parametrize("size", [11, 7, 5])
def test_a_conduit_that_leaves_a_slope_has_its_mouth_there(size):
    data = block([0, 100], [[0, 60], [100, 10]], 1e-13, y=[0, 20]) | {"mesh": {"size": size}}
    data["materials"]["Fill"] = material(1e-3)
    data["conduits"] = [{"name": "Cave", "material": "Fill", "diameter": 2, "points": [[0, 9, 23], [95, 9, 23]]}]
    solution = solved(data | {"waters": [water("Sinkhole", "xmin", 50)]})
    assert conduit_flows(solution)[0].discharge == pytest.approx(1e-3 * np.pi * (50 - 23) / 74, rel=0.05)
    assert solution.pressure.min() > -60


@pytest.mark.parametrize("dip", [90, 60])
def test_a_thin_tight_fault_bars_the_flow(dip):
    data = block([0, 60], 10, 1e-5, confined=True) | ends(30, 20) | {"mesh": {"size": [2, 1, 1]}}
    data["materials"]["Gouge"] = material(1e-10)
    data["faults"] = [{"name": "F", "material": "Gouge", "point": [30.3, 0, 5], "width": 0.2, "dip": dip}]
    exact = 1e-10 * 10 / np.sin(np.radians(dip)) * 10 / 0.2
    assert solved(data).flows["Upstream"] == pytest.approx(exact, rel=0.02)


def dammed(depth, grout):
    data = block([0, 120], [[0, 40], [120, 40]], 1e-5) | {"mesh": {"size": [4, 1, 4]}}
    data["materials"] |= {"Grout": material(grout), "Concrete": material(1e-11)}
    data["dam"] = {"material": "Concrete", "x": 45, "base": 40, "crest": 70, "base_width": 24, "crest_width": 5}
    data["curtains"] = [{"name": "Curtain", "material": "Grout", "x": 49, "thickness": 0.6, "depth": depth}]
    return data | {"waters": [water("Tailwater", "ground", 42), water("Reservoir", "ground", 66, x=[0, 45])]}


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(3, 30), st.floats(1, 9), st.floats(-9, -6.5), st.floats(0.05, 2))
def test_a_deeper_or_tighter_curtain_never_leaks_more(depth, deeper, exponent, tighter):
    leaks = dams.leakage(solved(dammed(depth, 10**exponent))).total
    assert dams.leakage(solved(dammed(depth + deeper, 10**exponent))).total < leaks
    assert dams.leakage(solved(dammed(depth, 10 ** (exponent - tighter)))).total < leaks


def test_a_thin_full_cutoff_leaks_only_through_its_grout():
    leakage = dams.leakage(solved(dammed(40, 1e-11)))
    through_curtain = sum(flow for (_, path), flow in leakage.parts.items() if path == "Curtain")
    assert through_curtain == pytest.approx(1e-11 * 40 * 24 / 0.6, rel=0.02)


def test_grout_never_loosens_ground():
    loose, same = (solved(dammed(20, k)).flows["Reservoir"] for k in (1e-3, 1e-5))
    assert loose == pytest.approx(same, rel=1e-6)


def test_the_leakage_table_adds_up_to_the_budget(reservoir):
    solution = reservoir.solution("Normal storage").run()
    leakage = dams.leakage(solution)
    assert {bank for bank, _ in leakage.parts} == set(dams.BANKS)
    assert leakage.total == pytest.approx(sum(leakage.upstream.values()), rel=1e-4)
    assert leakage.drains["Foundation drains"] > 0


def test_drains_lower_the_uplift(reservoir):
    drained, blocked = (dams.uplift(reservoir.solution(name).run()) for name in ("Normal storage", "Drains blocked"))
    assert drained.force < blocked.force


def test_a_section_across_the_site_carries_the_whole_flow():
    data = block([0, 10], 10, 1e-5) | ends(10, 2) | {"sections": [{"name": "S", "line": [[3.3, 0], [3.3, 1]]}]}
    solution = solved(data | {"mesh": {"size": 0.5}})
    assert section_flows(solution)["S"] == pytest.approx(solution.flows["Upstream"], rel=1e-6)


def test_filling_closes_its_budget_and_ends_at_the_steady_state():
    data = block([0, 20], 10, 1e-4) | {"mesh": {"size": 1}, "boreholes": [{"name": "B", "x": 10, "y": 0.5}]}
    data["materials"]["Ground"] |= {"specific_storage": "1e-4 1/m", "specific_yield": 0.2}
    filling = {"duration": "30 d", "levels": {"Upstream": [["0 d", 2], ["1 d", 9]]}}
    history = simulate(Project.model_validate(data | ends(2, 2) | {"transient": filling}).site())
    assert history.balance_error < 1e-3
    assert history.levels["B"][0] == pytest.approx(2)
    assert history.levels["B"][-1] == pytest.approx(solved(data | ends(9, 2)).levels["B"], abs=0.01)


def test_a_drain_whose_top_is_at_level_zero_ends_there():
    def drained(datum):
        data = block([0, 40], datum + 13, 1e-6, y=[0, 12]) | ends(datum + 12, datum + 12) | {"mesh": {"size": 4}}
        data["domain"]["bottom"] = datum - 21
        row = {"name": "D", "x": 20, "y": [0, 12], "spacing": 4, "radius": 0.05}
        return solved(data | {"drains": [row | {"bottom": datum - 15, "level": datum - 6, "top": datum}]}).flows["D"]

    assert drained(0) == pytest.approx(drained(100), rel=1e-5)


def test_a_layer_of_no_thickness_changes_nothing():
    data = block([0, 40], 20, 1e-6) | ends(19, 5) | {"mesh": {"size": [4, 1, 4]}}
    data["materials"]["Cover"] = material(1e-4)
    layers = [{"material": "Cover", "thickness": 6.5}, {"material": "Ground"}]
    plain, padded = (solved(data | {"layers": [*top, *layers]}) for top in ([], [layers[1] | {"thickness": 0}]))
    assert padded.nodes == plain.nodes
    assert padded.flows == pytest.approx(plain.flows, rel=1e-6)


def test_a_dam_on_a_terrain_has_the_same_uplift_on_coarse_and_fine_meshes():
    x, y = np.linspace(0, 240, 13), np.linspace(0, 120, 13)
    valley = Terrain("valley", x, y, 50.7 + 0.8 * np.maximum(abs(y - 60) - 20, 0)[:, None] + 0 * x)
    data = block([0, 240], valley, 3e-6, y=[0, 120]) | {
        "dam": {"material": "Concrete", "x": 100, "base": 48.5, "crest": 76, "base_width": 22, "crest_width": 4},
        "waters": [water("River", "ground", 52), water("Reservoir", "ground", 73, x=[0, 100])],
        "curtains": [{"name": "Curtain", "material": "Concrete", "x": 103, "thickness": 2, "depth": 15}],
    }
    data["materials"]["Concrete"] = material(1e-8)
    solutions = [solved(data | {"mesh": {"size": 20, "refine": refine}}) for refine in (1, 2.2)]
    assert all(50.7 in solution.columns.planes for solution in solutions)
    coarse, fine = (dams.uplift(solution).force for solution in solutions)
    assert coarse == pytest.approx(fine, rel=0.03)
