"""The inversion on the finite-element model, and on an imported table."""

import subprocess
import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import exp1

from seeplab.execution.store import Store
from seeplab.execution.workers import InProcess
from seeplab.inversion import fitting
from seeplab.inversion.findings import Identifiability
from seeplab.inversion.fit import Method
from seeplab.inversion.problem import InverseProblem, ParameterSpace, training_point
from seeplab.site import files
from seeplab.site.factors import case
from seeplab.steps import inversion, records
from seeplab.steps.context import Context
from seeplab.steps.forward import FiniteElements
from seeplab.steps.inversion_site import AtFit
from seeplab.study import Study
from seeplab.surrogates import registry, validation

QUICK = Method("GP", budget=900)


@dataclass
class Verdict:
    """In place of a comparison."""

    best: str
    threshold: float | None = None
    unavailable: tuple = ()


def edited(folder, change):
    """The context of a project after `change` has edited its data in place."""
    context = Study.open(folder).context
    data = files.as_data(context.project)
    change(data)
    return replace(context, project=files.validate(data, folder), workers=InProcess())


def read_from(context, truth):
    """The context with its levels replaced by those of the FE model at `truth`."""
    project = context.project
    probes = [each.probe for each in records.observations(context)]
    levels = iter(FiniteElements(context).evaluate(truth, probes).tolist())
    holes = [h if h.measured is None else h.model_copy(update={"measured": next(levels)}) for h in project.boreholes]
    readings = [reading.model_copy(update={"level": next(levels)}) for reading in project.readings]
    return replace(context, project=project.model_copy(update={"boreholes": tuple(holes), "readings": tuple(readings)}))


def sharply_read(data):
    """Confined and thin, the strip's heads are nearly exact on any mesh, so that sharp readings count in full."""
    data["domain"] |= {"confined": True, "ground": 10}
    data["mesh"]["size"] = [2.5, 20, 10]
    for hole in data["boreholes"]:
        hole |= {"sd": 0.005, "z": 5}


@pytest.fixture(scope="module")
def valley(reservoir):
    table = reservoir.table().run()
    problem = InverseProblem.of(ParameterSpace.of(table), table.outputs, records.observations(reservoir.context))
    return problem, registry.fit("GP", table, problem.outputs), FiniteElements(reservoir.context)


def test_exact_sensitivities_agree_with_finite_differences(valley):
    problem, _, model = valley
    u = np.array([0.3, 0.6, 0.45, 0.7, 0.4])
    found = training_point(model, problem.space, problem.probes, u)
    moved = [model.evaluate(problem.space.named(u + step), problem.probes) for step in 1e-4 * np.eye(5)]
    assert found.jacobian == pytest.approx((moved - found.values).T / 1e-4, rel=0.02, abs=0.05)


@pytest.mark.parametrize("truth", [(0.2, 0.75, 0.3, 0.8, 0.65), (0.8, 0.25, 0.7, 0.3, 0.2)])
def test_noise_free_twins_of_the_reservoir_come_back(valley, truth):
    problem, process, model = valley
    truth = problem.space.named(np.array(truth))
    exact = model.evaluate(truth, problem.probes)
    readings = [replace(each, value=v, sd=each.sd / 100) for each, v in zip(problem.observations, exact, strict=True)]
    problem, before = replace(problem, observations=tuple(readings)), model.solves
    fit = fitting.fit(problem, QUICK, fitting.search(problem, process, QUICK), process, process, model)
    assert fit.max_error <= 0.05
    assert model.solves - before <= 15
    slopes = fit.best.jacobian / problem.sd[:, None] / problem.space.spans
    held = np.array(problem.space.names)[np.diag(np.linalg.inv(slopes.T @ slopes)) < 0.35**2]
    assert len(held) >= 3
    assert [fit.values[name] for name in held] == pytest.approx([truth[name] for name in held], rel=0.05)


