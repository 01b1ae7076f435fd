"""Due dates, extensions and late penalties.

`LateRules` works them out from the settings, for whoever reads marks. Whoever writes marks also copies them
into nbgrader's own columns, for the formgrader and `nbgrader export`.
"""

from __future__ import annotations

import difflib
import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Connection, update

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import read_deadline
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import QUIET, Course
from fairmark.course.students import folded
from fairmark.gradebook import tables as book
from fairmark.gradebook.collected import Collected

# In Course.state(): the students whom the settings or the LMS last gave an extension. Deleting a line of
# the settings then withdraws that extension, while those granted in the formgrader stay.
EXTENSIONS_FILE = "extensions.json"
_MOST_DAYS = 1000
_EVERYONE = "*"  # in c.Fairmark.late_by: all whom the LMS calls late


class Lateness(NamedTuple):
    seconds: float = 0
    days: int = 0  # a part of a day counts as one

    def less(self, days: int) -> Lateness:
        if days >= self.days:
            return Lateness()
        # A day on which the clocks go forward is short, so the seconds could run out before the days.
        seconds = max(self.seconds - timedelta(days=days).total_seconds(), 1) if days else self.seconds
        return Lateness(seconds, self.days - days)


# From a row of `book.work_rows`, its score and how late it is to a penalty in points.
PenaltyRule = Callable[[Any, float, Lateness], float | None]


