"""The inversion on models with a closed form, where the true posterior can be had by brute force."""

import json
from dataclasses import replace

import numpy as np
import pytest

from seeplab.columns import Column
from seeplab.errors import InputError
from seeplab.inversion.consequences import consequences
from seeplab.inversion.data_worth import CandidateBoreholes
from seeplab.inversion.emulator import Emulator
from seeplab.inversion.findings import Identifiability, ParameterEstimate
from seeplab.inversion.fit import Method
from seeplab.inversion.mcmc import r_hat
from seeplab.inversion.optimizer_benchmark import benchmark_optimizers
from seeplab.inversion.problem import InverseProblem, ParameterSpace, training_point
from seeplab.inversion.sensitivity import sensitivity
from seeplab.inversion.twins import twin
from seeplab.inversion.uncertainty import quantify_uncertainty, with_predictions
from seeplab.observation import Probe
from seeplab.surrogates import registry

TRUTH = {"a": 3e-6, "b": 4e-7, "c": 1.5e-6, "d": 8e-6}
SHARP = {"B100": 0.001, "B200": 0.001, "Flow": 0.005}
LEVEL = Column("h", "m", kind="level")


def by_name(result):
    return {each.column.name: each for each in result.estimates}


def unknown(name, bounds=(1e-7, 1e-5)):
    return Column(name, "m/s", "unknown", "conductivity", True, bounds)


@pytest.fixture(scope="module")
def sharp(strip):
    return strip.invert(strip.problem(TRUTH, SHARP))


def test_sharp_readings_give_the_truth_and_the_linear_intervals(strip, sharp):
    problem = sharp.fit.problem
    slopes = strip.jacobian(TRUTH, problem.probes, "abc") / problem.sd[:, None]
    for name, sd in zip("abc", np.sqrt(np.diag(np.linalg.inv(slopes.T @ slopes))), strict=True):
        found = by_name(sharp)[name]
        assert found.identifiable
        assert found.value == pytest.approx(TRUTH[name], rel=2 * sd)
        assert np.log(found.high / found.low) == pytest.approx(2 * 1.96 * sd, rel=0.2)
    assert all(check.passed for check in sharp.checks if check.name != "Unknowns determined")


def test_an_unknown_that_no_reading_feels_keeps_its_range(sharp):
    found = by_name(sharp)["d"]
    assert found.status is Identifiability.INSENSITIVE
    assert np.log10([found.low, found.high]) == pytest.approx([-6.95, -5.05], abs=0.05)
    assert "determine a, b and c, but not d" in sharp.summary


def test_the_result_is_plain_json(sharp):
    found = json.loads(json.dumps(sharp.as_json(), allow_nan=False))
    assert [name for name, each in found["parameters"].items() if each["identifiable"]] == ["a", "b", "c"]
    assert all(each["low"] <= each["k"] <= each["high"] for each in found["parameters"].values())
    assert found["max_error"] < 0.002


def test_refinement_repairs_the_answer_of_a_forest(strip):
    forest = registry.fit("RF", strip.table, list(SHARP))
    fit = strip.fit(strip.problem(TRUTH, SHARP), surrogate=forest)
    assert fit.problem.max_error(fit.unrefined) > 0.1
    assert fit.max_error < 0.002
    assert fit.converged
    assert len(fit.training_points) <= 8


def test_a_last_run_within_the_noise_gets_its_derivatives_only_for_the_uncertainty(strip):
    problem = strip.problem(TRUTH, {f"B{x}": 0.005 for x in range(25, 300, 25)} | {"Flow": 0.02})
    fit = strip.fit(problem)
    assert [each.exact for each in fit.training_points] == [True] * (len(fit.training_points) - 1) + [False]
    appraised = quantify_uncertainty(fit, strip).fit
    assert appraised.values == fit.values
    assert (
        appraised.training_points[-1].jacobian
        == training_point(strip, problem.space, problem.probes, fit.best.u).jacobian
    ).all()


def test_levels_between_fixed_heads_give_only_ratios(strip):
    result = strip.invert(strip.problem(TRUTH, dict.fromkeys(["B50", "B100", "B150", "B200"], 0.001)))
    assert [each.status for each in result.estimates] == [Identifiability.RATIO] * 3 + [Identifiability.INSENSITIVE]
    assert "only ratios are known" in result.summary
    assert "measure a flow" in result.warnings[0]
    # The scale is free until b meets its lower bound or a its upper one.
    ends = np.log([7.5e-7, 1e-5])
    expected = np.exp(ends[0] + np.array([0.025, 0.975]) * np.ptp(ends))
    assert (by_name(result)["a"].low, by_name(result)["a"].high) == pytest.approx(expected, rel=0.1)
    ratio = result.samples["a"] / result.samples["b"]
    assert ratio.median() == pytest.approx(7.5, rel=0.005)
    assert result.correlations().loc["a", "b"] > 0.99


