from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from seeplab.surrogates.dataset import correlations, statistics
from seeplab.surrogates.metrics import mean_and_sd, scores
from seeplab.surrogates.paired import BETTER, UNCLEAR, WORSE, compare_with_baseline, holm, paired, verdict_sentence
from seeplab.surrogates.splits import SEEDS, folds, hold_out, ungrouped_hold_out

# The tunnel paper's Table 10: mean improvement, the ends of its 95% interval, Cohen's dz and p.
TABLE_10 = {
    "r2": [
        (-0.0091, -0.0336, 0.0154, -0.266, 0.4224),
        (-0.0079, -0.0289, 0.0130, -0.270, 0.4146),
        (-0.0074, -0.0194, 0.0046, -0.441, 0.1966),
        (-0.0053, -0.0314, 0.0208, -0.145, 0.6577),
    ],
    "mae": [
        (-0.0015, -0.0055, 0.0024, -0.278, 0.4016),
        (-0.0013, -0.0044, 0.0019, -0.287, 0.3883),
        (-0.0009, -0.0032, 0.0014, -0.266, 0.4213),
        (0.0004, -0.0023, 0.0032, 0.111, 0.7335),
    ],
    "rmse": [
        (-0.0018, -0.0068, 0.0033, -0.250, 0.4502),
        (-0.0016, -0.0058, 0.0027, -0.261, 0.4303),
        (-0.0014, -0.0039, 0.0011, -0.403, 0.2340),
        (-0.0008, -0.0059, 0.0043, -0.116, 0.7223),
    ],
    "mape": [
        (-0.6462, -1.7659, 0.4735, -0.413, 0.2241),
        (-0.3188, -1.1452, 0.5075, -0.276, 0.4055),
        (-0.0068, -0.5755, 0.5619, -0.009, 0.9790),
        (0.2095, -0.4699, 0.8890, 0.221, 0.5031),
    ],
}
NOISE = stats.zscore(np.arange(10.0), ddof=1)
BASELINE = np.linspace(1, 2, 10)


@pytest.mark.parametrize(("metric", "row"), [(metric, row) for metric, rows in TABLE_10.items() for row in rows])
def test_the_papers_intervals_give_its_dz_and_p(metric, row):
    mean, low, high, dz, p = row
    sd = (high - low) / 2 * 10**0.5 / 2.2622
    gains = mean + sd * NOISE
    test = paired(BASELINE + (gains if metric == "r2" else -gains), BASELINE, metric, 7 / 18)
    rounding = 1e-4 / sd + 1e-3  # the paper gives four decimals
    assert (test.plain.low, test.plain.high) == pytest.approx((low, high), abs=1e-4)
    assert test.dz == pytest.approx(dz, abs=rounding)
    assert test.plain.p == pytest.approx(p, abs=2.5 * rounding)
    assert test.corrected.high - test.corrected.low == pytest.approx(2.21 * (high - low), rel=0.01)
    assert test.verdict == UNCLEAR


def test_the_plain_test_is_scipys():
    model = BASELINE - 0.15 - 0.2 * NOISE
    test = paired(model, BASELINE, "rmse", 1 / 4)
    assert test.plain.p == pytest.approx(stats.ttest_rel(model, BASELINE).pvalue)
    assert (test.wins, test.relative) == (7, pytest.approx(10))


def test_the_verdict_follows_the_corrected_test():
    gains = {"sure": 1.0, "weak": 0.1, "bad": -1.0}
    found = {name: BASELINE - gain - 0.1 * NOISE for name, gain in gains.items()} | {"twin": BASELINE, "RF": BASELINE}
    tests = compare_with_baseline(found, "RF", "rmse", 7 / 18)
    assert tests["weak"].plain.p < 0.05
    assert [test.verdict for test in tests.values()] == [BETTER, UNCLEAR, WORSE, UNCLEAR]
    assert tests["sure"].corrected.p == pytest.approx(4 * paired(found["sure"], BASELINE, "rmse", 7 / 18).corrected.p)
    assert verdict_sentence(tests, "RF", "rmse") == (
        "By test RMSE, sure is better than RF; bad is worse than it; weak and twin show no clear difference from it."
    )


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_scores_are_scikit_learns():
    true, predicted = np.random.default_rng(1).uniform(1, 2, (2, 20, 3))
    errors = ("root_mean_squared", "mean_absolute", "mean_squared", "mean_absolute_percentage")
    functions = [reference.r2_score, *(getattr(reference, f"{name}_error") for name in errors)]
    expected = np.array([function(true, predicted, multioutput="raw_values") for function in functions])
    assert scores(true, predicted) == pytest.approx(expected * [[1], [1], [1], [1], [100]])


def test_an_output_of_zero_has_finite_scores():
    assert scores(np.zeros((4, 2)), np.tile([0.0, 1.0], (4, 1))).T.tolist() == [[1, 0, 0, 0, 0], [0, 1, 1, 1, 0]]


def test_a_spread_is_rounded_by_its_deviation():
    assert mean_and_sd(0.62091 + 0.0405 * NOISE * 1.001).text == "0.621 ± 0.041"
    assert mean_and_sd(np.zeros(3)).text == "0 ± 0"


@pytest.mark.parametrize("seed", SEEDS)
def test_no_case_is_on_both_sides(drives, seed):
    split = hold_out(drives, seed)
    train, test = (set(drives.groups[rows]) for rows in (split.train, split.test))
    assert (len(train), len(test), train & test) == (18, 7, set())
    training = drives.take(split.train)
    inner = folds(training, 5, seed)
    assert (np.sum([fold.tested for fold in inner], axis=0) == 1).all()
    assert not any(set(training.groups[fold.train]) & set(training.groups[fold.test]) for fold in inner)
    ungrouped = ungrouped_hold_out(drives, seed)
    assert len(ungrouped.test) == len(split.test)
    assert set(drives.groups[ungrouped.train]) & set(drives.groups[ungrouped.test])


def test_single_records_get_ten_different_shuffled_splits(mounds):
    tested = {tuple(hold_out(mounds, seed).test) for seed in SEEDS}
    assert len(tested) == 10
    assert {len(rows) for rows in tested} == {16}


def test_correlations_and_clusters_find_what_goes_together(drives):
    flow = drives.column("Flow")
    found = correlations(drives, flow)
    assert found.r == pytest.approx(drives.frame[found.names].corr().to_numpy(), abs=1e-12)
    assert found.summary(flow).startswith("Flow follows rock most closely")
    names, positions, distances = found.tree()
    first = np.argmin(distances[:, 1])
    assert {names[int(at)] for at in positions[first]} == {"Distance", "Zone"}
    assert distances[first, 1] == pytest.approx(1 - drives.frame["Distance"].corr(drives.frame["Zone"]))


def test_a_constant_output_correlates_with_nothing(mounds):
    table = replace(mounds, frame=mounds.frame.assign(B1=5.0))
    found = correlations(table, table.column("B1"), logs=True)
    assert found.names == ["rock", "Recharge", "idle"]
    assert "no input" in found.summary(table.column("B1"))


def test_statistics_leave_out_dry_levels(mounds):
    table = replace(mounds, columns=(*mounds.columns[:-1], replace(mounds.columns[-1], dry_below=915)))
    assert mounds.frame["B2"].min() < 915 < statistics(table)["Least"].iloc[-1]
