"""The drawing editor, with a real mouse and keyboard."""

import re

import pytest
from playwright.sync_api import expect

from seeplab.results.steady import solve
from seeplab.site import files
from seeplab.units import DAY
from seeplab.workspace import uploads
from seeplab.workspace.opened import OpenProject

MARKUP = "<b>Core</b>"
PIXEL = "(world, point) => new DOMPoint(...point).matrixTransform(world.getScreenCTM()).toJSON()"


def test_a_zoned_dam_is_drawn_from_a_blank_section_and_gives_its_leakage(serve, page):
    folder = uploads.new_project("section")
    blank = files.read_data(folder)
    blank["materials"][MARKUP] = blank["materials"].pop("Core")
    files.save_data(blank | {"mesh": {"size": 4}}, folder, files.load(folder))
    page.goto(f"{serve(folder)}/geology")
    editor, answer, bar = (
        page.locator(".editor"),
        page.locator(".st-key-canvas-answer"),
        page.get_by_test_id("stBottom"),
    )
    expect(answer.get_by_test_id("stMetric").first).to_be_visible()

    def at(x, z):
        pixel = page.locator(".world").evaluate(PIXEL, [x, z + 20])  # from the model's lower left corner
        return pixel["x"], pixel["y"]

    def draw(tool, points, material=None):
        editor.get_by_role("button", name=tool).click()
        if material:
            editor.get_by_label("Material to draw").select_option(material)
        for point in points:
            page.mouse.click(*at(*point))

    def drag(start, end):
        page.mouse.move(*at(*start))
        page.mouse.down()
        page.mouse.move(*at(*end), steps=2)
        page.mouse.up()

    def settled():
        expect(editor).to_have_attribute("aria-busy", "false")

    # Nothing here waits for the server. The core's last corner is typed.
    draw("Ground", [(50, 0), (96, 20), (104, 20)])
    page.mouse.dblclick(*at(150, 0))
    draw("Zone", [(90, 0), (96.6, 20.4), (104, 20)], MARKUP)
    page.keyboard.type("@6.5, -20\n\n")
    draw("Water", [(0, 16), (80, 16)])
    settled()
    page.mouse.click(*at(100, 8))
    expect(page.get_by_role("textbox", name="Corners: x, z")).to_have_value("90, 0\n96, 20\n104, 20\n110.5, 0")
    expect(editor.locator(".tag")).to_have_text(MARKUP)

    # A corner that is dragged across the core is refused there, and no result is shown until that is undone.
    drag((90, 0), (120, 8))
    expect(editor.locator(".water")).to_be_hidden()
    expect(editor.get_by_role("alert")).to_contain_text("crosses")
    expect(answer.get_by_test_id("stMetric")).to_have_count(0)
    page.keyboard.press("Control+z")
    settled()
    drag((100.25, 0), (100, -10))  # a new corner, from the middle of an edge
    settled()
    leakage = answer.get_by_test_id("stMetric").filter(has_text="Leakage").get_by_test_id("stMetricValue")
    expect(leakage).to_contain_text("m³/(m·d)")
    expect(editor.locator(".legend")).to_contain_text("Water table")
    shown = float(re.match(r"[\d.]+", leakage.inner_text())[0])

    bar.get_by_role("button", name="Save").click()
    expect(bar.get_by_role("button", name="Undo")).to_be_visible()
    for point in ((30, 16), (60, -20), (100, 8)):
        page.mouse.click(*at(*point))
    settled()
    page.reload()
    expect(bar).to_contain_text("There is no unsaved edit")
    expect(editor.locator(".outline.zones")).to_have_count(1)

    saved = files.load(folder)
    assert saved.domain.ground == ((0, 0), (50, 0), (96, 20), (104, 20), (150, 0), (200, 0))
    assert [zone.section for zone in saved.zones] == [((90, 0), (96, 20), (104, 20), (110.5, 0), (100, -10))]
    assert [(water.name, water.level) for water in saved.waters] == [("Reservoir", 16), ("Tailwater", 0)]
    assert not OpenProject(folder).pending()
    assert shown == pytest.approx(solve(saved.site()).flows["Reservoir"] * DAY, rel=0.01)
