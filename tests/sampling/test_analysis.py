import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

from seeplab.columns import Column
from seeplab.figures.samples import effects_chart
from seeplab.sampling.analysis import analyse
from seeplab.sampling.samples import sample
from seeplab.site.plan import Sample
from seeplab.table import Table

Y = Column("y", "m")


def table_of(model, factors=3, records=1, **settings):
    columns = [Column(name, role="unknown", bounds=(-1, 1)) for name in "abcd"[:factors]]
    values = sample(columns, Sample(**settings)).repeat(records, axis=0)
    frame = pd.DataFrame(values, columns=[column.name for column in columns])
    return Table(frame.assign(y=model), (*columns, Y), np.arange(len(frame)) // records + 1)


def test_ranges_and_shares_of_an_additive_model_are_its_closed_form():
    analysis = analyse(table_of(lambda f: 5 + f.a - 3 * f.b, levels=5), Y)
    ranges, anova = analysis.ranges(), analysis.anova()
    assert list(ranges["Factor"]) == ["b", "a", "c"]
    assert list(ranges["Range (m)"]) == pytest.approx([6, 2, 0])
    assert list(ranges["As the factor rises"]) == ["Falls", "Rises", "No change"]
    assert list(anova["Share of variance (%)"]) == pytest.approx([90, 10, 0, 0], abs=1e-9)
    assert list(anova["Degrees of freedom"]) == [4, 4, 4, 12]
    assert "b matters most" in analysis.summary


def test_an_interaction_is_the_remainder():
    table = table_of(lambda f: f.a + f.a * f.b, factors=2, levels=3)
    anova = analyse(table, Y).anova().set_index("Source")
    assert list(anova["Sum of squares"]) == pytest.approx([6, 0, 4], abs=1e-9)
    assert anova.at["a", "F"] == pytest.approx((6 / 2) / (4 / 4))
    assert anova.at["a", "p"] == pytest.approx((1 + 3 / 2) ** -2)  # the F(2, 4) distribution's tail


def test_one_factor_agrees_with_scipy():
    table = table_of(lambda f: f.a + np.random.default_rng(1).normal(size=25), factors=2, levels=5)
    table = Table(table.frame, (table.columns[0], Y), table.groups)
    expected = f_oneway(*(group.y for _, group in table.frame.groupby("a")))
    assert tuple(analyse(table, Y).anova().loc[0, ["F", "p"]]) == pytest.approx(tuple(expected))


def test_a_saturated_array_gives_shares_but_no_test():
    analysis = analyse(table_of(lambda f: f.a * f.b + f.c, factors=4, levels=3), Y)
    assert analysis.anova()["Share of variance (%)"].sum() == pytest.approx(100)
    assert analysis.anova()["p"].isna().all()
    assert "every degree of freedom" in analysis.notes[0]


def test_extra_runs_and_repeated_records_do_not_change_the_analysis():
    plain = analyse(table_of(lambda f: f.a * np.exp(f.b), levels=7), Y)
    padded = analyse(table_of(lambda f: f.a * np.exp(f.b), records=3, levels=7, extra=10), Y, extra=10)
    assert padded.runs == 49
    assert padded.effects[0].means == pytest.approx(plain.effects[0].means)
    assert padded.rest_squares == pytest.approx(plain.rest_squares)


def test_a_latin_hypercube_is_analysed_in_classes():
    analysis = analyse(table_of(lambda f: f.a - 3 * f.c, method="latin", runs=400), Y)
    assert [effect.factor.name for effect in analysis.effects] == ["c", "a", "b"]
    assert analysis.effects[0].range == pytest.approx(3 * 1.6, rel=0.05)
    assert any("classes" in note for note in analysis.notes)


@pytest.mark.parametrize("value", [0.0, 931.7])
def test_a_constant_output_is_said_to_be_so(value):
    analysis = analyse(table_of(value, levels=3), Y)
    assert "No factor changes y" in analysis.summary
    assert analysis.as_json()["factors"]["a"]["share"] == 0
    assert len(effects_chart(analysis).to_dict()["concat"]) == 3
