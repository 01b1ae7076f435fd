"""When work is due from students who have handed in nothing yet."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from types import SimpleNamespace

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book
from fairmark.gradebook.late import LateRules
from fairmark.gradebook.teams import read_teams


def deadlines(
    course: Course, assignment: str, students: Iterable[str]
) -> tuple[datetime | None, dict[str, datetime]]:
    """The class's due date, and each student's with any extension. The gradebook must have the assignment."""
    with book.Gradebook(course) as gradebook:
        teams = read_teams(gradebook, assignment)
        with gradebook.transaction() as db:
            rules = LateRules(course, db, assignment, teams)
    if (due := rules.due) is None:
        return None, {}
    extensions = {id: rules.extension(SimpleNamespace(student_id=id, extension=None)) for id in students}
    return due, {id: due + (extension or timedelta()) for id, extension in extensions.items()}
