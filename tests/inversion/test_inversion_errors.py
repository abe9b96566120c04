"""Every error is in the interval, and every verdict is true: on closed forms, and on a small finite-element site."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from seeplab.columns import Column
from seeplab.errors import DryWellError, SolveError
from seeplab.execution.store import Store
from seeplab.execution.workers import InProcess
from seeplab.figures import inversion_tables as tables
from seeplab.figures.theme import DisplayUnits
from seeplab.inversion import fitting, optimizer_benchmark
from seeplab.inversion.consequences import consequences
from seeplab.inversion.findings import Identifiability, ParameterEstimate
from seeplab.inversion.fit import Method
from seeplab.inversion.noise import Noise
from seeplab.inversion.problem import SolveRecord
from seeplab.inversion.uncertainty import quantify_uncertainty
from seeplab.observation import Observation, Probe
from seeplab.rounded import as_numbers
from seeplab.sampling.thinning import MOST
from seeplab.site import files
from seeplab.steps import inversion, records
from seeplab.steps.context import Context
from seeplab.steps.forward import FiniteElements
from seeplab.study import Study

QUICK = Method("GP", budget=900)
LEVEL = Column("h", "m", kind="level")
TRUTH = {"a": 3e-6, "b": 4e-7, "c": 1.5e-6, "d": 8e-6}
SHEET_PILE = {
    "domain": {"x": [-60, 60], "y": [0, 10], "bottom": 0, "ground": 20},
    "mesh": {"size": [6, 10, 4]},
    "materials": {"Sand": {"k": "1e-5 m/s", "range": ["3e-6 m/s", "3e-5 m/s"]}, "Steel": {"k": "1e-12 m/s"}},
    "layers": [{"material": "Sand"}],
    "curtains": [{"name": "Pile", "material": "Steel", "x": 0, "thickness": 0.2, "depth": 10}],
    "waters": [
        {"name": "Pond", "face": "ground", "x": [-60, -0.1], "level": 26},
        {"name": "Ditch", "face": "ground", "x": [0.1, 60], "level": 21},
    ],
    "boreholes": [{"name": f"P{x}", "x": x, "y": 5, "z": 12} for x in (2, 6, 15)],
    "sample": {"levels": 9},
}


def unknown(name, bounds=(1e-7, 1e-5)):
    return Column(name, "m/s", "unknown", "conductivity", True, bounds)


def context_of(data, folder):
    return Context(files.validate(data, folder), Store(), InProcess())


def width(estimate):
    return np.log(estimate.high / estimate.low)


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    """A sheet pile on a coarse mesh, with sharp readings from one eight times as fine; and that mesh's leakage."""
    folder, names = tmp_path_factory.mktemp("pile"), ("P2", "P6", "P15")
    ids = (*(f"level:{name}" for name in names), "leakage", "outflow:Ditch")
    fine = context_of(SHEET_PILE | {"mesh": {"size": [0.75, 10, 0.5]}}, folder)
    *levels, leakage, flow = FiniteElements(fine).evaluate({"Sand": 1.7e-5}, [Probe(n, "Natural") for n in ids])
    readings = [{"of": name, "level": float(level), "sd": 0.002} for name, level in zip(names, levels, strict=False)]
    readings.append({"of": "Ditch", "flow": f"{flow} m³/d", "flow_sd": f"{flow / 1000} m³/d"})
    return context_of(SHEET_PILE | {"readings": readings}, folder), leakage


def test_true_readings_fit_a_coarse_mesh_whose_error_is_far_above_their_noise(pile):
    result = inversion.inversion(pile[0], QUICK).run()
    fit, (sand,) = result.fit, result.estimates
    assert abs(fit.computed - fit.full_problem.measured)[:3].max() > 10 * 0.002
    assert (result.inflation, result.outliers) == (1, {})
    assert sand.identifiable and sand.low < 1.7e-5 < sand.high
    assert "for the mesh" in result.summary


