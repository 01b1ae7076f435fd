"""What a feedback page says about each section of one student's notebook."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from fairmark.checks.results import CellResult, Check, Undecided
from fairmark.feedback.exercise_mark import ExerciseMark, exercise_mark
from fairmark.gradebook.basis import uses_graders
from fairmark.gradebook.marks import NotebookMarks
from fairmark.gradebook.rubrics import Applied
from fairmark.judge.charge_once.blame import without_reproach
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.redaction import Redactor
from fairmark.pages.cells import CellFormatter, has_plot
from fairmark.pages.graded import GradedCell
from fairmark.pages.outline import Outline, Section, is_instructors, without_heading

Placed = list[tuple[GradedCell, InstructorCell | None]]


@dataclass
class Marking:
    """All that was decided about one notebook, by grade id."""

    marks: NotebookMarks
    results: dict[str, CellResult]
    rubrics: dict[str, Applied] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)


@dataclass
class CellMark:
    """On one graded cell."""

    name: str
    mark: ExerciseMark
    automatic: bool
    by_marker: bool
    message: str
    example: str
    checks: list[Check]
    public_test: Markup
    printed: Markup  # by a test of which nothing is hidden
    rubric: list[tuple[Markup, str]]  # each line's text and points


@dataclass
class ShownCell:
    label: str
    source: Markup | None  # None for an instructor's cell, which is shown only for its plots
    outputs: Markup


@dataclass
class Card:
    title: str
    mark: ExerciseMark | None = None  # None for a section that earns no marks
    dropped: list[str] = field(default_factory=list)  # its graded cells that count for no one
    question: list[Markup] = field(default_factory=list)
    cells: list[ShownCell] = field(default_factory=list)
    verdicts: list[CellMark] = field(default_factory=list)
    comment: Markup | None = None

    @property
    def is_exercise(self) -> bool:
        return bool(self.mark or self.dropped)


def redactor_for(outline: Outline, cells: list[GradedCell], course_root: Path) -> Redactor:
    # The notebook may have been graded with tests that have changed since.
    hidden = {line.strip() for cell in cells if is_instructors(cell) for line in cell.source.splitlines()}
    return Redactor((hidden | outline.secret_lines) - outline.public_lines - {""}, course_root)


class CardMaker:
    def __init__(self, folder: Path, redact: Redactor, marking: Marking) -> None:
        self._redact = redact
        self._format = CellFormatter(folder, redact)
        self._marking, self._marks, self._results = marking, marking.marks, marking.results
        self._flawless: set[str] = set()  # the judged exercises that have full marks

    def cards(self, outline: Outline, cells: list[GradedCell]) -> list[Card]:
        placed = outline.place(cells)
        self._flawless = {
            name
            for section in outline.exercises
            if exercise_mark(section.graded, self._marks.scores, self._results).state == "full"
            for name in (
                *(cell.exercise for cell in section.graded),
                *(section.work.answer_names if section.work else ()),
            )
            if name
        }
        cards = [Card(section.title) for section in placed]
        graded = {cell.name: cell for cell in cells}
        # The instructor's text comes first, before a student's cells can use up the page's limits.
        for card, section in zip(cards, placed, strict=True):
            self._add_marking(card, section, placed[section], graded)
        for card, found in zip(cards, placed.values(), strict=True):
            card.cells = [shown for cell, original in found if (shown := self._shown(cell, original))]
        cards.sort(key=lambda card: not card.is_exercise)  # exercises first, each kind in notebook order
        return [card for card in cards if card.is_exercise or card.cells or card.comment]

    def _add_marking(
        self, card: Card, section: Section, found: Placed, graded: dict[str, GradedCell]
    ) -> None:
        card.dropped = [cell.name for cell in section.graded if cell.name in self._marking.dropped]
        if counted := [cell for cell in section.graded if cell.name not in card.dropped]:
            card.mark = exercise_mark(counted, self._marks.scores, self._results)
            card.verdicts = [self._verdict(original, graded.get(original.name)) for original in counted]
        plain_attachments = {cell.source.strip(): cell.attachments for cell, original in found if original}
        for original in section.question:
            if text := without_heading(original.public, section.heading):
                attachments = original.attachments or plain_attachments.get(original.public.strip())
                card.question.append(self._format.source(original.cell_type, text, attachments))
        if comment := self._marks.comments.get(section.name):
            card.comment = self._format.comment(comment)

    def _verdict(self, original: InstructorCell, cell: GradedCell | None) -> CellMark:
        result = self._results.get(original.name) or CellResult(None, 0)
        mark = exercise_mark([original], self._marks.scores, self._results)
        lost_marks = mark.state in ("part", "zero")
        readable = original.role == "test" and not original.exercise and lost_marks and original.public
        message = self._redact(self._message(result))
        if result.undecided:
            message += f"\n{self._decision(original.name, result.undecided)}"
        example = self._redact(result.example) if lost_marks else ""
        return CellMark(
            original.name,
            mark,
            automatic=original.role == "test",
            by_marker=original.name in self._marks.marked,
            message=message,
            example="" if example in message else example,
            checks=[] if result.undecided else result.checks,  # theirs are the scores if it is accepted
            public_test=self._format.source("code", original.public) if readable else Markup(),
            printed=self._printed_by(original, cell),
            rubric=self._rubric(original),
        )

    def _message(self, result: CellResult) -> str:
        """An answer with full marks, a person's included, is never said to have let another down."""
        if result.reproach and self._flawless.intersection(result.reproach.answers):
            return without_reproach(result)
        return result.message

    def _decision(self, name: str, undecided: Undecided) -> str:
        score = self._marks.scores.get(name)
        if score is None:
            return "A marker will decide whether that form costs any marks."
        if score >= undecided.accepted:
            return "A marker has accepted that form."
        return "A marker has decided that this form costs marks."

    def _printed_by(self, original: InstructorCell, cell: GradedCell | None) -> Markup:
        """The graded cell must be the public text too, as it may be from before a test was changed."""
        if cell is None or original.role != "test" or uses_graders(original):
            return Markup()
        if original.secret_lines or cell.source.strip() != original.public.strip():
            return Markup()
        shown = [each for each in cell.outputs if each.get("output_type") in ("stream", "display_data")]
        return self._format.outputs(replace(cell, outputs=shown))

    def _rubric(self, original: InstructorCell) -> list[tuple[Markup, str]]:
        if not (applied := self._marking.rubrics.get(original.name)):
            return []
        lines = [(self._format.comment(item.text), _signed(item.points)) for item in applied.items]
        if applied.adjustment:
            lines.append((Markup("The marker's adjustment"), _signed(applied.adjustment)))
        if lines and applied.start == "full":
            lines.insert(0, (Markup("Starting from full marks"), f"{original.points or 0:g}"))
        elif lines and applied.start == "automatic":
            automatic = round(self._marks.automatic.get(original.name, 0), 2)
            lines.insert(0, (Markup("Starting from the automatic score"), f"{automatic:g}"))
        elif lines and not isinstance(applied.start, str):
            lines.insert(0, (Markup("Starting from the marker's score"), f"{round(applied.start, 2):g}"))
        return lines

    def _shown(self, cell: GradedCell, original: InstructorCell | None) -> ShownCell | None:
        if original is None:
            return self._written("Added or changed by you", cell, set())
        if original.role == "answer":
            # An answer cell that was put back from the source may have its mark scheme in it.
            return self._written("Your answer", cell, set(original.secret_lines))
        if original.role in ("plain", "locked") and not original.secret_lines and has_plot(cell):
            quiet = replace(cell, outputs=[each for each in cell.outputs if each.get("name") != "stderr"])
            return ShownCell("From the run of your notebook", None, self._format.outputs(quiet))
        return None

    def _written(self, label: str, cell: GradedCell, secret: set[str]) -> ShownCell:
        lines = cell.source.split("\n")
        pointed_at = self._lines_at_fault(cell, lines)
        kept = [number for number, line in enumerate(lines, 1) if line.strip() not in secret]
        text = "\n".join(lines[number - 1] for number in kept)
        marked = {shown for shown, number in enumerate(kept, 1) if number in pointed_at}
        source = (
            self._format.source(cell.cell_type, text, cell.attachments, marked) if text.strip() else Markup()
        )
        outputs = [output for output in cell.outputs if not (pointed_at and self._is_told(output))]
        return ShownCell(label, source, self._format.outputs(replace(cell, outputs=outputs)))

    def _is_told(self, output: dict[str, Any]) -> bool:
        """Whether it is an error that a message states already, with its line."""
        name = output.get("ename")
        return bool(name) and any(str(name) in result.message for result in self._results.values())

    def _lines_at_fault(self, cell: GradedCell, lines: list[str]) -> set[int]:
        """The lines of this cell that lost marks point to. No line is better than a wrong one."""
        found = set()
        for name, result in self._results.items():
            where, score = result.where, self._marks.scores.get(name)
            if (
                where
                and where.cell
                and where.cell in (cell.name, cell.id)
                and score is not None
                and score < result.max_score
            ):
                # Restoring may have moved the lines of the cell as the student wrote it.
                alike = [n for n, line in enumerate(lines, 1) if where.text.strip() in line]
                if where.line in alike:
                    found.add(where.line)
                elif where.text.strip() and len(alike) == 1:
                    found.update(alike)
        return found


def _signed(points: float) -> str:
    return f"{round(points, 2):+g}".replace("-", "−") if points else "0"
