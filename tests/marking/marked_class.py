"""A small class with written answers, and a marker who uses the pages' API without a browser."""

import csv
import shutil

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from fairmark.course.folder import Course
from fairmark.gradebook.marks import load_marks
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.pages import create_app
from fairmark.web.marking.server import open_site
from tests.classroom import Classroom, answer, check, marked, position

PROOF, SUM, TEST = "sheet/proof", "sheet/sum", "sheet/double-check"
QUESTION = r"""## A proof

Why is $-(-x) = x$?

=== BEGIN MARK SCHEME ===
- 2 points: names the inverse.
- 1 point: says that it is unique.
=== END MARK SCHEME ==="""
SCRIPTS = (
    "Trust me. <script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"
    "<a href=\"javascript:document.title = 'ran'\">this</a><style>main { display: none }</style>"
)
RIGHT = {"double": "def double(x):\n    return 2 * x", "sum": "print(1 + 2)"}
WRONG = {"double": "def double(x):\n    return 2 + x"}
INVERSE = r"Both $x$ and $-(-x)$ are the additive inverse of $-x$"
ANSWERS = {
    "s01": RIGHT | {"proof": f"{INVERSE}, which is unique."},
    "s02": RIGHT | WRONG | {"proof": f"{INVERSE}, which is unique.  \n"},
    "s03": {},
    "s04": {"proof": ""},
    "s05": RIGHT | WRONG | {"proof": f"{INVERSE}, so they agree."},
    "s06": {"double": RIGHT["double"], "proof": "Two minus signs cancel."},
    "s07": RIGHT | {"proof": SCRIPTS, "sum": f"from IPython.display import HTML\nHTML({SCRIPTS!r})"},
}


def cells():
    solution = "### BEGIN SOLUTION\nprint(3)\n### END SOLUTION"
    return [
        new_markdown_cell("## Doubling"),
        answer("double", "return 2 * x"),
        check("double-check", 2, "assert double(2) == 4", "assert double(7) == 14"),
        marked(new_markdown_cell, "proof-text", QUESTION, locked=True),
        marked(new_markdown_cell, "proof", "Inverses are unique.", grade=True, solution=True, points=3),
        new_markdown_cell("## A sum\n\nPrint the sum of 1 and 2."),
        marked(new_code_cell, "sum", solution, grade=True, solution=True, points=1),
        new_markdown_cell("## The end"),
    ]


@pytest.fixture(scope="session")
def marking_class(tmp_path_factory):
    room = Classroom.classic(
        tmp_path_factory.mktemp("marking") / "course",
        "c.ClearMarkScheme.enforce_metadata = False",
        cells=cells(),
    )
    for student, answers in ANSWERS.items():
        notebook = room.filled(answers)
        if student == "s06":  # answers in a new cell, under the untouched stub
            notebook.cells.insert(position(notebook, "sum") + 1, new_code_cell("print(sum([1, 2]))"))
        room.hand_in(student, notebook)
    room.hand_in("s08", b'{"cells": [{"source": "cut short')
    room.grade()
    with room.gradebook() as book:
        book.update_or_create_student("s05", first_name="Synthétic", last_name="Fifth")
        book.add_student("s09")
    return room


@pytest.fixture
def room(marking_class, tmp_path):
    """A copy that a test may change."""
    return Classroom(shutil.copytree(marking_class.root, tmp_path / "course"))


@pytest.fixture
def markers(room, monkeypatch):
    """A function from a name to a Marker. The first to be asked for started the pages."""
    monkeypatch.setattr("fairmark.marking.assignment.RECHECK_SECONDS", 0)
    sites = []

    def marker(name="ta1"):
        if not sites:
            sites.append(open_site(OpenAssignment(Course.open(room.root), "hw"), "127.0.0.1", name))
        return Marker(sites[0], name)

    yield marker
    for site in sites:
        site.opened.__exit__()


class Marker:
    def __init__(self, site, name):
        self.site, self.client = site, create_app(site).test_client()
        name = site.access.invite(name)
        self.token = site.access.tokens()[name]
        self.headers = {"X-Marker-Token": self.token}

    def get(self, path, status=200, **query):
        return self._checked(
            self.client.get(f"/api/{path}", query_string=query, headers=self.headers), status
        )

    def post(self, path, status=200, **body):
        return self._checked(self.client.post(f"/api/{path}", json=body, headers=self.headers), status)

    def handle(self, student):
        return self.site.names.handle(student)

    def ids(self, turn):
        return sorted(self.site.names.student(member["id"]) for member in turn["members"])

    def open(self, student, question=PROOF, alone=False):
        return self.post("open", question=question, student=self.handle(student), alone=alone) | {
            "key": question
        }

    def next(self, question=PROOF, **more):
        return self.post("next", question=question, **more) | {"key": question}

    def save(self, turn, status=200, comment=None, reason="", tick=None, request="", **score):
        if tick is not None:
            score["ticked"] = [turn["rubric"]["items"][index]["id"] for index in tick]
        seen = {member["id"]: member["version"] for member in turn["members"]}
        comment = None if comment is None else {"text": comment}
        return self.post(
            "save",
            status,
            question=turn["key"],
            seen=seen,
            score=score,
            comment=comment,
            reason=reason,
            request=request,
        )

    def student(self, student):
        return self.get("student", student=self.handle(student))

    def settle(self, student, status=200, path="settle"):
        return self.post(path, status, student=self.handle(student), work=self.student(student)["work"])

    def adjust(self, student, points, reason, status=200):
        work = self.student(student)["work"]
        return self.post(
            "adjust", status, student=self.handle(student), work=work, points=points, reason=reason
        )

    def concerns(self):
        rows = self.get("attention")["students"]
        return {
            self.site.names.student(row["id"]): [each["kind"] for each in row["concerns"]] for row in rows
        }

    @staticmethod
    def _checked(response, status):
        assert response.status_code == status, response.text
        return response.json


def by_hand(room, student, cell="proof"):
    """The score and comment, as nbgrader's own API reads them."""
    with room.gradebook() as book:
        comment = book.find_comment(cell.removesuffix("-check"), "sheet", "hw", student).manual_comment
        return book.find_grade(cell, "sheet", "hw", student).manual_score, comment


def in_formgrader(room, student, score, cell="proof"):
    with room.gradebook() as book:
        grade = book.find_grade(cell, "sheet", "hw", student)
        grade.manual_score, grade.needs_manual_grade = score, False


def marks_of(room, student):
    return load_marks(Course.open(room.root), "hw", [student]).students[0]


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))
