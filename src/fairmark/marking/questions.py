"""An assignment's questions: each cell that takes a score, with what a marker needs to read beside it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from nbgrader.preprocessors import ClearMarkScheme

from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.gradebook.dropped import dropped_cells
from fairmark.gradebook.hand_marks import Place
from fairmark.gradebook.rubrics import Rubric
from fairmark.marking.scheme import split_scheme, suggested_rubric
from fairmark.notebook.blueprint import Blueprint, InstructorCell, grade_id
from fairmark.pages.outline import Outline, Section

_SOLUTION_MARKER = re.compile(r"(?m)^.*(?:\b(?:BEGIN|END) SOLUTION\b|### BLANK:).*\n?")


@dataclass(eq=False)
class Question:
    name: str  # the grade id, with its notebook in front if another notebook has the same one
    place: Place
    title: str  # Markdown
    cell: InstructorCell  # the one that takes the score
    work: InstructorCell | None  # the answer or the task that it scores
    outline: Outline = field(repr=False)
    section: Section = field(repr=False)
    scheme: str = ""  # Markdown
    solution: str = ""  # in the language of `work`
    dropped: bool = False

    @property
    def key(self) -> str:
        return f"{self.place.notebook}/{self.place.cell}"

    @property
    def points(self) -> float:
        return self.cell.points or 0.0

    @property
    def by_hand(self) -> bool:
        """False for a test, which a person need only look at to overrule it or to comment."""
        return self.cell.role != "test"

    @property
    def first_rubric(self) -> Rubric:
        return suggested_rubric(self.scheme, self.points) if self.by_hand else Rubric("automatic")


def list_questions(course: Course, assignment: str, blueprints: list[Blueprint]) -> list[Question]:
    uses = Counter(name for blueprint in blueprints for name in blueprint.points)
    dropped = dropped_cells(course, assignment, blueprints)
    questions = []
    for blueprint in blueprints:
        outline = Outline(blueprint)
        schemes, solutions = _read_source(course, assignment, blueprint)
        titles = Counter(section.title for section in outline.exercises for _ in section.graded)
        for section in outline.exercises:
            for cell in section.graded:
                work = cell if cell.role != "test" else blueprint.answer_for(cell.name)
                question = Question(
                    cell.name if uses[cell.name] == 1 else f"{blueprint.name}/{cell.name}",
                    Place(blueprint.name, cell.name, work.name if work else ""),
                    section.title if titles[section.title] == 1 else f"{section.title} · `{cell.name}`",
                    cell,
                    work,
                    outline,
                    section,
                    schemes.get(cell.name, ""),
                    solutions.get(work.name, "") if work else "",
                    (blueprint.name, cell.name) in dropped,
                )
                questions.append(question)
    return questions


def _read_source(
    course: Course, assignment: str, blueprint: Blueprint
) -> tuple[dict[str, str], dict[str, str]]:
    """By grade id, each graded cell's mark scheme, and each answer's solution.

    They come from source/, as the gradebook keeps no solution, and no cell that lacks a grade id. Its
    wording may no longer be the release's, so it is split into sections by itself.
    """
    markers = ClearMarkScheme(config=course.config)
    begin, end = markers.begin_mark_scheme_delimeter, markers.end_mark_scheme_delimeter
    authored = authored_cells(course, assignment, blueprint.name)
    cells = [(grade_id(cell), cell.cell_type, cell.source) for cell in authored]
    cells = cells or [(cell.name, cell.cell_type, cell.source) for cell in blueprint.cells]
    originals: list[InstructorCell] = []
    schemes_in: dict[int, list[str]] = defaultdict(list)  # by the `id` of one of those
    solutions = {}
    for name, kind, source in cells:
        public, scheme = split_scheme(source, begin, end, code=kind == "code")
        original = blueprint.named.get(name) or InstructorCell("plain", kind, public, public)
        # A cell that is only a mark scheme belongs with the one above it.
        if original.name or public.strip() or not originals:
            originals.append(original)
        if scheme:
            schemes_in[id(originals[-1])].append(scheme)
        if authored and original.role == "answer":
            solutions[name] = _SOLUTION_MARKER.sub("", public).strip("\n")
    schemes: dict[str, str] = {}
    for section in Outline(replace(blueprint, cells=originals)).exercises:
        texts = [text for original in section.originals for text in schemes_in[id(original)]]
        schemes |= {cell.name: "\n\n".join(texts) for cell in section.graded}
    return schemes, solutions


def locate(outline: Outline, cells: list[tuple[str, str]]) -> list[tuple[Section, InstructorCell | None]]:
    """For each grade id and text, the section that it is in, and the instructor's cell that it is, if any.

    A text such as "Your answer:" may occur many times, so it is matched to its next occurrence, and never
    past an answer that is still to come.
    """
    originals = [(section, original) for section in outline.sections for original in section.originals]
    positions = {original.name: at for at, (_, original) in enumerate(originals) if original.name}
    located: list[tuple[Section, InstructorCell | None]] = []
    section, start = outline.sections[0], 0
    for name, text in cells:
        at = positions.get(name)
        if at is None and (text := text.strip()):
            for ahead in range(start, len(originals)):
                original = originals[ahead][1]
                if original.role in ("answer", "task"):
                    break
                if not original.name and original.public.strip() == text:
                    at = ahead
                    break
        if at is not None:
            section, start = originals[at][0], at + 1
        located.append((section, None if at is None else originals[at][1]))
    return located
