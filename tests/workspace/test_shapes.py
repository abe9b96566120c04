"""Passing between the alternative shapes of a part, in a draft."""

from itertools import permutations

import numpy as np
import pytest

from seeplab.errors import InputError
from seeplab.figures.framing import focus
from seeplab.site import files, layout
from seeplab.site.factors import factors
from seeplab.site.grout import grout_at
from seeplab.site.project import Project
from seeplab.site.targets import value_at, with_value
from seeplab.workspace import fitting, library, names
from seeplab.workspace.draft import Draft, key_at
from seeplab.workspace.new_entries import new_entry
from seeplab.workspace.opened import OpenProject, duplicate
from seeplab.workspace.schema import keys
from seeplab.workspace.shapes import ALTERNATIVES
from seeplab.workspace.typed import from_text

PARTS = {key.model.__name__: part for part, key in reversed(keys(Project).items()) if key.model}
CHOICES = [(PARTS[owner], choice) for owner, own in ALTERNATIVES.items() if owner in PARTS for choice in own]
PICKS = b"x,y,z\n0,0,850\n900,0,830\n0,600,860\n"


def address_in(draft, part):
    if keys(Project)[part].kind == "group":
        if draft.get((part,)) is None:
            draft.set((part,), new_entry(part, draft.valid, focus(draft.valid)))
        return (part,)
    if not draft.entries(part):
        draft.add(part, new_entry(part, draft.valid, focus(draft.valid)))
    return part, draft.entries(part)[0]


def reshaped(draft, part, title):
    address = address_in(draft, part)
    [(choice, shape)] = [(c, s) for own, c in CHOICES if own == part for s in c.shapes if s.title == title]
    draft.reshape(address, choice, shape)
    return address


@pytest.fixture
def draft(coarse):
    folder = coarse("reservoir")
    return Draft(files.load(folder), folder)


@pytest.mark.parametrize(("part", "choice"), CHOICES, ids=[f"{part}: {choice.label}" for part, choice in CHOICES])
def test_each_shape_starts_valid_from_each_other_and_offers_factors_that_exist(draft, part, choice):
    address = address_in(draft, part)
    if part == "waters":  # One on the ground can have no depth.
        address = part, draft.add(part, new_entry(part, draft.valid, focus(draft.valid)))
    shapes = [each for each in choice.shapes if each.start and "logs" not in each.title]
    for shape in (each for pair in permutations(shapes, 2) for each in pair):
        if choice.shape_of(draft.get(address)) is not shape:
            draft.reshape(address, choice, shape)
            assert draft.error is None and choice.shape_of(draft.get(address)) is shape
            assert isinstance(draft.changes(), list)
        for target in names.options(draft.data, key_at(("factors", "", "target"))):
            if target.startswith(part):
                assert value_at(with_value(draft.valid, target, 7), target) == pytest.approx(7), target


def test_a_more_general_shape_starts_as_the_same_ground(draft):
    address_in(draft, "zones"), address_in(draft, "faults")
    domain, before = draft.valid.domain, draft.valid
    for part, title in (
        ("zones", "A polygon in section"),
        ("faults", "Dip direction from north"),
        ("dam", "Along an axis"),
        ("dam", "A polygon"),
        ("curtains", "Along a line"),
        ("curtains", "Elevations"),
        ("domain", "A polygon"),
    ):
        reshaped(draft, part, title)
    low, high = np.transpose([domain.x, domain.y, (domain.bottom, 1000)])
    points = np.random.default_rng(0).uniform(low, high, (50_000, 3))
    assert draft.error is None
    for at in (layout.material_at, grout_at, layout.in_ground):
        assert (at(draft.valid, points) != at(before, points)).mean() < 1e-4


@pytest.mark.parametrize("spelt_out", [False, True])
def test_the_ranges_of_an_outline_follow_it_through_a_save(small_site, spelt_out):
    data = files.read_data(small_site)
    (x0, x1), (y0, y1) = (data["domain"][key] if spelt_out else data["domain"].pop(key) for key in "xy")
    data["domain"]["outline"] = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
    files.save_data(data, small_site, files.load(small_site))
    opened = OpenProject(small_site)
    with opened.editing() as draft:
        draft.set(("domain", "outline"), [[x0, y0], [x1, y0], [x1, y1 + 9], [x0, y1]])
    opened.save_draft()
    assert files.load(small_site).domain.y == (y0, y1 + 9) and "y" not in files.read_data(small_site)["domain"]


def test_a_base_goes_with_its_place_when_layers_are_moved_or_removed(draft):
    reshaped(draft, "layers", "A dipping plane")
    while len(layers := draft.entries("layers")) > 2:
        draft.remove("layers", layers[-2])
    plane = draft.get(("layers", layers[0], "base"))
    draft.move_up("layers", layers[1])
    assert draft.error is None and draft.get(("layers", layers[1], "base")) == plane
    draft.remove("layers", layers[0])
    assert draft.error is None and draft.valid.layers[0].base is None


def test_an_uploaded_base_goes_to_a_copy_of_an_example_and_a_refused_one_leaves_nothing():
    opened = OpenProject(library.examples()["reservoir"])
    address = ("layers", opened.draft().entries("layers")[0], "base")
    with pytest.raises(InputError, match="far from the domain"):
        opened.attach(address, "picks.csv", b"x,y,z\n500000,4000000,3\n")
    assert not library.projects()
    opened.attach(address, "Rock head.csv", PICKS)
    assert OpenProject(duplicate(opened.path)).draft().error is None
    opened.save_draft()
    saved = files.load(opened.path)
    assert not library.is_example(opened.path) and saved.layers[0].base.name == "rock-head.csv"
    assert "layers.0.offset" in names.options(opened.draft().data, key_at(("factors", "", "target")))


def test_a_site_laid_out_afresh_keeps_the_bases_that_are_surveyed(draft):
    (draft.folder / "picks.csv").write_bytes(PICKS)
    data = files.read_data(draft.folder)
    material = data["layers"][0]["material"]
    data["layers"][:-1] = [{"material": material, "base": base} for base in ("picks.csv", [[0, 800], [900, 790]])]
    data["materials"][material]["decay"] = 0.01
    data["factors"] = [{"name": "Decay", "target": f"materials.{material}.decay", "range": [0, 0.02]}]
    project = files.save_data(data, draft.folder, draft.saved)
    assert factors(project)[-1].column.unit == "1/m"
    surveyed, drawn, _ = fitting.fitted(draft.folder, project, project.domain.ground, 90).project.layers
    assert surveyed.base == project.layers[0].base and drawn.base is None and drawn.thickness > 0


@pytest.mark.parametrize(
    "text", ["x\tz\n0\t896\n450\t890", "0 896\n450  890", "0;896\n450;890", "x, z\n0, 896\n450, 890"]
)
def test_points_can_be_pasted_with_their_headers_or_other_separators(text):
    assert from_text(text, frozenset({2})) == [[0, 896], [450, 890]]