class LateRules:
    """One assignment's rules. Each `work` is a row of `book.work_rows`."""

    def __init__(self, course: Course, db: Connection, assignment: str, teams: dict[str, list[str]]) -> None:
        self._course, self._assignment = course, assignment
        self._row = book.find_assignment(db, assignment)
        by_the_day = course.settings.late_percent_per_day is not None
        self._policy = self._by_the_day if by_the_day else _plugins_policy(course, assignment)
        self.due: datetime | None = self._row.duedate
        if assignment in course.settings.due_dates:
            self.due = _to_utc(course, course.settings.due_dates[assignment], f"due_dates[{assignment!r}]")
        self._collected = Collected(course, assignment)
        self._granted = self._granted_by_the_lms()
        self._late_by = _late_by(course, assignment)
        self._granted |= {
            folded(str(name)): _extension(course, value, self.due, f"extensions[{assignment!r}][{name!r}]")
            for name, value in course.settings.extensions.get(assignment, {}).items()
        }
        record = course.state(assignment) / EXTENSIONS_FILE
        self._granted_earlier = (
            set(map(folded, json.loads(record.read_bytes()))) if record.exists() else set()
        )
        # A team hands in once, so an extension for any member, or for the team by name, is the team's.
        self._names = {id: [team, *members] for team, members in teams.items() for id in members}
        rows = book.work_rows(db, assignment, None) if teams else []
        self._in_gradebook = {row.student_id: row.extension for row in rows if row.extension}

    def extension(self, work: Any) -> timedelta | None:
        names = [folded(name) for name in self._names.get(work.student_id, [work.student_id])]
        if granted := [self._granted[name] for name in names if name in self._granted]:
            return max(granted)
        if not self._granted_earlier.isdisjoint(names):
            return None
        of_team = [self._in_gradebook.get(id) for id in self._names.get(work.student_id, [])[1:]]
        return max(filter(None, of_team), default=work.extension)

    def due_for(self, work: Any) -> datetime | None:
        return self.due and self.due + (self.extension(work) or timedelta())

    def lateness(self, work: Any) -> Lateness:
        """Zero within the grace period. Past it, counted from the due date."""
        stated = self._stated(work)
        if isinstance(stated, timedelta):
            return Lateness(stated.total_seconds(), math.ceil(stated / timedelta(days=1)))
        handed_in, due = work.timestamp or stated, self.due_for(work)
        if handed_in is None or due is None:
            return Lateness()
        seconds = (handed_in - due).total_seconds()
        if seconds <= self._course.settings.grace_minutes * 60:
            return Lateness()
        return Lateness(seconds, _days_late(self._course, due, handed_in))

    def is_late(self, work: Any) -> bool:
        return self.lateness(work).days > 0

    def is_unpriced(self, work: Any) -> bool:
        """Whether the LMS calls it late, and lateness has a cost, but nothing says how late it is."""
        if self._policy is None or not self._collected.late(work.student_id):
            return False
        stated = self._stated(work)
        return not isinstance(stated, timedelta) and not (self.due and (work.timestamp or stated))

    def penalty(self, work: Any, score: float, free_days: int, *, reset: bool = False) -> float | None:
        """A course with no late policy keeps the penalties that it has, unless `reset`."""
        if self._policy is None:
            return None if reset else work.late_submission_penalty
        late = self.lateness(work).less(free_days)
        penalty = self._policy(work, score, late) if late.days else None
        return None if penalty is None else min(max(penalty, 0), max(score, 0))

    def store(self, db: Connection, work: Any, penalty: float | None) -> None:
        _store(db, book.submissions, work.assignment_id, "extension", work.extension, self.extension(work))
        column = "late_submission_penalty"
        _store(db, book.submitted_notebooks, work.id, column, work.late_submission_penalty, penalty)

    def store_dates(self, db: Connection, *, whole_class: bool) -> None:
        """`whole_class`: `store` has been called for everyone, so no withdrawn extension is left."""
        _store(db, book.assignments, self._row.id, "duedate", self._row.duedate, self.due)
        granted = set(self._granted) if whole_class else self._granted.keys() | self._granted_earlier
        if granted != self._granted_earlier:
            with replacing_file(self._course.state(self._assignment) / EXTENSIONS_FILE) as file:
                file.write(json.dumps(sorted(granted)).encode())

    def _granted_by_the_lms(self) -> dict[str, timedelta]:
        if self.due is None:
            return {}
        dates = self._collected.due_dates
        # Nobody is late by the date that they were shown, so a later one always counts. An earlier one is an
        # override only if as many have ours. Else ours was moved for the whole class, and wins.
        own = {id: due for id, due in dates.items() if abs(due - self.due) >= timedelta(minutes=1)}
        with_ours, with_each = len(dates) - len(own), Counter(own.values())
        granted = {id: due for id, due in own.items() if due > self.due or with_each[due] <= with_ours}
        for id, until in self._collected.extensions.items():
            if until > granted.get(id, self.due):
                granted[id] = until
        return {folded(id): until - self.due for id, until in granted.items()}

    def _stated(self, work: Any) -> timedelta | datetime | None:
        """What c.Fairmark.late_by says of work whose lateness cannot be worked out."""
        if not self._late_by or (work.timestamp and self.due):
            return None
        for name in self._names.get(work.student_id, [work.student_id]):
            if folded(name) in self._late_by:
                return self._late_by[folded(name)]
        return self._late_by.get(_EVERYONE) if self._collected.late(work.student_id) else None

    def _by_the_day(self, work: Any, score: float, late: Lateness) -> float:
        percent = self._course.settings.late_percent_per_day or 0
        return round(score * percent * late.days / 100, 6)


def unused_settings(course: Course, assignment: str, names: Collection[str]) -> Iterator[str]:
    """Warnings of due dates and extensions that reach nobody. `names` are the students' and the teams'.

    They are not errors: the assignment may not be written yet, or the student may have yet to hand in.
    """
    settings = course.settings
    by_student = {"extensions": settings.extensions, "late_by": settings.late_by}
    assignments = course.assignments() if settings.due_dates or any(by_student.values()) else []
    undated = [name for name in assignments if name not in settings.due_dates]
    for setting, candidates in (
        ("due_dates", undated),
        ("extensions", assignments),
        ("late_by", assignments),
    ):
        for name in getattr(settings, setting):
            if name not in assignments and candidates:
                yield _unused(setting, name, "an assignment", candidates)
    for setting, by_assignment in by_student.items():
        if isinstance(listed := by_assignment.get(assignment), dict):
            known = {_EVERYONE, *map(folded, names)}
            for name in listed:
                if folded(str(name)) not in known:
                    yield _unused(f"{setting}[{assignment!r}]", name, "a student", names)


