"""Writes each student's feedback pages, where `nbgrader release_feedback` looks for them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.course.results import Result, read_result
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE, folded
from fairmark.feedback.cards import CardMaker, redactor_for
from fairmark.feedback.exercise_mark import exercise_mark
from fairmark.feedback.outline import Outline
from fairmark.gradebook.marks import ClassMarks, NotebookMarks, StudentMarks
from fairmark.pages.graded import read_cells
from fairmark.pages.templating import template, write_page


def has_been_graded(student: StudentMarks) -> bool:
    return student.status not in ("missing", "ungraded")


def page_path(course: Course, student: str, assignment: str, notebook: str) -> Path:
    return course.feedback(student, assignment) / f"{notebook}.html"


def find_student(marks: ClassMarks, id: str) -> StudentMarks:
    exact = [student for student in marks.students if student.id == id]
    found = exact or [student for student in marks.students if folded(student.id) == folded(id)]
    if len(found) != 1 or found[0].status == "missing":
        raise FairmarkError(f"No submission of {marks.assignment} by {id!r}. Check the student's id.")
    if not has_been_graded(found[0]):
        raise FairmarkError(f"The work of {id} is not graded yet. Run `fairmark grade {marks.assignment}`.")
    return found[0]


class FeedbackWriter:
    def __init__(self, course: Course, marks: ClassMarks) -> None:
        self._course = course
        self._marks = marks
        self._outlines = [Outline(blueprint) for blueprint in marks.blueprints]
        # The exchange copies a page's mode, and the student must be able to read the copy.
        usual = 664 if course.directory.groupshared else 644
        self._mode = int(str(course.config.get("GenerateFeedback", {}).get("permissions", usual)), 8)

    def write(self, student: StudentMarks) -> list[Path]:
        """A page for each notebook of the assignment."""
        course, assignment = self._course, self._marks.assignment
        graded = course.autograded(student.id, assignment)
        result = read_result(graded) or Result()
        pages = []
        for outline in self._outlines:
            page = page_path(course, student.id, assignment, outline.blueprint.name)
            write_page(page, self._page(student, outline, graded, result))
            page.chmod(self._mode)
            pages.append(page)
        for name in (TIMESTAMP_FILE, SECRET_FILE):
            original, copy = graded / name, course.feedback(student.id, assignment) / name
            if pages and original.is_file() and not original.is_symlink():
                copy.write_bytes(original.read_bytes())
            else:
                copy.unlink(missing_ok=True)
        return pages

    def _page(self, student: StudentMarks, outline: Outline, graded: Path, result: Result) -> Iterator[str]:
        name = outline.blueprint.name
        marks = student.notebooks.get(name, NotebookMarks())
        results = result.notebooks.get(name, {})
        cells = read_cells(graded, name)
        redact = redactor_for(outline, cells or [], self._course.root)
        overall = exercise_mark(
            [original for part in outline.exercises for original in part.graded], marks.scores, results
        )
        # A marker's scores for an earlier attempt may remain, but are not this submission's.
        unreadable = cells is None and (student.status == "unreadable" or not overall.scored)
        cards = [] if unreadable else CardMaker(graded, redact, marks, results).cards(outline, cells or [])
        return template("feedback.html").generate(
            assignment=self._marks.assignment,
            notebook=name,
            student=student,
            marks=marks,
            overall=overall,
            total=max(0.0, overall.score - marks.late_penalty),
            assignment_worth=self._marks.max_score if len(self._outlines) > 1 else None,
            unreadable=unreadable,
            notebook_missing=cells is None,
            notes=[redact(note) for note in student.notes],
            cards=cards,
            local_time=self._course.local_time,
        )
