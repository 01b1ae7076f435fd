"""Each student's deadline and lateness, by what is in submitted/ now, whether or not it has been graded."""

from __future__ import annotations

from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, select

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.course.students import read_timestamp, student_ids
from fairmark.gradebook import membership
from fairmark.gradebook import students as enrolled
from fairmark.gradebook import tables as book
from fairmark.gradebook.excused import Excused
from fairmark.gradebook.late import LateRules
from fairmark.gradebook.membership import Teams


class HandIn(NamedTuple):
    """As much of a row of `book.work_rows` as `LateRules` needs."""

    student_id: str
    timestamp: datetime | None
    extension: timedelta | None  # from the formgrader


class _Late(NamedTuple):
    when: datetime
    assignment: str
    days: int | None  # None if only the LMS's word says that it is late


class Deadlines:
    """One assignment's, which the gradebook must have. It keeps no connection."""

    def __init__(self, course: Course, db: Connection, assignment: str, teams: Teams) -> None:
        self._course, self._assignment = course, assignment
        self.rules = LateRules(course, db, assignment, teams)
        self._teams = {id: members for members in teams.values() for id in members}
        self._graded = {
            row.student_id: HandIn(row.student_id, row.timestamp, row.extension)
            for row in book.work_rows(db, assignment, None)
        }
        ids = student_ids(course.submitters(assignment), enrolled.student_ids(db))
        self._folders = {student: folder for folder, student in ids.items()}

    def team(self, student: str) -> list[str]:
        """With the student themselves, who may be all of it."""
        return self._teams.get(student, [student])

    def folder(self, student: str) -> str:
        """The name of their folder in submitted/, which may not exist yet."""
        return self._folders.get(student, student)

    def work(self, student: str) -> HandIn | None:
        """The hand-in that counts for them: the latest of their team's."""
        found = []
        for member in self.team(student):
            folder = self.folder(member)
            if member in self._graded or self._course.submitted(folder, self._assignment).is_dir():
                graded = self._known(member)
                time = read_timestamp(self._course, folder, self._assignment) or graded.timestamp
                found.append(graded._replace(timestamp=time))
        return max(found, key=lambda work: work.timestamp or datetime.min, default=None)

    def due(self, student: str) -> datetime | None:
        """With any extension."""
        return self.rules.due_for(self._known(student))

    def days_late(self, student: str, handed_in: datetime) -> int:
        return self.rules.lateness(self._known(student)._replace(timestamp=handed_in)).days

    def _known(self, student: str) -> HandIn:
        return self._graded.get(student) or HandIn(student, None, None)


class CourseDeadlines(NamedTuple):
    """Of each assignment that both the course and its gradebook have."""

    by_assignment: dict[str, Deadlines]
    faults: dict[str, str]  # by assignment: why its settings cannot be read


class FreeDays:
    """Who has spent c.Fairmark.free_late_days on what.

    They go to late work in the order in which it was handed in, so handing in one assignment never takes them
    from another. Work that is excused needs none.
    """

    def __init__(self, course: Course, deadlines: CourseDeadlines, excused: Excused) -> None:
        self._allowed = course.settings.free_late_days
        self._deadlines, self._excused = deadlines, excused

    @classmethod
    def read(cls, course: Course, db: Connection, teams: dict[str, Teams], excused: Excused) -> FreeDays:
        if not course.settings.free_late_days:
            return cls(course, CourseDeadlines({}, {}), excused)
        return cls(course, course_deadlines(course, db, teams), excused)

    def spent(self, student: str) -> dict[str, int]:
        """By assignment."""
        left, spent = self._allowed, {}
        for _, assignment, days in self._late(student):
            spent[assignment] = min(days or 0, left)
            left -= spent[assignment]
        return spent

    def left(self, student: str) -> int:
        return self._allowed - sum(self.spent(student).values())

    def unknown_before(self, student: str, assignment: str) -> list[str]:
        """The assignments that may have used the days first, as nothing says how late they were."""
        earlier = takewhile(lambda late: late.assignment != assignment, self._late(student))
        return [*self._deadlines.faults, *(late.assignment for late in earlier if late.days is None)]

    def _late(self, student: str) -> list[_Late]:
        late = []
        for assignment, deadlines in self._deadlines.by_assignment.items():
            work, rules = deadlines.work(student), deadlines.rules
            if work is None or (assignment, student) in self._excused:
                continue
            days = None if rules.is_unpriced(work) else rules.lateness(work).days
            if days != 0:
                late.append(_Late(work.timestamp or rules.due or datetime.min, assignment, days))
        return sorted(late)


def course_deadlines(course: Course, db: Connection, teams: dict[str, Teams]) -> CourseDeadlines:
    """A slip in one assignment's settings leaves the others' to be read."""
    names = set(db.scalars(select(book.assignments.c.name))).intersection(course.assignments())
    found = CourseDeadlines({}, {})
    for name in sorted(names):
        try:
            found.by_assignment[name] = Deadlines(course, db, name, teams.get(name, {}))
        except FairmarkError as error:
            found.faults[name] = str(error)
    return found


def read_deadlines(course: Course, assignment: str) -> Deadlines:
    with book.Gradebook(course) as gradebook:
        with gradebook.store.reading(membership.SCHEMA) as store:
            teams = membership.teams_in(store, assignment)
        with gradebook.transaction() as db:
            return Deadlines(course, db, assignment, teams)
