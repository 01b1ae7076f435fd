"""The students whom the LMS has excused from an assignment. `totals` leaves that assignment out for them."""

from __future__ import annotations

from collections.abc import Mapping

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book
from fairmark.gradebook.store import Schema, Store

SCHEMA = Schema("excused", version=1)
_excused = Table(
    "excused", SCHEMA.tables, *(Column(name, Text, primary_key=True) for name in ("assignment", "student"))
)


Excused = set[tuple[str, str]]  # each an assignment and a student


def all_excused(store: Connection) -> Excused:
    return {(row.assignment, row.student) for row in store.execute(select(_excused))}


def read_excused(course: Course, assignment: str) -> set[str]:
    with Store(course) as store, store.reading(SCHEMA) as db:
        return set(db.scalars(select(_excused.c.student).filter_by(assignment=assignment)))


def save_excused(course: Course, assignment: str, is_excused: Mapping[str, bool]) -> None:
    """By student. Any others stay as they were, and nothing is written if nothing changes."""
    before = read_excused(course, assignment)
    changed = {student: now for student, now in is_excused.items() if now != (student in before)}
    if not changed:
        return
    with book.Gradebook(course) as gradebook, gradebook.writing(SCHEMA) as (_, store):
        for student, now in changed.items():
            row = {"assignment": assignment, "student": student}
            store.execute(delete(_excused).filter_by(**row))
            if now:
                store.execute(insert(_excused), row)
