"""Dropped questions and teams."""

import json

import pytest

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook import teams
from fairmark.gradebook.marks import load_marks
from fairmark.gradebook.tables import Gradebook
from tests.pages.reading import text_of


def test_a_dropped_question_counts_for_no_one_and_can_be_put_back(marked):
    marked.by_hand("s01", "essay", None)
    marked.by_hand("s02", "root-check", 1)
    with marked.gradebook() as book:
        book.find_comment("essay", "sheet", "hw", "s02").manual_comment = "Well put."
    before = marked.marks()
    marked.configure("c.Fairmark.dropped = {'hw': ['essay', 'sheet/root']}")
    assert marked.states() == {"s01": 3, "s02": 3, "s03": 2.7}
    output = marked.grade()
    assert "Graded 0" in output and "3 / 3" in output and "counted for no one: essay, root-check" in output
    with marked.gradebook() as book:
        assert book.find_submission("hw", "s03").late_submission_penalty == pytest.approx(0.3)
    marked.run("feedback", "hw")
    assert (
        text_of(marked.page("s02"), "marks")
        == "3 / 3 Small functions 1 / 1 square 2 / 2 root Dropped essay Dropped"
    )
    assert "This question was dropped" in text_of(marked.page("s02"), "exercise-4")
    marked.run("report", "hw")
    assert "essay, root-check." in text_of(marked.root / "reports/hw.html", "dropped")
    assert "root" not in text_of(marked.root / "reports/hw.html", "exercises")

    marked.configure("c.Fairmark.dropped = {}")
    assert marked.marks() == before


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"hw": ["esay"]}, "names 'esay', which is not a graded cell of hw. The nearest is 'essay'"),
        ({"hw": "setup"}, "names 'setup', which is not a graded cell"),
        ({"HW1": ["essay"], "hw": []}, "names 'HW1', which is not an assignment. The nearest is 'hw'"),
    ],
)
def test_a_misspelt_dropped_question_stops_every_command(marked, setting, words):
    marked.configure(f"c.Fairmark.dropped = {setting}")
    assert all(words in marked.refusal(command, "hw") for command in ("grade", "feedback", "report"))


def test_one_submission_counts_for_the_whole_team(marked):
    course = Course.open(marked.root)
    with Gradebook(course) as book:
        teams.record_teams(book, "hw", {"Team A": ["s02", "s03", "s04"], "Team B": ["s05", "s06"]})
        with pytest.raises(FairmarkError, match="s01 is in two teams"):
            teams.record_teams(book, "hw", {"Team A": ["s01"], "Team B": ["s01"]})
    (marked.root / "submitted/s02/hw/timestamp.txt").write_text("2027-01-14 12:00:00 UTC")
    output = marked.grade()
    assert "Team A: s02 and s03 each handed in. The later, by s03, counts." in output
    assert "Graded 0" in output and "Graded 0" in marked.grade("--student", "s04")
    assert marked.states() == {"s01": 10, "s02": 9, "s03": 9, "s04": 9, "s05": "missing", "s06": "missing"}

    marked.configure("c.Fairmark.extensions = {'hw': {'s04': 1}}")
    marked.edit(teams.adjust, "s02", -2.5, "Absent from the lab.")
    assert [marked.exported()[id] for id in ("s02", "s03", "s04")] == ["7.5", "10", "10"]
    assert marked.history("s02")[-1][3:7] == (
        0,
        -2.5,
        "Adjustment to this student's total. Absent from the lab.",
        "marker-1",
    )
    assert [each.total for each in load_marks(Course.open(marked.root), "hw", ["s02"]).students] == [7.5]

    marked.run("feedback", "hw")
    assert "s02 · Team A · handed in 2027-01-16 12:00 UTC by s03 7.5 / 10" in text_of(marked.page("s02"))
    assert "math.sqrt(x)" in text_of(marked.page("s04"))
    assert "Absent" in text_of(marked.page("s02")) and "Absent" not in text_of(marked.page("s04"))
    marked.run("report", "hw")
    assert "Graded 4 of 6 Final 4" in text_of(marked.root / "reports/hw.html", "marks")

    marked.flag("s03")
    assert marked.states()["s04"] == "flagged"


def test_what_collect_learnt_from_the_lms_counts(marked):
    def collected(**record):
        (marked.root / ".fairmark/hw/collected.json").write_text(json.dumps(record))

    draft = {"s01": {"doubt": "It is a draft."}}
    collected(students=draft, extensions={"s03": "2027-01-17T00:00:00"})
    assert marked.states() == {"s01": "stale", "s02": 6, "s03": 10}
    assert "Graded 1" in marked.grade()
    assert (marked.states()["s01"], marked.marks()["s01"].why_not_final) == ("needs_review", "It is a draft.")
    collected(students={})
    assert "Graded 1" in marked.grade()
    assert marked.states() == {"s01": 10, "s02": 6, "s03": 9}

    with Gradebook(Course.open(marked.root)) as book:
        teams.record_teams(book, "hw", {"A": ["s01", "s02"]})
    assert marked.states()["s01"] == "stale"
    assert "Nothing says which is later" in marked.grade()
    assert marked.states() == {"s01": "needs_review", "s02": "needs_review", "s03": 9}
    for first, second, total in ((7, 8, 6), (9, 8, 10)):
        collected(students={"s01": {"upload": first}, "s02": {"upload": second}})
        marked.grade()
        assert marked.states()["s01"] == total
