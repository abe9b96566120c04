"""The drawdown and the losses that works cause, against the natural stage."""

import numpy as np
import pytest

from seeplab import Study
from seeplab.cli import answers
from seeplab.errors import InputError
from seeplab.figures.surroundings import Effects
from seeplab.observation import Probe
from seeplab.results.outputs import outputs
from seeplab.site import Project
from seeplab.steps.design import limits_of
from seeplab.steps.forward import FiniteElements
from seeplab.units import DAY
from seeplab.verification.problem import block, material, water

K, RAIN = 2e-6, 1e-8
WELL = {"name": "Well", "x": 330, "y": 100, "radius": 0.2, "rate": "12 m³/d", "natural": False}


def hillside(**more):
    """Rain on a slope, which comes out in a hollow half-way down and in the river."""
    ground = [[0, 30], [60, 50], [170, 50], [200, 36], [230, 55], [500, 90]]
    data = block([0, 500], ground, K, y=[0, 200], recharge=f"{RAIN} m/s") | {
        "materials": {"Ground": material(K, range=["1e-6 m/s", "4e-6 m/s"], specific_yield=0.02)},
        "mesh": {"size": [40, 50, 12]},
        "waters": [water("River", "xmin", 30)],
        "springs": [{"name": "Hollow", "x": 200, "y": 100, "radius": 120}],
        "boreholes": [{"name": "Near", "x": 350, "y": 100}, {"name": "Far", "x": 40, "y": 20}],
        "wells": [WELL],
        "stages": [{"name": "Pumping"}],
    }
    return Project(**data | more)


def test_the_outlets_lose_what_the_works_take(tmp_path):
    study = Study(hillside(), tmp_path)
    found = study.surroundings("Pumping").run()
    assert sum(each.lost for each in found.losses.values()) * DAY == pytest.approx(12, rel=1e-4)
    assert 0 < found.losses["Hollow"].share < 1
    assert found.drawdowns["Near"] == pytest.approx(found.drawdown_at(350, 100))
    printed = answers.stage(study.solution("Pumping").run(), study.project, "Pumping").data
    assert printed["outputs"]["drawdown"]["value"] == pytest.approx(found.drawdowns["Near"], abs=1e-4)
    assert printed["outputs"]["spring_loss"]["value"] == pytest.approx(100 * found.losses["Hollow"].share, rel=1e-4)
    assert printed["surroundings"]["losses"]["Hollow"]["runs_dry"] is False


def test_works_that_take_nothing_show_no_drawdown_though_they_change_the_mesh(tmp_path):
    study = Study(hillside(wells=[WELL | {"rate": "0 m³/d", "z": [3, 4]}]), tmp_path)
    found, (x, y) = study.surroundings("Pumping").run(), np.mgrid[5:500:20, 5:200:20]
    assert abs(study.solution().run().water_table(x, y) - found.after.water_table(x, y)).max() > 0.05
    assert abs(found.drawdown_at(x, y)).max() < 1e-3


def test_the_drawdown_round_a_well_on_an_island_is_thiems(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    shore = (200 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()
    data = block([-200, 200], 10, K, y=[-200, 200], outline=shore, confined=True) | {
        "mesh": {"size": [20, 20, 10]},
        "waters": [water("Lake", "side", 40)],
        "wells": [WELL | {"x": 0, "y": 0}, WELL | {"name": "Farm", "x": 50, "y": 0, "rate": "2 m³/d", "natural": True}],
        "stages": [{"name": "Pumping"}],
    }
    found = Study(Project(**data), tmp_path).surroundings("Pumping").run()
    assert found.drawdowns["Farm"] == pytest.approx(12 / DAY / (2 * np.pi * K * 10) * np.log(200 / 50), rel=0.02)


def test_a_cavern_dries_a_spring_and_exceeds_its_limit(tmp_path):
    cavern = {
        "name": "Hall",
        "outline": [[240, -1], [300, -1], [300, 201], [240, 201]],
        "z": [10, 25],
        "natural": False,
    }
    study = Study(hillside(wells=[], caverns=[cavern], limits={"drawdown": 40, "spring_loss": 30}), tmp_path)
    assert "“Hollow” runs dry." in Effects(study.surroundings("Pumping").run()).summary()
    read = outputs(study.solution("Pumping").run())
    exceeded = {limit.column.id: read[limit.column] > limit.value for limit in limits_of(study.project) if limit.value}
    assert exceeded == {"drawdown": False, "spring_loss": True}


def test_the_derivative_of_a_drawdown_follows_both_stages(tmp_path):
    model, probes = FiniteElements(Study(hillside(), tmp_path).context), [Probe("drawdown:Near", "Pumping")]
    low, high = (model.evaluate({"Ground": K * np.exp(step)}, probes) for step in (-0.002, 0.002))
    assert model.jacobian({"Ground": K}, probes, ["Ground"])[0] == pytest.approx((high - low) / 0.004, rel=0.02)


def test_a_transient_stage_is_compared_at_any_time_and_a_wrong_comparison_is_refused(tmp_path):
    run = {"duration": "20 d", "rates": {"Well": [["0 d", "12 m³/d"]]}}
    project = hillside(
        wells=[WELL | {"rate": "0 m³/d"}], stages=[{"name": "Test", "transient": run}], mesh={"size": 60, "refine": 0.5}
    )
    study = Study(project, tmp_path)
    early, late = (study.surroundings("Test", "Test", days * DAY).run().drawdowns["Near"] for days in (2, 20))
    assert 0 < early < late
    with pytest.raises(InputError, match="choose from Natural, Test"):
        study.surroundings("Test", "Flood")
