"""Runs from another solver: from the exported sample, or any table, to an inversion with no site."""

import numpy as np
import pandas as pd
import pytest

from seeplab.exports import to_csv, to_xlsx
from seeplab.site import files
from seeplab.site.imported import ImportedColumn
from seeplab.steps import imported, inversion, records
from seeplab.study import Study
from seeplab.workspace import uploads

GROUPED = "Run;k (cm/s);Lining;Distance (m);Inflow (m³/(m·d));Remark\n" + "".join(
    f"R{run};{run}e-5;{'thin' if run % 2 else 'thick'};{distance};{run + distance},5;ok\n"
    for run in range(1, 7)
    for distance in (10, 20)
)
RUNS = "k (m/s),B1 (m)\n1e-6,9\n2e-6,8\n3e-6,7\n4e-6,6\n"


def other_solver(sand, silt):
    """Stands for COMSOL: two levels that both conductivities move."""
    return 16 + 1.2 * np.log(1e-5 / sand) + 0.2 * np.log(2e-6 / silt), 15 + 0.3 * np.log(1e-5 / sand) + np.log(
        2e-6 / silt
    )


@pytest.mark.parametrize("write", [to_csv, to_xlsx])
def test_an_exported_sample_comes_back_with_its_columns(small_site, tmp_path, write):
    context = Study.open(small_site).context
    cases = imported.blank_results(context)
    cases["B1 (m)"], cases["B2 (m)"] = other_solver(cases["sand (m/s)"], cases["silt (m/s)"])
    uploads.import_results(write(cases), "runs", tmp_path / "runs", known=records.columns(context))
    table = records.table(Study.open(tmp_path / "runs").context).run()
    assert [(each.name, each.unit, each.log, each.bounds) for each in table.factors] == [
        (each.name, each.unit, each.log, each.bounds) for each in records.columns(context)
    ]
    np.testing.assert_allclose(table.frame, cases.drop(columns="Case"), rtol=1e-12)
    assert [each.name for each in table.main_outputs] == ["B1", "B2"] and not table.grouped


def test_an_imported_table_inverts_to_the_hidden_truth_unchecked_by_fe(tmp_path):
    sand, silt = (each.ravel() for each in np.meshgrid(np.geomspace(1e-6, 1e-5, 6), np.geomspace(2e-7, 2e-6, 6)))
    rows = "".join(
        ",".join(map(str, row)) + "\n" for row in zip(100 * sand, silt, *other_solver(sand, silt), strict=True)
    )
    project = uploads.import_results(f"sand (cm/s),silt (m/s),B1 (m),B2 (m)\n{rows}".encode(), "runs.csv", tmp_path)
    levels = dict(zip(("B1", "B2"), other_solver(2e-6, 1.1e-6), strict=True))
    readings = [{"of": name, "value": float(level), "sd": 0.02, "inputs": {}} for name, level in levels.items()]
    files.save(uploads.with_readings(project, readings), tmp_path, project)
    result = inversion.inversion(Study.open(tmp_path).context).run()
    assert {name: each["k"] for name, each in result.as_json()["parameters"].items()} == pytest.approx(
        {"sand": 2e-6, "silt": 1.1e-6}, rel=0.05
    )
    assert not result.fit.checked


def test_groups_categories_and_records_are_told_apart(tmp_path, refused):
    project = uploads.import_results(GROUPED.replace("3e-5;thin", "3e-5;THIN").encode(), "runs.csv", tmp_path)
    assert [(each.name, each.role, each.unit, each.categories) for each in project.records.columns] == [
        ("k", "unknown", "m/s", ()),
        ("Lining", "choice", "", ("thin", "thick")),
        ("Distance", "record", "m", ()),
        ("Inflow", "output", "m³/(m·d)", ()),
    ]
    assert project.records.groups.tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]
    assert project.records.values[2].tolist() == [2e-7, 2, 10, 12.5]

    def saved(**inputs):
        reading = {"of": "Inflow", "value": 14, "sd": 1, "inputs": inputs}
        return files.save(uploads.with_readings(project, [reading]), tmp_path, project)

    refused(lambda: saved(Distance=15), "needs its 'Lining', one of thin, thick")
    refused(lambda: saved(Lining="thick", Distance=99), "needs its 'Distance', from 10 to 20")
    saved(Lining="thick", Distance=15)
    assert records.observations(Study.open(tmp_path).context)[0].inputs == {"Lining": 2, "Distance": 15}


