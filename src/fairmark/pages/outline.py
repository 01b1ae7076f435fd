"""A notebook as a reader sees it: sections under headings, some of which are exercises."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.pages.graded import GradedCell

_FENCED = re.compile(r"```.*?```", re.DOTALL)
_HEADING = re.compile(r"^#{1,6} +(.*\S)", re.MULTILINE)
_NAMES_EXERCISE = re.compile(r"\b(exercise|problem|question|task|part|points?|marks?)\b", re.IGNORECASE)
_WORTH = re.compile(r"\s*[(\[][\d.]+ (?:points?|pts?|marks?)\b[^)\]]*[)\]]", re.IGNORECASE)


@dataclass(eq=False)
class Section:
    heading: str = ""
    originals: list[InstructorCell] = field(default_factory=list)
    work: InstructorCell | None = None  # the answer or the task
    graded: list[InstructorCell] = field(default_factory=list)  # wherever in the notebook they are

    @property
    def name(self) -> str:
        original = self.work or next(iter(self.graded), None)
        return original.name if original else ""

    @property
    def title(self) -> str:
        """Markdown. The heading without its points, which the page shows by itself."""
        title = _WORTH.sub("", self.heading)
        if topic := re.fullmatch(r"(?:\w+ )?exercise: *(.+)", title, re.IGNORECASE):
            return topic[1][0].upper() + topic[1][1:]
        return title or (f"`{self.name}`" if self.name else "Other cells")

    @property
    def points(self) -> float:
        return sum(original.points or 0 for original in self.graded)

    @property
    def question(self) -> list[InstructorCell]:
        """The instructor's text that leads up to the answer."""
        if self.work is None:
            return []
        before = self.originals[
            : next(i for i, original in enumerate(self.originals) if original is self.work)
        ]
        task = [self.work] if self.work.role == "task" else []
        return [original for original in before if original.cell_type == "markdown"] + task


class Outline:
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.sections = _sections(blueprint)
        self.secret_lines = {line for original in blueprint.cells for line in original.secret_lines}
        self.public_lines = {
            line.strip() for original in blueprint.cells for line in original.public.splitlines()
        }
        placed = [(section, original) for section in self.sections for original in section.originals]
        self._by_name = {original.name: (section, original) for section, original in placed if original.name}
        self._by_text = {
            original.public.strip(): (section, original) for section, original in placed if not original.name
        }

    @property
    def exercises(self) -> list[Section]:
        return [section for section in self.sections if section.graded]

    def place(self, cells: list[GradedCell]) -> dict[Section, list[tuple[GradedCell, InstructorCell | None]]]:
        """Each section's cells. A cell with no original is one that the student added or changed."""
        placed: dict[Section, list[tuple[GradedCell, InstructorCell | None]]] = {
            section: [] for section in self.sections
        }
        section = self.sections[0]
        for cell in cells:
            text = cell.source.strip()
            if match := self._by_name.get(cell.name) or self._by_text.get(text or "\0"):
                section = match[0]
                placed[section].append((cell, match[1]))
            elif text and not is_instructors(cell):
                placed[section].append((cell, None))
        return placed


def is_instructors(cell: GradedCell) -> bool:
    """True also of a test that was removed after grading, which has no original but is still secret."""
    return not cell.marking.get("solution") and any(cell.marking.get(k) for k in ("grade", "task", "locked"))


def without_heading(text: str, heading: str) -> str:
    """A question's text, less the heading (and any rule above it) that the page has shown already."""
    return re.sub(rf"\A[\s-]*#+ +{re.escape(heading)}[ \t]*$", "", text, flags=re.MULTILINE).strip()


def _sections(blueprint: Blueprint) -> list[Section]:
    sections = [Section()]
    for original in blueprint.cells:
        last, heading = sections[-1], _heading(original)
        # "Hint" under "Exercise 2" is still exercise 2.
        aside = not last.work and _NAMES_EXERCISE.search(last.heading) and not _NAMES_EXERCISE.search(heading)
        if heading and not (aside and all(original.cell_type == "markdown" for original in last.originals)):
            sections.append(Section(heading))
        elif original.role in ("answer", "task") and (last.work or last.graded):
            sections.append(Section(originals=_take_closing_text(last)))
        current = sections[-1]
        current.originals.append(original)
        if original.role in ("answer", "task"):
            current.work = original
        if original.points is not None:
            answer = blueprint.answer_for(original.name)
            next((s for s in sections if answer and s.work is answer), current).graded.append(original)
    return sections


def _take_closing_text(section: Section) -> list[InstructorCell]:
    taken: list[InstructorCell] = []
    while section.originals[-1].cell_type == "markdown" and section.originals[-1].role in ("plain", "locked"):
        taken.insert(0, section.originals.pop())
    return taken


def _heading(original: InstructorCell) -> str:
    if original.cell_type != "markdown" or original.role == "answer":
        return ""
    headings = _HEADING.findall(_FENCED.sub("", original.public)) or [""]
    return next((h for h in reversed(headings) if _NAMES_EXERCISE.search(h)), headings[-1]).rstrip("# ")
