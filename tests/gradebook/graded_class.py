"""One small class, graded and marked once, of which each test gets a copy."""

import csv
import shutil
import sqlite3
from contextlib import closing

import pytest

from fairmark.course.folder import Course
from fairmark.gradebook.history import changing_marks, read_history
from fairmark.gradebook.marks import load_marks
from fairmark.gradebook.tables import Gradebook
from tests.classroom import REPOSITORY, Classroom, cell

SMALL_ROOTS_ONLY = "def root(x):\n    return 2"


class GradedClass(Classroom):
    """s01 has 10 of 10, s02 has 6 as its `root` is wrong, and s03 has 9 as it is a day late."""

    def marks(self):
        return {each.id: each for each in load_marks(Course.open(self.root), self.assignment).students}

    def forget_the_store(self):
        """Leave the course as stock nbgrader would have made it."""
        shutil.rmtree(self.root / ".fairmark", ignore_errors=True)
        for result in self.root.glob("autograded/*/hw/result.json"):
            result.unlink()
        with closing(sqlite3.connect(self.root / "gradebook.db")) as db:
            db.execute("PRAGMA user_version = 0")

    def states(self):
        return {id: each.total if each.final else each.state for id, each in self.marks().items()}

    def exported(self):
        target = self.root.parent / "marks.csv"
        self.run("export", self.assignment, "--to", str(target))
        rows = csv.DictReader(target.read_text("utf-8-sig").splitlines())
        return {row["student_id"]: row["total"] for row in rows}

    def by_hand(self, student, name, score):
        """As the formgrader saves a mark."""
        with self.gradebook() as book:
            grade = book.find_grade(name, self.notebook, self.assignment, student)
            grade.manual_score, grade.needs_manual_grade = score, False

    def flag(self, student, flagged=True):
        with self.gradebook() as book:
            book.find_submission_notebook(self.notebook, self.assignment, student).flagged = flagged

    def edit(self, function, student, *arguments):
        with (
            Gradebook(Course.open(self.root)) as book,
            changing_marks(book, self.assignment, [student], cause="a test", who="marker-1") as edit,
        ):
            function(edit, student, *arguments)

    def history(self, student):
        with Gradebook(Course.open(self.root)) as book:
            return read_history(book, self.assignment, student)

    def ease_the_root_test(self):
        with self.editing_source() as source:
            test = cell(source, "root-check")
            test.source = test.source.replace("root(7569) == 87", "root(4.0) == 2.0")

    def page(self, student):
        return self.root / "feedback" / student / self.assignment / f"{self.notebook}.html"

    def files(self):
        paths = [self.root, *self.root.rglob("*")]
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


@pytest.fixture(scope="session")
def marked_once(tmp_path_factory):
    room = GradedClass.classic(
        tmp_path_factory.mktemp("marked") / "course",
        "import fairmark",
        "fairmark.configure(c)",
        "c.Fairmark.due_dates = {'hw': '2027-01-15 23:59'}",
        "c.Fairmark.late_percent_per_day = 10",
    )
    room.hand_in("s01")
    room.hand_in("s02", room.filled(root=SMALL_ROOTS_ONLY))
    room.hand_in("s03", timestamp="2027-01-16 12:00:00 UTC")
    room.grade()
    for student in ("s01", "s02", "s03"):
        room.by_hand(student, "essay", 3)
    return room.root


@pytest.fixture
def marked(marked_once, tmp_path):
    return GradedClass(shutil.copytree(marked_once, tmp_path / "course"))


@pytest.fixture
def stored_course(tmp_path):
    """Graded and marked by fairmark 0.1."""
    sample = REPOSITORY / "tests/stored/course-0.1.0"
    return GradedClass(shutil.copytree(sample, tmp_path / "course"), "ps1", "spread")
