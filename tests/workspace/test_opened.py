"""An open project's draft and history, and the bin."""

import stat

import pytest

from seeplab.errors import InputError
from seeplab.readers.layouts import BOREHOLES
from seeplab.site import files
from seeplab.site.files import ConflictError
from seeplab.workspace import history, library, opened, projects, uploads
from seeplab.workspace.opened import OpenProject


def set_k(project, value="5e-6 m/s"):
    with project.editing() as draft:
        draft.set(("materials", draft.entries("materials")[0], "k"), value)


def drafted_k(path):
    return next(iter(OpenProject(path).draft().valid.materials.values())).k


def upload_boreholes(project, raw=b"name,x,y,measured\nP7,50,5,19\n"):
    sheet = BOREHOLES.sheet(raw, "holes.csv")
    mapping = BOREHOLES.mapping(sheet, project.project.domain)
    return project.apply(uploads.table_change(project.path, project.project, "boreholes", raw, sheet, mapping))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(small_site):
    return OpenProject(library.duplicate(small_site, "Mine"))


def test_an_edit_is_found_again_after_a_restart_and_only_a_save_writes_it(project):
    set_k(project)
    again = OpenProject(project.path)
    assert again.pending() and opened.has_draft(project.path)
    assert files.load(project.path).materials["sand"].k == 3e-6
    assert again.save_draft().changes == ["material sand: k from 3e-06 m/s to 5e-06 m/s"]
    assert files.load(project.path).materials["sand"].k == 5e-6
    assert not again.pending() and not opened.has_draft(project.path)
    assert project.save_draft() is None


def test_a_wrong_edit_is_kept_as_typed_and_never_saved(project):
    set_k(project, "fast")
    again = OpenProject(project.path)
    assert again.draft().get(again.draft().fault) == "fast"
    with pytest.raises(InputError, match="Nothing was saved"):
        again.save_draft()
    assert again.pending() and not again.versions()


def test_an_edit_outlasts_an_upload_a_copy_and_a_change_by_another_program(project):
    set_k(project)
    upload_boreholes(project)
    file = project.folder / "project.toml"
    file.write_text(file.read_text().replace("sand", "gravel"))
    for path in (project.path, opened.duplicate(project.path)):
        draft = OpenProject(path).draft()
        assert [hole.name for hole in draft.valid.boreholes] == ["P7"]
        assert draft.changes() == ["material gravel: k from 3e-06 m/s to 5e-06 m/s"]


def test_two_tabs_edit_one_draft(project):
    other = OpenProject(project.path)
    set_k(project)
    with other.editing() as draft:
        draft.remove("boreholes", draft.entries("boreholes")[0])
    project.save_draft()
    saved = files.load(project.path)
    assert (saved.materials["sand"].k, len(saved.boreholes)) == (5e-6, 1)


def test_a_tab_that_is_behind_cannot_overwrite_a_save(project):
    behind = OpenProject(project.path)
    project.rename("Ahead")
    with pytest.raises(ConflictError):
        behind.save(behind.project.with_values({"materials.sand.k": 4e-6}))
    assert files.load(project.path) == project.project


def test_a_discarded_edit_can_be_made_again(project):
    set_k(project)
    with project.editing() as draft:
        dropped = draft.discard()
    assert not project.pending()
    with project.editing() as draft:
        draft.redo(dropped)
    assert drafted_k(project.path) == 5e-6


def test_a_damaged_draft_does_not_keep_the_project_shut(project):
    set_k(project)
    [file] = project.folder.rglob("draft.json")
    assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    file.write_text('{"base": 1')
    assert drafted_k(project.path) == 3e-6


def test_each_change_to_an_example_goes_to_one_copy_with_a_name_of_its_own():
    example = library.examples()["reservoir"]
    before, first, second = contents(example), OpenProject(example), OpenProject(example)
    set_k(first)
    assert drafted_k(example) == 5e-6
    for each in (first, first, second):
        each.save(each.project.model_copy(update={"description": f"{each.project.description} More."}))
    name = files.load(example).name
    assert {each.name for each in library.projects()} == {f"{name} (copy)", f"{name} (copy) 2"}
    assert first.pending() and not second.pending() and not opened.has_draft(example)
    assert contents(example) == before


def test_an_upload_to_an_example_goes_to_a_copy_and_a_refused_change_makes_none():
    project = OpenProject(library.examples()["embankment"])
    with pytest.raises(InputError):
        project.save(project.project.model_copy(update={"layers": ()}))
    assert not library.projects()
    upload_boreholes(project, b"name,x,y\nP7,50,0.5\n")
    assert [each.folder for each in library.projects()] == [project.folder]
    assert files.load(project.path).boreholes[0].name == "P7"


def test_uploads_and_saves_are_undone_to_the_letter(project):
    texts = [files.read_text(project.path)]
    first = upload_boreholes(project)
    assert first.changes == ["borehole B1 removed", "borehole B2 removed", "borehole P7 added"]
    texts.append(files.read_text(project.path))
    second = upload_boreholes(project, b"name,x,y,measured\nP8,60,5,18\n")
    with pytest.raises(ConflictError, match="changed again"):
        project.undo(first)
    project.undo(second)
    assert (files.read_text(project.path), project.project.boreholes[0].name) == (texts[1], "P7")
    undone = OpenProject(project.path).restore(first)
    assert files.read_text(project.path) == texts[0]
    assert undone.text == texts[1]


def test_a_material_is_still_itself_when_its_new_name_and_value_are_undone(project):
    set_k(project)
    with project.editing() as draft:
        material = ("materials", draft.entries("materials")[0])
        draft.set((*material, "name"), "gravel")
    saved = project.save_draft()
    with project.editing() as draft:
        draft.set((*material, "specific_yield"), 0.125)
    undone = project.undo(saved)
    assert undone.changes == ["material gravel renamed sand", "material sand: k from 5e-06 m/s to 3e-06 m/s"]
    materials = project.draft().valid.materials
    assert (list(materials), materials["sand"].k, materials["sand"].specific_yield) == (["sand", "silt"], 3e-6, 0.125)


def test_the_history_keeps_the_latest_versions(project, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    for name in "ABC":
        project.rename(name)
    assert [each.changes for each in project.versions()] == [["name from B to C"], ["name from A to B"]]


@pytest.mark.parametrize(("name", "reason"), [(" ", "empty"), ("Mine (copy)", "Another of your projects")])
def test_a_project_cannot_take_no_name_or_anothers(project, name, reason):
    opened.duplicate(project.path)
    with pytest.raises(InputError, match=reason):
        project.rename(name)


def test_a_deleted_project_comes_back_whole_even_if_its_folder_is_taken(project, small_site):
    project.rename("Renamed")
    set_k(project)
    deleted = projects.delete(project.path)
    assert not library.projects() and [each.name for each in projects.deleted()] == ["Renamed"]
    with pytest.raises(InputError, match="no project"):
        set_k(project)
    assert library.duplicate(small_site, "Mine") == project.folder
    back = OpenProject(projects.restore(deleted))
    assert (back.project.name, back.pending(), len(back.versions())) == ("Renamed", True, 1)
    assert len(library.projects()) == 2 and not projects.deleted()


def test_only_the_users_own_projects_can_be_deleted_and_erasing_is_final(project, small_site, home):
    for other in (small_site, library.examples()["tunnel"]):
        assert not projects.can_delete(other)
    with pytest.raises(InputError, match="not among your projects"):
        projects.delete(small_site)
    projects.erase(projects.delete(project.path))
    assert not list(home.rglob("project.toml"))
