"""Whether each student's mark can be handed on, and if not, why."""

from __future__ import annotations

from fairmark.course.folder import Course
from fairmark.course.results import RESULT_FILE
from fairmark.gradebook.marks import StudentMarks


def graded_at(course: Course, student: str, assignment: str) -> int:
    """When the graded folder was last written, in nanoseconds."""
    folder = course.autograded(student, assignment)
    paths = [folder / RESULT_FILE, *folder.glob("*.ipynb")]
    return max((path.stat().st_mtime_ns for path in paths if path.exists()), default=0)


def export_status(student: StudentMarks) -> str:
    if student.final:
        return student.status if student.status in ("graded", "repaired") else "reviewed"
    if student.status in ("graded", "repaired") or (student.status == "needs_review" and not student.flagged):
        return "awaiting_marker"
    return student.status