def test_a_prediction_is_corrected_for_the_mesh_and_carries_what_remains_once(pile):
    context, leakage = pile
    result = inversion.inversion(context, QUICK).run()
    found = result.consequences[0]
    assert found.interval[0] < leakage < found.interval[1]
    probe = Probe("leakage", "Natural")
    (bare,) = consequences(result.fit, result.draws, FiniteElements(context), [(found.column, probe)])
    assert found.value == pytest.approx(bare.value + found.correction) and found.mesh_sd > 0.002 * found.value
    assert found.draws.std() == pytest.approx(np.hypot(bare.draws.std(), found.mesh_sd), rel=0.05)


def test_every_method_gives_the_same_verdicts_and_intervals(pile):
    methods = (QUICK, Method("SVR", "GWO", 300, seed=7), Method("GP", "PSO", 100, seed=2))
    first, *others = (inversion.inversion(pile[0], method).run() for method in methods)
    for other, method in zip(others, methods[1:], strict=True):
        assert (other.estimates, other.summary, other.checks) == (first.estimates, first.summary, first.checks)
        assert other.fit.method == method and other.fit.search.x != first.fit.search.x


def test_downloads_hold_numbers_in_full_with_units_in_their_headers(pile):
    result = inversion.inversion(pile[0], QUICK).run()
    row, (sand,) = as_numbers(tables.parameter_table(result, DisplayUnits("cm/s"))).iloc[0], result.estimates
    headers = ["Best fit (cm/s)", "95% interval, low (cm/s)", "95% interval, high (cm/s)"]
    assert list(row[headers]) == pytest.approx([100 * sand.value, 100 * sand.low, 100 * sand.high], rel=1e-12)
    readings = as_numbers(tables.reading_table(result))
    assert list(readings["Computed"]) == list(result.fit.corrected)
    assert list(readings["Computed, unit"]) == ["m", "m", "m", "m³/d"]


def test_a_search_that_finds_a_better_valley_is_noticed(formula):
    column = Column("x", "m", "unknown", "length", False, (-1.0, 1.0))
    model = formula(lambda v: {"h": 5 * v["x"] ** 3 - 3 * v["x"]}, (column,), (LEVEL,), runs=15)
    problem = model.problem({"x": 0.95}, {"h": 0.01})
    found = fitting.search(problem, model.process, QUICK)
    right, trapped = (
        fitting.fit(problem, QUICK, start, model.process, model.process, model)
        for start in (found, replace(found, x=np.array([0.25])))
    )
    beaten = [
        fitting.search_fits_better(fitting.with_search(fit, QUICK, found, model.process, model))
        for fit in (right, trapped)
    ]
    assert beaten == [False, True]


def test_a_thousand_rows_of_a_steady_level_say_no_more_than_one(small_site):
    once = replace(Study.open(small_site).context, workers=InProcess())
    data = files.as_data(once.project)
    dates = [datetime(2024, 1, 1) + timedelta(hours=6 * row) for row in range(1000)]
    levels = {hole["name"]: hole.pop("measured") for hole in data["boreholes"]}
    data["readings"] = [{"of": name, "level": level, "date": date} for name, level in levels.items() for date in dates]
    single, logged = (inversion.inversion(each, QUICK).run() for each in (once, context_of(data, small_site)))
    assert [width(each) for each in logged.estimates] == pytest.approx([width(e) for e in single.estimates], rel=0.1)
    assert (len(logged.fit.errors), len(logged.as_json()["readings"])) == (2 * MOST, 2000)

    data["readings"][501]["level"] += 3
    spiked = inversion.inversion(context_of(data, small_site), QUICK).run()
    assert not spiked.fit.full_problem.fitted[501]
    first, second = tables.reading_table(spiked)["Reading"]
    assert first == "B1 (502), the worst of 1,000" and second.startswith("B2")
    assert [each.value.split(":")[0] for each in spiked.checks if each.name == "Worst reading" and not each.passed] == [
        "B1 (502)"
    ]


