"""Delimited text that can be written back byte for byte, which the csv module cannot do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_LINE_END = re.compile(r"\r\n|\r|\n")
_TEXT_GUARD = re.compile(r"""="(.*)"|'(\d+)""")  # how people stop a spreadsheet from dropping zeros


class UnclosedQuote(ValueError):
    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]  # as written, with quotes and padding
    separator: str
    ending: str

    @classmethod
    def of(cls, line: int, values: list[str]) -> Row:
        """A workbook's row, as a CSV would have it."""
        cells = ['"' + v.replace('"', '""') + '"' if re.search('[",\r\n]', v) else v for v in values]
        return cls(line, cells, ",", "\r\n")

    def __getitem__(self, column: int | None) -> str:
        """A cell's value. Empty if the row or the sheet has no such column."""
        if column is None or column >= len(self.cells):
            return ""
        text = self.text(column)
        if guarded := _TEXT_GUARD.fullmatch(text):
            text = guarded[1] or guarded[2] or ""
        return " ".join(text.replace("\ufeff", "").replace("\u200b", "").split())

    def text(self, column: int) -> str:
        """A cell without its quotes, but with its line breaks."""
        text = self.cells[column].strip()
        return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] == text[-1] == '"' else text

    def values(self) -> list[str]:
        return [self[column] for column in range(len(self.cells))]

    def put(self, column: int, number: str) -> None:
        self.cells += [""] * (column + 1 - len(self.cells))
        quoted = self.cells[column].lstrip().startswith('"') or self.separator in number
        self.cells[column] = f'"{number}"' if quoted else number

    def __str__(self) -> str:
        return self.separator.join(self.cells) + self.ending


def split_rows(text: str, separator: str) -> Iterator[Row]:
    mark = re.escape(separator)
    cell = re.compile(rf'((?: *+"(?:[^"]++|"")*+"[ \xa0]*+|(?! *+")[^{mark}\r\n]*+))({mark}|\r\n|\r|\n|\Z)')
    # Typed by hand, as in: "Sam" Lee
    loose = re.compile(rf'( *+"[^"{mark}\r\n]*+"[^{mark}\r\n]*+)({mark}|\r\n|\r|\n|\Z)')
    position, line = 0, 1
    while position < len(text):
        start, cells, ending = position, [], separator
        while ending == separator:
            match = cell.match(text, position) or loose.match(text, position)
            if match is None:
                raise UnclosedQuote(line)
            cells.append(match[1])
            position, ending = match.end(), match[2]
        yield Row(line, cells, separator, ending)
        line += len(_LINE_END.findall(text, start, position))