def test_a_narrow_range_does_not_make_an_unknown_identifiable(formula):
    model = formula(lambda v: {"h": np.log(v["a"] / v["b"])}, (unknown("a"), unknown("b", (1e-6, 1.3e-6))), (LEVEL,))
    found = by_name(model.invert(model.problem({"a": 2e-6, "b": 1.1e-6}, {"h": 0.001})))["a"]
    assert found.high / found.low < 1.35
    assert found.status is Identifiability.RATIO


def test_a_thin_curved_ridge_has_the_intervals_of_brute_force(formula):
    def in_series(values):
        return {"h": 2 * np.log(1 / values["a"] + 1 / values["b"])}

    model, truth = formula(in_series, (unknown("a"), unknown("b")), (LEVEL,)), {"a": 4e-7, "b": 2e-6}
    result = model.invert(model.problem(truth, {"h": 0.001}))
    prior = dict(zip("ab", 10 ** np.random.default_rng(0).uniform(-7, -5, (2, 2_000_000)), strict=True))
    kept = abs(in_series(prior)["h"] - in_series(truth)["h"]) < 0.01
    for name in "ab":
        found, exact = (
            np.quantile(np.log(k), [0.025, 0.25, 0.75, 0.975]) for k in (result.samples[name], prior[name][kept])
        )
        assert found == pytest.approx(exact, abs=0.15)
    assert not any(each.identifiable for each in result.estimates)


def test_a_second_valley_of_fits_is_pointed_out(formula):
    column = Column("x", "m", "unknown", "length", False, (-1.0, 1.0))
    model = formula(lambda v: {"h": 5 * (v["x"] - 0.1) ** 2}, (column,), (LEVEL,), runs=15)
    result = model.invert(model.problem({"x": 0.6}, {"h": 0.01}))
    assert not result.estimates[0].identifiable
    assert "Quite different values" in " ".join(result.warnings)


def test_one_unknown_on_a_linear_scale_through_zero(formula):
    column = Column("Lake level", "m", "unknown", "length", False, (-5.0, 5.0))
    model = formula(lambda v: {"h": 10 + 0.5 * v["Lake level"]}, (column,), (LEVEL,), runs=9)
    result = model.invert(model.problem({"Lake level": 0.0}, {"h": 0.1}))
    found = result.as_json()
    assert found["parameters"] == {}
    lake = found["other_parameters"]["Lake level"]
    assert [lake["low"], lake["value"], lake["high"]] == pytest.approx([-0.39, 0, 0.39], abs=0.04)
    assert lake["identifiable"]


def test_a_reading_out_of_reach_is_named_and_presses_a_bound(formula):
    model = formula(lambda v: {"h": -np.log10(v["a"])}, (unknown("a"),), (LEVEL,), runs=9)
    result = model.invert(model.problem({"a": 1e-8}, {"h": 0.1}))
    assert result.outliers == {"h": "no values within the ranges give it"}
    assert result.estimates[0].status is Identifiability.AT_BOUND
    assert result.estimates[0].low == result.estimates[0].value == pytest.approx(1e-7)
    assert not result.checks[0].passed


def test_a_reading_that_conflicts_with_the_others_is_named(strip):
    sds = {f"B{x}": 0.05 for x in range(25, 300, 25)} | {"Flow": 0.2}
    result = strip.invert(strip.problem(TRUTH, sds, B150={"value": strip.formula(TRUTH)["B150"] + 1}))
    assert list(result.outliers) == ["B150"]
    assert result.inflation > 3
    assert result.cross_validation.errors[list(sds).index("B150")] == pytest.approx(-1, abs=0.02)


def test_a_dry_borehole_is_only_an_upper_limit(strip):
    sds = {"B100": 0.05, "B200": 0.05, "Flow": 0.2}
    floor = strip.formula(TRUTH)["B200"] + 2
    result = strip.invert(strip.problem(TRUTH, sds, B200={"value": floor, "dry": True}))
    levels = strip.formula(result.samples)["B200"]
    assert result.max_error < 0.06
    assert levels.quantile(0.97) < floor + 0.2
    assert levels.quantile(0.025) < floor - 3
    assert by_name(result)["a"].value == pytest.approx(TRUTH["a"], rel=0.05)


def test_without_a_full_model_the_intervals_carry_the_surrogates_error(strip, sharp):
    result = strip.invert(strip.problem(TRUTH, SHARP), checked=False)
    assert "not checked by FE" in result.warnings[0]
    assert not result.as_json()["checked_by_fe"]
    for name in "abc":
        found, checked = by_name(result)[name], by_name(sharp)[name]
        assert found.low < TRUTH[name] < found.high
        assert found.high - found.low > 5 * (checked.high - checked.low)


