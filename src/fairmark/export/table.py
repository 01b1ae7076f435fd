"""The class's marks as a table of our own."""

from __future__ import annotations

from collections.abc import Iterator

from fairmark.course.folder import Course
from fairmark.gradebook.marks import ClassMarks, NotebookMarks

_BEFORE = ("student_id", "last_name", "first_name", "email")
_AFTER = ("late_penalty", "total", "max_total", "status", "late", "submitted")
_IF_USED = ("team", "adjustment")  # last, so that the other columns keep their places


def marks_table(course: Course, marks: ClassMarks) -> Iterator[list[str | float | None]]:
    cells, maximum = list(marks.points), marks.max_score
    titles = [
        f"{notebook}/{name}" if len(marks.blueprints) > 1 or name in _BEFORE + _AFTER + _IF_USED else name
        for notebook, name in cells
    ]
    used = [name for name in _IF_USED if any(getattr(student, name) for student in marks.students)]
    yield [*_BEFORE, *titles, *_AFTER, *used]
    for student in marks.students:
        graded = not student.has("missing", "ungraded")
        notebooks = student.notebooks if graded and not student.has("stale") else {}
        yield [
            *(student.id, student.last_name, student.first_name, student.email),
            *(notebooks.get(notebook, NotebookMarks()).scores.get(name) for notebook, name in cells),
            *((student.late_penalty, student.total) if student.final else (None, None)),
            maximum,
            student.state,
            "yes" if student.late else "no" if graded else "",
            course.local_time(student.submitted_at) if graded and student.submitted_at else "",
            *(getattr(student, name) or None for name in used),
        ]
