"""A stored file that can be read opens, with what was left out or assumed among the project's warnings."""

import numpy as np
import pytest

from seeplab.readers.layouts import BOREHOLES
from seeplab.review import project_warnings
from seeplab.site import files
from seeplab.workspace import archives, repair, uploads

HOLES = ["name", "x", "y", "level"]


@pytest.fixture
def naming(small_site):
    """naming(boreholes=content) makes the small site name such a file, unchecked, and gives its folder."""

    def write(**tables):
        data = files.read_data(small_site)
        files.save_data(data | {kind: [] for kind in tables}, small_site, files.load(small_site))
        file = files.project_file(small_site)
        text = file.read_text()
        for kind, content in tables.items():
            (file.parent / f"{kind}.dat").write_bytes(content.encode() if isinstance(content, str) else content)
            text = f'{kind} = "{kind}.dat"\n' + text.replace(f"{kind} = []", "")
        file.write_text(text)
        return file.parent

    return write


def levels(project):
    return [hole.measured for hole in project.boreholes]


@pytest.mark.parametrize("second", [[HOLES, ["B1", 12, 8, 21]], [HOLES, ["C1", 9000, 8, "tbc"]]])
def test_a_second_sheet_is_left_out_and_named(naming, workbook, second):
    project = files.load(naming(boreholes=workbook(Spring=[HOLES, ["B1", 12, 8, 20]], Autumn=second)))
    assert levels(project) == [20]
    assert "from sheet 'Spring' alone, which leaves out sheet 'Autumn'" in project_warnings(project)[0]


def test_choosing_a_sheet_in_an_upload_ends_the_warning(naming, workbook):
    raw = workbook(Spring=[HOLES, ["B1", 12, 8, 20]], Autumn=[HOLES, ["B1", 12, 8, 21]])
    base = files.load(folder := naming(boreholes=raw))
    sheet = BOREHOLES.sheet(raw, "holes.xlsx")
    uploads.apply(uploads.table_change(folder, base, "boreholes", raw, sheet, BOREHOLES.mapping(sheet)), folder, base)
    assert files.load(folder) == base and base.caveats and not files.load(folder).caveats


@pytest.mark.parametrize(
    ("header", "level", "said"),
    [
        ("name,Easting (mE),Northing (mN),Level (mOD)", 20, ""),
        ("name,X (UTM),y,GWL (m a.s.l.)", 20, ""),
        ("name,x,y,level (corrected)", 20, "'level (corrected)' in boreholes.dat are taken to be in metres"),
        ("name,x,y,Static water level", 20, "taken as an elevation"),
        ("name,X坐标,Y坐标,level", 20, "taken as the easting"),
        ("name,x,y,Standing water level (mAOD)", None, "no water levels, though it has 'Standing"),
        ("name,x,y,head_kPa", None, "no water levels, though it has 'head_kPa'"),
        ("name,x,y,Standpipe depth (m)", None, ""),
    ],
)
def test_a_header_is_read_as_it_stands_and_any_doubt_is_said(naming, header, level, said):
    project = files.load(folder := naming(boreholes=f"{header},Driller\nB1,12,8,20,Ames\n"))
    assert (project.boreholes[0].x, levels(project)) == (12, [level])
    assert [said in each for each in project.caveats] == [True] * bool(said)
    assert archives.pack(folder)


def test_a_column_in_another_unit_does_not_rival_the_plain_one(naming):
    assert levels(files.load(naming(boreholes="name,x,x_usft,y,level,level_kPa\nB1,12,39,8,20,55\n"))) == [20]


def test_an_edit_leaves_a_table_with_a_caveat_in_its_file(naming):
    base = files.load(folder := naming(boreholes="name,x,y,level (corrected)\nB1,12,8,20\n"))
    assert files.save(base.model_copy(update={"name": "Renamed"}), folder, base).caveats == base.caveats
    assert files.read_data(folder)["boreholes"] == "boreholes.dat"


def test_elevations_that_overlap_keep_their_lengths(read):
    (log,) = read("logs", "name,material,top,bottom\nB1,soil,100,98\nB1,grout,98.01,95\nB1,rock,95,80\n")
    assert log.thickness == {"soil": 2, "grout": 3.01} and "up to 0.01 m lower" in log.caveat


def test_faulty_files_are_replaced_one_after_another(naming, refused):
    folder = naming(boreholes="name,x,y,level (kPa)\nB1,12,8,20\n", readings="of,level (psi)\nB1,20\n")
    before = files.read_text(folder)
    refused(lambda: repair.replace(folder, "boreholes.dat", "new.csv", b"name,x\nB1,12\n"), "no column 'y'")
    assert files.read_text(folder) == before and not (folder / "new.csv").exists()
    for kind, content in (("boreholes", b"name,x,y,level\nB1,12,8,19\n"), ("readings", b"of,level\nB1,18\n")):
        assert repair.faulty_file(folder) == f"{kind}.dat"
        repair.replace(folder, f"{kind}.dat", "new.csv", content)
    project = files.load(folder)
    assert (levels(project), project.readings[0].level, repair.faulty_file(folder)) == ([19], 18, None)
    assert repair.stored_file(folder, "boreholes.dat")


def test_the_projects_screen_takes_the_corrected_file(screen, naming):
    at = screen("projects", naming(boreholes="name,x,y,level (kPa)\nB1,12,8,20\n"))
    assert "'kPa' is not a length" in at.error[0].value
    at.file_uploader[0].set_value(("holes.csv", b"name,x,y,level\nB1,12,8,19\n", "text/csv"))
    assert not at.run().error and "1 borehole" in at.main.markdown[0].value


def test_a_hole_without_a_position_is_refused_with_the_way_to_leave_it_out(naming, refused):
    folder = naming(boreholes="name,x,y\nB1,12,8\nTP1,,\n")
    refused(lambda: files.load(folder), "row 3", "can leave out the rows of TP1")


def test_a_terrain_in_other_coordinates_gives_a_new_project_and_leaves_the_old(screen, small_site):
    path = uploads.new_project("valley", "Beck")
    points = np.loadtxt(terrain := path / "template-terrain.xyz") + np.array([350_000, 510_000, 0])
    terrain.write_text("lon,lat,z\n107.1,29.1,900\n")
    before, at = files.read_text(path), screen("projects", path)
    moved = "\n".join(" ".join(map(str, point)) for point in points)
    at.file_uploader[0].set_value(("grid.xyz", moved.encode(), "text/plain"))
    assert "does not stand on this terrain" in at.run().warning[0].value
    next(button for button in at.button if "on this terrain" in button.label).click()
    assert not at.run().error and files.read_text(path) == before
    made = at.session_state["tab"].opened.project
    assert made.name == "Beck (new terrain)" and made.domain.ground.x[0] == 350_000
