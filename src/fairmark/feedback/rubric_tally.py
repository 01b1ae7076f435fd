"""Which rubric items the class missed."""

from __future__ import annotations

from dataclasses import dataclass

from markupsafe import Markup

from fairmark.course.folder import Course
from fairmark.feedback.tally import ExerciseTally, has_marks
from fairmark.gradebook import rubrics
from fairmark.gradebook.marks import ClassMarks, StudentMarks
from fairmark.gradebook.tables import Gradebook
from fairmark.pages.prose import typed_comment


@dataclass
class MissedItem:
    """An item that adds and was not given, or one that deducts and was."""

    exercise: ExerciseTally
    text: Markup
    points: float
    students: list[StudentMarks]
    marked: int  # how many students' answers were marked by this rubric


def missed_items(course: Course, marks: ClassMarks, exercises: list[ExerciseTally]) -> list[MissedItem]:
    """The most missed first. A score that was typed says nothing of items, and is left out."""
    with Gradebook(course) as gradebook:
        applied = rubrics.applied_items(gradebook, marks.assignment)
        with gradebook.store.reading(rubrics.SCHEMA) as store:
            by_cell = rubrics.read_rubrics(store, marks.assignment)
    missed = []
    for exercise in exercises:
        for cell in exercise.section.graded:
            key = exercise.notebook, cell.name
            if key not in by_cell or key in marks.dropped:
                continue
            made = [
                (each, applied.get(each.work_of, {}).get(key)) for each in filter(has_marks, marks.students)
            ]
            for item in by_cell[key].items:
                counted = [
                    (each, how) for each, how in made if how and (item.points < 0 or how.start == "zero")
                ]
                students = [each for each, how in counted if (item in how.items) == (item.points < 0)]
                if students and item.points:
                    missed.append(
                        MissedItem(exercise, typed_comment(item.text), item.points, students, len(counted))
                    )
    return sorted(missed, key=lambda each: -len(each.students))
