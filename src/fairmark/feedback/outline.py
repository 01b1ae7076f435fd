"""A notebook as a reader sees it: sections under headings, some of which are exercises."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from fairmark.notebook.blueprint import Blueprint, Slot
from fairmark.pages.graded import Cell

_FENCED = re.compile(r"```.*?```", re.DOTALL)
_HEADING = re.compile(r"^#{1,6} +(.*\S)", re.MULTILINE)
_NAMES_EXERCISE = re.compile(r"\b(exercise|problem|question|task|part|points?|marks?)\b", re.IGNORECASE)
_WORTH = re.compile(r"\s*[(\[][\d.]+ (?:points?|pts?|marks?)\b[^)\]]*[)\]]", re.IGNORECASE)


@dataclass(eq=False)
class Section:
    heading: str = ""
    slots: list[Slot] = field(default_factory=list)
    work: Slot | None = None  # the answer or the task
    graded: list[Slot] = field(default_factory=list)  # wherever in the notebook they are

    @property
    def name(self) -> str:
        slot = self.work or next(iter(self.graded), None)
        return slot.name if slot else ""

    @property
    def title(self) -> str:
        """Markdown. The heading without its points, which the page shows by itself."""
        title = _WORTH.sub("", self.heading)
        if topic := re.fullmatch(r"(?:\w+ )?exercise: *(.+)", title, re.IGNORECASE):
            return topic[1][0].upper() + topic[1][1:]
        return title or (f"`{self.name}`" if self.name else "Other cells")

    @property
    def points(self) -> float:
        return sum(slot.points or 0 for slot in self.graded)

    @property
    def question(self) -> list[Slot]:
        """The instructor's text that leads up to the answer."""
        if self.work is None:
            return []
        before = self.slots[: next(i for i, slot in enumerate(self.slots) if slot is self.work)]
        task = [self.work] if self.work.role == "task" else []
        return [slot for slot in before if slot.cell_type == "markdown"] + task


class Outline:
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.sections = _sections(blueprint)
        self.secret_lines = {line for slot in blueprint.slots for line in slot.secret_lines}
        self.public_lines = {line.strip() for slot in blueprint.slots for line in slot.public.splitlines()}
        placed = [(section, slot) for section in self.sections for slot in section.slots]
        self._by_name = {slot.name: (section, slot) for section, slot in placed if slot.name}
        self._by_text = {slot.public.strip(): (section, slot) for section, slot in placed if not slot.name}

    @property
    def exercises(self) -> list[Section]:
        return [section for section in self.sections if section.graded]

    def place(self, cells: list[Cell]) -> dict[Section, list[tuple[Cell, Slot | None]]]:
        """Each section's cells. A cell with no slot is one that the student added or changed."""
        placed: dict[Section, list[tuple[Cell, Slot | None]]] = {section: [] for section in self.sections}
        section = self.sections[0]
        for cell in cells:
            text = cell.source.strip()
            if match := self._by_name.get(cell.name) or self._by_text.get(text or "\0"):
                section = match[0]
                placed[section].append((cell, match[1]))
            elif text and not is_instructors(cell):
                placed[section].append((cell, None))
        return placed


def is_instructors(cell: Cell) -> bool:
    """True also of a test that was removed after grading, which has no slot but is still secret."""
    return not cell.marking.get("solution") and any(cell.marking.get(k) for k in ("grade", "task", "locked"))


def without_heading(text: str, heading: str) -> str:
    """A question's text, less the heading (and any rule above it) that the page has shown already."""
    return re.sub(rf"\A[\s-]*#+ +{re.escape(heading)}[ \t]*$", "", text, flags=re.MULTILINE).strip()


def _sections(blueprint: Blueprint) -> list[Section]:
    sections = [Section()]
    for slot in blueprint.slots:
        last, heading = sections[-1], _heading(slot)
        # "Hint" under "Exercise 2" is still exercise 2.
        aside = not last.work and _NAMES_EXERCISE.search(last.heading) and not _NAMES_EXERCISE.search(heading)
        if heading and not (aside and all(slot.cell_type == "markdown" for slot in last.slots)):
            sections.append(Section(heading))
        elif slot.role in ("answer", "task") and (last.work or last.graded):
            sections.append(Section(slots=_take_closing_text(last)))
        current = sections[-1]
        current.slots.append(slot)
        if slot.role in ("answer", "task"):
            current.work = slot
        if slot.points is not None:
            answer = blueprint.answer_for(slot.name)
            next((s for s in sections if answer and s.work is answer), current).graded.append(slot)
    return sections


def _take_closing_text(section: Section) -> list[Slot]:
    taken: list[Slot] = []
    while section.slots[-1].cell_type == "markdown" and section.slots[-1].role in ("plain", "locked"):
        taken.insert(0, section.slots.pop())
    return taken


def _heading(slot: Slot) -> str:
    if slot.cell_type != "markdown" or slot.role == "answer":
        return ""
    headings = _HEADING.findall(_FENCED.sub("", slot.public)) or [""]
    return next((h for h in reversed(headings) if _NAMES_EXERCISE.search(h)), headings[-1]).rstrip("# ")
