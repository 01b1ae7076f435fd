import csv
import sqlite3

import pytest

from tests.classroom import Classroom

POLICY = [
    "c.Fairmark.timezone = 'America/New_York'",
    "c.Fairmark.due_dates = {'hw': '2027-01-15 23:59'}",
    "c.Fairmark.grace_minutes = 10",
    "c.Fairmark.late_percent_per_day = 10",
]
TIMES = {
    "early": "2027-01-16 04:58:00 UTC",
    "grace": "2027-01-16 05:08:00 UTC",
    "hour": "2027-01-16 06:00:00 UTC",
    "days": "2027-01-18 06:00:00 UTC",
    "weeks": "2027-02-18 06:00:00 UTC",
}


@pytest.fixture
def room(classic):
    for student, timestamp in TIMES.items():
        classic.hand_in(student, timestamp=timestamp)
    return classic


def totals(room):
    with room.gradebook() as book:
        work = book.assignment_submissions("hw")
        return {each.student.id: round(each.score - each.late_submission_penalty, 6) for each in work}


def test_penalties_follow_the_settings_without_running_anything_again(room):
    room.configure(*POLICY)
    room.grade()
    assert totals(room) == {"early": 7, "grace": 7, "hour": 6.3, "days": 4.9, "weeks": 0}

    room.configure("c.Fairmark.extensions = {'hw': {'DAYS': 2, 'weeks': '2027-02-18'}}")
    with room.gradebook() as book:
        book.grant_extension("hw", "hour", hours=2)
    assert "Graded 0" in room.grade()
    assert totals(room) == {"early": 7, "grace": 7, "hour": 7, "days": 6.3, "weeks": 7}

    room.configure("c.Fairmark.extensions = {}", "c.Fairmark.due_dates = {'hw': '2027-01-15 23:00'}")
    with room.gradebook() as book:
        book.find_grade("essay", "sheet", "hw", "days").manual_score = 3
    assert "Graded 0" in room.grade()
    assert totals(room) == {"early": 6.3, "grace": 6.3, "hour": 7, "days": 7, "weeks": 0}

    room.configure("import fairmark", "fairmark.configure(c)")
    with room.gradebook() as book:
        book.find_grade("essay", "sheet", "hw", "early").manual_score = 3
    room.nbgrader("export")
    assert totals(room)["early"] == 9
    with (room.root / "grades.csv").open() as exported:
        assert {
            row["student_id"]: round(float(row["score"]), 6) for row in csv.DictReader(exported)
        } == totals(room)


@pytest.mark.parametrize(
    "due",
    [
        "'2027-01-15T23:59:59'",
        "'15 January 2027'",
        "'1/15/2027 11:59:59 pm EST'",
        "'2027/01/15 20:59:59 America/Los_Angeles'",
        "'15/01/2027 23:59:59 GMT-5'",
        "__import__('datetime').date(2027, 1, 15)",
    ],
)
def test_spellings_of_a_due_date(classic, due):
    classic.configure(POLICY[0], f"c.Fairmark.due_dates = {{'hw': {due}}}")
    classic.grade()
    with classic.gradebook() as book:
        assert str(book.find_assignment("hw").duedate) == "2027-01-16 04:59:59"


def test_nbgraders_own_due_date_and_plugin_are_honoured(room):
    (room.root / "a_point_a_day.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class Plugin(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, late): return late // 86400\n"
    )
    room.configure("c.AssignLatePenalties.plugin_class = 'a_point_a_day.Plugin'")
    with room.gradebook() as book:
        book.update_or_create_assignment("hw", duedate="2027-01-16 04:59:00 UTC")
    room.grade()
    assert totals(room) == {"early": 7, "grace": 7, "hour": 7, "days": 5, "weeks": 0}


def test_a_plugin_finds_on_its_parent_what_nbgrader_puts_there(classic):
    classic.hand_in("s01", timestamp=TIMES["days"])
    classic.configure(
        "from nbgrader.plugins import BasePlugin",
        "class Plugin(BasePlugin):",
        "    def late_submission_penalty(self, student, score, late):",
        "        p = self.parent",
        "        work = p.gradebook.find_submission_notebook(p.notebook_id, p.assignment_id, p.student_id)",
        "        return work.max_score / 5",
        "c.AssignLatePenalties.plugin_class = Plugin",
        POLICY[1],
    )
    classic.grade()
    assert totals(classic) == {"s01": 5}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("c.Fairmark.due_dates = {'hw': '03/04/2027'}", "Write it like"),
        ("c.Fairmark.due_dates = {'hw': '2027-01-15 23:59 PST'}", "is in PST"),
        ("c.Fairmark.timezone = 'Eastern'", "not a time zone"),
        ("c.Fairmark.memory = 5", "Did you mean memory_mb?"),
        ("c.Fairmark.memory_mb = 'lots'", "memory_mb"),
        ("c.Fairmark.seed = (", "does not load"),
    ],
)
def test_a_bad_setting_is_one_line(tmp_path, line, words):
    room = Classroom.classic(tmp_path)
    room.configure(line)
    assert words in room.refusal("grade", "hw")


def test_a_locked_gradebook_is_a_wait_and_then_an_error(room):
    room.configure("c.Fairmark.database_wait = 0.2")
    other = sqlite3.connect(room.root / "gradebook.db")
    other.execute("begin immediate")
    assert "locked by another program" in room.run("grade", "hw", code=1)
    assert not room.graded("early").exists()
    other.close()
    assert "Graded 5" in room.grade()
