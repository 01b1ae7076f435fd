"""Due dates, extensions and late penalties, kept in nbgrader's own columns."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from nbgrader import api
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import Connection, func, select, update

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import read_time
from fairmark.basics.writing import replacing_file
from fairmark.course.folder import QUIET, Course
from fairmark.gradebook import tables as book

DAY = 24 * 60 * 60

# From a student, a notebook's score and the seconds late to a penalty in points.
PenaltyRule = Callable[[str, float, float], float | None]


def settle_penalties(course: Course, gradebook: book.Gradebook, assignment: str, *, reset: bool) -> None:
    """Bring dates and penalties up to date with the settings and the marks. Runs no notebook.

    A course with no late policy keeps the penalties that it has, unless `reset`.
    """
    policy = _policy(course)
    with gradebook.transaction() as db:
        row = book.find_assignment(db, assignment)
        if row is None:
            return
        due = row.duedate
        if assignment in course.settings.due_dates:
            due = _to_utc(course, course.settings.due_dates[assignment], f"due_dates[{assignment!r}]")
            _store(db, book.assignments, row.id, "duedate", row.duedate, due)
        _store_extensions(course, db, assignment, row.id, due)
        if policy is None and not reset:
            return
        for work in _submitted_notebooks(db, row.id):
            late = seconds_late(course, work.timestamp, due, work.extension)
            penalty = policy(work.student_id, work.score, late) if policy and late else None
            if penalty is not None:
                penalty = min(max(penalty, 0), work.score)
            _store(db, book.submitted_notebooks, work.id, "late_submission_penalty", work.penalty, penalty)


def seconds_late(
    course: Course, submitted: datetime | None, due: datetime | None, extension: timedelta | None
) -> float:
    """Zero within the grace period. Past it, counted from the due date."""
    if submitted is None or due is None:
        return 0
    late = (submitted - due - (extension or timedelta())).total_seconds()
    return late if late > course.settings.grace_minutes * 60 else 0


def _policy(course: Course) -> PenaltyRule | None:
    percent = course.settings.late_percent_per_day
    if percent is not None:
        return lambda _, score, late: round(score * percent * math.ceil(late / DAY) / 100, 6)
    plugin = AssignLatePenalties(config=course.config).plugin_class(config=course.config, log=QUIET)
    if type(plugin) is LateSubmissionPlugin and plugin.penalty_method == "none":
        return None

    def ask_plugin(student: str, score: float, late: float) -> float | None:
        try:
            return plugin.late_submission_penalty(student, score, late)
        except Exception as error:
            raise FairmarkError(
                f"The late-penalty plugin failed for {student} ({error!r}). Correct it and run again."
            ) from error

    return ask_plugin


def _to_utc(course: Course, value: object, setting: str) -> datetime:
    """A day alone lasts to its end."""
    text = re.sub(r"(?<=\d)T(?=\d)", " ", str(value))
    has_time = re.search(r":|\d\s*[ap]\.?m\b|noon|midnight", text, re.IGNORECASE)
    try:
        return read_time(text if has_time else f"{text} 23:59:59", course.timezone)
    except ValueError as error:
        raise FairmarkError(
            f"c.Fairmark.{setting} is {value!r}, which {error}. Write it like '2027-01-15 23:59'."
        ) from None


def _store_extensions(
    course: Course, db: Connection, assignment: str, assignment_id: str, due: datetime | None
) -> None:
    granted = {str(k).casefold(): v for k, v in course.settings.extensions.get(assignment, {}).items()}
    # Remembered so that deleting a line of the settings withdraws it, yet the formgrader's own stay.
    record = course.state(assignment) / "extensions.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else []
    if not granted and not earlier:
        return
    for row in db.execute(select(book.submissions).filter_by(assignment_id=assignment_id)).all():
        student = row.student_id.casefold()
        if student in granted:
            extension = _extension(course, granted[student], due, f"extensions[{assignment!r}][{student!r}]")
            _store(db, book.submissions, row.id, "extension", row.extension, extension)
        elif student in earlier:
            _store(db, book.submissions, row.id, "extension", row.extension, None)
    if sorted(granted) != earlier:
        with replacing_file(record) as file:
            file.write(json.dumps(sorted(granted)).encode())


def _extension(course: Course, value: object, due: datetime | None, setting: str) -> timedelta:
    if due is None:
        raise FairmarkError(f"c.Fairmark.{setting} extends no due date. Set one in c.Fairmark.due_dates.")
    if isinstance(value, timedelta):
        return value
    if isinstance(value, int | float):
        return timedelta(days=value)
    return _to_utc(course, value, setting) - due


def _submitted_notebooks(db: Connection, assignment_id: str) -> list[Any]:
    work = book.submitted_notebooks.c
    columns = (
        work.id,
        work.late_submission_penalty.label("penalty"),
        book.submissions.c.student_id,
        book.submissions.c.timestamp,
        book.submissions.c.extension,
    )
    query = (
        select(*columns, func.sum(api.Grade.score.expression).label("score"))
        .select_from(book.grades.join(book.submitted_notebooks).join(book.submissions))
        .where(book.submissions.c.assignment_id == assignment_id)
        .group_by(*columns)
    )
    return list(db.execute(query))


def _store(db: Connection, table: Any, row_id: str, column: str, old: object, new: object) -> None:
    if old != new:
        db.execute(update(table).where(table.c.id == row_id).values({column: new}))