def test_the_tunnel_gives_rock_and_grout_from_inflows_with_the_ring_as_built(tunnel):
    result = inversion.inversion(tunnel.context, QUICK).run()
    assert list(result.values) == ["Surrounding rock", "Grout"]
    assert all(each.identifiable for each in result.estimates)
    assert result.inflation == 1
    assert result.as_json()["max_error"] is None
    low, high = result.consequences[0].interval
    assert low < result.consequences[0].value < high < 1.2 * low
    assert result.data_worth.best("Grout")[2] > 0.2


def test_the_tunnels_sensitivities_agree_with_finite_differences(tunnel):
    model, values = FiniteElements(tunnel.context), {"Surrounding rock": 6e-7, "Grout": 4e-8}
    probes = [each.probe for each in records.observations(tunnel.context)][::3]
    exact, base = model.jacobian(values, probes, list(values)), model.evaluate(values, probes)
    moved = [model.evaluate(values | {name: 1.001 * k}, probes) for name, k in values.items()]
    assert exact == pytest.approx((moved - base).T / np.log(1.001), rel=0.01)


def test_the_embankment_gives_gravel_and_cutoff_and_the_leakage_at_full_supply(coarse):
    context = replace(Study.open(coarse("embankment")).context, workers=InProcess())
    result = inversion.inversion(context, QUICK).run()
    assert [each.identifiable for each in result.estimates] == [True, True]
    assert result.inflation == 1
    leakage = result.consequences[0]
    assert (leakage.column.name, leakage.stage) == ("Leakage", "Full supply")
    assert leakage.interval[0] < leakage.value < leakage.interval[1] < 2 * leakage.interval[0]


def test_a_borehole_at_the_recommended_spot_beats_one_at_the_median_spot(small_site):
    def inverted(*places):
        def change(data):
            holes = [{"name": f"B{i}", "x": x, "y": y, "measured": 0, "sd": 0.05} for i, (x, y) in enumerate(places)]
            sharply_read(data)
            data["boreholes"] = [hole | {"z": 5} for hole in holes]

        context = read_from(edited(small_site, change), {"sand": 3e-6, "silt": 5e-7})
        result = inversion.inversion(context, QUICK).run()
        return result.data_worth, np.log(result.estimates[1].high / result.estimates[1].low)

    first = (35, 10)
    found, before = inverted(first)
    gains = found.gains["silt"]
    row, column = np.unravel_index(np.nanargmin(abs(gains - np.nanmedian(gains))), gains.shape)
    best, median = (inverted(first, spot)[1] for spot in (found.best("silt")[:2], (found.x[column], found.y[row])))
    assert best < 0.95 * median
    assert 1 - best / before == pytest.approx(found.best("silt")[2], abs=0.15)


def test_a_dry_borehole_leaves_the_fit_to_the_wet_ones(small_site):
    truth = {"sand": 2e-6, "silt": 1.2e-6}
    context = read_from(edited(small_site, lambda data: None), truth)
    data = files.as_data(context.project)
    data["boreholes"].append({"name": "Shallow", "x": 50, "y": 10, "bottom": 22, "measured": "dry"})
    result = inversion.inversion(replace(context, project=files.validate(data, small_site)), QUICK).run()
    assert result.values == pytest.approx(inversion.fit(context, QUICK).run().values, rel=0.03)
    dry = result.as_json()["readings"][-1]
    assert (dry["measured"], dry["computed"], result.inflation) == (None, None, 1)


def test_the_fit_calibrates_the_project_without_a_comparison(small_site, empty_cache):
    study = Study(edited(small_site, lambda data: None))
    found = study.fit().run()
    assert found.max_error < found.mesh_error
    assert not study.comparison().ready
    assert study.calibrated().project == case(study.project, found.values)