def test_the_emulator_meets_the_model_at_its_anchor(strip, sharp):
    problem, u = sharp.fit.problem, np.array([0.2, 0.7, 0.4, 0.5])
    training_points = [training_point(strip, problem.space, problem.probes, point) for point in (u, 1 - u)]
    emulator = Emulator.of(sharp.fit.trend, problem.logged, training_points)
    assert emulator.linearised_at(u).values == pytest.approx(training_points[0].values, abs=1e-6)
    assert emulator.linearised_at(u).jacobian == pytest.approx(training_points[0].jacobian, abs=1e-3)
    near, far = emulator.predictive_variance(np.array([u + 0.001, [1, 1, 1, 0]]))
    assert near < 1e-4 * far


def test_consequences_follow_a_prediction_that_the_tangent_misses(strip, sharp):
    draws = np.random.default_rng(0).uniform(0.1, 0.9, (3000, 4))
    (found,) = consequences(sharp.fit, draws, strip, [(strip.table.column("Flow"), Probe("Flow", "Natural"))])
    exact = strip.formula(dict(zip("abcd", sharp.fit.problem.space.values(draws).T, strict=True)))["Flow"]
    assert found.interval == pytest.approx(np.quantile(exact, [0.025, 0.975]), rel=0.25)


def test_the_recommended_borehole_beats_the_median_one(formula):
    def levels(values):
        """Rain on a strip between two rivers, whose mound is the sum of two shapes."""
        shapes = {x: (x * (1 - x), x**3 * (1 - x)) for x in (0.05, 0.2, 0.3, 0.45, 0.85)}
        return {f"B{x}": 4e-6 * p / values["a"] + 8e-6 * q / values["b"] for x, (p, q) in shapes.items()}

    truth, bounds = {"a": 1e-6, "b": 8e-7}, (3e-7, 3e-6)
    names = list(levels(truth))
    model = formula(levels, (unknown("a", bounds), unknown("b", bounds)), tuple(replace(LEVEL, name=n) for n in names))
    first = model.invert(model.problem(truth, {"B0.2": 0.05}))
    slopes = training_point(
        model, first.fit.problem.space, [Probe(name, "Natural") for name in names], first.fit.best.u
    ).jacobian
    gains = with_predictions(
        first, model, (), CandidateBoreholes(np.arange(5.0), np.zeros(1), slopes[None])
    ).data_worth.gains["b"][0]

    def width_with(spot):
        problem = model.problem(truth, {"B0.2": 0.05, names[spot]: 0.05})
        exact = model.evaluate(truth, problem.probes)
        found = by_name(model.invert(twin(problem, exact, np.random.default_rng(1))))["b"]
        return np.log(found.high / found.low)

    order = np.argsort(gains)
    assert width_with(order[-1]) < 0.6 * width_with(order[2])


def test_sobol_indices_of_a_sum_and_of_a_constant(formula):
    def outputs(values):
        return {"h": np.log(values["a"]) + 2 * np.log(values["b"]), "still": 0 * values["a"] + 3}

    model = formula(outputs, (unknown("a"), unknown("b")), (LEVEL, replace(LEVEL, name="still")))
    found = sensitivity(model.process, ParameterSpace.of(model.table), {})
    for indices in (found.first_order, found.total_order):
        assert indices == pytest.approx(np.array([[0.2, 0.8], [0, 0]]), abs=0.01)
    single = formula(lambda v: {"h": np.log(v["a"])}, (unknown("a"),), (LEVEL,), runs=9)
    assert sensitivity(single.process, ParameterSpace.of(single.table), {}).total_order == pytest.approx(1, abs=0.01)


def test_optimisers_are_compared_at_one_budget(strip):
    found = benchmark_optimizers(strip.problem(TRUTH, SHARP), Method("GP", budget=150), strip.process, strip)
    assert set(found.curves().groupby("Optimiser")["Evaluations"].max()) == {150}
    assert found.table()["Median misfit"].is_monotonic_increasing
    assert (found.table()["Largest FE error (m)"] > 0).all()


def test_r_hat_sees_walkers_that_stay_apart():
    chain = np.random.default_rng(0).standard_normal((200, 16, 2))
    assert r_hat(chain) < 1.02
    chain[:, :8, 1] += 3
    assert r_hat(chain) > 1.5


@pytest.mark.parametrize(("k", "name"), [(5e-9, "Extremely low"), (1.17e-7, "Low"), (1.1e-3, "High")])
def test_permeability_classes(k, name):
    assert ParameterEstimate(unknown("a"), k, k, k, Identifiability.DETERMINED, "").permeability == name


def test_what_cannot_be_inverted_is_refused(strip):
    with pytest.raises(InputError, match="no readings"):
        InverseProblem.of(ParameterSpace.of(strip.table), strip.outputs, [])
    with pytest.raises(InputError, match="Nothing is unknown"):
        ParameterSpace.of(replace(strip.table, columns=strip.outputs))
    for options in ({"surrogate": "Oracle"}, {"optimizer": "Luck"}, {"budget": 0}, {"seed": -1}):
        with pytest.raises(InputError):
            Method(**options)
