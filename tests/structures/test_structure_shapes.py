"""The shapes that dams, curtains and drains take, the water that they hold, and their numbers as factors."""

import numpy as np
import pytest
from pydantic import ValidationError

from seeplab.errors import InputError
from seeplab.review import project_warnings
from seeplab.site import alignments, layout
from seeplab.site.factors import factors
from seeplab.site.targets import value_at
from seeplab.verification.problem import water
from tests.structures.dam_sites import ARCH, GRAVITY_SECTION, SQUARE, curtain, dammed, flat, project, site, turned

ACROSS = [[4, -50], [4, 50]]
DRAINS = {"name": "Row", "line": [[9, -20], [9, 20]], "spacing": 10, "radius": 0.05, "bottom": 10, "level": 20}
LAKE = {"waters": [water("Lake", "ground", 23)]}
OVERHANGING = [[0, 20], [-3, 28], [1, 40], [9, 40], [6, 30], [8, 20]]


def wall(data):
    built = site(data)
    return alignments.curtain_wall(built, built.curtains[0])


def levels(data, *points):
    return np.nan_to_num(layout.open_water(site(data), *np.transpose(points)), nan=-1).tolist()


def test_an_axis_and_a_section_give_the_same_dam_as_x_and_four_numbers():
    section = [[0, 20], [0, 40], [4, 40], [4, 35], [16, 20]]
    x, y = np.random.default_rng(1).uniform([-5, -50], [25, 50], (500, 2)).T
    plain, drawn = site(dammed(x=0, embedment=2)), site(dammed(axis=[[0, -50], [0, 50]], section=section, embedment=2))
    assert layout.surface(drawn, x, y) == pytest.approx(layout.surface(plain, x, y))
    assert layout.surface(plain, [-1, 2, 8, 17], 0).tolist() == [20, 40, 30, 20]


@pytest.mark.parametrize("line", [ACROSS, ACROSS[::-1]])
def test_a_curtain_under_a_dam_leans_upstream_whichever_way_it_is_drawn(line):
    solid = wall(dammed(x=0) | {"curtains": [curtain(line=line, inclination=45)]}).solid
    assert solid.contains(np.array([[4, 0, 20], [-4, 0, 12], [12, 0, 12], [-8, 0, 8.0]])).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("line", [SQUARE, SQUARE[::-1]])
def test_a_ring_leans_outwards_whichever_way_it_is_drawn(line):
    solid = wall(flat() | LAKE | {"curtains": [curtain(line=line, inclination=45)]}).solid
    assert solid.contains(np.array([[15, 0, 15], [0, -15, 15], [5, 0, 15.0]])).tolist() == [1, 1, 0]


def test_a_bottom_and_a_reach_count_from_the_start_of_the_line_as_drawn():
    keys = {"line": [[4, 20], [4, -20]], "bottom": [[0, 15], [10, 5], [30, 5], [30, 12], [40, 12]], "reach": [5, 0]}
    found = wall(dammed(x=0) | {"curtains": [curtain(**keys)]})
    assert found.line[[0, -1], 1].tolist() == [-20, 25]
    assert np.interp([-15, -9, 15, 24], found.line[:, 1], found.bottom) == pytest.approx([12, 5, 10, 15])


@pytest.mark.parametrize("order", [1, -1])
def test_a_curtain_takes_its_datum_from_the_nearest_dam(order):
    dams = [GRAVITY_SECTION | {"name": "High", "x": -40}, GRAVITY_SECTION | {"name": "Low", "x": 30, "base": 17}]
    data = flat() | LAKE | {"dams": dams[::order]}
    assert [wall(data | {"curtains": [curtain(x=x)]}).bottom[0] for x in (-38, -20, 25, 33)] == [10, 10, 7, 7]


def test_a_leaning_curtain_closes_against_the_edge_that_it_meets_at_a_slant():
    solid = wall(flat() | LAKE | {"curtains": [curtain(line=[[-40, -50], [40, 50]], inclination=40)]}).solid
    starts = np.array([[-80, y, z] for y in (-50, 50) for z in (11, 19)], float)
    assert (solid.share_of(starts, starts * [-1, 1, 1]) > 2 / 160).all()


def test_a_fan_of_drains_spreads_from_its_line():
    built = site(dammed(x=0) | {"drains": [DRAINS | {"inclination": [45, 0, -45]}]})
    rows = alignments.drain_holes(built, built.drains[0])
    assert [row.feet[0] for row in rows] == [pytest.approx([x, -15, 10]) for x in (-1, 9, 19)]
    assert all(row.heads.tolist() == [[9, y, 20] for y in (-15, -5, 5, 15)] for row in rows)


