"""Cuts, plans and faces of solids against their closed forms."""

import numpy as np
import pytest
import shapely

from seeplab.geometry.cuts import faces_of, plan_of, section_of, tiled
from seeplab.geometry.solids import Solid, box, plane_axes, prism, slab
from seeplab.geometry.walls import Wall

ELL = [(0, 0), (30, 0), (30, 10), (10, 10), (10, 20), (0, 20)]
LIMITS = np.array([(-250.0, -250, -50), (250, 250, 0)])


def area_of(corners):
    return np.linalg.norm(np.cross(corners - corners[0], np.roll(corners, -1, 0) - corners[0]).sum(0)) / 2


@pytest.mark.parametrize("origin", [(0, 0), (5e5, 4e6)])
@pytest.mark.parametrize("angle", [0, 35, 80])
def test_a_thin_wall_cut_askew_has_its_true_area(origin, angle):
    wall = Wall(np.add([(0.0, -250), (0, 0), (0, 250)], origin), 0.1, np.full(3, -40.0), 0.0, lean=0.5)
    line = origin + np.outer([-200, 200], [np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    cut = section_of(wall.solid, line, (-50, 10))
    assert cut.geom_type == "Polygon"
    assert cut.area == pytest.approx(40 * 0.1 * np.hypot(1, 0.5) / np.cos(np.radians(angle)), rel=1e-4)


def test_a_cut_along_a_bent_line_is_one_area_in_its_chainage():
    cut = section_of(prism(ELL, 2, (-8, -3)), np.array([(40.0, 5), (5, 5), (5, 30)]), (-50, 0), start=100)
    assert cut.geom_type == "Polygon" and cut.bounds == pytest.approx((110, -8, 150, -3))
    assert cut.area == pytest.approx(200)


def test_a_cut_in_a_solids_own_face_shows_it_and_one_beside_it_does_not():
    areas = [section_of(box((0, 4), (0, 1), None), np.array([(-9.0, y), (9, y)]), (0, 2)).area for y in (1, 1.001)]
    assert areas == pytest.approx([8, 0])


def test_the_outer_faces_of_a_solid_in_pieces_add_up_to_its_surface():
    assert sum(area_of(corners) for corners, _ in faces_of(prism(ELL, 2), LIMITS)) == pytest.approx(800 + 100 * 50)


def test_a_plan_is_a_solids_shadow():
    assert plan_of(prism(ELL, 2), LIMITS).symmetric_difference(shapely.Polygon(ELL)).area < 1e-6
    fault = slab((0, 0, -25), plane_axes(20, 60), (70, 30, 2))
    assert plan_of(fault, LIMITS).area == pytest.approx(70 * (30 * 0.5 + 2 * np.sin(np.pi / 3)))
    assert plan_of(box(None, None, (5, 9)), LIMITS).is_empty


def test_tiles_fill_an_area_exactly():
    area = shapely.Point(0, 0).buffer(10) - shapely.Point(2, 0).buffer(3)
    cells, triangles = tiled(area, np.linspace(-11, 11, 12), np.linspace(-11, 11, 9))
    assert len(cells) and sum(
        shapely.area(shapely.polygons(each)).sum() for each in (cells, triangles)
    ) == pytest.approx(area.area)


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("line", [[(-9, -7), (24, 21), (24, -30)], [(5, -40), (5, 40)], [(40, 3), (-40, 3)]])
def test_a_prism_is_drawn_as_its_pieces_are(axis, line):
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    whole = prism(
        np.column_stack([np.cos(angles), np.sin(angles)]) * (20 + 8 * np.cos(6 * angles))[:, None], axis, (-6, 9)
    )
    pieces, line, limits = Solid(whole.pieces), np.array(line, float), np.array([[-15.0, -22, -22], [40, 40, 7]])
    for view in (lambda solid: section_of(solid, line, (-25, 8), 10), lambda solid: plan_of(solid, limits)):
        assert view(whole).symmetric_difference(view(pieces)).area < 1e-4 * view(pieces).area
    points = np.random.default_rng(0).uniform(-30, 30, (2000, 3))
    assert whole.contains(points).tolist() == pieces.contains(points).tolist()
