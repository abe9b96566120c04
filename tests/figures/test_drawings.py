import json
from xml.etree import ElementTree

import numpy as np
import pytest
import vl_convert
from matplotlib.path import Path as Outline

from seeplab.figures.drawing.contours import CHANGE, Bands
from seeplab.figures.field import Cut
from seeplab.figures.paths import flow_paths
from seeplab.figures.plan import Map, plan
from seeplab.figures.section import section
from seeplab.figures.theme import for_print, material_colours
from seeplab.site import layout
from seeplab.site.waters import Borehole
from tests.figures.sketches import Slope, slab, tunnel, valley

SVG = "{http://www.w3.org/2000/svg}"


def rows(spec):
    return spec["layer"][0]["data"]["values"]


def on_top(spec, u, v):
    """The last opaque area drawn over a point."""
    areas = [row for row in rows(spec) if row["fill"] and row["opacity"] > 0.85]
    return [row for row in areas if Outline(np.transpose([row["u"], row["v"]])).contains_point((u, v))][-1]


def named(spec):
    return spec["layer"][-1]["encoding"]["color"]["scale"]["domain"]


def rendered(spec):
    return ElementTree.fromstring(vl_convert.vegalite_to_svg(for_print(spec)))


@pytest.mark.parametrize("cut", [Cut("x", 150), Cut("x", 420), Cut("y", 230), Cut("y", 340)])
def test_a_section_shows_the_material_that_the_mesher_finds(cut):
    site = valley().model_copy(update={"curtains": ()})
    spec, colours = section(site, cut), list(material_colours(site).values())
    rng = np.random.default_rng(1)
    s = rng.uniform(*getattr(site.domain, cut.along), 150)
    x, y = cut.plan(s)
    z = layout.surface(site, x, y) - rng.uniform(0.5, 120, 150)
    expected = layout.material_at(site, np.column_stack([x, y, z]))
    agreeing = [on_top(spec, *point)["fill"] == colours[index] for *point, index in zip(s, z, expected, strict=True)]
    assert np.mean(agreeing) > 0.98


def test_bands_hold_the_head_below_the_water_table_and_stop_at_it():
    spec = section(Slope(slab(), 10, 2))
    assert on_top(spec, 3, 1)["tip"] == "Total head (m): 7 to 8"
    assert on_top(spec, 9, 5)["tip"] == "fill"
    assert on_top(section(Slope(slab(), 10, 2), show="pressure"), 3, 1)["tip"] == "Pressure head (m): 6 to 7"


def test_suction_is_marked_only_where_saturated_ground_has_it():
    suction = "Suction (pressure below zero)"
    assert suction in named(section(Slope(tunnel(), 0, -60)))
    assert suction not in named(section(Slope(tunnel(), 0, 0)))


@pytest.mark.parametrize("width", [400, 1200])
@pytest.mark.parametrize("exaggeration", [1, 2])
def test_proportions_hold_at_any_width_and_are_stated(width, exaggeration):
    spec = section(tunnel(), exaggeration=exaggeration) | {"width": width}
    paper = next(path for path in rendered(spec).iter(f"{SVG}path") if path.get("fill") == rows(spec)[0]["fill"])
    corners = np.array([pair.split(",") for pair in paper.get("d").strip("MZ").split("L")], float)
    wide, high = np.ptp(corners, axis=0) / (np.ptp(rows(spec)[0]["u"]), np.ptp(rows(spec)[0]["v"]))
    assert high / wide == pytest.approx(exaggeration, rel=0.01)
    assert spec["title"]["subtitle"] == ("True proportions" if exaggeration == 1 else "Elevation exaggerated 2 times")


def test_a_very_flat_drawing_is_exaggerated_and_says_so():
    assert plan(slab())["title"]["subtitle"] == "y exaggerated 2 times"


def test_the_legend_lists_what_the_cut_meets_and_nothing_else():
    through, beside = (named(section(valley(), Cut("x", y))) for y in (420, 30))
    assert {"Dam", "Grout", "Drain holes", "Open water"} <= set(through)
    assert set(beside) == {"Weathered", "Weak", "Fresh", "Gouge"}
    assert "fill" not in named(section(slab(zones=[{"material": "core"}])))


def test_survey_coordinates_lose_nothing():
    near, far = (rows(section(valley(*at), Cut("x", at[1] + 420))) for at in ((0, 0), (5e5, 4e6)))
    assert len(near) == len(far)
    for here, there in zip(near, far, strict=True):
        assert np.array([min(there["u"]), max(there["u"])]) - 5e5 == pytest.approx(
            [min(here["u"]), max(here["u"])], abs=0.02
        )


def test_nothing_is_drawn_where_the_terrain_has_no_data():
    site = valley(gaps=True)
    for spec, gap, ground in (
        (plan(Slope(site, 950, 875)), (700, 400), (700, 100)),
        (section(Slope(site, 950, 875), Cut("x", 100)), (80, 800), (300, 800)),
    ):
        assert on_top(spec, *gap)["id"] == 0
        assert on_top(spec, *ground)["id"] > 0
        json.dumps(spec, allow_nan=False)


def test_any_map_can_be_drawn_and_a_change_is_centred_on_zero():
    site = valley()
    change = Map.of_change(Slope(site, 900, 900), Slope(site, 910, 900))
    assert on_top(plan(site, change), 50, 200)["tip"] == "Change in water table (m): 4 to 6"
    assert Bands.over("", [1, 3], CHANGE).edges[[0, -1]].tolist() == [-3, 3]
    gain = Map.of_grid("Gain (%)", np.array([0, 450.0]), np.array([0, 820.0]), np.array([[0, 0], [100, 100.0]]))
    assert on_top(plan(site, gain), 780, 30)["tip"] == "Gain (%): 90 to 100"


@pytest.mark.parametrize("level", [5, np.nan])
def test_water_at_rest_and_dry_ground_both_draw(level):
    for figure in (plan, section):
        assert "B1" in "".join(rendered(figure(Slope(slab(), level, level))).itertext())


def test_names_stay_text_and_many_boreholes_stay_bounded():
    rng = np.random.default_rng(2)
    holes = [Borehole(name=f"<b>'{i}' datum.x", x=rng.uniform(0, 450), y=rng.uniform(0, 820)) for i in range(200)]
    few, many = (valley().model_copy(update={"boreholes": tuple(holes[:count])}) for count in (20, 200))
    assert "<b>'0' datum.x" in [text.text for text in rendered(plan(few)).iter(f"{SVG}text")]
    spec = plan(many)
    assert len(json.dumps(spec)) < 250_000
    assert "datum.x" not in "".join(rendered(spec).itertext())
    assert [row["tip"] for row in spec["layer"][1]["data"]["values"]] == [hole.name for hole in holes]
    drawn = {row["tip"] for row in rows(section(many, Cut("x", 400)))} & {hole.name for hole in holes}
    assert drawn == {hole.name for hole in sorted(holes, key=lambda hole: abs(hole.y - 400))[:8]}


def test_flow_paths_follow_the_flux_from_side_to_side():
    paths = flow_paths(Slope(slab(), 10, 9.9))
    assert len(paths) == 12
    for path in paths:
        assert (np.diff(path[:, 0]) > 0).all()
        assert path[0, 0] < 0.1 and path[-1, 0] > 9.9
        assert np.ptp(path[:, 1:], axis=0).max() < 1e-9
    assert flow_paths(Slope(slab(), 5, 5)) == []