def without_units():
    span, depth, head = np.random.default_rng(4).uniform(10, 90, (3, 30))
    rows = np.column_stack([span, depth, head, head * np.sqrt(span) / 9, head - depth / 4])
    return ("span,depth,head,inflow,pressure\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)).encode()


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ({}, "choice choice choice output output"),
        ({"Depth": "unknown", "span": "unused"}, "unknown choice output output"),
        ({"pressure": "output"}, "choice choice choice choice output"),
    ],
)
def test_columns_without_units_are_guessed_around_the_roles_that_are_stated(tmp_path, roles, expected):
    project = uploads.import_results(without_units(), "runs.csv", tmp_path, roles=roles)
    assert [column.role for column in project.columns] == expected.split()


def test_runs_on_two_sheets_are_asked_about_and_the_choice_is_stored(tmp_path, workbook, refused):
    first, second = ([["k (m/s)", "B1 (m)"], *([i * 1e-6, i / 4 + at] for i in range(1, 6))] for at in (0, 50))
    raw = workbook(Dry=first, Wet=second)
    refused(lambda: uploads.import_results(raw, "runs.xlsx", tmp_path / "asked"), "'Dry'", "'Wet'", "--sheet")
    for sheets, rows in ((["Wet"], second[1:]), (["Dry", "Wet"], first[1:] + second[1:])):
        uploads.import_results(raw, "runs.xlsx", folder := tmp_path / str(len(sheets)), worksheets=sheets)
        np.testing.assert_allclose(files.load(folder).records.values, rows, rtol=1e-12)


def test_an_exported_name_comes_back_without_the_apostrophe_that_guards_it(tmp_path):
    frame = pd.DataFrame({"k (m/s)": np.arange(1, 7) * 1e-6, "Ring": ["-none", "+2 m"] * 3, "=B1 (m)": np.arange(6.0)})
    columns = uploads.import_results(to_csv(frame), "runs.csv", tmp_path).records.columns
    assert [(each.name, each.categories) for each in columns] == [("k", ()), ("Ring", ("-none", "+2 m")), ("=B1", ())]


@pytest.mark.parametrize(
    ("content", "roles", "words"),
    [
        (RUNS.replace("8", ""), {}, "row 3, column 'B1 (m)': the cell has no value"),
        (RUNS.replace("8", "#DIV/0!"), {}, "row 3, column 'B1 (m)': '#DIV/0!' is not a number"),
        (RUNS[:-7], {}, "needs at least 4"),
        (RUNS.partition("\n")[2], {}, "no header row"),
        (RUNS, {"k": "output", "B1": "output"}, "has no input"),
        (RUNS, {"k": "unknown"}, "has no output"),
        (GROUPED, {"Run": "group", "Lining": "group", "k": "unknown", "Inflow": "output"}, "Only one column"),
        (RUNS, {"k": "unknown", "B11": "output"}, "did you mean 'B1'"),
        (GROUPED, {"Run": "group", "Distance": "unknown", "Inflow": "output"}, "the same throughout a case"),
    ],
)
def test_a_refused_table_leaves_nothing_behind(tmp_path, refused, content, roles, words):
    columns = [ImportedColumn(name=name, role=role) for name, role in roles.items()]
    refused(lambda: uploads.import_results(content.encode(), "runs.csv", tmp_path / "new", columns), words)
    assert not list(tmp_path.glob("new/[!.]*"))