def test_new_readings_are_fitted_without_the_slow_imports(small_site, empty_cache):
    Study(read_from(edited(small_site, lambda data: None), {"sand": 2.1e-6})).fit().run()
    file = small_site / "project.toml"
    file.write_text(file.read_text().replace("measured =", "sd = 0.07\nmeasured ="))
    script = "import sys, seeplab.study as s; f = s.Study.open('.').fit(); print(f.ready); f.run(); print(*sys.modules)"
    ready, *modules = subprocess.check_output([sys.executable, "-c", script], cwd=small_site, text=True).split()
    assert ready == "False"
    assert not {"pandas", "sklearn", "emcee", "scipy.stats"} & set(modules)


@pytest.mark.parametrize("best", ["GP", "SVR"])
def test_the_default_search_is_on_the_winner_of_the_comparison(imported, empty_cache, monkeypatch, best):
    context = replace(Study.open(imported).context, workers=SimpleNamespace(count=2))
    monkeypatch.setattr(validation, "compare", lambda *_: Verdict(best))
    assert inversion.inversion(context).run().fit.method.surrogate == best
    assert inversion.calibration(context).peek().method.surrogate == best


def test_fixed_heads_alone_give_only_ratios(small_site):
    def change(data):
        del data["domain"]["recharge"]
        for hole in data["boreholes"]:
            hole["sd"] = 0.001

    result = inversion.inversion(read_from(edited(small_site, change), {"sand": 4e-6, "silt": 5e-7}), QUICK).run()
    assert [each.status for each in result.estimates] == [Identifiability.RATIO] * 2
    assert all(each.high / each.low > 5 for each in result.estimates)
    assert result.warnings[0].startswith("Only ratios are known")


def test_a_fit_against_a_fixed_recharge_says_so_and_calibrates_the_project(small_site, empty_cache):
    truth = {"sand": 2e-6, "silt": 1.2e-6}
    context = read_from(edited(small_site, sharply_read), truth)
    assert inversion.calibrated(context) is context.project
    result = inversion.inversion(context).run()
    assert result.values == pytest.approx(truth, rel=0.03)
    assert "relative to the recharge" in result.warnings[0]
    assert inversion.calibrated(context) == case(context.project, result.values)

    renamed = replace(context, project=inversion.calibrated(context).model_copy(update={"name": "Other"}))
    assert inversion.inversion(renamed).ready
    assert not inversion.fit(read_from(context, {"sand": 3e-6})).ready


def test_an_unknown_under_a_name_of_its_own_is_not_called_exact(small_site):
    def change(data):
        del data["materials"]["silt"]["range"]
        data["factors"] = [{"name": "Fines", "target": "materials.silt.k", "role": "unknown", "range": [2e-7, 2e-6]}]
        sharply_read(data)

    result = inversion.inversion(read_from(edited(small_site, change), {"sand": 2e-6, "Fines": 1.2e-6}), QUICK).run()
    assert "relative to the recharge, taken as exact" in result.scale_source


def test_the_derivatives_that_are_shared_at_the_fit_are_the_models(small_site):
    context = edited(small_site, lambda data: None)
    fit, model = inversion.fit(context, QUICK).run(), FiniteElements(context)
    asked = fit.values, fit.problem.probes, fit.problem.space.names
    assert AtFit(model, fit).jacobian(*asked) == pytest.approx(model.jacobian(*asked), rel=1e-4)


def test_storage_comes_back_from_readings_in_time(small_site):
    def change(data):
        data["domain"] = {"x": [0, 100], "y": [0, 20], "bottom": 0, "ground": 10, "confined": True}
        data["materials"]["silt"] = {"k": "2e-6 m/s", "specific_storage": "1e-4 1/m"}
        data["materials"]["sand"] |= {"specific_storage": "1e-4 1/m", "storage_range": ["3e-5 1/m", "5e-4 1/m"]}
        rise = {"duration": "2 d", "levels": {"West river": [["0 d", 20], ["0.2 d", 25]]}}
        data["stages"] = [{"name": "Flood", "transient": rise}]
        times = ("0.3 d", "0.6 d", "1.5 d")
        data["readings"] = [{"of": "B1", "level": 20, "sd": 0.01, "stage": "Flood", "time": time} for time in times]

    truth = {"sand": 5e-6, "sand storage": 2.5e-4}
    found = inversion.inversion(read_from(edited(small_site, change), truth), QUICK).run().as_json()
    assert list(found["parameters"]) == ["sand"]
    assert found["parameters"]["sand"]["k"] == pytest.approx(5e-6, rel=0.05)
    storage = found["other_parameters"]["sand storage"]
    assert storage["identifiable"]
    assert storage["low"] < 2.5e-4 < storage["high"]


