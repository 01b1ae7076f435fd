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
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, Connection, DateTime, Float, Index, Integer, Table, Text, insert, select

from fairmark.basics import times
from fairmark.gradebook import excused, membership
from fairmark.gradebook import tables as book
from fairmark.gradebook.blueprints import load_blueprints
from fairmark.gradebook.deadlines import FreeDays, course_deadlines
from fairmark.gradebook.dropped import dropped_cells
from fairmark.gradebook.late import LateRules
from fairmark.gradebook.store import Schema, narrowed

SCHEMA = Schema("history", version=1)
OUTSIDE = "outside fairmark"
LATE_PENALTY = "late penalty"  # in place of a cell's id. Its old and new values are negative.
_OUTSIDE_CAUSE = "Changed in the formgrader, or by another program. The time is when fairmark noticed."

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
    """Open transactions on the gradebook and on the store. They are committed together at the end."""

    gradebook: book.Gradebook
    assignment: str
    db: Connection
    store: Connection
    who: str
    cause: str
    before: dict[str, Marks]  # by student
    causes: dict[str, str] = field(default_factory=dict)  # for the students whose cause is not `cause`
    changes: list[Change] = field(default_factory=list)  # whole once the block has ended
    outcome: dict[str, Any] = field(default_factory=dict)  # for a page that sends it again
    refusal: Exception | None = None  # raised once the history has kept what was typed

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
    penalties: Literal["update", "reset", "leave"] = "update",
) -> Iterator[Edit]:
    """Write marks of `students` (None: anyone's) through `edit.db`, and have each change recorded.

    No two such blocks overlap, in any thread or process. `schemas` are made ready on `edit.store`.
    The students' late penalties follow their marks. "reset" also clears those of a course with no policy.
    """
    students = None if students is None else set(students)
    with gradebook.writing(SCHEMA, *schemas) as (db, store):
        seen = _read_last_seen(store, assignment, students)
        before = read_marks(db, assignment, students)
        edit = Edit(gradebook, assignment, db, store, who or current_user(), cause, before)
        yield edit
        after = read_marks(db, assignment, students)
        found = differences(seen, before, {}, _OUTSIDE_CAUSE, OUTSIDE)
        edit.changes[:0] = differences(before, after, edit.causes, edit.cause, edit.who)
        if penalties != "leave":
            _store_penalties(edit, students, seen, after, reset=penalties == "reset")
        if rows := [{"assignment": assignment, **change._asdict()} for change in (*found, *edit.changes)]:
            store.execute(insert(changes), rows)
        if rows := [
            {"assignment": assignment, "student": student, "marks": _as_text(after.get(student, {}))}
            for student in after.keys() | seen.keys()
            if after.get(student, {}) != seen.get(student)
        ]:
            store.execute(insert(_last_seen).prefix_with("OR REPLACE"), rows)
    if edit.refusal:
        raise edit.refusal


def settle_penalties(gradebook: book.Gradebook, assignment: str, *, reset: bool = False) -> list[Change]:
    """Copy today's due date, extensions and penalties into nbgrader's columns. Returns what that changed."""
    mode: Literal["update", "reset"] = "reset" if reset else "update"
    with changing_marks(gradebook, assignment, None, cause="", penalties=mode) as edit:
        pass
    return edit.changes


def settle_other_penalties(gradebook: book.Gradebook, assignment: str) -> dict[str, list[Change]]:
    """By assignment. With free late days, lateness in one can move the penalty in another."""
    course = gradebook.course
    if not course.settings.free_late_days:
        return {}
    with gradebook.transaction() as db:
        others = course_deadlines(course, db, {}).by_assignment.keys() - {assignment}
    return {other: settle_penalties(gradebook, other) for other in sorted(others)}


def read_history(gradebook: book.Gradebook, assignment: str, student: str | None = None) -> list[Change]:
    """Oldest first, ending with what has been changed elsewhere since we last wrote. Writes nothing."""
    students = None if student is None else [student]
    with gradebook.store.reading(SCHEMA) as store:
        query = select(*changes.c[Change._fields]).filter_by(assignment=assignment).order_by(changes.c.id)
        recorded = [Change(*row) for row in store.execute(narrowed(query, changes.c.student, students))]
        seen = _read_last_seen(store, assignment, students)
    with gradebook.transaction() as db:
        return recorded + differences(seen, read_marks(db, assignment, students), {}, _OUTSIDE_CAUSE, OUTSIDE)


def read_marks(db: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Marks]:
    """What nbgrader's tables hold now, by student."""
    names = book.cell_names(db, assignment)
    owners = {row.id: row.student_id for row in book.work_rows(db, assignment, students)}
    marks: dict[str, Marks] = defaultdict(dict)
    for work, cell, automatic, by_hand, extra_credit, _ in book.grade_rows(db, names, owners):
        marks[owners[work]][names[cell]] = Mark(automatic, by_hand, extra_credit)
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


def _store_penalties(
    edit: Edit, students: Collection[str] | None, seen: dict[str, Marks], marks: dict[str, Marks], reset: bool
) -> None:
    """A penalty that only follows a change of marks gets no line of its own in the history."""
    course, db, assignment = edit.gradebook.course, edit.db, edit.assignment
    if book.find_assignment(db, assignment) is None:
        return
    edit.gradebook.store.prepare(edit.store, membership.SCHEMA)
    rules = LateRules(course, db, assignment, membership.teams_in(edit.store, assignment))
    works = book.work_rows(db, assignment, students)
    free_days = {}
    if late := {work.student_id for work in works if rules.is_late(work)}:
        edit.gradebook.store.prepare(edit.store, excused.SCHEMA)
        free = FreeDays.read(course, db, membership.all_teams(edit.store), excused.all_excused(edit.store))
        free_days = {id: free.spent(id).get(assignment, 0) for id in late}
    dropped = set()
    if course.settings.dropped and late:  # blueprints are slow to load
        dropped = dropped_cells(course, assignment, load_blueprints(course, db, assignment))

    def penalty(work: Any, by_student: dict[str, Marks]) -> float | None:
        own = by_student.get(work.student_id, {}).items()
        score = sum(mark.score or 0 for key, mark in own if key[0] == work.name and key not in dropped)
        return rules.penalty(work, score, free_days.get(work.student_id, 0), reset=reset)

    for work in works:
        old, new = work.late_submission_penalty, penalty(work, marks)
        rules.store(db, work, new)
        if (old or 0) != (new or 0) and (old or 0) != (penalty(work, seen) or 0):
            cause = "it follows the marks, the due date and the late policy"
            change = (work.student_id, work.name, LATE_PENALTY, 0 - (old or 0), 0 - (new or 0), cause)
            edit.changes.append(Change(*change, edit.who, _now()))
    rules.store_dates(db, whole_class=students is None)


def _read_last_seen(store: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Marks]:
    query = select(_last_seen.c.student, _last_seen.c.marks).filter_by(assignment=assignment)
    return {
        student: {(notebook, cell): Mark(*values) for notebook, cell, *values in json.loads(marks)}
        for student, marks in store.execute(narrowed(query, _last_seen.c.student, students))
        if students is None or student in students
    }


def _as_text(marks: Marks) -> str:
    return json.dumps([[*key, *mark] for key, mark in marks.items()])


def _now() -> datetime:
    return times.now().replace(microsecond=0)
