"""The class's marks as a table of our own."""

from __future__ import annotations

import csv
import io

from fairmark.basics.text import write_number
from fairmark.course.folder import Course
from fairmark.export.status import export_status
from fairmark.gradebook.marks import ClassMarks, NotebookMarks

_BEFORE = ("student_id", "last_name", "first_name", "email")
_AFTER = ("late_penalty", "total", "max_total", "status", "late", "submitted")


def marks_table(course: Course, marks: ClassMarks, separator: str) -> bytes:
    cells = [(blueprint.name, name) for blueprint in marks.blueprints for name in blueprint.points]
    titles = [
        f"{notebook}/{name}" if len(marks.blueprints) > 1 or name in _BEFORE + _AFTER else name
        for notebook, name in cells
    ]
    maximum = write_number(marks.max_score)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(map(_as_text, [*_BEFORE, *titles, *_AFTER]))
    for student in marks.students:
        status = export_status(student)
        graded = status not in ("missing", "ungraded")
        notebooks = student.notebooks if graded else {}
        scores = [notebooks.get(notebook, NotebookMarks()).scores.get(name) for notebook, name in cells]
        sums = [student.late_penalty, student.total] if student.final else [None, None]
        writer.writerow(
            [
                *map(_as_text, (student.id, student.last_name, student.first_name, student.email)),
                *("" if number is None else write_number(number) for number in scores + sums),
                maximum,
                status,
                "yes" if student.late else "no" if graded else "",
                course.local_time(student.submitted_at) if graded and student.submitted_at else "",
            ]
        )
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel garbles accents


def _as_text(value: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. It may also start a cell at any separator."""
    flat = " ".join(value.split())
    for start in "=+-@":
        flat = flat.replace(f";{start}", f";'{start}")
    return f"'{flat}" if flat.startswith(tuple("=+-@")) else flat
