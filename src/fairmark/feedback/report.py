"""One page for the instructor: what to teach again, and whom to look at."""

from __future__ import annotations

import os
import statistics
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from fairmark.course.folder import Course
from fairmark.feedback.exercise_mark import LABELS
from fairmark.feedback.feedback import has_been_graded, page_path
from fairmark.feedback.histogram import histogram
from fairmark.feedback.tally import AnswerGroup, ExerciseTally, has_marks, results_in, tally_exercises
from fairmark.gradebook.marks import ClassMarks, StudentMarks
from fairmark.notebook.redaction import Redactor
from fairmark.pages.cells import CellFormatter
from fairmark.pages.graded import read_cells
from fairmark.pages.templating import template, write_page

REPORTS_FOLDER = "reports"
GROUPS_PER_EXERCISE = 5
LONGEST_EXAMPLE = 3000


@dataclass
class Example:
    group: AnswerGroup
    message: str
    answer: Markup


@dataclass
class Unnamed:
    """An exercise's wrong answers that have no name: the largest groups, and a count of the rest."""

    exercise: ExerciseTally
    examples: list[Example]
    other_groups: int


@dataclass
class Written:
    path: Path
    without_feedback: int  # graded students who have no page to link to


def write_report(course: Course, marks: ClassMarks) -> Written:
    path = course.root / REPORTS_FOLDER / f"{marks.assignment}.html"
    exercises = tally_exercises(course, marks)
    scored = [student for student in marks.students if has_marks(student)]
    totals = [student.total for student in scored]
    graded = {student.id for student in marks.students if has_been_graded(student)}

    @cache
    def links(student: str) -> dict[str, str]:
        """By notebook. A page left from an earlier attempt is not linked."""
        pages = {b.name: page_path(course, student, marks.assignment, b.name) for b in marks.blueprints}
        return {
            notebook: quote(os.fsencode(os.path.relpath(page, path.parent)))
            for notebook, page in pages.items()
            if student in graded and page.is_file()
        }

    without_feedback = sum(not links(student) for student in graded)
    mistakes = [(exercise, group) for exercise in exercises for group in exercise.mistakes.values()]
    unnamed = [_unnamed(course, marks.assignment, exercise) for exercise in exercises if exercise.behaviours]
    page = template("report.html").generate(
        marks=marks,
        scored=scored,
        median=statistics.median(totals) if totals else None,
        mean=statistics.fmean(totals) if totals else None,
        bars=histogram(scored, marks.max_score),
        exercises=exercises,
        labels=LABELS,
        mistakes=sorted(mistakes, key=lambda pair: -len(pair[1].students)),
        unnamed=sorted(unnamed, key=lambda entry: -len(entry.examples[0].group.students)),
        people=_people(marks.students),
        links=links,
        without_feedback=without_feedback,
        local_time=course.local_time,
    )
    write_page(path, page)
    return Written(path, without_feedback)


def _people(students: list[StudentMarks]) -> dict[str, list[StudentMarks]]:
    current = [student for student in students if has_been_graded(student)]
    statuses = ("unreadable", "repaired", "ungraded", "missing")
    return {
        **{status: [student for student in students if student.status == status] for status in statuses},
        "flagged": [student for student in current if student.flagged and student.status != "unreadable"],
        "reviewed": [
            student for student in current if student.status == "needs_review" and not student.flagged
        ],
        "pending": [student for student in current if student.pending and has_marks(student)],
        "late": [student for student in students if student.late],
    }


def _unnamed(course: Course, assignment: str, exercise: ExerciseTally) -> Unnamed:
    groups = sorted(exercise.behaviours.values(), key=lambda group: -len(group.students))
    examples = [_example(course, assignment, exercise, group) for group in groups[:GROUPS_PER_EXERCISE]]
    return Unnamed(exercise, examples, len(groups) - len(examples))


def _example(course: Course, assignment: str, exercise: ExerciseTally, group: AnswerGroup) -> Example:
    folder = course.autograded(group.students[0].id, assignment)
    message = results_in(folder, [exercise.notebook])[exercise.notebook][group.name].message
    work = exercise.section.work
    cells = read_cells(folder, exercise.notebook) or []
    answer = next((cell.source for cell in cells if work and cell.name == work.name), "")
    formatter = CellFormatter(folder, Redactor([], course.root))
    shown = formatter.source("code", _shortened(answer)) if answer else Markup()
    return Example(group, _shortened(message), shown)


def _shortened(text: str) -> str:
    return text[:LONGEST_EXAMPLE] + "…" * (len(text) > LONGEST_EXAMPLE)
