"""Telling an instructor where in their source something is."""

from __future__ import annotations

from dataclasses import dataclass, field

FIRST_LINE = "fairmark_line"  # in the metadata of a cell of a text source: where it begins in the file


@dataclass(frozen=True)
class Places:
    file: str
    first_lines: dict[str, int] = field(default_factory=dict)  # by grade id, if the source is text

    def of(self, name: str, line: int = 0) -> str:
        """`line` counts from 1 in the cell."""
        return place(self.file, f"`{name}`", self.first_lines.get(name, 0), line)


def place(file: str, cell: str, first_line: int, line: int) -> str:
    if first_line:
        return f"{file}, line {first_line + max(line - 1, 0)}"
    return f"{file}, cell {cell}, line {line}" if line else f"{file}, cell {cell}"
