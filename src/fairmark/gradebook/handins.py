"""What `fairmark serve` keeps: what is published, each student's link, and every attempt.

It is a file of its own, .fairmark/handins.db, so that a receipt never waits while a batch stores marks.
"""

from __future__ import annotations

import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    DateTime,
    Float,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from fairmark.course.folder import Course
from fairmark.gradebook.store import Schema, Store

FILE = "handins.db"
SCHEMA = Schema("handins", version=1)

_publications = Table(
    "publication",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("marks", Boolean, nullable=False),
    Column("allowances", JSON, nullable=False),
    Column("seconds", Float, nullable=False),
)
_links = Table(
    "link",
    SCHEMA.tables,
    Column("student", Text, primary_key=True),
    Column("salt", Text, nullable=False, unique=True),  # a token is made from this and a key kept elsewhere
)
_address = Table("address", SCHEMA.tables, Column("url", Text, nullable=False))
_attempts = Table(
    "attempt",
    SCHEMA.tables,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("assignment", "student")),
    Column("team", JSON, nullable=False),
    Column("received", DateTime, nullable=False),
    Column("files", JSON, nullable=False),
    Column("size", Integer, nullable=False),
    Column("problem", Text, nullable=False),
    Column("notes", JSON, nullable=False),
    Column("report", JSON(none_as_null=True)),
    Column("is_graded", Boolean, nullable=False, default=False),  # a `grade` began after it, and has ended
    Index("attempt_by_student", "assignment", "student"),
)


class Publication(NamedTuple):
    assignment: str
    marks: bool  # whether they are published too
    allowances: list[str]  # of the course's allowed paths, variables and network, what the public checks get
    seconds: float  # that the solution took over the public checks


class Upload(NamedTuple):
    """One attempt at handing in."""

    id: str
    assignment: str
    student: str
    team: list[str]  # for whom it was handed in: the student and their team-mates of that time
    received: datetime  # naive UTC
    files: list[str]  # the names of the first few
    size: int  # in bytes, once unpacked
    problem: str  # why it was not accepted, if it was not
    notes: list[str]
    report: dict[str, Any] | None  # of the public checks, once they have run


class Receipt(NamedTuple):
    received: datetime
    team: list[str]


def open_handins(course: Course) -> Store:
    return Store(course, FILE)


def read_publications(db: Connection) -> dict[str, Publication]:
    rows = db.execute(select(_publications).order_by(_publications.c.assignment))
    return {row.assignment: Publication(*row) for row in rows}


def save_publication(db: Connection, publication: Publication) -> None:
    db.execute(insert(_publications).prefix_with("OR REPLACE"), publication._asdict())


def remove_publication(db: Connection, assignment: str) -> None:
    db.execute(delete(_publications).filter_by(assignment=assignment))


def salts(db: Connection, students: Collection[str], renewed: Collection[str]) -> dict[str, str]:
    """Each student's. It is new if they had none, or are among the `renewed`."""
    known = {student: salt for student, salt in db.execute(select(_links)) if student not in renewed}
    new = {student: secrets.token_hex(8) for student in students if student not in known}
    if new:
        rows = [{"student": student, "salt": salt} for student, salt in new.items()]
        db.execute(insert(_links).prefix_with("OR REPLACE"), rows)
    return known | new


def student_with(db: Connection, salt: str) -> str | None:
    return db.scalar(select(_links.c.student).filter_by(salt=salt))


def read_address(db: Connection) -> str:
    return db.scalar(select(_address)) or ""


def save_address(db: Connection, url: str) -> None:
    db.execute(delete(_address))
    db.execute(insert(_address).values(url=url))


def add_upload(db: Connection, upload: Upload) -> None:
    db.execute(insert(_attempts), upload._asdict())


def find_upload(db: Connection, id: str) -> Upload | None:
    return next(iter(_uploads(db, _attempts.c.id == id)), None)


def uploads_of(db: Connection, assignment: str, students: Collection[str]) -> list[Upload]:
    """Oldest first."""
    return _uploads(db, _attempts.c.assignment == assignment, _attempts.c.student.in_(students))


def latest_accepted(db: Connection, assignment: str) -> list[Upload]:
    """Each student's."""
    return _uploads(db, *_is_latest(assignment))


def latest_receipts(course: Course, assignment: str) -> dict[str, Receipt]:
    """By student. There are none in a course that has never been served."""
    with open_handins(course) as store:
        if not store.path.exists():
            return {}
        with store.reading(SCHEMA) as db:
            rows = db.execute(
                select(*_attempts.c["student", "received", "team"]).where(*_is_latest(assignment))
            )
            return {student: Receipt(received, team) for student, received, team in rows}


def _is_latest(assignment: str) -> list[Any]:
    column = _attempts.c
    accepted = [column.assignment == assignment, column.problem == ""]
    latest = select(column.student, func.max(column.received).label("received"))
    newest = latest.where(*accepted).group_by(column.student).subquery()
    return [*accepted, column.student == newest.c.student, column.received == newest.c.received]


def unchecked(db: Connection) -> list[Upload]:
    return _uploads(db, _attempts.c.report.is_(None))


def save_report(db: Connection, id: str, report: dict[str, Any]) -> None:
    db.execute(update(_attempts).filter_by(id=id).values(report=report))


def ungraded(db: Connection) -> list[tuple[str, str, datetime]]:
    """The id, assignment and time of each accepted attempt that no full grading has followed."""
    query = select(*_attempts.c["id", "assignment", "received"]).filter_by(is_graded=False, problem="")
    return [(id, assignment, received) for id, assignment, received in db.execute(query)]


def note_graded(db: Connection, ids: Collection[str]) -> None:
    for id in ids:
        db.execute(update(_attempts).filter_by(id=id).values(is_graded=True))


def _uploads(db: Connection, *conditions: Any) -> list[Upload]:
    query = select(*_attempts.c[Upload._fields]).where(*conditions).order_by(_attempts.c.received)
    return [Upload(*row) for row in db.execute(query)]
