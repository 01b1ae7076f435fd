"""The instructor's notebook as it stands now, which submissions are aligned with and graded by."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.nbcompat.regions import public_text
from fairmark.notebook import code_text

_BLANK = re.compile(r"(\w+) *=(?=[\w =]*\.\.\.)")
_JUDGE_LINE = re.compile(r"""^selfcheck\.judge\(\s*["']([^"']+)["']\s*\)\s*(?:#.*)?$""", re.MULTILINE)


@dataclass
class Slot:
    """One of the instructor's cells."""

    role: str  # answer, test, locked, task, or plain for a cell without a grade id
    cell_type: str
    source: str  # with hidden tests and mark schemes; for an answer, the stub
    public: str  # as students see it
    name: str = ""  # the grade id
    points: float | None = None
    cell_id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    authored: str = ""  # the text in source/, for cells other than answers
    added_later: bool = False

    @property
    def label(self) -> str:
        """How notes refer to it."""
        opening = self.public.strip().split("\n")[0][:40]
        return f"`{self.name}`" if self.name else f"cell that begins `{opening}`"

    @cached_property
    def texts(self) -> frozenset[str]:
        """Every wording of it that is the instructor's and not a student's."""
        return frozenset(map(code_text.plain, [self.source, self.public, self.authored or self.source]))

    @cached_property
    def function_names(self) -> frozenset[str]:
        """The functions that an answer is to define, going by its stub."""
        is_code = self.role == "answer" and self.cell_type == "code"
        return frozenset(code_text.functions_defined(self.source) if is_code else ())

    @cached_property
    def answer_names(self) -> frozenset[str]:
        """Those functions, or else the variables that its stub sets."""
        is_code = self.role == "answer" and self.cell_type == "code"
        return self.function_names or (code_text.names_bound(self.source) if is_code else frozenset())

    @cached_property
    def blank_names(self) -> frozenset[str]:
        """The names that its stub leaves blank, and so would overwrite: functions, or `name = ...`."""
        return self.function_names or self.answer_names & set(_BLANK.findall(self.source))

    @property
    def exercise(self) -> str | None:
        return judged_exercise(self.source) if self.role == "test" else None

    @property
    def secret_lines(self) -> list[str]:
        """The stripped lines of hidden tests and mark schemes."""
        public = {line.strip() for line in self.public.splitlines()}
        return [text for line in self.source.splitlines() if (text := line.strip()) and text not in public]


@dataclass
class Blueprint:
    name: str
    slots: list[Slot]
    kernelspec: dict[str, str]

    @cached_property
    def named(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self.slots if slot.name}

    @cached_property
    def points(self) -> dict[str, float]:
        """Each graded cell's worth, in notebook order."""
        return {slot.name: slot.points for slot in self.slots if slot.points is not None}

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset({"", *(text for slot in self.slots for text in slot.texts)})

    @cached_property
    def secret_lines(self) -> list[str]:
        """The slots' secret lines, less those that students can read in another cell."""
        public = {line.strip() for slot in self.slots for line in slot.public.splitlines()}
        return [line for slot in self.slots for line in slot.secret_lines if line not in public]

    @property
    def language(self) -> str:
        return self.kernelspec.get("language", "python")

    def answer_for(self, name: str) -> Slot | None:
        """The answer that a graded cell scores: itself, or the nearest one above a test."""
        answer = None
        for slot in self.slots:
            answer = slot if slot.role == "answer" else answer
            if slot.name == name:
                return None if slot.role == "task" else answer
        return None


def judged_exercise(source: str) -> str | None:
    """The exercise that a test cell names, if it is a judged cell."""
    match = _JUDGE_LINE.search(source)
    return match[1] if match else None


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def read_instructor_notebook(path: Path) -> NotebookNode:
    try:
        return nbformat.convert(nbformat.reader.reads(path.read_text(encoding="utf-8-sig")), 4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise FairmarkError(f"{path} is not a notebook ({error}). Restore it and run again.") from error


def make_slots(
    config: Config, layout: list[NotebookNode], masters: dict[str, Master], authored: list[NotebookNode]
) -> list[Slot]:
    authored_text = {grade_id(cell): cell.source for cell in authored}
    slots = []
    for cell in layout:
        if master := masters.get(grade_id(cell)):
            slot = _named_slot(config, cell, master)
            slot.authored = "" if slot.role == "answer" else authored_text.get(slot.name, "")
            slots.append(slot)
        elif not any(cell.metadata.get("nbgrader", {}).get(key) for key in ("grade", "solution", "task")):
            text = public_text(config, cell.source)
            slots.append(Slot("plain", cell.cell_type, text, text, cell_id=cell.get("id", "")))
    return slots


def _named_slot(config: Config, cell: NotebookNode, master: Master) -> Slot:
    kinds, points = master.kinds, master.points
    roles = {"SolutionCell": "answer", "TaskCell": "task", "GradeCell": "test"}
    role = next((role for kind, role in roles.items() if kind in kinds), "locked")
    marking = {
        "schema_version": 3,
        "grade_id": master.name,
        "grade": "GradeCell" in kinds,
        "solution": role == "answer",
        "task": role == "task",
        "locked": master.locked,
        "cell_type": master.cell_type,
        **({"checksum": master.checksum} if master.checksum else {}),
        **({} if points is None else {"points": points}),
    }
    return Slot(
        role,
        master.cell_type,
        master.source,
        public_text(config, master.source),
        master.name,
        points,
        cell.get("id", ""),
        {**cell.metadata, "nbgrader": marking},
        {name: data for name, data in cell.get("attachments", {}).items() if name in master.source},
    )


@dataclass(frozen=True)
class Master:
    """All that the gradebook knows of one of the instructor's cells."""

    name: str
    cell_type: str
    source: str
    locked: bool
    checksum: str | None
    kinds: frozenset[str]  # of its CellRows
    points: float | None
