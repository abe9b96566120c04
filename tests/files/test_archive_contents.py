"""An archive gives the same project, and nothing else that its files held."""

import io
import zipfile

from openpyxl import Workbook

from seeplab.site import files
from seeplab.workspace import archives, uploads


def workbook_with_a_hidden_sheet(**tabs):
    book, buffer = Workbook(), io.BytesIO()
    for title, rows in (tabs | {"Fees": [["Rate", "Private"], [90, "Private"]]}).items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    book["Fees"].sheet_state = "hidden"
    book.save(buffer)
    return buffer.getvalue()


def members(raw):
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_only_the_columns_that_are_read_leave_a_workbook(small_site):
    holes = [["Borehole", "Easting", "Northing", "Owner", "Water level (ft)"]]
    holes += [["B1", 35, 10, "Private", 66], ["-B2", 75, 10, "Private", "dry"]]
    series = [["Date", "Level (m)", "Remark"], ["2024-03-01", 20.1234567891, "Private"]]
    ground = [["Surveyor", "x", "y", "z"], *(["Private", x, y, 30 + x / 50] for x in (0, 100) for y in (0, 20))]
    (small_site / "site.xlsx").write_bytes(workbook_with_a_hidden_sheet(Boreholes=holes, B1=series))
    (small_site / "survey.xlsx").write_bytes(workbook_with_a_hidden_sheet(Points=ground))
    (small_site / "logs.csv").write_text("name,driller,sand (m)\nB1,Private,12\n")
    data = files.read_data(small_site) | {"boreholes": "site.xlsx", "readings": "site.xlsx", "logs": "logs.csv"}
    data["domain"]["ground"], data["layers"] = "survey.xlsx", [{"material": "sand"}, {"material": "silt"}]
    project = files.save_data(data, small_site, files.load(small_site))

    packed = archives.pack(small_site)
    assert set(members(packed)) == {"project.toml", "site.csv", "site-2.csv", "survey.csv", "logs.csv"}
    assert not any(b"Private" in contents for contents in members(packed).values())
    assert members(packed)["project.toml"].startswith(b"# Synthetic")
    sent = files.load(archives.unpack(packed))
    assert (sent.boreholes, sent.logs, sent.readings) == (project.boreholes, project.logs, project.readings)
    assert (sent.domain.ground.z == project.domain.ground.z).all()


def test_imported_runs_go_without_their_unused_columns(tmp_path):
    runs = [["k (m/s)", "Cost", "Head (m)"], *([10.0**-i, "Private", i / 3] for i in range(4, 10))]
    raw = workbook_with_a_hidden_sheet(Runs=runs)
    project = uploads.import_results(raw, "runs.xlsx", tmp_path / "runs", roles={"Cost": "unused"})
    packed = archives.pack(tmp_path / "runs")
    assert members(packed)["runs.csv"].decode("utf-8-sig").startswith("k (m/s),Head (m)\r\n")
    assert files.load(archives.unpack(packed)).records == project.records


def test_a_table_with_nothing_else_in_it_goes_as_it_is(stored):
    (stored / "readings.csv").write_text("# Synthetic\nof,level\nB1,93\n")
    assert members(archives.pack(stored))["readings.csv"] == (stored / "readings.csv").read_bytes()
