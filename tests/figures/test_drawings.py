import json
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import vl_convert
from matplotlib.path import Path as Outline

from seeplab.errors import InputError
from seeplab.figures.cut import Cut
from seeplab.figures.dimensions import dimensioned_section, sketches
from seeplab.figures.drawing.contours import CHANGE, Bands
from seeplab.figures.framing import default_cut
from seeplab.figures.paths import flow_paths
from seeplab.figures.plan import plan, works_window
from seeplab.figures.section import section
from seeplab.figures.theme import for_print, material_colours
from seeplab.figures.top import Map
from seeplab.site import layout
from seeplab.site.project import Project
from seeplab.site.waters import Borehole
from seeplab.verification.problem import block, water
from tests.figures.sketches import Slope, cofferdam, riverside, slab, tunnel, valley, weir, zoned_embankment

SVG = "{http://www.w3.org/2000/svg}"


def rows(spec):
    return spec["layer"][0]["data"]["values"]


def on_top(spec, u, v):
    """The last opaque area drawn over a point."""
    areas = [row for row in rows(spec) if row["fill"] and row["opacity"] > 0.85]
    return [row for row in areas if Outline(np.transpose([row["u"], row["v"]])).contains_point((u, v))][-1]


def along_x(y, east=0):
    return Cut(np.array([(east, y), (east + 450.0, y)]), start=east)


def named(spec):
    return spec["layer"][-1]["encoding"]["color"]["scale"]["domain"]


def rendered(spec):
    return ElementTree.fromstring(vl_convert.vegalite_to_svg(for_print(spec)))


@pytest.mark.parametrize(
    ("make", "line"),
    [
        (valley, [(0, 420), (450, 420)]),
        (valley, [(340, 0), (340, 820)]),
        (valley, [(20, 100), (230, 400), (440, 380)]),
        (weir, [(-90, -30), (-40, 10), (110, -5)]),
        (zoned_embankment, [(0, 0), (120, 1)]),
    ],
)
def test_a_section_shows_the_material_that_the_mesher_finds(make, line):
    site, cut = make().model_copy(update={"curtains": ()}), Cut(np.array(line, float))
    spec, colours = section(site, cut), list(material_colours(site).values())
    rng = np.random.default_rng(1)
    s = rng.uniform(*cut.span, 150)
    x, y = cut.plan(s)
    top = layout.surface(site, x, y)
    z = top - rng.uniform(0.01, 0.6, 150) * (top - site.domain.bottom)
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
    through, beside = (named(section(valley(), along_x(y))) for y in (420, 30))
    assert {"Dam", "Grout", "Drain holes", "Open water"} <= set(through)
    assert set(beside) == {"Weathered", "Weak", "Fresh", "Gouge"}
    assert "fill" not in named(section(slab(zones=[{"material": "core"}])))


def test_survey_coordinates_lose_nothing():
    near, far = (rows(section(valley(*at), along_x(at[1] + 420, at[0]))) for at in ((0, 0), (5e5, 4e6)))
    assert len(near) == len(far)
    for here, there in zip(near, far, strict=True):
        assert np.array([min(there["u"]), max(there["u"])]) - 5e5 == pytest.approx(
            [min(here["u"]), max(here["u"])], abs=0.02
        )


