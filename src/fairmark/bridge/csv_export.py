"""`nbgrader export`, in nbgrader's own columns, from the marks that our commands show."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.plugins import CsvExportPlugin

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook.history import settle_penalties
from fairmark.gradebook.marks import StudentMarks, load_marks
from fairmark.gradebook.tables import Gradebook

_COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class CsvExport(CsvExportPlugin):
    """It takes in late penalties, teams and dropped questions. A mark that is held back is left blank.

    As in nbgrader, missing work is 0, and work that only awaits a marker has its marks so far.
    """

    def export(self, gradebook: Any) -> None:
        try:
            course = Course(self.config, self.parent.coursedir)
            wanted = list(map(str, self.assignment))
            names = [each.name for each in gradebook.assignments if not wanted or each.name in wanted]
            rows = [row for name in names for row in self._rows(course, gradebook, name)]
            target = self.to or "grades.csv"
            self.log.info("Exporting grades to %s", target)
            with open(target, "w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([_COLUMNS, *rows])
        except (FairmarkError, OSError) as error:
            self.parent.fail("%s", error)

    def _rows(self, course: Course, gradebook: Any, name: str) -> Iterator[list[object]]:
        marks = None
        if name in course.assignments():  # or else only the gradebook is left of it
            with Gradebook(course) as ours:
                settle_penalties(ours, name)
            gradebook.db.expire_all()
            marks = load_marks(course, name)
            for warning in marks.warnings:
                self.log.warning("%s", warning)
        assignment = gradebook.find_assignment(name)
        worth = float(marks.max_score if marks else assignment.max_score)
        ours_by_id = {student.id: student for student in marks.students} if marks else {}
        wanted = set(map(str, self.student))
        for student in gradebook.students:
            if wanted and student.id not in wanted:
                continue
            if student.id in ours_by_id:
                timestamp, *scores = self._scores(name, ours_by_id[student.id])
            else:
                timestamp, *scores = _stored_scores(gradebook, name, student.id)
            person = [student.id, student.last_name, student.first_name, student.email]
            yield [name, assignment.duedate, timestamp, *person, *scores, worth]

    def _scores(self, assignment: str, student: StudentMarks) -> list[object]:
        if student.status == "missing":
            return [None, 0.0, 0.0, 0.0]
        for concern in student.concerns:
            if concern.kind == "override":
                self.log.warning("%s, %s: %s", assignment, student.id, concern.reason)
        if student.state == "awaiting_marker":
            self.log.warning("%s, %s: the marks so far. %s", assignment, student.id, student.why_not_final)
        elif not student.final:
            self.log.warning("%s, %s: held back. %s", assignment, student.id, student.why_not_final)
            return [student.submitted_at, None, None, None]
        return [student.submitted_at, *map(float, (student.earned, student.late_penalty, student.total))]


def _stored_scores(gradebook: Any, assignment: str, student: str) -> list[object]:
    try:
        work = gradebook.find_submission(assignment, student)
    except MissingEntry:
        return [None, 0.0, 0.0, 0.0]
    penalty = work.late_submission_penalty
    return [work.timestamp, work.score, penalty, max(0.0, work.score - penalty)]
