"""Teams: one member's submission is graded and marked, and counts for every member.

nbgrader's tables hold that one submission only. The other members get its marks when marks are read.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Float, Table, Text, delete, insert, select

from fairmark.basics.errors import FairmarkError
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.students import read_timestamp, student_ids
from fairmark.course.submission import read_submission
from fairmark.gradebook import students as enrolled
from fairmark.gradebook import tables as book
from fairmark.gradebook.collected import Collected
from fairmark.gradebook.history import Edit
from fairmark.gradebook.membership import SCHEMA, members, teams_in
from fairmark.gradebook.store import Schema

ADJUSTMENTS = Schema("adjustments", version=1)
_adjustments = Table(
    "adjustment",
    ADJUSTMENTS.tables,
    Column("assignment", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("points", Float, nullable=False),
    Column("reason", Text, nullable=False),
)


class Adjustment(NamedTuple):
    """Added to one student's total, after any late penalty."""

    points: float = 0.0
    reason: str = ""


def record_teams(gradebook: book.Gradebook, assignment: str, teams: Mapping[str, Sequence[str]]) -> None:
    """Replace an assignment's teams. Members whom the gradebook lacks are added to it."""
    team_of: dict[str, str] = {}
    for team, students in teams.items():
        for student in students:
            if team_of.setdefault(student, team) != team:
                raise FairmarkError(
                    f"{student} is in two teams for {assignment}: {team_of[student]} and {team}. Keep one."
                )
    with gradebook.writing(SCHEMA) as (db, store):
        store.execute(delete(members).filter_by(assignment=assignment))
        if rows := [{"student": student, "team": team} for student, team in team_of.items()]:
            store.execute(insert(members).values(assignment=assignment), rows)
        if new := team_of.keys() - set(enrolled.student_ids(db)):
            db.execute(insert(book.students), [{"id": student} for student in new])


def read_teams(gradebook: book.Gradebook, assignment: str) -> dict[str, list[str]]:
    """Each team's members, in order of id."""
    with gradebook.store.reading(SCHEMA) as store:
        return teams_in(store, assignment)


@dataclass
class Choice:
    """Whose submission counts for a team: the latest."""

    team: str
    members: list[str]
    handed_in: list[str]
    owner: str
    is_a_guess: bool = False

    def sentence(self) -> str:
        which = f"The later, by {self.owner},"
        if self.is_a_guess:
            which = f"Nothing says which is later. That of {self.owner}"
        return f"{self.team}: {' and '.join(self.handed_in)} each handed in. {which} counts."


def choices(course: Course, gradebook: book.Gradebook, assignment: str) -> Iterator[Choice]:
    """One for each team that has handed in."""
    if not (teams := read_teams(gradebook, assignment)):
        return
    with gradebook.transaction() as db:
        ids = student_ids(course.submitters(assignment), enrolled.student_ids(db))
        graded = {row.student_id: row.timestamp for row in book.work_rows(db, assignment, None)}
    folders = {student: folder for folder, student in ids.items()}
    collected = Collected(course, assignment)
    for team, students in teams.items():
        handed_in = [student for student in students if student in folders]
        if len(handed_in) > 1:
            owner, sure = _latest(course, assignment, {id: folders[id] for id in handed_in}, collected)
            yield Choice(team, students, handed_in, owner, not sure)
        elif candidates := handed_in or [student for student in students if student in graded]:
            owner = max(candidates, key=lambda student: graded.get(student) or datetime.min)
            yield Choice(team, students, handed_in, owner)


def work_of(
    course: Course, gradebook: book.Gradebook, assignment: str, say: Callable[[str], None] | None = None
) -> dict[str, str]:
    """For each member of a team that has handed in, the member whose submission counts."""
    owners: dict[str, str] = {}
    for choice in choices(course, gradebook, assignment):
        owners |= dict.fromkeys(choice.members, choice.owner)
        if say and len(choice.handed_in) > 1:
            say(choice.sentence())
    return owners


def adjust(edit: Edit, student: str, points: float, reason: str = "") -> None:
    """Set what is added to one student's total, and to no team-mate's. 0 removes it."""
    if not math.isfinite(points):
        raise FairmarkError(f"An adjustment must be a number of points, not {points}.")
    if not edit.db.execute(select(book.students).filter_by(id=student)).first():
        raise FairmarkError(f"The gradebook has no student {student!r}. Check the id.")
    key = {"assignment": edit.assignment, "student": student}
    old = adjustment_of(edit, student)
    edit.store.execute(delete(_adjustments).filter_by(**key))
    if points:
        edit.store.execute(insert(_adjustments).values(points=points, reason=reason, **key))
    edit.log(student, f"Adjustment to this student's total. {reason}".strip(), old.points, points)


def adjustment_of(edit: Edit, student: str) -> Adjustment:
    edit.gradebook.store.prepare(edit.store, ADJUSTMENTS)
    return read_adjustments(edit.store, edit.assignment).get(student, Adjustment())


def read_adjustments(store: Connection, assignment: str) -> dict[str, Adjustment]:
    rows = store.execute(select(_adjustments).filter_by(assignment=assignment))
    return {row.student: Adjustment(row.points, row.reason) for row in rows}


def _latest(
    course: Course, assignment: str, folders: dict[str, str], collected: Collected
) -> tuple[str, bool]:
    """Whose work is the latest, and whether that is sure. A file's own date is only a hint."""

    def saved(student: str) -> tuple[float, float]:
        """The date in the zip, and then that on the disk."""
        in_zip = collected.get(student, "modified") or 0
        with suppress(OSError):
            paths = course.submitted(folders[student], assignment).iterdir()
            return in_zip, max((path.lstat().st_mtime for path in paths), default=0)
        return in_zip, 0

    times = {student: read_timestamp(course, folder, assignment) for student, folder in folders.items()}
    # Canvas gives no timestamps, but numbers its uploads in order.
    clues: list[dict[str, Any]] = [times, {student: collected.get(student, "upload") for student in folders}]
    tied = list(folders)
    for clue in clues:
        if all(clue[student] for student in tied):
            last = max(clue[student] for student in tied)
            tied = [student for student in tied if clue[student] == last]
    if len(tied) == 1:
        return tied[0], True
    digests = Digests(course.state(assignment), save=False)
    submissions = (read_submission(course, course.submitted(folders[id], assignment)) for id in tied)
    # If they are the same files, whatever their names, it does not matter whose count.
    contents = {frozenset(map(digests.of, each.files.values())) for each in submissions}
    dated = [student for student in tied if times[student]]
    return max(dated or tied, key=lambda id: (times[id] or datetime.min, saved(id))), len(contents) == 1
