import numpy as np
import pytest

from seeplab.assessment.grouting import volume
from seeplab.assessment.limits import Verdict, with_limits
from seeplab.errors import InputError
from seeplab.figures.design import checks_summary
from seeplab.site import files
from seeplab.study import Study

DEPTH = "curtains.Cutoff.depth"


def limited(study, **values):
    limits = {limit.field: limit for limit in study.what_if().baseline.limits.values()}
    return study.variant(with_limits(study.project, {limits[field]: value for field, value in values.items()}))


def test_a_limit_is_saved_with_its_unit_and_decides_the_verdict(weir):
    study = Study.open(weir)
    leakage, *others = study.checks().run()
    assert [each.name for each in others] == ["Curtain gradient", "Exit gradient", "Uplift"]
    assert leakage.passed and leakage.limit.assumed and leakage.chance is None
    files.save(limited(study, leakage=10.0).project, weir, study.project)
    assert '"10 m³/d"' in (weir / "project.toml").read_text(encoding="utf-8")
    strict = Study.open(weir).checks().run()[0]
    assert not strict.passed and strict.limit.own
    assert strict.margin == pytest.approx(1 - leakage.value / 10)
    files.save(limited(Study.open(weir), leakage=None).project, weir, files.load(weir))
    assert Study.open(weir).checks().run()[0].limit == leakage.limit
    with pytest.raises(InputError, match="above zero"):
        limited(study, uplift=0.0)


def test_a_site_that_runs_in_time_has_the_chances_of_its_steady_state(weir):
    data = files.as_data(files.load(weir))
    for material in data["materials"].values():
        material |= {"specific_storage": "1e-5 1/m", "specific_yield": 0.1}
    data["materials"]["Sand"]["range"] = ["2e-6 m/s", "5e-5 m/s"]
    data["transient"] = fall = {"duration": "1 d", "levels": {"Pond": [["0 d", 5], ["1 d", 2]]}}
    data["stages"] = [{"name": "Fall", "transient": fall}]
    data["readings"] = [{"of": "Tail", "flow": "25 m³/d", "flow_sd": "1 m³/d", "time": "0 d"}]
    study = Study.open(weir).variant(files.validate(data | {"sample": {"levels": 4}}, weir))
    study.inversion().run()
    leakage = study.checks().run()[0].value
    assert np.median(study.chances().run()["Leakage"]) == pytest.approx(leakage, rel=0.02)
    with pytest.raises(InputError, match="runs in time"):
        study.what_if("Fall").build().run()


def test_grouted_volumes_are_those_of_a_slab_and_a_ring(weir, tunnel):
    assert volume(files.load(weir).site()) == pytest.approx(1 * 8 * 10)
    assert volume(tunnel.project.site()) == pytest.approx(np.pi * (10**2 - 5**2) * (50 + 60 + 50))


def test_the_search_finds_the_shallowest_curtain_that_passes(weir):
    study = Study.open(weir)
    what_if = study.what_if()
    allowed = what_if.solved({DEPTH: 11.0}).run().figures[0]
    search = limited(study, leakage=allowed, uplift=1e4).least_grouting().run()
    assert not search.present.passed and search.best.passed and search.settled
    assert search.best.changes[DEPTH] == pytest.approx(11, abs=0.5)
    assert search.best.verdicts[0].value == what_if.solved(search.best.changes).run().figures[0]
    front = search.front
    assert (np.diff(search.volumes[front]) >= 0).all() and (np.diff(search.figures[front, 0]) <= 0).all()
    assert not limited(study, leakage=1e-3).least_grouting().run().best.passed


def test_the_search_sizes_a_ring_too(without_study):
    study = Study.open(without_study("tunnel"))
    present = study.checks().run()[0].value
    search = limited(study, inflow=0.93 * present).least_grouting().run()
    assert search.best.passed and search.best.changes["tunnel.grout.thickness"] > 5
    assert search.best.margin < 0.03


def test_the_summary_names_a_riskier_check_than_the_closest(weir):
    close, wide = (each.limit for each in Study.open(weir).checks().run()[:2])
    verdicts = [
        Verdict(close, 0.9 * close.value, close.value * np.array([0.8, 0.9, 0.9, 0.95])),
        Verdict(wide, 0.5 * wide.value, wide.value * np.array([0.1, 0.4, 0.6, 1.2])),
    ]
    assert checks_summary(verdicts).endswith("is under 1%. The chance is highest for curtain gradient: 25%.")
    assert "highest" not in checks_summary(verdicts[:1])
