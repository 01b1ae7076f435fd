import json
import sys

import pytest
from nbgrader.api import Gradebook

from tests.pages.reading import text_of
from tests.pages.small_class import (
    HIDDEN_TEST,
    MARK_SCHEME,
    fairmark,
    hand_in_snooping,
    page_of,
    run,
    write_source,
)


def test_marks_come_first_and_a_comment_is_beside_its_answer(written):
    page = page_of(written, "student-01")
    assert text_of(page, "marks") == "9.5 / 10 double 2 / 2 halve 3 / 3 A proof 3.5 / 4 Task 1 / 1"
    assert text_of(page).index("9.5 / 10") < text_of(page).index("Your answer def double(x): return 2 * x")
    assert "The marker's comment Say why" in text_of(page, "exercise-3")


def test_unmarked_work_is_pending_and_not_zero(written):
    marks = text_of(page_of(written, "student-06"), "marks")
    assert marks.startswith("2 / 10 so far Work worth 5 points is waiting for a marker.")
    assert "A proof Pending" in marks


def test_a_named_mistake_is_explained(written):
    exercise = text_of(page_of(written, "student-02"), "exercise-2")
    assert "return x // 2 What went wrong // drops the remainder." in exercise
    assert "Halves odd numbers 0 / 3" in exercise


def test_a_late_penalty_is_given_in_the_courses_time_zone(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db", "course") as book:
        book.find_grade("double-check", "sums", "hw", "student-02").manual_score = 2
        book.db.commit()
    fairmark(course, "feedback", "hw", "--student", "student-02")
    page = page_of(course, "student-02")
    assert text_of(page, "late") == (
        "Late. Due 2027-01-15 18:00 CET, handed in 2027-01-16 13:00 CET. "
        "A penalty of 0.2 points was taken from the 2 that you earned."
    )
    assert text_of(page, "marks").startswith("1.8 / 10")
    assert "A marker set this score" in text_of(page, "exercise-1")


@pytest.mark.parametrize("student", ["student-04", "student-05"])
def test_the_notes_of_grading_are_told(written, student):
    notes = json.loads((written / "autograded" / student / "hw/result.json").read_text())["notes"]
    assert notes
    assert all(note.replace("`", "") in text_of(page_of(written, student), "notes") for note in notes)


def test_an_unreadable_notebook_has_no_score_even_if_an_earlier_one_was_marked(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db", "course") as book:
        book.find_grade("proof", "sums", "hw", "student-04").manual_score = 4
        book.db.commit()
    fairmark(course, "feedback", "hw")
    page = text_of(page_of(course, "student-04"))
    assert "No score" in page
    assert "/ 10" not in page


def assert_discreet(root, student):
    graded = json.loads((root / "autograded" / student / "hw/sums.ipynb").read_text())
    assert HIDDEN_TEST in json.dumps(graded["cells"][-1]["outputs"]), "the snooping should have worked"
    page = page_of(root, student)
    assert "I saw" in text_of(page)
    assert "…/decoder.py" in text_of(page)
    assert "assert double(1) == 2" in text_of(page, "exercise-1")
    for secret in ("86420", "HIDDEN", "judge(", MARK_SCHEME, str(root), sys.base_prefix + "/"):
        assert secret not in text_of(page) + page.read_text()


def test_no_hidden_test_mark_scheme_or_path_is_shown(written):
    assert_discreet(written, "student-02")


def test_a_course_graded_by_stock_nbgrader_gets_both_pages(tmp_path):
    write_source(tmp_path, judged=False)
    run("nbgrader", "generate_assignment", "hw", cwd=tmp_path)
    hand_in_snooping(tmp_path, "student-01")
    run("nbgrader", "autograde", "hw", cwd=tmp_path)
    assert [fairmark(tmp_path, command, "hw").exit_code for command in ("feedback", "report")] == [0, 0]
    assert_discreet(tmp_path, "student-01")
    assert "This test did not pass." in text_of(page_of(tmp_path, "student-01"), "exercise-1")
    assert f"AssertionError at {HIDDEN_TEST}" in text_of(tmp_path / "reports/hw.html", "unnamed")


def test_nbgrader_delivers_the_pages(course):
    fairmark(course, "feedback", "hw")
    (course / "exchange").mkdir(mode=0o777)
    run("nbgrader", "release_feedback", "hw", cwd=course)
    delivered = list(course.glob("exchange/course/feedback/*.html"))
    assert len(delivered) == 7
    assert {p.read_bytes() for p in delivered} == {
        p.read_bytes() for p in course.glob("feedback/*/hw/*.html")
    }


def test_one_student_can_be_chosen(course):
    assert "1 page for 1 student" in fairmark(course, "feedback", "hw", "--student", "STUDENT-01").output
    assert [path.name for path in (course / "feedback").iterdir()] == ["student-01"]


@pytest.mark.parametrize("student", ["nobody", "student-08"])
def test_a_student_with_no_work_is_an_error(written, student):
    done = fairmark(written, "feedback", "hw", "--student", student)
    assert (done.exit_code, f"No submission of hw by {student!r}" in done.output) == (1, True)


def test_a_newer_attempt_gets_no_page_until_it_is_graded(course):
    (course / "submitted/student-01/hw/timestamp.txt").write_text("2027-01-15 13:00:00 UTC")
    assert (
        "Skipped until `fairmark grade hw` has run: student-01" in fairmark(course, "feedback", "hw").output
    )
    assert not page_of(course, "student-01").exists()
    assert "not graded yet" in fairmark(course, "feedback", "hw", "--student", "student-01").output


def test_a_damaged_graded_notebook_does_not_stop_the_batch(course):
    (course / "autograded/student-01/hw/sums.ipynb").write_text('{"cells": [1]}')
    assert "7 pages" in fairmark(course, "feedback", "hw").output
    assert text_of(page_of(course, "student-01"), "marks").startswith("9.5 / 10 No notebook.")
