"""What the store remembers of grading, so that it outlives autograded/ and a batch that was stopped."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from sqlalchemy import JSON, Column, Connection, Table, Text, delete, insert, select

from fairmark.course.results import Result
from fairmark.gradebook.basis import Parts
from fairmark.gradebook.store import Schema, narrowed

SCHEMA = Schema("grading", version=1)

_graded = Table(
    "graded",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("notes", JSON, nullable=False),
    Column("fingerprint", Text, nullable=False),
)
_due = Table(
    "due_for_regrading",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("cause", Text, nullable=False),
)
_checked = Table(
    "checked",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("accepted", JSON, nullable=False),
    Column("refused", JSON, nullable=False),
)


@dataclass
class Checked:
    """The instructor's files, as `release` or `grade` last looked at them."""

    source: str = ""  # Basis.source
    accepted: Parts = field(default_factory=dict)  # the Basis.key that may be graded by
    refused: Parts = field(default_factory=dict)  # a later Basis.key that the solution failed


def read_checked(store: Connection, assignment: str) -> Checked:
    query = select(*_checked.c["source", "accepted", "refused"]).filter_by(assignment=assignment)
    return Checked(*(store.execute(query).first() or ()))


def save_checked(store: Connection, assignment: str, checked: Checked) -> None:
    store.execute(insert(_checked).prefix_with("OR REPLACE").values(assignment=assignment, **asdict(checked)))


def read_graded(store: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Result]:
    """Each student's last result, without its cells."""
    query = narrowed(select(_graded).filter_by(assignment=assignment), _graded.c.student, students)
    return {row.student: Result(row.status, row.notes, {}, row.fingerprint) for row in store.execute(query)}


def save_graded(store: Connection, assignment: str, results: dict[str, Result]) -> None:
    """These students are then no longer due. Give a few hundred at most."""
    rows = [
        {"student": student, "status": each.status, "notes": each.notes, "fingerprint": each.fingerprint}
        for student, each in results.items()
    ]
    store.execute(insert(_graded).prefix_with("OR REPLACE").values(assignment=assignment), rows)
    store.execute(delete(_due).where(_due.c.assignment == assignment, _due.c.student.in_(results)))


def read_due(store: Connection, assignment: str) -> dict[str, str]:
    """The students whose marks must be made again, each with the cause."""
    query = select(_due.c.student, _due.c.cause).filter_by(assignment=assignment)
    return {student: text for student, text in store.execute(query)}


def add_due(store: Connection, assignment: str, causes: dict[str, str]) -> None:
    """A student who is due already keeps the earlier cause."""
    if rows := [{"student": student, "cause": cause} for student, cause in causes.items()]:
        store.execute(insert(_due).prefix_with("OR IGNORE").values(assignment=assignment), rows)
