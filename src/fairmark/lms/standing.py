"""Whether each student's mark can be handed on, and if not, why."""

from __future__ import annotations

from fairmark.core.results import RESULT_FILE
from fairmark.course.folder import Course
from fairmark.course.marks import ClassMarks, StudentMarks, load_marks
from fairmark.lms.record import Record


def grading_stamp(course: Course, student: str, assignment: str) -> int:
    """Changes when a student is graded. Without a timestamp, nothing else shows a mark to be out of date."""
    folder = course.autograded(student, assignment)
    paths = [folder / RESULT_FILE, *folder.glob("*.ipynb")]
    return max((path.stat().st_mtime_ns for path in paths if path.exists()), default=0)


def current_marks(course: Course, assignment: str, record: Record) -> ClassMarks:
    """The marks, with those of an attempt that has since been replaced counted as ungraded."""
    marks = load_marks(course, assignment)
    for student in marks.students:
        outdated = student.id in record.students and record.students[student.id].outdated_grading
        if outdated and outdated == grading_stamp(course, student.id, assignment):
            student.status = "ungraded"
    return marks


def standing(student: StudentMarks) -> str:
    if student.final:
        return student.status if student.status in ("graded", "repaired") else "reviewed"
    if student.status in ("graded", "repaired") or (student.status == "needs_review" and not student.flagged):
        return "awaiting_marker"
    return student.status