def test_nothing_is_drawn_where_the_terrain_has_no_data():
    site = valley(gaps=True)
    for spec, gap, ground in (
        (plan(Slope(site, 950, 875)), (700, 400), (700, 100)),
        (section(Slope(site, 950, 875), along_x(100)), (80, 800), (300, 800)),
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
    drawn = {row["tip"] for row in rows(section(many, along_x(400)))} & {hole.name for hole in holes}
    assert drawn == {hole.name for hole in sorted(holes, key=lambda hole: abs(hole.y - 400))[:8]}


def test_flow_paths_follow_the_flux_from_side_to_side():
    paths = flow_paths(Slope(slab(), 10, 9.9))
    assert len(paths) == 12
    for path in paths:
        assert (np.diff(path[:, 0]) > 0).all()
        assert path[0, 0] < 0.1 and path[-1, 0] > 9.9
        assert np.ptp(path[:, 1:], axis=0).max() < 1e-9
    assert flow_paths(Slope(slab(), 5, 5)) == []


def outlines(spec, tip):
    return [np.transpose([row["u"], row["v"]]) for row in rows(spec) if row["tip"] == tip]


def written(spec):
    return {row["text"] for row in spec["layer"][2]["data"]["values"]}


def test_the_sections_that_suit_a_site_are_the_same_pictures_when_it_is_turned():
    first, second = ([dimensioned_section(site, cut) for cut, _ in sketches(site)] for site in (weir(25), weir(140)))
    assert [spec["title"]["text"] for spec in first] == ["Section across the dam", "Section along the dam, unrolled"]
    for here, there in zip(first, second, strict=True):
        assert written(here) == written(there) and named(here) == named(there)
        for tip in ("Dam", "Cutoff", "Sand", "Fans"):
            own, other = (np.concatenate(outlines(spec, tip)) for spec in (here, there))
            assert np.array([own.min(0), own.max(0)]) == pytest.approx(np.array([other.min(0), other.max(0)]), abs=0.02)


def test_a_thin_inclined_curtain_and_a_fan_are_drawn_to_their_true_feet():
    spec = dimensioned_section(weir(25))
    (curtain,), fan = outlines(spec, "Cutoff"), outlines(spec, "Fans")
    foot = curtain[curtain[:, 1] == -40, 0]
    assert foot.mean() == pytest.approx(2 - 40 * np.tan(np.radians(15)), abs=0.1)
    assert np.ptp(foot) == pytest.approx(0.1 / np.cos(np.radians(15)), abs=0.01)
    leans = {round(float(np.degrees(np.arctan2(*(hole[1] - hole[0]))))) for hole in fan}
    assert leans == {-30, -10, 10}
    assert {"Foot −40 m, 0.1 m thick", "15° from upright", "Height 24 m", "18 m"} <= written(spec)


def test_the_section_along_a_dam_shows_its_curtains_varying_bottom():
    site = weir()
    (sheet,) = outlines(section(site, sketches(site)[1].cut), "Cutoff")
    assert sheet[sheet[:, 1] == -40, 0][[0, -1]].round().tolist() in ([70, 120], [120, 70])


def test_a_closed_wall_is_cut_through_its_middle_and_stands_above_the_ground():
    walls = outlines(section(cofferdam()), "Piles")
    assert [(wall[:, 1].min(), wall[:, 1].max()) for wall in walls] == [(-12, 6)] * 2
    assert abs(walls[0][:, 0].mean() - walls[1][:, 0].mean()) == pytest.approx(36, abs=0.7)
    assert default_cut(cofferdam()).locate(0, 0)[1] < 0.1


def test_a_plan_shows_the_beds_and_the_length_of_fault_that_crop_out_within_the_outline():
    spec = plan(weir().model_copy(update={"waters": ()}))
    assert [on_top(spec, *point)["tip"] for point in ((-85, 0), (-30, 0), (60, 70))] == [
        "Shale",
        "Sand",
        "Outside the model",
    ]
    (trace,) = outlines(spec, "F1, at the surface")
    assert shapely.Polygon(trace).area == pytest.approx(70 * 1.5 / np.sin(np.radians(65)), rel=0.01)
    assert "Clay, below ground" in named(spec)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0, 0", "from 2"),
        ("0, 0\n0, 0", "from 2"),
        ("0\n1, 2", "line of its own"),
        ("nan, 0\n1, 1", "from 2"),
        ("900, 0\n950, 0", "outside"),
    ],
)
def test_a_faulty_line_for_a_section_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Cut.typed(weir().domain, text)


def test_waters_by_outline_windows_leaky_beds_and_fluxes_are_drawn_where_they_are():
    site = riverside()
    above, cut = plan(site), section(site)
    assert {"Open water", "Leaky bed", "Given flux", "Water level held at a side"} <= set(named(above)) & set(
        named(cut)
    )
    assert shapely.Polygon(outlines(above, "Pond")[0]).area == pytest.approx(2250, rel=0.005)
    assert sorted(outlines(above, "Aquifer")[0][:, 1]) == pytest.approx([30, 90])
    assert np.unique(outlines(cut, "Aquifer: −5.00 m")[0][:, 1]).tolist() == [-35, -20]
    assert outlines(cut, "Hillside: 0.00200 m/d")[0].tolist() == [[0, -30], [0, -10]]
    assert outlines(cut, "Basin: 0.0100 m/d")[0] == pytest.approx(np.array([[130, 0], [160, 0]]), abs=0.01)


@pytest.mark.parametrize("rotation", [0, 27, 200])
def test_the_arrow_in_a_plan_points_north(rotation):
    site = valley()
    site = site.model_copy(update={"domain": site.domain.model_copy(update={"rotation": rotation})})
    (arrow,) = outlines(drawn := plan(site), "North")
    arrow = arrow[:, :: 1 if drawn["layer"][0]["encoding"]["x"]["axis"]["title"] == "x (m)" else -1]
    east, north = np.diff(site.domain.to_survey(*arrow[[2, 0]].T)).ravel()
    assert north > 0 and abs(east) < 0.01 * north


def test_small_works_have_an_enlarged_plan():
    square = [[400, 400], [440, 400], [440, 440], [400, 440], [400, 400]]
    wall = {"name": "Wall", "material": "Ground", "thickness": 1, "line": square, "bottom": 10}
    data = block([0, 900], 30, 1e-5, y=[0, 800]) | {"curtains": [wall], "waters": [water("Sea", "xmin", 28)]}
    site = Project.model_validate(data).site()
    drawn = plan(site, window=works_window(site))
    assert drawn["layer"][0]["encoding"]["x"]["scale"]["domain"] == pytest.approx([387.2, 452.8])
    assert outlines(drawn, "Wall") and not outlines(drawn, "Sea")
    assert works_window(valley()) is None
