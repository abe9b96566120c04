import json
import math
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from seeplab.errors import SolveError
from seeplab.readers.dxf import read_dxf
from seeplab.study import Study

STRIP = """
[domain]
x = [0, 10]
y = [0, 1]
bottom = 0
ground = 10
[mesh]
size = 1
[materials.fill]
k = "1e-5 m/s"
specific_yield = 0.2
[[layers]]
material = "fill"
[[waters]]
name = "reservoir"
face = "xmin"
level = 10
[[waters]]
name = "tail"
face = "xmax"
level = 2
[[boreholes]]
name = "Low"
x = 5
y = 0.5
z = 1
[[boreholes]]
name = "High"
x = 9
y = 0.5
z = 9.5
[[stages]]
name = "Half"
levels = { reservoir = 6 }
[[stages]]
name = "Filling"
transient = { duration = "1 d", initial = 2 }
"""


@pytest.fixture
def strip(tmp_path):
    (tmp_path / "dam.toml").write_text(STRIP)
    return tmp_path / "dam.toml"


def edit(folder, old, new):
    file = folder / "project.toml"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(("stage", "level"), [("Natural", 10), ("Half", 6)])
def test_solve_gives_the_closed_form_flow_through_a_dam(as_json, seeplab, strip, stage, level):
    found = as_json("solve", strip, "--stage", stage)
    assert found["flows"]["reservoir"] == pytest.approx(1e-5 * (level**2 - 2**2) / 20, rel=0.01)
    assert set(found["flows"]) == {"reservoir", "tail", "recharge", "seepage"}
    assert found["nodes"] > 200
    assert found["balance_error"] < 1e-4
    assert 2 < found["levels"]["Low"] < level
    assert found["levels"]["High"] is None
    assert "dry" in seeplab("solve", strip, "--stage", stage).out


def test_a_transient_stage_gives_its_history(as_json, strip):
    found = as_json("solve", strip, "--stage", "Filling")
    history = found["history"]
    assert (history["times"][0], history["times"][-1]) == (0, 86400)
    assert history["levels"]["Low"][0] < history["levels"]["Low"][-1] == found["levels"]["Low"]
    assert found["flows"]["storage"] < 0 < found["flows"]["reservoir"]
    assert found["balance_error"] < 1e-3


def test_mesh_check_uses_three_meshes(as_json, seeplab, strip):
    coarse, middle, fine = as_json("mesh-check", strip)["nodes"]
    assert coarse < middle < fine
    assert "estimated error" in seeplab("mesh-check", strip).out


@pytest.mark.parametrize(
    ("command", "absent"),
    [("--help", "numpy pydantic streamlit"), ("solve", "pandas joblib sklearn streamlit altair scipy.stats pyvista")],
)
def test_quick_commands_import_nothing_heavy(strip, empty_cache, command, absent):
    arguments = [sys.executable, "-X", "importtime", "-m", "seeplab", command, strip]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & set(absent.split())


def test_a_sweep_solves_only_what_a_change_affects(as_json, small_site, empty_cache):
    def counts():
        found = as_json("sweep", small_site)
        return found["rows"], found["solved"], found["cached"]

    assert counts() == (9, 9, 0)
    edit(small_site, "Small site", "Renamed")
    edit(small_site, "measured = 20.1", "measured = 21")
    assert counts() == (9, 0, 9)
    edit(small_site, "levels = 3", "levels = 3\nextra = 2")
    assert counts() == (11, 2, 9)
    edit(small_site, "level = 15", "level = 14")
    assert counts() == (11, 11, 0)


