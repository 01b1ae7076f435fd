"""What a search found for one test, and the words in which the student is told."""

from __future__ import annotations

from dataclasses import dataclass, field

from fairmark.checks.results import Where


@dataclass
class Pointer:
    where: Where  # its `cell` is empty for a cell that the student added
    place: str = "at"  # or before or after, where something is missing


@dataclass
class Change:
    """A verified fix. Only the pointers are for the student's eyes."""

    pointers: list[Pointer]
    label: str
    before: str
    after: str

    def sentence(self) -> str:
        if len(self.pointers) > 1:
            lines = "\n".join(f"- {_quoted(pointer)}" for pointer in self.pointers)
            return f"Small changes in {len(self.pointers)} places would make it pass. Look again:\n{lines}"
        (pointer,) = self.pointers
        if pointer.place == "at":
            return pointer.where.sentence()
        return f"A small change would make it pass. Something is missing {_quoted(pointer)}"


@dataclass
class Finding:
    lines: list[str] = field(default_factory=list)  # about the example
    example: str = ""
    where: Where | None = None  # a line that needed no edit to find
    remark: str = ""  # what leads up to that line's sentence
    change: Change | None = None


def _quoted(pointer: Pointer) -> str:
    return f"{pointer.place} line {pointer.where.line} of your code: `{pointer.where.text.strip()[:200]}`"
