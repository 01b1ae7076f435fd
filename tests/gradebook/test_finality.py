"""When a mark is final, and what every command does with one that is not."""

import shutil

import pytest

from fairmark.batch.saving import Saver
from fairmark.gradebook import settling
from tests.classroom import cell
from tests.gradebook.graded_class import SMALL_ROOTS_ONLY
from tests.pages.reading import text_of

FINAL = {"s01": 10, "s02": 6, "s03": 9}


def test_reading_writes_nothing_yet_shows_todays_penalties(marked):
    marked.configure("c.Fairmark.late_percent_per_day = 50", "c.Fairmark.extensions = {'hw': {'s01': 1}}")
    marked.hand_in("s04", b"x" * 100_000)  # large enough for its digest to be worth keeping
    for _ in ("with our records", "without"):
        before = marked.files()
        assert marked.exported() == {"s01": "10", "s02": "6", "s03": "5", "s04": ""}
        assert marked.files() == before
        marked.forget_the_store()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda room: room.ease_the_root_test(), "the tests in the source"),
        (lambda room: room.configure("c.Execute.timeout = 9"), "the settings"),
        (lambda room: room.source.with_name("data.csv").write_text("1"), "the support files"),
    ],
)
def test_a_change_that_has_not_been_graded_by_holds_every_mark_back(marked, change, words):
    change(marked)
    assert set(marked.exported().values()) == {""}
    assert f"a change to {words}. Run `fairmark grade hw`." in marked.marks()["s01"].why_not_final


def test_wording_and_late_rules_hold_nothing_back(marked):
    with marked.editing_source() as source:
        source.cells[0].source += "\nA typo was corrected."
        cell(source, "essay").source = "A better model answer."
    marked.run("release", "hw", "--force", "--skip-audit")
    marked.configure("c.Fairmark.grace_minutes = 5", "c.Fairmark.database_wait = 3")
    assert marked.states() == FINAL


@pytest.mark.parametrize("cause", ["an edited test", "--force"])
def test_a_regrade_stopped_half_way_holds_back_those_not_reached(marked, monkeypatch, cause):
    marked.run("feedback", "hw")
    if cause == "an edited test":
        marked.ease_the_root_test()
    add = Saver.add

    def stop_at_the_last(saver, student, *rest):
        if student == "s03":
            raise KeyboardInterrupt
        add(saver, student, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Saver, "add", stop_at_the_last)
        output = marked.run("grade", "hw", "--jobs", "1", "--force", code=130)
    s02 = 10 if cause == "an edited test" else 6
    assert ("s02  root-check: 0 -> 4  (a change to the tests)" in output) == (s02 == 10)
    assert marked.exported() == {"s01": "10", "s02": str(s02), "s03": ""}
    assert "Skipped until `fairmark grade hw` has run: s03" in marked.run("feedback", "hw")
    assert [marked.page(student).exists() for student in FINAL] == [True, True, False]
    marked.run("report", "hw")
    assert "s03 It " in text_of(marked.root / "reports/hw.html", "stale")
    assert "Graded 1" in marked.grade()
    assert marked.states() == {**FINAL, "s02": s02}


def test_an_override_outlives_its_test_and_is_listed_until_it_is_confirmed(marked):
    for student, name, score in [
        ("s02", "root-check", 1),
        ("s01", "root-check", 3),
        ("s01", "double-check", 0),
    ]:
        marked.by_hand(student, name, score)
    marked.ease_the_root_test()
    output = marked.grade()
    assert (
        "s02: A person set `root-check` to 1, which stays. Its test has changed since, and now gives 4"
        in output
    )
    assert "s01: A person set `root-check` to 3" in output  # though its automatic score is as it was
    assert "double-check" not in output
    assert marked.states() == {**FINAL, "s01": 8, "s02": 7}
    assert "as its test has changed: s01, s02" in marked.run("feedback", "hw")
    assert "1 / 4 The question" in text_of(marked.page("s02"), "exercise-3")
    assert "A marker set this score" in text_of(marked.page("s02"), "exercise-3")

    marked.by_hand("s02", "root-check", 1)
    marked.by_hand("s01", "root-check", 3)  # saving it again in the formgrader confirms it
    assert not any(student.concerns for student in marked.marks().values())


@pytest.mark.parametrize("gone", [["autograded"], ["autograded", ".fairmark"]])
def test_marks_do_not_pass_to_a_new_attempt_when_the_graded_folder_is_gone(marked, gone):
    for folder in gone:
        shutil.rmtree(marked.root / folder)
    if ".fairmark" in gone:
        marked.forget_the_store()
    marked.hand_in("s01", marked.filled(essay="Something else.", root=SMALL_ROOTS_ONLY))
    assert marked.states()["s01"] == "ungraded"
    marked.grade()
    # With no record at all, only a timestamp can tell that the work is the same.
    assert marked.states() == {"s01": "needs_review", "s02": "needs_review" if gone[1:] else 6, "s03": 9}
    marked.edit(settling.settle, "s01")
    assert marked.states()["s01"] == 6


def test_a_new_attempt_after_stock_nbgrader_is_told_by_its_answers(marked):
    marked.forget_the_store()
    assert marked.states() == FINAL
    marked.hand_in("s01", marked.filled(essay="Something else."))
    marked.grade()
    assert marked.states() == {**FINAL, "s01": "needs_review"}


def test_a_markers_flag_holds_the_mark_back_even_through_a_regrade(marked):
    marked.flag("s01")
    marked.edit(settling.set_flag, "s02", "Ask about the essay.")
    assert "Ask about the essay." in marked.grade("--force")
    assert marked.exported() == {"s01": "", "s02": "", "s03": "9"}
    marked.run("feedback", "hw")
    assert "Provisional" in text_of(marked.page("s01"))
    marked.flag("s02", False)
    marked.edit(settling.settle, "s01")
    assert marked.states() == FINAL


def test_unreadable_work_is_final_once_a_person_has_scored_all_of_it(marked):
    marked.hand_in("s04", b"not a notebook")
    marked.grade()
    for name in ("double-check", "square-check", "root-check", "essay"):
        assert marked.states()["s04"] == "unreadable"
        marked.by_hand("s04", name, 1)
    assert marked.exported()["s04"] == "4"
    marked.run("feedback", "hw")
    assert text_of(marked.page("s04"), "marks").startswith("4 / 10 Marked by a person.")
    marked.edit(settling.set_flag, "s04")
    assert marked.states()["s04"] == "flagged"


def test_automatic_scores_that_were_changed_behind_our_back_are_not_final(marked):
    with marked.gradebook() as book:
        book.find_grade("root-check", "sheet", "hw", "s02").auto_score = 4
    assert marked.states() == {**FINAL, "s02": "stale"}


def test_settings_that_reach_nobody_are_named_with_the_nearest_match(marked):
    marked.configure("c.Fairmark.extensions = {'hw': {'so3': 2, 'S01': 1}, 'hw1': {'s03': 2}}")
    for command in ("grade", "feedback", "report"):
        output = marked.run(command, "hw")
        assert "names 'so3', which is not a student here, so it has no effect. The nearest is 's03'" in output
        assert (
            "names 'hw1', which is not an assignment here, so it has no effect. The nearest is 'hw'" in output
        )
        assert "S01" not in output
    marked.configure("c.Fairmark.due_dates = {'HW': '2027-01-15'}")
    assert "due_dates names 'HW'" in marked.run("report", "hw")
