"""The Inversion screen and its figures."""

import json

import pytest
import vl_convert

from seeplab.columns import Column
from seeplab.figures import inversion as charts
from seeplab.figures import inversion_spread, inversion_tables
from seeplab.figures.theme import DisplayUnits, for_print
from seeplab.inversion.findings import Identifiability, ParameterEstimate
from seeplab.steps import inversion
from seeplab.study import Study


def text(at):
    return " ".join(each.value for each in [*at.markdown, *at.warning, *at.info, *at.caption])


def click(at, settle, label):
    return settle(next(button for button in at.button if button.label == label).click().run())


def opened(at, settle, tab):
    at.session_state["inversion view"] = tab
    return settle(at.run())


def test_the_screen_inverts_a_site_and_shows_every_view(screen, settle, small_site):
    inversion.inversion(Study.open(small_site).context).run()
    at = screen("inversion", small_site)
    assert "The finite-element model meets the 2 readings" in text(at)
    assert list(at.table[0].value["Unknown"]) == ["sand", "silt"]
    expected = {
        "Search": "Secretary bird",
        "Checks": "not determined",
        "Uncertainty": "independent draws",
        "Consequences": "taken as known",
        "Where to drill": "narrow the interval",
        "Sensitivity": "matters most",
        "Seepage field": "natural seepage field",
        "Blind test": "Hide a random truth",
    }
    for tab, words in expected.items():
        assert words in text(opened(at, settle, tab)), tab
    next(button for button in at.button if button.label == "Run a blind test").click()
    assert "The hidden truth lies inside" in text(opened(at, settle, "Blind test"))


def test_an_imported_table_is_marked_and_the_forest_is_one_click_away(screen, settle, imported):
    at = screen("inversion", imported)
    if any(button.label == "Invert the readings" for button in at.button):
        at = click(at, settle, "Invert the readings")
    assert "not checked by FE" in text(at)
    assert "Seepage field" not in [tab.label for tab in at.tabs]
    settle(at.segmented_control[0].set_value("Random forest, as published").run())
    assert "Surrogate's answer (RF-SBOA)" in opened(at, settle, "Search").dataframe[0].value
    at.switch_page("../pages/projects.py").run()
    at = settle(at.switch_page("../pages/inversion.py").run())
    assert at.segmented_control[0].value == "Random forest, as published"


def test_without_readings_the_screen_says_what_to_add_and_leads_there(screen, settle, small_site):
    file = small_site / "project.toml"
    file.write_text(file.read_text().replace("measured", "# measured"))
    at = screen("inversion", small_site)
    assert "give a borehole a measured level" in text(at)
    at = click(at, settle, "Edit readings")
    assert next(box for box in at.selectbox if box.label == "Part of the site").value == "boreholes"


@pytest.mark.parametrize(
    ("status", "shown"), [(Identifiability.DETERMINED, "1.7×10⁻⁴ cm/s"), (Identifiability.RATIO, "about 1.7×10⁻⁴ cm/s")]
)
def test_a_value_has_the_digits_of_its_interval(status, shown):
    estimate = ParameterEstimate(
        Column("Rock", "m/s", "unknown", "conductivity", True), 1.67e-6, 1.3e-6, 2.1e-6, status, ""
    )
    assert inversion_tables.value_text(estimate, estimate.value, DisplayUnits("cm/s")) == shown


def test_charts_draw_names_that_would_break_a_field(formula):
    names = ("k[0].a", "it's")
    unknowns = tuple(Column(name, "m/s", "unknown", "conductivity", True, (1e-7, 1e-5)) for name in names)
    model = formula(
        lambda v: {"h.1": (v[names[0]] / v[names[1]]) ** 0.3}, unknowns, (Column("h.1", "m", kind="level"),)
    )
    result = model.invert(model.problem(dict.fromkeys(names, 1e-6), {"h.1": 0.1}))
    drawn = [
        *charts.interval_charts(result),
        inversion_spread.corner_chart(result),
        inversion_spread.correlation_chart(result),
    ]
    for chart in drawn:
        picture = vl_convert.vegalite_to_svg(json.dumps(for_print(chart)))
        assert "k[0].a" in picture
        assert "NaN" not in picture
