from dataclasses import replace

import pytest

from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.feedback.report import write_report
from fairmark.gradebook.marks import load_marks
from tests.pages.reading import text_of
from tests.pages.small_class import ODD_ID, fairmark


@pytest.fixture
def report(written):
    return written / "reports" / "hw.html"


def test_missing_and_unreadable_work_is_not_counted_as_zero(report):
    assert "Graded 6 of 8 Final 1 Median so far 1 / 10" in text_of(report, "marks")


def test_pass_rates_leave_out_what_is_not_marked(report):
    rates = text_of(report, "exercises")
    assert "halve Full marks: 1 No marks: 4 Not attempted: 1 17%" in rates
    assert "A proof Part marks: 1 Not attempted: 1 Pending: 4 0% mean 1.8 / 4" in rates


def test_there_is_no_pass_rate_while_only_blanks_have_a_mark(classic):
    classic.hand_in("blank", classic.filled({}))
    classic.hand_in("written")
    classic.grade()
    classic.run("report", "hw")
    rates = text_of(classic.root / "reports" / "hw.html", "exercises")
    assert rates.endswith("Not attempted: 1 Pending: 1 – not marked yet")


def test_named_mistakes_are_ranked_apart_from_untouched_answers(report):
    mistakes = text_of(report, "mistakes")
    assert f"2 33% halve rounded-down // drops the remainder. Who {ODD_ID} student-02" in mistakes
    assert "not-attempted" not in mistakes
    assert "halve 1" in text_of(report, "not-attempted")


def test_the_commoner_mistake_comes_first(course):
    folder = course / "autograded/student-02/hw"
    result = read_result(folder)
    result.notebooks["sums"]["double-check"].mistakes = ["rare"]
    (folder / "result.json").write_text(result.to_json())
    fairmark(course, "report", "hw")
    mistakes = text_of(course / "reports/hw.html", "mistakes")
    assert mistakes.index("2 33% halve rounded-down") < mistakes.index("1 17% double rare")


def test_answers_that_behave_alike_are_one_group_with_an_example(report):
    groups = text_of(report, "unnamed")
    assert "halve 1 group of 2 students" in groups
    assert "return x ** 3 Who student-05 student-06" in groups
    assert "double 2 groups" in groups


@pytest.mark.parametrize(
    ("heading", "student"),
    [
        ("unreadable", "student-04"),
        ("repaired", "student-05"),
        ("flagged", "student-06"),
        ("late", "student-02"),
        ("missing", "student-08"),
    ],
)
def test_whom_to_look_at(report, heading, student):
    assert [word for word in text_of(report, heading).split() if word.startswith("student")] == [student]


def test_only_readable_work_awaits_a_marker(report):
    assert text_of(report, "pending").endswith(f"{ODD_ID} student-02 student-05 student-06 student-07")


def test_before_feedback_is_written_there_are_no_dead_links(course):
    done = fairmark(course, "report", "hw")
    assert "for 7 students. Run `fairmark feedback hw`" in done.output
    assert str(course / "reports" / "hw.html") in done.output
    assert "../feedback" not in (course / "reports" / "hw.html").read_text()


def test_a_class_with_no_marks_has_a_report(course):
    opened = Course.open(course)
    path = write_report(opened, replace(load_marks(opened, "hw"), students=[])).path
    assert "Nobody has a mark yet" in text_of(path)