def test_a_reservoir_reaches_the_heel_of_an_arch_that_overhangs():
    data = dammed(axis=ARCH, section=OVERHANGING)
    assert levels(data, (-0.01, 0), (6.9, 35), (4, 0), (9.01, 0), (25, 45)) == [38, 38, -1, 22, 22]
    section = layout.highest_section(site(data), site(data).dam)
    assert [*section.heel, *section.toe] == pytest.approx([0, 0, 20, 8, 0, 20])


@pytest.mark.parametrize("extent", [[-80, -20], [-80, 10], [-80, 45]])
@pytest.mark.parametrize("angle", [0, 37, 200])
def test_a_reservoir_ends_at_a_curved_dam_whatever_its_extent_and_heading(extent, angle):
    data = dammed(axis=ARCH)
    data["waters"][0]["x"] = extent
    points = [[-0.05, 0], [13.4, 49], [6.9, -35], [16.05, 0], [26, 35]]
    places = turned(data | {"curtains": [{"line": points}]}, angle)["curtains"][0]["line"]
    assert levels(turned(data, angle), *places) == [38, 38, 38, 22, 22]


def test_two_dams_hold_one_river_back_from_the_pit_between_them():
    dams = [{"name": "Upper", "axis": [[-40, -50], [-40, 50]]}, {"name": "Lower", "axis": [[40, 50], [40, -50]]}]
    waters = [water("River", "ground", 30), water("Pit", "ground", 21, x=[-5, 5])]
    data = flat() | {"dams": [GRAVITY_SECTION | dam for dam in dams], "waters": waters}
    assert levels(data, (-41, 0), (-20, 0), (20, 0), (41, 0)) == [30, 21, 21, 30]


@pytest.mark.parametrize("extent", [[-80, -20], [-80, 30]])
def test_a_weir_below_a_dam_does_not_hold_its_reservoir(extent):
    data = dammed(x=0) | {"dams": [GRAVITY_SECTION | {"name": "Weir", "x": 40, "crest": 26, "base_width": 4}]}
    data["waters"][0]["x"] = extent
    assert levels(data, (-1, 0), (20, 0), (45, 0)) == [38, -1, 22]
    assert not [each for each in project_warnings(project(data)) if "Weir" in each]


def test_a_saddle_dam_that_is_set_back_holds_the_same_reservoir():
    axes = {"Main": [[0, -50], [0, 0]], "Wall": [[0, 0], [30, 0.0]], "Saddle": [[30, 0], [30, 50]]}
    data = dammed(x=0) | {"dam": None, "dams": [GRAVITY_SECTION | {"name": n, "axis": a} for n, a in axes.items()]}
    data["waters"][0]["x"] = [-80, 40]
    assert levels(data, (-1, -25), (29, 25), (25, -30), (47, 25)) == [38, 38, 22, 22]


def test_a_ring_keeps_a_river_out_and_its_own_water_in():
    diamond = [[-20, 0], [0, -20], [20, 0], [0, 20], [-20, 0]]
    waters = [water("River", "ground", 25, x=[-80, -60]), water("Pit", "ground", 21, x=[-1, 1], y=[-1, 1])]
    data = flat() | {"waters": waters, "curtains": [curtain(line=diamond, thickness=0.1)]}
    assert levels(data, (9.9, 9.9), (10.1, 10.1), (-19.8, 0), (70, 0)) == [21, 25, 21, 25]
    assert project_warnings(project(data)) == [each for each in project_warnings(project(data)) if "fills" in each]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"curtains": [curtain(x=4, line=ACROSS)]}, "either x or line, not both"),
        ({"curtains": [curtain(x=4, depth=3, bottom=5)]}, "either depth or bottom, not both"),
        ({"curtains": [curtain(line=SQUARE, reach=3)]}, "no ends to lengthen"),
        ({"curtains": [curtain(line=[[0, 0], [9, 9], [9, 0], [0, 9], [0, 0]])]}, "crosses or touches itself"),
        ({"curtains": [curtain(line=[[100, 0], [120, 9]])]}, "outside the domain"),
        ({"curtains": [curtain(line=SQUARE, inclination=-60)]}, "its sides cross"),
        ({"drains": [DRAINS | {"x": 3}]}, "either x and y, or a line"),
        ({"drains": [DRAINS | {"line": [[100, 0], [120, 9]]}]}, "outside the domain"),
        ({"dam": GRAVITY_SECTION | {"x": 0, "section": OVERHANGING}}, "leave out base, crest"),
        ({"dam": {"material": "Tight", "x": 0, "base": 20}}, "its crest, base_width, crest_width, or else a section"),
        ({"dam": GRAVITY_SECTION | {"axis": [[100, 0], [120, 9]]}}, "outside the domain"),
        ({"dam": GRAVITY_SECTION | {"axis": ARCH[::-1]}}, "opposite order"),
        ({"dams": [GRAVITY_SECTION | {"x": 40}]}, "both named 'Dam'"),
    ],
)
def test_a_shape_that_cannot_be_meant_is_refused(changes, words):
    with pytest.raises((InputError, ValidationError), match=words):
        project(dammed(x=0) | changes)


