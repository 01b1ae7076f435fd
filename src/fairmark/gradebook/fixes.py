"""The changes that `fairmark grade --explain` found. They are for the staff: a student gets only the line."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from dataclasses import asdict, dataclass

from sqlalchemy import Column, Integer, Table, Text, delete, insert, select

from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE
from fairmark.gradebook.store import Schema, Store

SCHEMA = Schema("fixes", version=1)

_searches = Table(
    "search",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "student")),
    Column("result", Text, nullable=False),  # the digest of result.json as the search left it
)
_fixes = Table(
    "fix",
    SCHEMA.tables,
    *(Column(name, Text, primary_key=True) for name in ("assignment", "student", "notebook", "test")),
    Column("line", Integer, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("cell", "label", "before", "after")),
)


@dataclass(frozen=True)
class Fix:
    """A change to one of a student's cells, with which a test that lost marks would have passed."""

    student: str
    notebook: str
    test: str  # the grade id of the cell that lost marks
    cell: str  # the changed cell, named as in `Where`
    line: int
    label: str  # completes "41 students have ..."; `backticks` mark code
    before: str  # the lines as written; empty if the change only adds
    after: str  # the lines as fixed; empty if the change only deletes


@dataclass
class FixGroup:
    """The students whose answers need the same kind of change, with one fix for each."""

    notebook: str
    cell: str
    label: str
    fixes: list[Fix]

    def sentence(self) -> str:
        count = len(self.fixes)
        return f"{count} {'student has' if count == 1 else 'students have'} {self.label}"


def read_fixes(course: Course, assignment: str, student: str | None = None) -> list[Fix]:
    """Those that belong to the present results. Grading a student again outdates their fixes."""
    query = select(*(column for column in _fixes.c if column.name != "assignment"))
    query = query.where(_fixes.c.assignment == assignment).order_by(*_fixes.primary_key)
    with Store(course) as store:
        with store.reading(SCHEMA) as db:
            rows = db.execute(query.where(_fixes.c.student == student) if student else query).all()
        current = already_searched(store, course, assignment, {row.student for row in rows})
    return [Fix(**row._asdict()) for row in rows if row.student in current]


def group_fixes(fixes: list[Fix]) -> list[FixGroup]:
    """The largest group first."""
    groups: dict[tuple[str, str, str], dict[str, Fix]] = defaultdict(dict)
    for fix in fixes:
        groups[fix.notebook, fix.cell, fix.label].setdefault(fix.student, fix)
    ordered = sorted(groups, key=lambda key: (-len(groups[key]), key))
    return [FixGroup(*key, list(groups[key].values())) for key in ordered]


def already_searched(store: Store, course: Course, assignment: str, students: set[str]) -> set[str]:
    """Those of the students whose result.json is as a search left it."""
    if not students:
        return set()
    query = select(_searches.c.student, _searches.c.result).where(_searches.c.assignment == assignment)
    with store.reading(SCHEMA) as db:
        rows = [row for row in db.execute(query) if row.student in students]
    return {row.student for row in rows if row.result == _digest(course, assignment, row.student)}


def record_search(store: Store, course: Course, assignment: str, student: str, fixes: list[Fix]) -> None:
    """Call it once the student's result.json holds what the search found."""
    with store.writing(SCHEMA) as db:
        for table in (_searches, _fixes):
            db.execute(delete(table).where(table.c.assignment == assignment, table.c.student == student))
        digest = _digest(course, assignment, student)
        db.execute(insert(_searches), {"assignment": assignment, "student": student, "result": digest})
        if fixes:
            db.execute(insert(_fixes), [{"assignment": assignment, **asdict(fix)} for fix in fixes])


def _digest(course: Course, assignment: str, student: str) -> str:
    try:
        return hashlib.sha256((course.autograded(student, assignment) / RESULT_FILE).read_bytes()).hexdigest()
    except OSError:
        return ""