def test_denser_rows_of_one_record_do_not_pin_its_trend():
    def sd_of_slope(count):
        times = np.linspace(0, 1, count)
        rows = [Observation("P", "P", 0, 0.1, probe=Probe("P", "Test", time=t), moment=t) for t in times]
        return 1 / np.linalg.norm(Noise.of(rows, np.zeros(count)).whitener @ (times - 0.5))

    assert sd_of_slope(1000) > 0.75 * sd_of_slope(30)  # independent errors would give 0.17
    assert sd_of_slope(30) < 0.8 * sd_of_slope(2)


def test_many_rows_neither_hide_a_wrong_instrument_nor_take_the_blame_one_by_one(strip):
    problem = strip.problem(TRUTH, {f"B{x}": 0.05 for x in range(25, 300, 25)} | {"Flow": 0.2})
    rows = [
        replace(each, name=f"{each.name} ({row})", value=each.value + 0.6 * (each.name == "B150"))
        for each in problem.observations
        for row in range(15)
    ]
    result = strip.invert(problem.of(problem.space, strip.outputs, rows))
    assert result.inflation > 1 and list(result.outliers) == ["B150"]


def test_a_fit_that_misses_its_readings_fails_and_determines_nothing(strip):
    sds = {f"B{x}": 0.01 for x in range(25, 300, 25)} | {"Flow": 0.01}
    result = strip.invert(strip.problem(TRUTH, sds, B150={"value": strip.formula(TRUTH)["B150"] + 0.5}))
    assert result.fit.converged
    assert not next(each for each in result.checks if each.name == "Refinement reached the noise").passed
    assert [each.status for each in result.estimates] == [Identifiability.DOUBTFUL] * 3 + [Identifiability.INSENSITIVE]
    assert "misses" in result.summary and "meets" not in result.summary


@pytest.mark.parametrize("sds", [(0.3, 0.05), (0.22, 0.2), (0.3, 0.3), (3, 0.01)])
def test_no_unknown_is_known_only_in_a_ratio_with_one_that_is_known(formula, sds):
    outputs = (LEVEL, replace(LEVEL, name="g"))
    model = formula(lambda v: {"h": np.log(v["b"]), "g": np.log(v["a"] / v["b"])}, tuple(map(unknown, "ab")), outputs)
    result = model.invert(model.problem({"a": 2e-6, "b": 6e-7}, dict(zip("hg", sds, strict=True))))
    a, b = (each.status for each in result.estimates)
    assert (a is Identifiability.RATIO) == (b is Identifiability.RATIO) == (sds[0] == 3)
    assert (a is Identifiability.DETERMINED) == (1.96 * np.hypot(*sds) < np.log(2))
    assert ("only ratios" in " ".join([result.summary, *result.warnings]).lower()) == (a is Identifiability.RATIO)


def test_rounding_stays_well_inside_the_interval():
    def read(text):
        plain = text.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789", ",")).replace("×10", "e")
        return [float(each) for each in re.findall(r"\d[\d.]*(?:e-?\d+)?", plain)]

    rng, units = np.random.default_rng(0), DisplayUnits("m/d")
    for _ in range(500):
        low = 10 ** rng.uniform(-10, -2)
        high = low * (1 + 10 ** rng.uniform(-4, 2))
        each = ParameterEstimate(unknown("a"), rng.uniform(low, high), low, high, rng.choice(list(Identifiability)), "")
        shown = [
            *read(tables.value_text(each, each.value, units)),
            *read(tables.interval_text(low, high, "m/s", units)),
        ]
        exact = 86400 * np.array([each.value, low, high])
        assert abs(shown - exact).max() <= 0.1001 * (exact[2] - exact[1])
        assert shown[1] <= shown[0] <= shown[2]


