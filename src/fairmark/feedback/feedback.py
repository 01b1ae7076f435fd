"""Writes each student's feedback pages, where `nbgrader release_feedback` looks for them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import first_few
from fairmark.course.folder import Course
from fairmark.course.results import NEEDS_A_LOOK, Result, read_result
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE, folded
from fairmark.feedback.cards import CardMaker, Marking, redactor_for
from fairmark.feedback.exercise_mark import exercise_mark
from fairmark.gradebook.grades_table import STALE_MARKS
from fairmark.gradebook.marks import ClassMarks, NotebookMarks, StudentMarks
from fairmark.gradebook.rubrics import applied_items
from fairmark.gradebook.tables import Gradebook
from fairmark.pages.graded import read_cells
from fairmark.pages.outline import Outline
from fairmark.pages.templating import template, write_page

_MOST_NAMED = 50


def has_been_graded(student: StudentMarks) -> bool:
    return student.status not in ("missing", "ungraded")


def gets_a_page(student: StudentMarks) -> bool:
    """Marks that the next `grade` will replace are not shown to the student."""
    return has_been_graded(student) and not student.has("stale")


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


def write_current_pages(course: Course, marks: ClassMarks) -> dict[str, list[Path]]:
    """Make feedback/ agree with the marks of `marks.students`. Returns the pages of each who gets any.

    The page of a stale mark is removed, so that `nbgrader release_feedback` cannot deliver it either.
    """
    writer = FeedbackWriter(course, marks)
    for student in marks.students:
        for blueprint in marks.blueprints if student.has("stale") else ():
            page_path(course, student.id, marks.assignment, blueprint.name).unlink(missing_ok=True)
    return {student.id: writer.write(student) for student in marks.students if gets_a_page(student)}


def remarks(marks: ClassMarks) -> Iterator[str]:
    """What whoever wrote the pages should know of them."""
    paged = list(filter(gets_a_page, marks.students))
    for heading, students in {
        "Not final yet, so run this again after marking": [each for each in paged if not each.final],
        "A score that a person set needs a second look, as its test has changed": [
            each for each in paged if each.has("override")
        ],
        f"Skipped until `fairmark grade {marks.assignment}` has run": [
            each for each in marks.students if each.has("ungraded", "stale")
        ],
    }.items():
        if students:
            yield f"{heading}: {first_few([each.id for each in students], _MOST_NAMED)}"
    yield from dict.fromkeys(c.reason for each in marks.students for c in each.concerns if c.kind == "stale")
    yield from (f"Warning: {warning}" for warning in marks.warnings)


class FeedbackWriter:
    def __init__(self, course: Course, marks: ClassMarks) -> None:
        self._course = course
        self._marks = marks
        self._outlines = [Outline(blueprint) for blueprint in marks.blueprints]
        with Gradebook(course) as gradebook:
            self._rubrics = applied_items(gradebook, marks.assignment)
        # The exchange copies a page's mode, and the student must be able to read the copy.
        usual = 664 if course.directory.groupshared else 644
        self._mode = int(str(course.config.get("GenerateFeedback", {}).get("permissions", usual)), 8)

    def write(self, student: StudentMarks) -> list[Path]:
        """A page for each notebook of the assignment."""
        course, assignment = self._course, self._marks.assignment
        graded = course.autograded(student.work_of, assignment)
        pages = []
        for notebook, parts in self.render(student, "base.html"):
            page = page_path(course, student.id, assignment, notebook)
            write_page(page, parts)
            page.chmod(self._mode)
            pages.append(page)
        for name in (TIMESTAMP_FILE, SECRET_FILE):
            original, copy = graded / name, course.feedback(student.id, assignment) / name
            if pages and original.is_file() and not original.is_symlink():
                # The exchange names a page by its secret. A team-mate's must not replace the author's own.
                mate = student.id if name == SECRET_FILE and student.work_of != student.id else ""
                copy.write_bytes(original.read_bytes() + mate.encode())
            else:
                copy.unlink(missing_ok=True)
        return pages

    def render(self, student: StudentMarks, layout: str) -> Iterator[tuple[str, Iterator[str]]]:
        """Each notebook's name and HTML. `layout` is the template that goes around it."""
        graded = self._course.autograded(student.work_of, self._marks.assignment)
        result = read_result(graded) or Result()
        for outline in self._outlines:
            yield outline.blueprint.name, self._page(student, outline, graded, result, layout)

    def _page(
        self, student: StudentMarks, outline: Outline, graded: Path, result: Result, layout: str
    ) -> Iterator[str]:
        name = outline.blueprint.name
        marks = student.notebooks.get(name, NotebookMarks())
        marking = Marking(
            marks,
            result.notebooks.get(name, {}),
            {
                cell: each
                for (notebook, cell), each in self._rubrics.get(student.work_of, {}).items()
                if notebook == name
            },
            {cell for notebook, cell in self._marks.dropped if notebook == name},
        )
        cells = read_cells(graded, name)
        redact = redactor_for(outline, cells or [], self._course.root)
        counted = [
            cell for part in outline.exercises for cell in part.graded if cell.name not in marking.dropped
        ]
        overall = exercise_mark(counted, marks.scores, marking.results)
        # A marker's scores for an earlier attempt may remain, but are not this submission's.
        unreadable = cells is None and (student.has("unreadable") or (bool(counted) and not overall.scored))
        cards = [] if unreadable else CardMaker(graded, redact, marking).cards(outline, cells or [])
        several = len(self._outlines) > 1
        return template("feedback.html").generate(
            layout=layout,
            assignment=self._marks.assignment,
            notebook=name,
            student=student,
            marks=marks,
            overall=overall,
            total=max(0.0, overall.score - marks.late_penalty) if several else student.total,
            assignment_worth=self._marks.max_score if several else None,
            unreadable=unreadable,
            notebook_missing=cells is None,
            notes=[redact(note) for note in _notes_for(student)],
            cards=cards,
            local_time=self._course.local_time,
        )


def _notes_for(student: StudentMarks) -> list[str]:
    """Grading's notes may ask for a person. Once one has settled the work, that is no longer so."""
    if student.status != "needs_review" or student.has("needs_review"):
        return student.notes
    standing = [note for note in student.notes if note != STALE_MARKS and NEEDS_A_LOOK not in note]
    return [*standing, "A person has since checked this."] if standing else []
