"""The gradebook's list of students."""

from __future__ import annotations

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, insert, select, update

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book

DETAILS = ("first_name", "last_name", "email", "lms_user_id")


def student_ids(db: Connection) -> list[str]:
    return list(db.scalars(select(book.students.c.id)))


def read_students(course: Course) -> dict[str, dict[str, str]]:
    """Each student's DETAILS, by id."""
    if not book.exists(course):
        return {}
    with book.Gradebook(course) as gradebook, gradebook.transaction() as db:
        rows = db.execute(select(book.students))
        return {row.id: {key: getattr(row, key) or "" for key in DETAILS} for row in rows}


def save_students(course: Course, details: dict[str, dict[str, str | None]]) -> None:
    with book.Gradebook(course) as gradebook, gradebook.transaction() as db:
        present = set(student_ids(db))
        if new := [{"id": id, **row} for id, row in details.items() if id not in present]:
            db.execute(insert(book.students), new)
        if old := [{"student": id, **row} for id, row in details.items() if id in present]:
            db.execute(update(book.students).where(book.students.c.id == bindparam("student")), old)


def own_ids(details: dict[str, dict[str, str]], team: Iterable[str]) -> list[str]:
    """What members of a team may type as their id. A student may know any of these as theirs."""
    ids = []
    for student in team:
        known = details.get(student, {})
        email = known.get("email", "")
        ids += [student, email, email.partition("@")[0], known.get("lms_user_id", "")]
    return list(filter(None, ids))
