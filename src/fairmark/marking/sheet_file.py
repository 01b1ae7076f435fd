"""A sheet of marks as a file: CSV or .xlsx, with comments that keep their line breaks and stay text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode, squashed, write_number
from fairmark.basics.workbook import is_workbook, workbook_bytes, worksheets
from fairmark.basics.writing import replacing_file
from fairmark.lms.grid import Row, UnclosedQuote, split_rows
from fairmark.lms.sheet_file import HEADER_WITHIN_ROWS, MAX_ROWS, MAX_SHEET_MB

COLUMNS = ("student", "cell", "score", "comment")
VERSION = "version"  # a column that is added where rows of an older sheet could be mistaken for these
_OTHER_HEADINGS = {
    "student": ("studentid", "id", "username"),
    "cell": ("gradeid", "question"),
    "score": ("mark", "points", "grade"),
    "comment": ("comments", "feedback"),
    VERSION: (),
}
# Where a spreadsheet could begin a formula: at a cell's start, or where it wrongly takes one to start.
_FORMULA = r"(?:\A(?='*[-=+@])|(?<=[;\t\n])(?='*(?:[=@]|[-+]\S)))"

Lines = list[tuple[int, list[str]]]  # each row's number, and its cells


def write_sheet(path: Path, rows: Iterable[Sequence[str | float | None]]) -> None:
    if path.is_dir():
        raise FairmarkError(f"{path} is a folder. Give --to a file's name, such as marks.csv.")
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".zip", ".ipynb", ".db", ".py"):
        raise FairmarkError(
            f"A sheet cannot be written as {path.suffix}. Give a name that ends in .csv or .xlsx."
        )
    content = (
        _workbook(rows) if path.suffix.lower() == ".xlsx" else _delimited(rows, path.suffix.lower() == ".tsv")
    )
    with replacing_file(path) as file:
        file.write(content)


def _delimited(rows: Iterable[Sequence[str | float | None]], tabs: bool) -> bytes:
    out = io.StringIO()
    csv.writer(out, delimiter="\t" if tabs else ",").writerows(
        [
            _guarded(cell) if isinstance(cell, str) else "" if cell is None else write_number(cell)
            for cell in row
        ]
        for row in rows
    )
    # Excel garbles accents without a byte-order mark, and a script trips on one that it did not expect.
    text = out.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")


def _workbook(rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """A workbook's text needs no guard, but what looks like one must survive being read back."""
    return workbook_bytes(
        [_guarded(cell) if isinstance(cell, str) and _unguarded(cell) != cell else cell for cell in row]
        for row in rows
    )


def _guarded(text: str) -> str:
    return re.sub(_FORMULA, "'", text)


def _unguarded(text: str) -> str:
    return re.sub(f"{_FORMULA}'", "", text)


def read_sheet(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row under the header that has anything in it: its number, and its text for each of COLUMNS."""
    if not path.is_file():
        raise FairmarkError(f"{path} is not a file. Give --from a sheet, such as the one that --to writes.")
    if path.stat().st_size > MAX_SHEET_MB * 2**20:
        raise FairmarkError(f"{path} is over {MAX_SHEET_MB} MB, the limit for a sheet. Is it the right file?")
    data = path.read_bytes()
    for lines in _worksheets(path, data) if is_workbook(data) else _readings(path, data):
        if len(lines) > MAX_ROWS:
            raise FairmarkError(f"{path} has over {MAX_ROWS:,} rows, the limit for a sheet. Split it.")
        if header := _header(lines):
            return list(_body(path, lines, *header))
    raise FairmarkError(
        f"{path} has no header with the columns {', '.join(COLUMNS)}. Start from the sheet that --to writes."
    )


def _header(lines: Lines) -> tuple[int, dict[str, int]] | None:
    filled = ((index, cells) for index, (_, cells) in enumerate(lines) if any(cells))
    for index, cells in islice(filled, HEADER_WITHIN_ROWS):
        headings = [squashed(cell) for cell in cells]
        columns = {
            name: headings.index(found)
            for name in (*COLUMNS, VERSION)
            if (found := next((each for each in (name, *_OTHER_HEADINGS[name]) if each in headings), ""))
        }
        if columns.keys() - {VERSION} > {"student", "cell"}:
            return index, columns
    return None


def _body(
    path: Path, lines: Lines, start: int, columns: dict[str, int]
) -> Iterator[tuple[int, dict[str, str]]]:
    header = lines[start][1]
    headings = [squashed(cell) for cell in header]
    if twice := [name for name, column in columns.items() if headings.count(headings[column]) > 1]:
        raise FairmarkError(f"{path} has two columns headed {twice[0]}. Keep one.")
    width = max(column for column, heading in enumerate(header) if heading) + 1
    for number, cells in lines[start + 1 :]:
        if any(cells[width:]):
            raise FairmarkError(
                f"Row {number} of {path} has more cells than the header. Put quotes round a score or a "
                "comment that has the separator in it. Nothing was changed."
            )
        row = dict.fromkeys((*COLUMNS, VERSION), "") | {
            name: cells[at] for name, at in columns.items() if at < len(cells)
        }
        if any(row.values()) and cells != header:
            yield number, {name: _unguarded(text) for name, text in row.items()}


def _readings(path: Path, data: bytes) -> Iterator[Lines]:
    """The text as split at the first separator that gives it a header."""
    text = decode(data)[0]
    if "\0" in text:
        raise FairmarkError(f"{path} is not a CSV or .xlsx sheet. Save it as one of those.")
    for separator in ",;\t|":
        lines: Lines = []
        with suppress(UnclosedQuote):  # as it may seem under the wrong separator
            for row in islice(split_rows(text[: 2**20], separator), 10 * HEADER_WITHIN_ROWS):
                lines.append((0, _texts(row)))
        if _header(lines):
            try:
                rows = islice(split_rows(text, separator), MAX_ROWS + 1)
                yield [(number, _texts(row)) for number, row in enumerate(rows, 1)]
            except UnclosedQuote as error:
                raise FairmarkError(f"Line {error.line} of {path} has a quote that is not closed.") from None


def _texts(row: Row) -> list[str]:
    return [_tidied(row.text(column)) for column in range(len(row.cells))]


def _tidied(text: str) -> str:
    text = re.sub(r'\A="([^"]*)"\Z', r"\1", text)  # how people stop a spreadsheet from dropping zeros
    return re.sub(r"\r+\n?", "\n", text).strip().strip("\ufeff\u200b")


def _worksheets(path: Path, data: bytes) -> Iterator[Lines]:
    for rows in worksheets(path, data).values():
        yield [(number, list(map(_tidied, row))) for number, row in enumerate(rows, 1)]
