"""What the class report says of the markers' work. In a real browser."""

from playwright.sync_api import expect

from tests.classroom import cell


def report(room, browser):
    room.shell("fairmark", "report", "hw")
    page = browser.new_page()
    page.goto((room.root / "reports/hw.html").as_uri())
    return page


def test_it_lists_the_rubric_items_that_the_class_missed(room, markers, browser):
    ta = markers()
    for student, ticked in {"s01": [0, 1], "s05": [0], "s06": [0], "s07": [1]}.items():
        ta.save(ta.open(student, alone=True), tick=ticked)
    items = report(room, browser).locator("#rubrics .entry")
    expect(items.locator(".prose")).to_contain_text(["says that it is unique", "names the inverse"])
    expect(items.locator("> b")).to_have_text(["2of 4", "1of 4"])


def test_a_mark_that_is_held_for_its_points_awaits_a_marker(room, markers, browser):
    ta = markers()
    ta.save(ta.open("s05"), given=3)
    ta.save(ta.open("s05", "sheet/sum", alone=True), given=1)
    with room.editing_source() as source:
        cell(source, "proof").metadata.nbgrader.points = 6
    room.shell("fairmark", "grade", "hw")
    waiting = report(room, browser).locator("details", has_text="Awaiting a marker")
    expect(waiting).to_contain_text("s05")
