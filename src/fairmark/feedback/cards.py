"""What a feedback page says about each section of one student's notebook."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from markupsafe import Markup

from fairmark.checks.results import CellResult, Check
from fairmark.feedback.exercise_mark import Standing, standing
from fairmark.feedback.outline import Outline, Section, is_instructors, without_heading
from fairmark.gradebook.marks import NotebookMarks
from fairmark.notebook.blueprint import Slot
from fairmark.notebook.redaction import Redactor
from fairmark.pages.cells import CellFormatter, has_plot
from fairmark.pages.graded import Cell


@dataclass
class Verdict:
    """On one graded cell."""

    name: str
    standing: Standing
    automatic: bool
    by_marker: bool
    message: str
    checks: list[Check]
    public_test: Markup


@dataclass
class ShownCell:
    label: str
    source: Markup | None  # None for an instructor's cell, which is shown only for its plots
    outputs: Markup


@dataclass
class Card:
    title: str
    standing: Standing | None = None  # None for a section that earns no marks
    question: list[Markup] = field(default_factory=list)
    cells: list[ShownCell] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    comment: Markup | None = None


def redactor_for(outline: Outline, cells: list[Cell], course_root: Path) -> Redactor:
    # The notebook may have been graded with tests that have changed since.
    hidden = {line.strip() for cell in cells if is_instructors(cell) for line in cell.source.splitlines()}
    return Redactor((hidden | outline.secret_lines) - outline.public_lines - {""}, course_root)


class CardMaker:
    def __init__(
        self, folder: Path, redact: Redactor, marks: NotebookMarks, results: dict[str, CellResult]
    ) -> None:
        self._redact = redact
        self._format = CellFormatter(folder, redact)
        self._marks = marks
        self._results = results

    def cards(self, outline: Outline, cells: list[Cell]) -> list[Card]:
        placed = outline.place(cells)
        cards = [Card(section.title) for section in placed]
        # The instructor's text comes first, before a student's cells can use up the page's limits.
        for card, section in zip(cards, placed, strict=True):
            self._add_marking(card, section, placed[section])
        for card, found in zip(cards, placed.values(), strict=True):
            card.cells = [shown for cell, slot in found if (shown := self._shown(cell, slot))]
        cards.sort(key=lambda card: card.standing is None)  # exercises first, each kind in notebook order
        return [card for card in cards if card.standing or card.cells or card.comment]

    def _add_marking(self, card: Card, section: Section, found: list[tuple[Cell, Slot | None]]) -> None:
        if section.graded:
            card.standing = standing(section.graded, self._marks.scores, self._results)
            card.verdicts = [self._verdict(slot) for slot in section.graded]
        plain_attachments = {cell.source.strip(): cell.attachments for cell, slot in found if slot}
        for slot in section.question:
            if text := without_heading(slot.public, section.heading):
                attachments = slot.attachments or plain_attachments.get(slot.public.strip())
                card.question.append(self._format.source(slot.cell_type, text, attachments))
        if comment := self._marks.comments.get(section.name):
            card.comment = self._format.source("markdown", comment.replace("\n", "  \n"))

    def _verdict(self, slot: Slot) -> Verdict:
        result = self._results.get(slot.name) or CellResult(None, 0)
        stands = standing([slot], self._marks.scores, self._results)
        worth_showing = slot.role == "test" and not slot.exercise and stands.state in ("part", "zero")
        return Verdict(
            slot.name,
            stands,
            automatic=slot.role == "test",
            by_marker=slot.name in self._marks.marked,
            message=self._redact(result.message),
            checks=result.checks,
            public_test=self._format.source("code", slot.public)
            if worth_showing and slot.public
            else Markup(),
        )

    def _shown(self, cell: Cell, slot: Slot | None) -> ShownCell | None:
        if slot is None:
            return self._written("Added or changed by you", cell, cell.source)
        if slot.role == "answer":
            # An answer cell that was put back from the source may have its mark scheme in it.
            scheme = set(slot.secret_lines)
            text = "\n".join(line for line in cell.source.split("\n") if line.strip() not in scheme)
            return self._written("Your answer", cell, text)
        if slot.role in ("plain", "locked") and not slot.secret_lines and has_plot(cell):
            quiet = replace(cell, outputs=[each for each in cell.outputs if each.get("name") != "stderr"])
            return ShownCell("From the run of your notebook", None, self._format.outputs(quiet))
        return None

    def _written(self, label: str, cell: Cell, text: str) -> ShownCell:
        source = self._format.source(cell.cell_type, text, cell.attachments) if text.strip() else Markup()
        return ShownCell(label, source, self._format.outputs(cell))
