"""A class's marks as they stand, for feedback, the report and export."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Table, select

from fairmark.basics.errors import FairmarkError
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import Result, read_result
from fairmark.course.students import read_timestamp, student_ids
from fairmark.course.submission import Fingerprint, read_submission
from fairmark.gradebook import tables as book
from fairmark.gradebook.blueprints import load_blueprints
from fairmark.gradebook.late import seconds_late, settle_penalties
from fairmark.notebook.blueprint import Blueprint

# Written by `collect` in Course.state(): {"students": {id: {"late": bool, ...}}}.
COLLECTED_FILE = "collected.json"
_SMALLEST_CLASS = 3


@dataclass(slots=True)
class NotebookMarks:
    # By grade id. A marker's score wins, and extra credit is added. None: no score yet.
    scores: dict[str, float | None] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)  # a marker's, by the answer's or task's id
    marked: set[str] = field(default_factory=set)  # the cells that a person scored
    late_penalty: float = 0.0
    flagged: bool = False


@dataclass(slots=True)
class StudentMarks:
    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""
    # missing (nothing handed in), ungraded (handed in, not graded yet), or a status of result.json
    status: str = "missing"
    notes: list[str] = field(default_factory=list)
    submitted_at: datetime | None = None  # naive UTC, as in the gradebook
    due_at: datetime | None = None  # with any extension
    late: bool = False  # by the timestamp, or else by the LMS's word
    notebooks: dict[str, NotebookMarks] = field(default_factory=dict)

    @property
    def pending(self) -> list[str]:
        """The cells that have no score yet."""
        return [name for n in self.notebooks.values() for name, score in n.scores.items() if score is None]

    @property
    def flagged(self) -> bool:
        return any(notebook.flagged for notebook in self.notebooks.values())

    @property
    def late_penalty(self) -> float:
        return sum(notebook.late_penalty for notebook in self.notebooks.values())

    @property
    def total(self) -> float:
        """The marks so far, less the late penalty: nbgrader's `score`. Check `final` before using it."""
        raw = sum(score or 0 for n in self.notebooks.values() for score in n.scores.values())
        return max(0.0, raw - self.late_penalty)

    @property
    def final(self) -> bool:
        """Every cell has a score, and a person has cleared the flag on any guess."""
        unreviewed = self.status == "needs_review" and self.flagged
        return bool(self.notebooks) and self.status != "ungraded" and not self.pending and not unreviewed


@dataclass
class ClassMarks:
    assignment: str
    blueprints: list[Blueprint]
    students: list[StudentMarks]  # everyone in the gradebook or with a submission, by id

    @property
    def max_score(self) -> float:
        return sum(points for blueprint in self.blueprints for points in blueprint.points.values())

    def failed_by_all(self) -> list[str]:
        """Tests on which a whole class has 0, which may be the fault of the test or of a setting."""
        failed = []
        for blueprint in self.blueprints:
            works = [s.notebooks[blueprint.name] for s in self.students if blueprint.name in s.notebooks]
            for test in (
                original for original in blueprint.cells if original.role == "test" and original.points
            ):
                scores = [score for work in works if (score := work.scores.get(test.name)) is not None]
                if len(scores) >= _SMALLEST_CLASS and not any(scores):
                    failed.append(test.name)
        return failed


def load_marks(course: Course, assignment: str) -> ClassMarks:
    """Read the gradebook in a few queries, after bringing late penalties up to date.

    Messages and mistakes stay on disk: get them a student at a time with `read_result`.
    """
    course.require_assignment(assignment)
    with book.Gradebook(course) as gradebook:
        settle_penalties(course, gradebook, assignment, reset=False)
        with gradebook.transaction() as db:
            row = book.find_assignment(db, assignment)
            if row is None:
                raise FairmarkError(f"{assignment} has no marks yet. Run `fairmark grade {assignment}`.")
            blueprints = load_blueprints(course, db, assignment)
            people = {
                s.id: StudentMarks(
                    s.id, s.first_name or "", s.last_name or "", s.email or "", s.lms_user_id or ""
                )
                for s in db.execute(select(book.students))
            }
            _read_work(course, db, row, people)
    _add_statuses(course, assignment, people)
    excluded = course.directory.student_id_exclude.split(",")
    return ClassMarks(assignment, blueprints, [people[id] for id in sorted(people) if id not in excluded])


def _read_work(course: Course, db: Connection, assignment: Any, people: dict[str, StudentMarks]) -> None:
    work: dict[str, NotebookMarks] = defaultdict(NotebookMarks)
    query = (
        select(book.submitted_notebooks, book.notebooks.c.name)
        .add_columns(*book.submissions.c["student_id", "timestamp", "extension"])
        .select_from(book.submitted_notebooks.join(book.notebooks).join(book.submissions, _OF_SUBMISSION))
        .where(book.submissions.c.assignment_id == assignment.id)
    )
    for row in db.execute(query):
        student = people[row.student_id]
        student.submitted_at = row.timestamp
        student.due_at = assignment.duedate and assignment.duedate + (row.extension or timedelta())
        student.late = seconds_late(course, row.timestamp, assignment.duedate, row.extension) > 0
        notebook = student.notebooks[row.name] = work[row.id]
        notebook.late_penalty = row.late_submission_penalty or 0.0
        notebook.flagged = bool(row.flagged)

    names = {
        cell.id: cell.name
        for notebook in book.notebook_rows(db, assignment.name)
        for cell in book.cell_rows(db, notebook.id)
    }

    def rows(table: Table) -> Any:
        return db.execute(select(table).where(table.c.cell_id.in_(names)))

    for row in rows(book.grades):
        score = row.auto_score if row.manual_score is None else row.manual_score
        notebook = work[row.notebook_id]
        notebook.scores[names[row.cell_id]] = None if score is None else score + (row.extra_credit or 0)
        if row.manual_score is not None:
            notebook.marked.add(names[row.cell_id])
    for row in rows(book.comments):
        if row.manual_comment:
            work[row.notebook_id].comments[names[row.cell_id]] = row.manual_comment


_OF_SUBMISSION = book.submitted_notebooks.c.assignment_id == book.submissions.c.id


def _add_statuses(course: Course, assignment: str, people: dict[str, StudentMarks]) -> None:
    folders = {id: folder for folder, id in student_ids(course.submitters(assignment), list(people)).items()}
    people |= {id: StudentMarks(id, status="ungraded") for id in folders.keys() - people.keys()}
    record = course.state(assignment) / COLLECTED_FILE
    collected = json.loads(record.read_bytes())["students"] if record.exists() else {}
    with Digests(course.state(assignment)) as digests:
        for student in people.values():
            folder = folders.get(student.id)
            result = read_result(course.autograded(student.id, assignment)) or Result()
            if folder and not _is_graded(course, assignment, folder, student, result, digests):
                student.status = "ungraded"
            elif student.notebooks:
                student.status, student.notes = result.status, result.notes
            if not (student.submitted_at and student.due_at):
                student.late = bool(collected.get(student.id, {}).get("late"))


def _is_graded(
    course: Course, assignment: str, folder: str, student: StudentMarks, result: Result, digests: Digests
) -> bool:
    """Whether the marks are those of the work that is in the folder now."""
    if not student.notebooks or read_timestamp(course, folder, assignment) not in (
        None,
        student.submitted_at,
    ):
        return False
    graded = Fingerprint.of(result).work  # stock nbgrader leaves none
    return (
        not graded
        or graded == read_submission(course, course.submitted(folder, assignment)).fingerprint(digests).work
    )
