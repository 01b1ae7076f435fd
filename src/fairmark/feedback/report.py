"""One page for the instructor: what to teach again, and whom to look at."""

from __future__ import annotations

import os
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from fairmark.course.folder import Course
from fairmark.feedback.exercise_mark import LABELS
from fairmark.feedback.feedback import gets_a_page, has_been_graded, page_path
from fairmark.feedback.histogram import histogram
from fairmark.feedback.rubric_tally import missed_items
from fairmark.feedback.tally import AnswerGroup, ExerciseTally, has_marks, results_in, tally_exercises
from fairmark.feedback.variant_tally import tally_variants
from fairmark.gradebook.fixes import Fix, group_fixes, read_fixes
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
class SameFix:
    """The students whose answers need the same small change, with one of those changes."""

    exercise: ExerciseTally
    group: AnswerGroup
    sentence: str
    before: Markup
    after: Markup


@dataclass
class Written:
    path: Path
    without_feedback: int  # graded students who have no page to link to


def write_report(course: Course, marks: ClassMarks) -> Written:
    path = course.root / REPORTS_FOLDER / f"{marks.assignment}.html"
    exercises = tally_exercises(course, marks)
    scored = [student for student in marks.students if has_marks(student)]
    totals = [student.total for student in scored]
    graded = {student.id for student in marks.students if gets_a_page(student)}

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
        fixes=_same_fixes(course, marks, exercises),
        missed=missed_items(course, marks, exercises),
        variants=tally_variants(course, marks),
        people=_people(marks.students),
        links=links,
        without_feedback=without_feedback,
        local_time=course.local_time,
    )
    write_page(path, page)
    return Written(path, without_feedback)


def _people(students: list[StudentMarks]) -> dict[str, list[StudentMarks]]:
    current = [student for student in students if has_been_graded(student)]
    kinds = ("unreadable", "stale", "override", "ungraded", "missing")
    return {
        **{kind: [student for student in students if student.has(kind)] for kind in kinds},
        "flagged": [student for student in current if student.has("needs_review", "flagged")],
        "repaired": [student for student in current if student.status == "repaired"],
        "reviewed": [
            student
            for student in current
            if student.status in ("needs_review", "unreadable") and not student.has(student.status, "flagged")
        ],
        "pending": [student for student in current if student.has("pending") and has_marks(student)],
        "late": [student for student in students if student.late],
    }


def _same_fixes(course: Course, marks: ClassMarks, exercises: list[ExerciseTally]) -> list[SameFix]:
    """What `grade --explain` found, the largest group first. A team's fix counts for each member."""
    by_test = {(each.notebook, cell.name): each for each in exercises for cell in each.section.graded}
    sharing = defaultdict(list)
    for student in filter(has_marks, marks.students):
        sharing[student.work_of].append(student)
    fixes: list[Fix] = [
        replace(fix, student=student.id)
        for fix in read_fixes(course, marks.assignment)
        for student in sharing[fix.student]
        if (fix.notebook, fix.test) in by_test
    ]
    by_id = {student.id: student for student in marks.students}
    found = []
    for group in group_fixes(fixes):
        fix, formatter = group.fixes[0], CellFormatter(course.root, Redactor([], course.root))
        before, after = (
            formatter.source("code", _shortened(t)) if t else Markup() for t in (fix.before, fix.after)
        )
        members = AnswerGroup(group.label, students=[by_id[each.student] for each in group.fixes])
        found.append(SameFix(by_test[fix.notebook, fix.test], members, group.sentence(), before, after))
    return found


def _unnamed(course: Course, assignment: str, exercise: ExerciseTally) -> Unnamed:
    groups = sorted(exercise.behaviours.values(), key=lambda group: -len(group.students))
    examples = [_example(course, assignment, exercise, group) for group in groups[:GROUPS_PER_EXERCISE]]
    return Unnamed(exercise, examples, len(groups) - len(examples))


def _example(course: Course, assignment: str, exercise: ExerciseTally, group: AnswerGroup) -> Example:
    folder = course.autograded(group.students[0].work_of, assignment)
    message = results_in(folder, [exercise.notebook])[exercise.notebook][group.name].message
    work = exercise.section.work
    cells = read_cells(folder, exercise.notebook) or []
    answer = next((cell.source for cell in cells if work and cell.name == work.name), "")
    formatter = CellFormatter(folder, Redactor([], course.root))
    shown = formatter.source("code", _shortened(answer)) if answer else Markup()
    return Example(group, _shortened(message), shown)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_EXAMPLE else f"{text[:LONGEST_EXAMPLE]}…"