def test_a_reversed_axis_is_refused_even_if_the_reservoir_overlaps_the_dam():
    data = dammed(axis=ARCH[::-1])
    data["waters"][0]["x"] = [-80, 20]
    with pytest.raises(InputError, match="opposite order"):
        project(data)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dam": GRAVITY_SECTION | {"axis": [[0, -50], [0, 30]]}}, "axis ends at x = 0 m, y = 30 m"),
        ({"curtains": [curtain(line=[[4, -50], [4, 0], [-30, 40]])]}, "comes out from under the dam"),
        ({"curtains": [curtain(line=[[-9, -50], [-6, 50]])]}, "clear of the dam"),
        ({"curtains": [curtain(line=[[4, -50], [4, 0]]), curtain("B", line=[[4, 50], [4, 1]])]}, "gap of 1 m"),
        ({"curtains": [curtain(line=ACROSS, bottom=[[-50, 5], [50, 8]])]}, "count them from the line's start"),
        ({"curtains": [curtain(line=ACROSS)], "drains": [DRAINS | {"inclination": 40}]}, "inside the curtain"),
        (
            {"curtains": [curtain(x=4), curtain("B", line=np.add([*SQUARE[:4], [-10, -9]], [50, 0]).tolist())]},
            "its ends",
        ),
    ],
)
def test_a_shape_that_leaves_a_gap_is_pointed_out(changes, words):
    assert [each for each in project_warnings(project(dammed(x=0) | changes)) if words in each]


def test_curtains_that_meet_or_overlap_get_no_warning():
    lines = [[4, -50], [4, 0]], [[4, 0], [8, 30]], [[11, 20], [11, 50]]
    walls = [curtain(f"Part {number}", line=line) for number, line in enumerate(lines)]
    assert project_warnings(project(dammed(x=0) | {"curtains": walls})) == []


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("line.0.1", -12, [[-10, -12], *SQUARE[1:4], [-10, -12]]),
        ("line.4.x", -12, [[-12, -10], *SQUARE[1:4], [-12, -10]]),
        ("line.2.0", 15, [*SQUARE[:2], [15, 10], *SQUARE[3:]]),
        ("line.x", -5, np.add(SQUARE, [5, 0]).tolist()),
        ("bottom", 7, [[0, 7], [40, 3]]),
    ],
)
def test_a_target_moves_a_point_or_a_whole_line(path, value, expected):
    built = project(flat() | LAKE | {"curtains": [curtain(line=SQUARE, bottom=[[0, 9], [40, 5]])]})
    moved = built.with_values({f"curtains.Wall.{path}": value})
    assert np.array(getattr(moved.curtains[0], path.partition(".")[0])).tolist() == expected
    assert value_at(moved, f"curtains.Wall.{path}") == value


@pytest.mark.parametrize("path", ["line", "line.0", "line.9.0", "line.0.2", "depth"])
def test_a_target_that_names_no_one_number_is_refused(path):
    with pytest.raises(InputError, match="does not name a number"):
        value_at(project(flat() | LAKE | {"curtains": [curtain(line=SQUARE, bottom=5)]}), f"curtains.Wall.{path}")


def test_an_angle_is_no_length():
    specs = [{"name": "Tilt", "target": "drains.Row.inclination.1", "range": [-30, -10]}]
    (factor,) = factors(project(dammed(x=0) | {"drains": [DRAINS | {"inclination": [0, -20]}], "factors": specs}))
    assert factor.column.kind != "length" and factor.column.unit != "m"
