"""Counts what a class got right and wrong, a student at a time."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.feedback.exercise_mark import exercise_mark
from fairmark.feedback.feedback import has_been_graded
from fairmark.gradebook.marks import ClassMarks, StudentMarks
from fairmark.notebook.redaction import without_terminal_codes
from fairmark.pages.graded import GradedCell, read_cells
from fairmark.pages.outline import Outline, Section

LONGEST_ADVICE = 600


@dataclass(slots=True)
class AnswerGroup:
    """The students who went wrong in one way on one exercise."""

    name: str  # the mistake's id, or for a behaviour the test's
    advice: str = ""
    students: list[StudentMarks] = field(default_factory=list)

    def add(self, student: StudentMarks) -> None:
        if not self.students or self.students[-1] is not student:
            self.students.append(student)


@dataclass
class ExerciseTally:
    notebook: str
    section: Section
    states: Counter[str] = field(default_factory=Counter)
    points_earned: float = 0.0
    mistakes: dict[str, AnswerGroup] = field(default_factory=dict)
    behaviours: dict[tuple[str, int], AnswerGroup] = field(default_factory=dict)

    @property
    def marked(self) -> int:
        return self.states.total() - self.states["pending"]

    @property
    def pass_rate(self) -> float | None:
        """The share with full marks, of those who have a mark. Blanks alone would say that all failed."""
        only_blanks = self.states["pending"] and self.marked == self.states["blank"]
        return self.states["full"] / self.marked if self.marked and not only_blanks else None

    def add(self, student: StudentMarks, results: dict[str, CellResult]) -> None:
        scores = student.notebooks[self.notebook].scores
        stands = exercise_mark(self.section.graded, scores, results)
        self.states[stands.state] += 1
        self.points_earned += 0 if stands.state == "pending" else stands.score
        for original in self.section.graded:
            result, score = results.get(original.name), scores.get(original.name)
            if result is None:
                continue
            for mistake in result.mistakes:
                if mistake != NOT_ATTEMPTED:
                    advice = result.advice.get(mistake, "")[:LONGEST_ADVICE]
                    self.mistakes.setdefault(mistake, AnswerGroup(mistake, advice)).add(student)
            lost_marks = score is not None and score < (original.points or 0)
            if lost_marks and not result.mistakes and (alike := result.behaviour or result.message):
                # Only a hash is kept, as every student's text may be long and different.
                self.behaviours.setdefault((original.name, hash(alike)), AnswerGroup(original.name)).add(
                    student
                )


def has_marks(student: StudentMarks) -> bool:
    return has_been_graded(student) and not student.has("unreadable")


def tally_exercises(course: Course, marks: ClassMarks) -> list[ExerciseTally]:
    tallies = [
        ExerciseTally(blueprint.name, replace(section, graded=counted))
        for blueprint in marks.blueprints
        for section in Outline(blueprint).exercises
        if (counted := [cell for cell in section.graded if (blueprint.name, cell.name) not in marks.dropped])
    ]
    for student in filter(has_marks, marks.students):
        results = results_in(course.autograded(student.work_of, marks.assignment), list(student.notebooks))
        for tally in tallies:
            if tally.notebook in student.notebooks:
                tally.add(student, results.get(tally.notebook, {}))
    return tallies


def results_in(folder: Path, notebooks: list[str]) -> dict[str, dict[str, CellResult]]:
    """After stock nbgrader, which leaves no result.json, tests' errors stand in. For instructors only."""
    if result := read_result(folder):
        return result.notebooks
    return {
        notebook: {cell.name: _from_error(cell) for cell in read_cells(folder, notebook) or [] if cell.name}
        for notebook in notebooks
    }


def _from_error(cell: GradedCell) -> CellResult:
    error = next((output for output in cell.outputs if output.get("output_type") == "error"), None)
    if error is None:
        return CellResult(None, 0)
    if error.get("ename") == "NotImplementedError":
        return CellResult(None, 0, [NOT_ATTEMPTED])
    traceback = without_terminal_codes("\n".join(map(str, error.get("traceback", []))))
    failed = re.search(r"^-+> *\d+ +(.+)", traceback, re.MULTILINE)  # IPython's arrow at the line
    summary = f"{error.get('ename')}: {error.get('evalue')}".rstrip(": ")
    return CellResult(None, 0, message=f"{summary}\nat `{failed[1]}`" if failed else summary)