def test_after_a_kill_and_a_truncated_entry_only_missing_runs_are_redone(as_json, small_site, empty_cache, tmp_path):
    edit(small_site, "levels = 3", "levels = 11")
    with subprocess.Popen([sys.executable, "-m", "seeplab", "sweep", small_site], stderr=subprocess.DEVNULL) as sweep:
        while sweep.poll() is None and len(list(empty_cache.glob("*.seeplab"))) < 12:
            time.sleep(0.005)
        sweep.kill()
    study = Study.open(small_site)
    kept = sum(study.cached_cases())
    assert 0 < kept < 121
    for entry in sorted(empty_cache.glob("*.seeplab"), key=os.path.getmtime)[:3]:
        entry.write_bytes(entry.read_bytes()[:-9])
    whole = sum(study.cached_cases())
    assert kept - 3 <= whole < kept
    assert as_json("sweep", small_site)["solved"] == 121 - whole
    expected = Study.open(small_site, tmp_path / "fresh").table().run().frame
    assert study.table().run().frame.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4, abs=1e-6)


def test_two_processes_share_one_cache(as_json, small_site, empty_cache):
    command = [sys.executable, "-m", "seeplab", "sweep", small_site, "--json"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"SEEPLAB_WORKERS": "1"}) for _ in "ab"]
    assert [json.loads(process.communicate()[0])["rows"] for process in both] == [9, 9]
    assert as_json("sweep", small_site)["cached"] == 9
    assert all(Study.open(small_site).context.store.get(entry.stem) is not None for entry in empty_cache.iterdir())


def test_a_study_recovers_the_conductivities_behind_its_readings(as_json, seeplab, small_site):
    # The inversion corrects for its mesh, so true readings must come from a finer one.
    edit(small_site, "size = [10, 10, 5]", "size = [0.5, 20, 0.5]")
    truth = as_json("solve", small_site)
    edit(small_site, "size = [0.5, 20, 0.5]", "size = [2.5, 20, 1.5]")
    levels, flow = truth["levels"], -truth["flows"]["East river"]
    # The two levels say nearly the same thing, so it takes a flow to tell the sand from the silt.
    reading = f'[[readings]]\nof = "East river"\nflow = "{flow} m3/s"\nflow_sd = "{flow / 500} m3/s"\n'
    edit(small_site, "[sample]", f"{reading}[sample]")
    edit(small_site, "measured = 20.1", f"measured = {levels['B1']}\nsd = 0.01")
    edit(small_site, "measured = 18.5", f"measured = {levels['B2']}\nsd = 0.01")
    edit(small_site, 'k = "3e-6 m/s"', 'k = "9e-6 m/s"')
    found = as_json("study", small_site)
    assert list(found) == ["sweep", "compare", "invert", "sensitivity", "solve"]
    assert found["solve"]["levels"] == pytest.approx(levels, abs=0.05)
    assert as_json("solve", small_site, "--calibrated")["levels"] == found["solve"]["levels"]

    models = as_json("compare", small_site)["models"]
    assert {"RF", "CART", "BP", "SVR", "XGBoost", "CatBoost", "GP"} == set(models)
    assert all(math.isfinite(scores[name]) for scores in models.values() for name in ("r2", "rmse", "mae", "mape"))
    inverted = as_json("invert", small_site)
    assert inverted["max_error"] < 0.05
    for material, k in {"sand": 3e-6, "silt": 6e-7}.items():
        estimate = inverted["parameters"][material]
        assert estimate["low"] < k < estimate["high"]
        assert estimate["k"] == pytest.approx(k, rel=0.1)
        assert estimate["identifiable"] is True
    for command in ("study", "compare", "invert", "effects"):
        assert seeplab(command, small_site).code == 0


def test_a_sample_goes_to_another_solver_and_its_results_come_back(as_json, small_site, tmp_path):
    as_json("export", small_site, "sample", "-o", tmp_path / "sample.csv")
    runs = pd.read_csv(tmp_path / "sample.csv")
    assert list(runs) == ["Case", "sand (m/s)", "silt (m/s)"]
    runs.assign(**{"Head (m)": np.log10(runs["silt (m/s)"])}).to_csv(tmp_path / "runs.csv", index=False)
    made = as_json("import", tmp_path / "runs.csv", tmp_path / "other", "--like", small_site)
    assert made["columns"] == {"Case": "group", "sand": "unknown", "silt": "unknown", "Head": "output"}
    assert as_json("effects", tmp_path / "other")["factors"]["silt"]["share"] == pytest.approx(1)


