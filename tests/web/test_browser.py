"""A marker at the keyboard, in a real browser. The tests share one server, and each has its own answers."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.classroom import Classroom
from tests.marking.marked_class import by_hand, marks_of
from tests.web.keyboard import go_to_answer, press, saved
from tests.web.served import Served


@pytest.fixture(scope="module")
def served(marking_class, tmp_path_factory):
    room = Classroom(shutil.copytree(marking_class.root, tmp_path_factory.mktemp("served") / "course"))
    with Served(room) as server:
        yield server


def test_marking_and_then_changing_the_rubric_by_keyboard_alone(served, visit):
    page, room = visit(served.addresses[0]), served.room
    press(page, "Enter")
    expect(page.locator(".group")).to_contain_text("2 blank answers")
    press(page, "0", "Enter")
    expect(page.locator(".group")).to_contain_text("2 identical answers")
    for part in (".open-answer math", ".scheme", ".item", "#comment", ".panel-foot", ".similar .card"):
        expect(page.locator(part).last).to_be_in_viewport(ratio=1)
    assert "s01" not in page.content()

    press(page, "1", "c")
    page.keyboard.type("Why is $x^2$ unique?")
    expect(page.locator(".preview msup")).to_be_visible()
    press(page, "Control+Enter")
    expect(page.locator(".open-answer")).to_contain_text("so they agree")
    assert by_hand(room, "s03") == (0, None)
    assert by_hand(room, "s01") == by_hand(room, "s02") == (2, "Why is $x^2$ unique?")

    press(page, "m", "c", "ArrowDown", "Enter", "r")
    page.keyboard.type("-0,5\nToo brief\n")
    expect(page.locator(".item")).to_have_count(3)
    press(page, "3")
    expect(page.locator(".total")).to_have_text("1.5 / 3")
    assert by_hand(room, "s05") == (1.5, "Why is $x^2$ unique?")

    press(page, "e")
    page.keyboard.type("1.5\n")
    expect(page.locator(".total")).to_have_text("1 / 3")
    assert by_hand(room, "s01")[0] == 1.5
    press(page, "u")
    expect(page.locator(".total")).to_have_text("1.5 / 3")
    assert by_hand(room, "s01")[0] == 2

    press(page, "w")
    expect(page.locator("dialog")).to_contain_text("assert double(7) == 14")
    press(page, "Escape", "i")
    expect(page.locator(".student")).to_have_text("Synthétic Fifth (s05)")


def test_two_markers_colliding(served, visit):
    first, second = (visit(address) for address in served.addresses)
    for page in (first, second):
        go_to_answer(page, "s06", "A sum")
    expect(second.locator(".open-answer")).to_contain_text("print(sum([1, 2]))")
    expect(second.locator(".notices")).to_contain_text("ta1 has this answer open too")
    press(first, "f")
    saved(first)
    press(second, "0", "Enter")
    expect(second.locator(".conflict")).to_contain_text("ta1 changed the mark")
    expect(second.locator(".side b")).to_have_text(["1 / 1", "0 / 1"])
    expect(second.locator("#saving")).to_have_text("Not saved")
    assert by_hand(served.room, "s06", "sum")[0] == 1
    second.get_by_role("button", name="Save mine instead").click()
    saved(second)
    assert by_hand(served.room, "s06", "sum")[0] == 0


def test_settling_unreadable_work_on_a_tablet(served, visit):
    page = visit(served.addresses[0], 820, 1180, has_touch=True, color_scheme="dark")
    page.get_by_role("link", name="Needs a person").first.tap()
    page.locator(".entry", has_text="truncated or damaged").tap()
    page.get_by_role("button", name="sheet.ipynb").tap()
    expect(page.locator("dialog")).to_contain_text("cut short")
    page.get_by_role("button", name="Close").tap()
    page.get_by_role("row", name="A proof").get_by_role("button").tap()
    page.get_by_label("Score", exact=True).fill("2.5")
    page.get_by_label("Reason", exact=True).fill("Read from the damaged file")
    page.get_by_role("button", name="Save").tap()
    page.get_by_role("button", name="Give 0 to the rest").tap()
    expect(page.locator(".total")).to_have_text("2.5 / 6 Final")
    expect(page.locator(".history")).to_contain_text("Read from the damaged file")
    expect(page.locator("#attention-count")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert (marks := marks_of(served.room, "s08")).final and marks.total == 2.5


def test_nothing_that_a_student_wrote_runs(served, visit):
    page = visit(served.addresses[1])
    for title in ("A proof", "A sum"):
        go_to_answer(page, "s07", title)
        expect(page.locator(".open-answer")).to_contain_text("Trust me.")
        page.locator(".open-answer .prose a").click()
        press(page, "w")
        expect(page.locator("dialog")).to_contain_text("Trust me.")
        assert page.locator("body script, body style, [onerror], [href^=javascript]").count() == 0
        press(page, "Escape")
    # The second guard, by itself: markup that got past the sanitiser would still not run.
    assert page.evaluate("""() => new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.violatedDirective));
        document.body.insertAdjacentHTML("beforeend", `<img src="data:," onerror="document.title = 'ran'">`);
    })""").startswith("script-src")
    assert page.title() == "Marking hw"


def test_a_killed_server_loses_nothing_and_the_page_carries_on(room, visit):
    with Served(room) as server:
        page = visit(server.addresses[0])
        go_to_answer(page, "s05", "A proof")
        press(page, "1")
        saved(page)
        server.kill()
        assert by_hand(room, "s05")[0] == 2
        press(page, "2")
        expect(page.locator("#saving")).to_contain_text("Not saved")
    with Served(room, server.port) as again:
        assert again.addresses == server.addresses
        saved(page)
        assert by_hand(room, "s05")[0] == 3
        for score in ("2 / 3", "– / 3"):
            press(page, "u")
            expect(page.locator(".total")).to_have_text(score)
        assert by_hand(room, "s05")[0] is None