def _unused(setting: str, name: object, what: str, known: Collection[str]) -> str:
    by_spelling = {folded(each): each for each in known}
    close = difflib.get_close_matches(folded(str(name)), by_spelling, n=1, cutoff=0)
    advice = f" The nearest is {by_spelling[close[0]]!r}." if close else ""
    return f"c.Fairmark.{setting} names {name!r}, which is not {what} here, so it has no effect.{advice}"


class _PluginParent(AssignLatePenalties):
    """Has what a plugin finds on `self.parent` when nbgrader calls it."""

    @cached_property
    def gradebook(self) -> api.Gradebook:
        return api.Gradebook(self.db_url)


def _plugins_policy(course: Course, assignment: str) -> PenaltyRule | None:
    parent = _PluginParent(config=course.config, log=QUIET)
    parent.assignment_id, parent.db_url = assignment, course.directory.db_url
    plugin = parent.plugin_class(parent=parent)
    if type(plugin) is LateSubmissionPlugin and plugin.penalty_method == "none":
        return None

    def ask_plugin(work: Any, score: float, late: Lateness) -> float | None:
        parent.student_id, parent.notebook_id = work.student_id, work.name
        try:
            return plugin.late_submission_penalty(work.student_id, score, late.seconds)
        except Exception as error:
            raise FairmarkError(
                f"The late-penalty plugin failed for {work.student_id} ({error!r}). Correct it and run again."
            ) from error

    return ask_plugin


def _late_by(course: Course, assignment: str) -> dict[str, timedelta | datetime]:
    """By student or team: how late the work was, or when it was handed in."""
    setting = course.settings.late_by.get(assignment, {})
    stated: dict[str, timedelta | datetime] = {}
    for name, value in (setting if isinstance(setting, dict) else {_EVERYONE: setting}).items():
        where = f"late_by[{assignment!r}][{name!r}]"
        if not isinstance(value, int | float):
            stated[folded(str(name))] = _to_utc(course, value, where)
        elif 0 <= value <= _MOST_DAYS:
            stated[folded(str(name))] = timedelta(days=value)
        else:
            raise FairmarkError(f"c.Fairmark.{where} is {value!r}. Give 0 to {_MOST_DAYS} days, or a time.")
    return stated


def _to_utc(course: Course, value: object, setting: str) -> datetime:
    """A day alone lasts to its end."""
    try:
        return read_deadline(str(value), course.timezone)
    except ValueError as error:
        raise FairmarkError(
            f"c.Fairmark.{setting} is {value!r}, which {error}. Write it like '2027-01-15 23:59'."
        ) from None


def _extension(course: Course, value: object, due: datetime | None, setting: str) -> timedelta:
    if due is None:
        raise FairmarkError(f"c.Fairmark.{setting} extends no due date. Set one in c.Fairmark.due_dates.")
    if isinstance(value, int | float):
        value = timedelta(days=value)
    if isinstance(value, timedelta):
        part_of_a_day = value - timedelta(days=value.days)
        return _days_after(course, due, value.days) + part_of_a_day - due
    return _to_utc(course, value, setting) - due


def _days_after(course: Course, moment: datetime, days: int) -> datetime:
    """The same time on the course's clocks, which may have changed between. Both are naive UTC."""
    local = moment.replace(tzinfo=UTC).astimezone(course.timezone) + timedelta(days=days)
    return local.astimezone(UTC).replace(tzinfo=None)


def _days_late(course: Course, due: datetime, handed_in: datetime) -> int:
    days = max((handed_in - due).days, 1)
    while _days_after(course, due, days) < handed_in:
        days += 1
    return days


def _store(db: Connection, table: Any, row_id: str, column: str, old: object, new: object) -> None:
    if old != new:
        db.execute(update(table).where(table.c.id == row_id).values({column: new}))
