"""What a feedback page says about each section of one student's notebook."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from markupsafe import Markup

from fairmark.checks.results import CellResult, Check
from fairmark.feedback.exercise_mark import ExerciseMark, exercise_mark
from fairmark.feedback.outline import Outline, Section, is_instructors, without_heading
from fairmark.gradebook.marks import NotebookMarks
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.redaction import Redactor
from fairmark.pages.cells import CellFormatter, has_plot
from fairmark.pages.graded import GradedCell


@dataclass
class CellMark:
    """On one graded cell."""

    name: str
    mark: ExerciseMark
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
    mark: ExerciseMark | None = None  # None for a section that earns no marks
    question: list[Markup] = field(default_factory=list)
    cells: list[ShownCell] = field(default_factory=list)
    verdicts: list[CellMark] = field(default_factory=list)
    comment: Markup | None = None


def redactor_for(outline: Outline, cells: list[GradedCell], course_root: Path) -> Redactor:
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

    def cards(self, outline: Outline, cells: list[GradedCell]) -> list[Card]:
        placed = outline.place(cells)
        cards = [Card(section.title) for section in placed]
        # The instructor's text comes first, before a student's cells can use up the page's limits.
        for card, section in zip(cards, placed, strict=True):
            self._add_marking(card, section, placed[section])
        for card, found in zip(cards, placed.values(), strict=True):
            card.cells = [shown for cell, original in found if (shown := self._shown(cell, original))]
        cards.sort(key=lambda card: card.mark is None)  # exercises first, each kind in notebook order
        return [card for card in cards if card.mark or card.cells or card.comment]

    def _add_marking(
        self, card: Card, section: Section, found: list[tuple[GradedCell, InstructorCell | None]]
    ) -> None:
        if section.graded:
            card.mark = exercise_mark(section.graded, self._marks.scores, self._results)
            card.verdicts = [self._verdict(original) for original in section.graded]
        plain_attachments = {cell.source.strip(): cell.attachments for cell, original in found if original}
        for original in section.question:
            if text := without_heading(original.public, section.heading):
                attachments = original.attachments or plain_attachments.get(original.public.strip())
                card.question.append(self._format.source(original.cell_type, text, attachments))
        if comment := self._marks.comments.get(section.name):
            card.comment = self._format.source("markdown", comment.replace("\n", "  \n"))

    def _verdict(self, original: InstructorCell) -> CellMark:
        result = self._results.get(original.name) or CellResult(None, 0)
        stands = exercise_mark([original], self._marks.scores, self._results)
        worth_showing = original.role == "test" and not original.exercise and stands.state in ("part", "zero")
        return CellMark(
            original.name,
            stands,
            automatic=original.role == "test",
            by_marker=original.name in self._marks.marked,
            message=self._redact(result.message),
            checks=result.checks,
            public_test=self._format.source("code", original.public)
            if worth_showing and original.public
            else Markup(),
        )

    def _shown(self, cell: GradedCell, original: InstructorCell | None) -> ShownCell | None:
        if original is None:
            return self._written("Added or changed by you", cell, cell.source)
        if original.role == "answer":
            # An answer cell that was put back from the source may have its mark scheme in it.
            scheme = set(original.secret_lines)
            text = "\n".join(line for line in cell.source.split("\n") if line.strip() not in scheme)
            return self._written("Your answer", cell, text)
        if original.role in ("plain", "locked") and not original.secret_lines and has_plot(cell):
            quiet = replace(cell, outputs=[each for each in cell.outputs if each.get("name") != "stderr"])
            return ShownCell("From the run of your notebook", None, self._format.outputs(quiet))
        return None

    def _written(self, label: str, cell: GradedCell, text: str) -> ShownCell:
        source = self._format.source(cell.cell_type, text, cell.attachments) if text.strip() else Markup()
        return ShownCell(label, source, self._format.outputs(cell))
