"""Every change of a mark: from what, to what, why, by whom and when.

The store keeps each mark as we last saw it. Whoever writes marks does so inside `changing_marks`, which
compares the gradebook with that record before and after. What differs before was changed by someone else,
as a rule in the formgrader. What differs after was changed by the caller.
"""

from __future__ import annotations

import getpass
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, DateTime, Float, Index, Integer, Table, Text, insert, select

from fairmark.gradebook import tables as book
from fairmark.gradebook.store import Schema

SCHEMA = Schema("history", version=1)
OUTSIDE = "outside fairmark"
_OUTSIDE_CAUSE = "Changed in the formgrader, or by another program. The time is when fairmark noticed."
_MOST_NAMED = 500  # past this, reading the whole class is simpler than naming each student to the database

changes = Table(
    "mark_change",
    SCHEMA.tables,
    Column("id", Integer, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("assignment", "student", "notebook", "cell")),
    Column("old", Float),
    Column("new", Float),
    Column("cause", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("when", DateTime, nullable=False),
    Index("mark_change_by_student", "assignment", "student"),
)
_last_seen = Table(
    "marks_last_seen",
    SCHEMA.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("marks", Text, nullable=False),  # JSON: [[notebook, cell, automatic, by hand, extra credit], ...]
)


class Mark(NamedTuple):
    """One student's grade on one cell, as nbgrader holds it."""

    automatic: float | None = None
    by_hand: float | None = None
    extra_credit: float | None = None

    @property
    def score(self) -> float | None:
        """A person's score wins, and extra credit is added. None: no score yet."""
        score = self.automatic if self.by_hand is None else self.by_hand
        return None if score is None else score + (self.extra_credit or 0)


Marks = dict[tuple[str, str], Mark]  # by notebook and cell


class Change(NamedTuple):
    """One line of the history. One that concerns a whole submission has no notebook or cell."""

    student: str
    notebook: str
    cell: str
    old: float | None
    new: float | None
    cause: str
    who: str
    when: datetime  # naive UTC, as in the gradebook


@dataclass
class Edit:
    """Open transactions on the gradebook and on the store. Each is committed when the block ends."""

    gradebook: book.Gradebook
    assignment: str
    db: Connection
    store: Connection
    who: str
    cause: str
    before: dict[str, Marks]  # by student
    causes: dict[str, str] = field(default_factory=dict)  # for the students whose cause is not `cause`
    changes: list[Change] = field(default_factory=list)  # whole once the block has ended

    def log(self, student: str, cause: str, old: float | None = None, new: float | None = None) -> None:
        """Record what no cell's score shows, such as that a flag was settled."""
        self.changes.append(Change(student, "", "", old, new, cause, self.who, _now()))


@contextmanager
def changing_marks(
    gradebook: book.Gradebook,
    assignment: str,
    students: Collection[str] | None,
    *,
    cause: str,
    who: str = "",
    schemas: Collection[Schema] = (),
) -> Iterator[Edit]:
    """Write marks of `students` (None: anyone's) through `edit.db`, and have each change recorded.

    No two such blocks overlap, in any thread or process. `schemas` are made ready on `edit.store`. The
    gradebook commits first, so a crash between the two commits loses no mark, and the next block notices it.
    """
    students = None if students is None else set(students)
    with gradebook.store.writing(SCHEMA, *schemas) as store, gradebook.transaction() as db:
        seen = _read_last_seen(store, assignment, students)
        before = read_marks(db, assignment, students)
        edit = Edit(gradebook, assignment, db, store, who or current_user(), cause, before)
        yield edit
        after = read_marks(db, assignment, students)
        found = differences(seen, before, {}, _OUTSIDE_CAUSE, OUTSIDE)
        edit.changes[:0] = differences(before, after, edit.causes, cause, edit.who)
        if rows := [{"assignment": assignment, **change._asdict()} for change in (*found, *edit.changes)]:
            store.execute(insert(changes), rows)
        if rows := [
            {"assignment": assignment, "student": student, "marks": _as_text(after.get(student, {}))}
            for student in after.keys() | seen.keys()
            if after.get(student, {}) != seen.get(student)
        ]:
            store.execute(insert(_last_seen).prefix_with("OR REPLACE"), rows)


def read_history(gradebook: book.Gradebook, assignment: str, student: str | None = None) -> list[Change]:
    """Oldest first, ending with what has been changed elsewhere since we last wrote. Writes nothing."""
    students = None if student is None else [student]
    with gradebook.store.reading(SCHEMA) as store:
        query = select(*changes.c[Change._fields]).filter_by(assignment=assignment).order_by(changes.c.id)
        recorded = [Change(*row) for row in store.execute(_only(query, changes.c.student, students))]
        seen = _read_last_seen(store, assignment, students)
    with gradebook.transaction() as db:
        return recorded + differences(seen, read_marks(db, assignment, students), {}, _OUTSIDE_CAUSE, OUTSIDE)


def read_marks(db: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Marks]:
    """What nbgrader's tables hold now, by student."""
    work, grades = book.submitted_notebooks.c, book.grades.c
    names = {
        cell.id: (notebook.name, cell.name)
        for notebook in book.notebook_rows(db, assignment)
        for cell in book.cell_rows(db, notebook.id)
    }
    row = book.find_assignment(db, assignment)
    # Each step names the first column of one of nbgrader's indexes, so that no table is read whole.
    query = select(book.submissions.c.id, book.submissions.c.student_id).filter_by(
        assignment_id=row and row.id
    )
    owners = dict(db.execute(_only(query, book.submissions.c.student_id, students)).tuples().all())
    query = select(work.id, work.assignment_id).where(
        work.notebook_id.in_([notebook.id for notebook in book.notebook_rows(db, assignment)])
    )
    found = db.execute(_only(query, work.assignment_id, owners))
    owners = {id: owners[submission] for id, submission in found if submission in owners}
    columns = grades["notebook_id", "cell_id", "auto_score", "manual_score", "extra_credit"]
    scores = _only(select(*columns).where(grades.cell_id.in_(names)), grades.notebook_id, owners)
    marks: dict[str, Marks] = defaultdict(dict)
    for notebook, cell, *values in db.execute(scores):
        if notebook in owners and (students is None or owners[notebook] in students):
            marks[owners[notebook]][names[cell]] = Mark(*values)
    return dict(marks)


def differences(
    old: dict[str, Marks], new: dict[str, Marks], causes: dict[str, str], cause: str, who: str
) -> list[Change]:
    """A line for each score that differs, or that a person has set or unset."""
    now, found = _now(), []
    for student in sorted(old.keys() | new.keys()):
        earlier, later = old.get(student, {}), new.get(student, {})
        for key in {**earlier, **later} if earlier != later else ():
            a, b = earlier.get(key, Mark()), later.get(key, Mark())
            if a.score != b.score or a.by_hand != b.by_hand:
                found.append(Change(student, *key, a.score, b.score, causes.get(student, cause), who, now))
    return found


def current_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def _only(query: Any, column: Any, values: Collection[str] | None) -> Any:
    """Narrow a query if the values are few. The caller must be ready for other rows too."""
    return query if values is None or len(values) > _MOST_NAMED else query.where(column.in_(values))


def _read_last_seen(store: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Marks]:
    query = select(_last_seen.c.student, _last_seen.c.marks).filter_by(assignment=assignment)
    return {
        student: {(notebook, cell): Mark(*values) for notebook, cell, *values in json.loads(marks)}
        for student, marks in store.execute(_only(query, _last_seen.c.student, students))
        if students is None or student in students
    }


def _as_text(marks: Marks) -> str:
    return json.dumps([[*key, *mark] for key, mark in marks.items()])


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)
