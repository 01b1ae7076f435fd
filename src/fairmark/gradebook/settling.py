"""What a person must look at again, and saying that they have.

Both live in nbgrader's own columns, `flagged` and `needs_manual_grade`, so the formgrader can settle them
too. The store adds only the reasons. Each function that takes an `edit` is called inside `changing_marks`.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Float, Table, Text, delete, insert, select, update

from fairmark.basics.errors import FairmarkError
from fairmark.gradebook import tables as book
from fairmark.gradebook.history import Edit
from fairmark.gradebook.store import Schema

SCHEMA = Schema("settling", version=1)

_flags = Table(
    "markers_flag",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("note", Text, nullable=False),
)
_second_looks = Table(
    "second_look",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "student", "notebook", "cell")),
    Column("by_hand", Float, nullable=False),
)


class SecondLook(NamedTuple):
    """A score that a person set in place of a test's, before that test changed.

    It is open while the score is still `by_hand` and the grade's `needs_manual_grade` is set.
    """

    student: str
    notebook: str
    cell: str
    by_hand: float


def settle(edit: Edit, student: str, note: str = "") -> None:
    """Clear the submission's flag: its guessed repairs, and any marks from an earlier attempt, now stand."""
    _set_flag(edit, student, False, None)
    own = select(_second_looks.c.notebook, _second_looks.c.cell)
    open_looks = set(edit.store.execute(own.filter_by(assignment=edit.assignment, student=student)))
    for key, mark in edit.before.get(student, {}).items():
        if mark.by_hand is not None and key not in open_looks:
            _confirm(edit, student, *key)
    edit.log(student, f"Settled. {note}".strip())


def set_flag(edit: Edit, student: str, note: str = "") -> str:
    """Hold the student's mark back until someone settles it. Returns all that markers have noted on it."""
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    earlier = read_flag_notes(edit.store, edit.assignment).get(student, "")
    if not any(work.flagged for work in _works(edit, student)):  # cleared in the formgrader
        earlier = ""
    notes = " · ".join(each for each in (earlier, note) if each)
    _set_flag(edit, student, True, notes)
    edit.log(student, f"Flagged. {note}".strip())
    return notes


def restore_flag(edit: Edit, student: str, flagged: bool, note: str | None) -> None:
    """Put the flag back as it was. `note` is None unless a marker had set it. No hand mark is confirmed."""
    _set_flag(edit, student, flagged, note)
    edit.log(student, edit.cause)


def open_second_look(edit: Edit, look: SecondLook) -> None:
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    row = {"assignment": edit.assignment, **look._asdict()}
    edit.store.execute(insert(_second_looks).prefix_with("OR REPLACE"), row)


def close_second_look(edit: Edit, student: str, notebook: str, cell: str) -> None:
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    key = {"assignment": edit.assignment, "student": student, "notebook": notebook, "cell": cell}
    edit.store.execute(delete(_second_looks).filter_by(**key))


def read_second_looks(store: Connection, assignment: str) -> dict[str, list[SecondLook]]:
    """By student. Some may have been settled in the formgrader since."""
    looks = defaultdict(list)
    for row in store.execute(select(*_second_looks.c[SecondLook._fields]).filter_by(assignment=assignment)):
        looks[row.student].append(SecondLook(*row))
    return dict(looks)


def read_flag_notes(store: Connection, assignment: str) -> dict[str, str]:
    """What a marker wrote on calling `set_flag`, by student."""
    query = select(_flags.c.student, _flags.c.note).filter_by(assignment=assignment)
    return {student: text for student, text in store.execute(query)}


def _set_flag(edit: Edit, student: str, flagged: bool, note: str | None) -> None:
    edit.gradebook.store.prepare(edit.store, SCHEMA)
    key = {"assignment": edit.assignment, "student": student}
    edit.store.execute(delete(_flags).filter_by(**key))
    if note is not None:
        edit.store.execute(insert(_flags).values(note=note, **key))
    works = book.submitted_notebooks.c.id.in_([row.id for row in _works(edit, student)])
    edit.db.execute(update(book.submitted_notebooks).where(works).values(flagged=flagged))


def _confirm(edit: Edit, student: str, notebook: str, cell: str) -> None:
    for work in _works(edit, student):
        if work.name == notebook:
            ids = [row.id for row in book.cell_rows(edit.db, work.notebook_id) if row.name == cell]
            grade = (book.grades.c.cell_id.in_(ids), book.grades.c.notebook_id == work.id)
            edit.db.execute(update(book.grades).where(*grade).values(needs_manual_grade=False))


def _works(edit: Edit, student: str) -> list[Any]:
    works = book.work_rows(edit.db, edit.assignment, [student])
    if not works:
        raise FairmarkError(f"{student} has no graded work for {edit.assignment}. Check the student's id.")
    return works