def test_the_table_and_a_field_are_exported(as_json, small_site, tmp_path):
    import pyvista

    as_json("export", small_site, "table", "-o", tmp_path / "table.xlsx")
    as_json("export", small_site, "field", "-o", tmp_path / "field.vtu")
    as_json("export", small_site, "contours", "-o", tmp_path / "heads.dxf")
    assert len(read_dxf((tmp_path / "heads.dxf").read_bytes(), "heads.dxf").layers["Head contours"]) > 5
    assert pd.read_excel(tmp_path / "table.xlsx")["B1 (m)"].between(15, 30).sum() == 9
    assert pyvista.read(tmp_path / "field.vtu").n_points == as_json("solve", small_site)["nodes"]


def test_init_copies_an_example_and_overwrites_nothing(seeplab, tmp_path):
    assert seeplab("init", tmp_path / "new", "--example", "tunnel").code == 0
    assert seeplab("init", tmp_path / "new", "--example", "reservoir").code == 2
    assert Study.open(tmp_path / "new").project.tunnel is not None


def test_the_cache_is_shown_limited_and_cleared(as_json, strip, empty_cache):
    as_json("solve", strip)
    shown = as_json("cache", "--limit", 2)
    assert (shown["folder"], shown["limit"], shown["size"] > 0) == (str(empty_cache), 2e9, True)
    assert as_json("cache", "--clear") == shown | {"size": 0}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("solve nowhere", "no project at"),
        ("nowhere", "no project at"),
        ("solve dam.toml --stage Flood", "choose from Natural, Half"),
        ("sweep dam.toml", "no factor"),
        ("invert dam.toml", "factor|unknown"),
        ("init new --example lake", "choose from reservoir"),
        ("effects small --output B3", "no output 'B3'"),
        ("invert small --optimizer Ants", "Ants"),
        ("tune small --candidates 1", "candidates"),
        ("report small -o nowhere/report.html", "cannot be written"),
        ("export small sample -o dam.toml/sample.csv", "cannot be written"),
        ("export small table -o table.doc", "csv"),
        ("export small field -o field.csv", "vtu"),
        ("export small contours -o heads.shp", "geojson"),
        ("import nothing.csv new", "nothing.csv"),
        ("cache --limit -1", "cache limit"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(seeplab, strip, small_site, monkeypatch, arguments, words):
    monkeypatch.chdir(strip.parent)
    result = seeplab(*arguments.split(), *(["--json"] if " " in arguments else []))
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert any(word in result.err for word in words.split("|"))


@pytest.mark.parametrize("error", [SolveError("It did not converge."), MemoryError(), ZeroDivisionError()])
def test_a_failed_solve_exits_with_1_and_one_line(seeplab, strip, empty_cache, monkeypatch, error):
    def fail(*_):
        print("a library's chatter")
        raise error

    monkeypatch.setattr("seeplab.steps.solving.solve_warm", fail)
    result = seeplab("solve", strip, "--json")
    assert (result.code, result.out) == (1, "")
    assert result.err.splitlines()[1].startswith("seeplab: ")


@pytest.mark.parametrize(("error", "code"), [(0.01, 0), (0.5, 1)])
def test_verify_exits_with_1_if_a_case_is_missed(seeplab, monkeypatch, error, code):
    case = {"name": "Strip", "error": error, "tolerance": 0.1, "passed": not code}
    monkeypatch.setattr("seeplab.verification.run.verify", lambda workers, progress: [SimpleNamespace(**case)])
    result = seeplab("verify", "--json")
    assert (result.code, json.loads(result.out)["cases"]) == (code, [case])