def test_a_pumping_test_gives_conductivity_and_storage_of_theis(tmp_path):
    """A quarter of a confined aquifer round a well, read 30 m away. The readings come from the closed form."""
    k, storage, rate, thickness = 7e-4, 2.5e-5, 0.009, 7
    times = np.geomspace(60, 6000, 8)
    levels = -rate * exp1(30**2 * storage / (4 * k * times)) / (4 * np.pi * k * thickness)
    aquifer = {"k": "3e-4 m/s", "range": ["1e-4 m/s", "2e-3 m/s"], "specific_storage": "1e-4 1/m"}
    data = {
        "domain": {"x": [0, 2000], "y": [0, 2000], "bottom": -20 - thickness, "ground": -20, "confined": True},
        "mesh": {"size": [5, 5, thickness], "focus": {"x": [0, 30], "y": [0, 30]}, "refine": 0.5},
        "materials": {"Sand": aquifer | {"storage_range": ["5e-6 1/m", "2e-4 1/m"]}},
        "layers": [{"material": "Sand"}],
        "waters": [{"name": "Far", "face": "xmax", "level": 0}],
        "wells": [{"name": "Well", "x": 0, "y": 0, "radius": 0.2, "rate": "0 m³/s"}],
        "boreholes": [{"name": "P", "x": 30, "y": 0, "z": -23}],
        "stages": [
            {"name": "Test", "transient": {"duration": "6000 s", "rates": {"Well": [["0 s", f"{rate / 4} m³/s"]]}}}
        ],
        "readings": [
            {"of": "P", "stage": "Test", "time": f"{time:.0f} s", "level": float(level), "sd": 0.01}
            for time, level in zip(times, levels, strict=True)
        ],
        "sample": {"levels": 3},
    }
    context = Context(files.validate(data, tmp_path), Store(), InProcess())
    found = inversion.fit(context, QUICK).run().values
    assert found["Sand"] == pytest.approx(k, rel=0.03)
    assert found["Sand storage"] == pytest.approx(storage, rel=0.1)


def test_a_water_level_as_the_only_unknown(small_site):
    def change(data):
        data["materials"] = {name: {"k": material["k"]} for name, material in data["materials"].items()}
        data["factors"] = [{"name": "West", "target": "waters.West river.level", "role": "unknown", "range": [16, 24]}]

    result = inversion.inversion(read_from(edited(small_site, change), {"West": 22.3}), QUICK).run()
    assert result.values["West"] == pytest.approx(22.3, abs=0.1)
    assert result.estimates[0].identifiable
    assert result.data_worth.best("West")[0] < 35  # nearer to that river than any borehole is


def test_a_blind_test_needs_no_readings(small_site):
    context = edited(small_site, lambda data: [hole.pop("measured") for hole in data["boreholes"]])
    assert "no readings" in inversion.obstacle(context)
    test = inversion.blind_test(context, 3, QUICK).run()
    assert all(each.synthetic for each in test.inversion.fit.problem.observations)
    assert all(test.covered.values())


def test_an_imported_table_is_inverted_on_its_surrogate(imported):
    context = Study.open(imported).context
    found = inversion.inversion(context, QUICK).run().as_json()
    assert not found["checked_by_fe"]
    rock = found["parameters"]["Rock"]
    assert rock["low"] < 3e-6 < rock["high"] < 2 * rock["low"]