def test_a_rival_solution_is_in_the_draws_and_so_in_the_predictions(formula):
    column, flow = Column("x", "m", "unknown", "length", False, (-1.0, 1.0)), Column("Flow", "m³/d", kind="flow")
    model = formula(
        lambda v: {"h": 5 * (v["x"] - 0.1) ** 2, "Flow": 10 + 8 * v["x"] ** 3}, (column,), (LEVEL, flow), 15
    )
    result = model.invert(model.problem({"x": 0.6}, {"h": 0.01}))
    assert sorted([result.values["x"], *(each["x"] for each in result.other_modes)]) == pytest.approx(
        [-0.4, 0.6], abs=0.01
    )
    (found,) = consequences(result.fit, result.draws, model, [(flow, Probe("Flow", "Natural"))])
    assert found.interval == pytest.approx((10 - 8 * 0.4**3, 10 + 8 * 0.6**3), abs=0.1)
    assert (found.draws > 10.5).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("error", "lowest"), [(DryWellError, 1e-6), (SolveError, 1.12e-7)])
def test_values_that_dry_a_well_are_ruled_out_but_not_those_that_defeat_the_solver(formula, error, lowest):
    model = formula(lambda v: {"h": np.log(v["a"])}, (unknown("a"), unknown("b")), (LEVEL,))

    def only_above(method):
        def guarded(values, *arguments):
            if values["b"] < 1e-6:
                raise error("No solution.")
            return method(values, *arguments)

        return guarded

    forward = SimpleNamespace(evaluate=only_above(model.evaluate), jacobian=only_above(model.jacobian))
    problem, cases = model.problem({"a": 2e-6, "b": 3e-6}, {"h": 0.05}), np.mgrid[0:1:4j, 0:1:4j].reshape(2, -1).T
    start = replace(fitting.search(problem, model.process, QUICK), x=np.array([0.65, 0.1]))
    solve_record = SolveRecord(cases[cases[:, 1] > 0.5], cases[cases[:, 1] < 0.5])
    result = quantify_uncertainty(
        fitting.fit(problem, QUICK, start, model.process, model.process, forward, solve_record=solve_record), forward
    )
    assert result.values["a"] == pytest.approx(2e-6, rel=0.05)
    assert result.estimates[1].low == pytest.approx(lowest, rel=0.15)
    assert result.ruled_out == pytest.approx(0.5 * (error is DryWellError), abs=0.05)


def test_cases_in_which_a_well_runs_dry_are_left_out_and_the_inversion_goes_on(small_site):
    data = files.as_data(Study.open(small_site).project)
    data["wells"] = [{"name": "Farm", "x": 45, "y": 10, "radius": 0.1, "z": [5, 15], "rate": "9 m³/d"}]
    data["sample"] = {"levels": 4}
    context, truth = context_of(data, small_site), {"sand": 5e-6, "silt": 7e-7}
    table = records.table(context).run()
    assert 0 < len(table.unsolved) == 16 - len(table)
    assert "runs dry" in records.sweep(context).run().summary
    levels = FiniteElements(context).evaluate(truth, [each.probe for each in records.observations(context)])
    for hole, level in zip(data["boreholes"], levels.tolist(), strict=True):
        hole["measured"] = level
    result = inversion.inversion(context_of(data, small_site), QUICK).run()
    assert all(each.low <= truth[each.column.name] <= each.high for each in result.estimates)

    data["wells"][0]["rate"] = "900 m³/d"
    with pytest.raises(SolveError, match=r"16 of the 16 cases have no solution.*'Farm' runs dry"):
        records.table(context_of(data, small_site)).run()


def test_an_answer_in_the_middle_of_the_ranges_flatters_no_optimiser(formula):
    names = "abcd"
    outputs = tuple(replace(LEVEL, name=f"h{name}") for name in names)
    model = formula(lambda v: {f"h{name}": np.log(v[name]) for name in names}, tuple(map(unknown, names)), outputs)
    method, sds = Method("GP", budget=600), {column.name: 0.01 for column in outputs}
    middle, aside = (model.problem(dict.fromkeys(names, k), sds) for k in (1e-6, 3e-6))
    plain = [fitting.search(each, model.process, replace(method, optimizer="OOA")).value for each in (middle, aside)]
    assert plain[0] < plain[1] / 100
    first, second = (
        optimizer_benchmark.benchmark_optimizers(each, method, model.process, None).entries for each in (middle, aside)
    )
    assert all(0.1 < first[name].median / second[name].median < 10 for name in first)
