"""What a marker typed is kept, and the score on screen is the sum that they expect. In a real browser."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.classroom import Classroom
from tests.marking.marked_class import RIGHT, by_hand, marks_of
from tests.pages.reading import text_of
from tests.web.keyboard import go_to_answer, go_to_student, press, saved
from tests.web.served import Served


@pytest.fixture(scope="module")
def served(marking_class, tmp_path_factory):
    """The tests share one server, and each has its own answers."""
    room = Classroom(shutil.copytree(marking_class.root, tmp_path_factory.mktemp("served") / "course"))
    with Served(room) as server:
        yield server


def total(page, text):
    expect(page.locator(".panel .total")).to_have_text(text)


def test_a_first_key_that_equals_anothers_mark_is_a_conflict_and_the_comment_is_kept(served, visit):
    first, second = (visit(address) for address in served.addresses)
    for page in (first, second):
        go_to_answer(page, "s06", "A proof")
    press(first, "1", "c")
    first.keyboard.type("The first's words.")
    press(first, "Escape")
    saved(first)
    press(second, "1")
    expect(second.locator(".conflict")).to_contain_text("ta1 changed the mark")
    press(second, "2", "c")
    second.keyboard.type("The second's words.")
    press(second, "Escape", "d")
    expect(second.locator("#toast")).to_contain_text("It is in that student's history")
    lines = second.locator(".history tr", has_text="ta2")
    expect(lines.first).to_contain_text("Not saved, after a conflict on proof: 3, “The second's words.”")
    expect(lines.filter(has_text="first's words")).to_have_count(0)
    assert by_hand(served.room, "s06") == (2, "The first's words.")
    expect(second.locator(".history tr", has_text="ta1")).to_contain_text("Marked: “names the inverse” (+2)")


def test_a_deduction_counts_from_the_score_on_screen(served, visit):
    page, room = visit(served.addresses[0]), served.room
    go_to_answer(page, "s05", "A proof")
    press(page, "s", "2", "Enter", "a")
    page.keyboard.type("-0.5\n")
    total(page, "1.5 / 3")

    press(page, "x", "r")
    page.keyboard.type("-0.5\nToo brief\n")
    expect(page.locator(".item")).to_have_count(3)
    press(page, "e")
    page.keyboard.type("1.5\n")
    expect(page.locator(".item").first).to_contain_text("+1.5")
    press(page, "f", "3")
    total(page, "2.5 / 3")
    expect(page.locator(".items")).to_contain_text("Starts from the typed 3")
    press(page, "3")
    total(page, "3 / 3")
    press(page, "3")
    total(page, "2.5 / 3")
    press(page, "e")
    page.locator(".item-form .number").last.fill("-1")
    press(page, "Enter")
    total(page, "2 / 3")

    # A regrade request changes the score, and the student still sees why it is not full.
    press(page, "d")
    expect(page.locator(".history tbody tr").first).to_contain_text(
        "The rubric changed: “Too brief” (-0.5) became"
    )
    page.locator("tr", has_text="A proof").get_by_role("button", name="Change").click()
    page.get_by_label("Score", exact=True).fill("2.75")
    page.get_by_label("Reason", exact=True).fill("Upheld")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".scores")).to_contain_text("2.75 / 3")
    room.run("feedback", "hw")
    assert "Too brief" in text_of(room.root / "feedback/s05/hw/sheet.html")

    room.run("report", "hw")
    page.goto((room.root / "reports/hw.html").as_uri())
    expect(page.locator("#rubrics .entry", has_text="Too brief")).to_contain_text("lost 1")


def test_escape_undo_and_a_bad_score_do_what_they_seem_to(served, visit):
    page = visit(served.addresses[1])
    go_to_answer(page, "s07", "A sum")
    press(page, "r")
    page.keyboard.type("0.5\nPrints it\n")
    expect(page.locator(".item")).to_have_count(1)
    press(page, "e", "1", "Escape")
    expect(page.locator(".item")).to_contain_text("+0.5")

    press(page, "e", "1", "Tab")
    saved(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undid the change to the rubric")
    expect(page.locator(".item-form .number")).to_have_value("0.5")
    page.get_by_role("button", name="Done").click()

    student = page.locator(".student").inner_text()
    press(page, "s")
    page.keyboard.type("0..5")
    press(page, "Control+Enter")
    expect(page.locator("#toast")).to_contain_text("“0..5” is not a number")
    expect(page.get_by_label("Score", exact=True)).to_be_focused()
    expect(page.locator(".student")).to_have_text(student)
    page.keyboard.type("0.5\n")
    total(page, "0.5 / 1")


def test_settling_and_adjusting_meet_what_another_marker_did_since(served, visit):
    first, second = (visit(address) for address in served.addresses)

    def flag(page, note):
        press(page, "!")
        page.keyboard.type(f"{note}\n")

    def adjust(page, points, reason):
        page.get_by_label("Points to add").fill(points)
        page.get_by_label("The reason for the adjustment").fill(reason)
        page.get_by_role("button", name="Adjust").click()

    go_to_student(first, "s02")
    flag(first, "Check the proof.")
    expect(first.locator(".settle")).to_be_visible()
    go_to_student(second, "s02")
    flag(second, "And the sum.")
    expect(second.locator(".settle")).to_contain_text("Check the proof. · And the sum.")
    first.get_by_role("button", name="Settle").click()
    expect(first.locator("#toast")).to_contain_text("Not saved")
    expect(first.locator(".settle")).to_contain_text("And the sum.")
    assert marks_of(served.room, "s02").flagged

    adjust(second, "-1", "Missed the talk")
    expect(second.locator(".history")).to_contain_text("Missed the talk")
    adjust(first, "0.5", "A fine plot")
    expect(first.get_by_text("Now −1: Missed the talk")).to_be_visible()
    expect(first.get_by_label("The reason for the adjustment")).to_have_value("A fine plot")
    assert marks_of(served.room, "s02").adjustment == -1


def test_a_good_file_after_zeros_has_its_tests_scores_offered(served, visit):
    page, room = visit(served.addresses[0]), served.room
    room.hand_in("s08", (room.root / "submitted/s05/hw/sheet.ipynb").read_bytes()[:-400])
    room.grade()
    go_to_student(page, "s08")
    page.get_by_role("button", name="sheet.ipynb").click()
    expect(page.locator("dialog")).to_contain_text("These are its whole cells")
    expect(page.locator("dialog .cell math").last).to_be_visible()
    assert '"cell_type"' not in page.locator("dialog").inner_text()
    press(page, "Escape")
    page.get_by_role("button", name="Give 0 to every question").click()
    expect(page.locator(".total")).to_contain_text("0 / 6 Final")

    room.hand_in("s08", room.filled(RIGHT | {"proof": "A late proof."}))
    room.grade()
    assert "The tests now give 2, where those marks give 0." in marks_of(room, "s08").why_not_final
    page.reload()
    page.get_by_role("button", name="Use the tests' scores: 2 in place of 0").click()
    expect(page.locator(".total")).to_contain_text("2 / 6 Not final")
    marks = marks_of(room, "s08")
    assert (marks.state, sorted(marks.pending)) == ("awaiting_marker", ["proof", "sum"])


def test_a_search_with_several_matches_offers_them(served, visit):
    page = visit(served.addresses[0])
    press(page, "/")
    page.get_by_label("Find a student").fill("s0")
    press(page, "Enter")
    expect(page.locator(".entry").first).to_be_focused()
    expect(page.get_by_role("heading", name="Students")).to_be_visible()
    expect(page.locator(".entry")).to_have_count(9)


def test_one_markers_two_tabs_get_different_answers(room, visit):
    with Served(room) as server:
        tabs = [visit(f"{server.addresses[0]}#/question/sheet%2Fproof") for _ in range(2)]
        assert len({tab.locator(".student").inner_text() for tab in tabs}) == 2


def test_no_button_is_cut_off_on_a_phone(served, visit):
    page = visit(served.addresses[0], width=340, has_touch=True, is_mobile=True)
    cut_off = """[...document.querySelectorAll("button")].filter((each) => {
      const { left, right, width } = each.getBoundingClientRect();
      return width && (left < 0 || right > 340 || each.scrollWidth > each.clientWidth + 1);
    }).map((each) => each.textContent)"""
    assert page.evaluate(cut_off) == []
    page.goto(f"{served.addresses[0]}#/question/sheet%2Fproof")
    expect(page.locator(".open-answer")).to_be_visible()
    assert page.evaluate(cut_off) == []
    for student in ("s02", "s08"):
        go_to_student(page, student)
        assert page.evaluate(cut_off) == []


def test_a_conflict_comes_into_view_on_a_phone(room, visit):
    with Served(room) as server:
        phone, other = visit(server.addresses[0], width=390, height=600), visit(server.addresses[1])
        for page in (phone, other):
            go_to_answer(page, "s06", "A proof")
        press(other, "1")
        saved(other)
        phone.locator("#comment").fill("Say more.")
        expect(phone.get_by_role("button", name="Save mine instead")).to_be_in_viewport()
