"""A roster or a grade sheet, as an LMS or a spreadsheet saved it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode, squashed
from fairmark.basics.workbook import is_workbook, worksheets
from fairmark.lms.grid import Row, UnclosedQuote, split_rows
from fairmark.lms.headings import CANVAS, MOODLE, PARTICIPANT, Headings, recognise
from fairmark.lms.people import Person, split_name

MAX_SHEET_MB = 50
MAX_ROWS = 200_000
MAX_COLUMNS = 20_000
HEADER_WITHIN_ROWS = 30

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_SURE_ENCODINGS = ("utf", "ascii")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_NOT_STUDENTS = {"pointspossible", "total", "totals", "sum", "average", "mean"}


@dataclass
class Sheet:
    path: Path
    rows: list[Row]  # every row, so that the file can be written back
    header: Row
    headings: Headings
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""
    workbook: bytes = b""  # the file, if it is .xlsx
    worksheet: str = ""
    other_worksheets: list[str] = field(default_factory=list)  # those that also list students
    remarks: dict[int, str] = field(default_factory=dict)  # by line; found by students()

    @property
    def body(self) -> list[Row]:
        return [row for row in self.rows if row.line > self.header.line]

    def cell(self, row: Row, role: str) -> str:
        return row[self.headings.roles.get(role)]

    def students(self) -> list[tuple[Row, Person]]:
        """The rows that stand for a student."""
        found = [(row, person) for row in self.body if (person := self._person(row))]
        if not found:
            raise FairmarkError(f"{self.path} lists no students under its header. Download it again.")
        return found

    def notes(self) -> list[str]:
        """What was passed over or assumed in reading it."""
        notes = [
            f"Line {n} of {self.path} is not taken for a student: {text}" for n, text in self.remarks.items()
        ]
        if self.other_worksheets:
            notes.append(
                f"Only the worksheet {self.worksheet!r} of {self.path} is read, "
                f"and not {', '.join(map(repr, self.other_worksheets))}."
            )
        if not self.encoding.startswith(_SURE_ENCODINGS):
            values = (value for row in (*self.body, *self.rows) for value in row.values())
            sample = next((value for value in values if not value.isascii()), "")
            notes.append(
                f"{self.path} is not UTF-8, and was read as {self.encoding}. Check this name: {sample[:80]}. "
                "If it is garbled, save the sheet as CSV UTF-8 or .xlsx, and run this again."
            )
        return notes

    def to_bytes(self) -> bytes:
        return self.byte_order_mark + "".join(map(str, self.rows)).encode(self.encoding)

    def _person(self, row: Row) -> Person | None:
        identity = {column: row[column] for column in sorted(self.headings.identifying) if row[column]}
        if all(value == self.header[column] for column, value in identity.items()):
            return None  # an empty row, or the header again
        if any(row[column] for column in range(len(self.header.cells), len(row.cells))):
            raise FairmarkError(
                f"Line {row.line} of {self.path} has more cells than the header. "
                f"Put quotes round any value that holds {row.separator!r}."
            )
        person = Person(
            first_name=self.cell(row, "first_name"),
            last_name=self.cell(row, "last_name"),
            email=email if "@" in (email := self.cell(row, "email")) else "",
            lms_user_id=self._id(row, self.headings.roles.get("lms_user_id")),
            logins=[login for column in self.headings.logins if (login := self._id(row, column))],
        )
        if not person.name:
            person.first_name, person.last_name = split_name(self.cell(row, "name"))
        if self.headings.system == MOODLE:
            match = PARTICIPANT.fullmatch(self.cell(row, "participant"))
            person.participant = match[2] if match else ""
            return person if match else None
        if self.headings.system == CANVAS:
            is_test = squashed(person.name) == "teststudent"
            return person if person.lms_user_id[:1].isdigit() and not is_test else None
        if self._is_remark(list(identity.values())):
            self.remarks[row.line] = next(iter(identity.values()))
            return None
        return person

    def _is_remark(self, identity: list[str]) -> bool:
        """A total or a note under the table."""
        alone = len(identity) == 1 < len(self.headings.identifying)
        sentence = alone and (" " in identity[0] or not identity[0][0].isalnum())
        return sentence or squashed(identity[0]) in _NOT_STUDENTS

    def _id(self, row: Row, column: int | None) -> str:
        if _ROUNDED_ID.fullmatch(row[column]):
            raise FairmarkError(
                f"Line {row.line} of {self.path} has the id {row[column]}, which a spreadsheet has rounded. "
                "Use the file as it was downloaded, or format that column as text."
            )
        return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", row[column])


def read_sheet(path: Path) -> Sheet:
    if not path.is_file():
        raise FairmarkError(f"{path} is not a file. Give the path of a CSV or .xlsx sheet.")
    if path.stat().st_size > MAX_SHEET_MB * 2**20:
        raise FairmarkError(f"{path} is over {MAX_SHEET_MB} MB, the limit for a sheet. Is it the right file?")
    data = path.read_bytes()
    if data.startswith(_OLD_WORKBOOK):
        raise FairmarkError(f"{path} is an .xls workbook, or has a password. Save it as .xlsx or CSV UTF-8.")
    sheet = _read_workbook(path, data) if is_workbook(data) else _read_text(path, data)
    if len(sheet.rows) > MAX_ROWS:
        raise FairmarkError(
            f"{path} has over {MAX_ROWS:,} rows, the limit for a sheet. Delete the spare ones."
        )
    return sheet


def _read_workbook(path: Path, data: bytes) -> Sheet:
    sheets = []
    for title, table in worksheets(path, data).items():
        rows = [Row.of(line, values) for line, values in enumerate(table, start=1)]
        sheets += [
            Sheet(path, rows, *found, "utf-8-sig", workbook=data, worksheet=title)
            for found in _headers(path, rows)
        ]
    best = _best(path, sheets)
    best.other_worksheets = sorted({sheet.worksheet for sheet in sheets} - {best.worksheet})
    return best


def _read_text(path: Path, data: bytes) -> Sheet:
    text, encoding = decode(data)
    encoded = text.encode(encoding, "replace")
    if "\0" in text or not data.endswith(encoded):
        raise FairmarkError(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    mark = data[: len(data) - len(encoded)]
    readings = (_headers(path, split_rows(text[: 2**20], separator)) for separator in ",;\t|")
    sheet = _best(
        path, [Sheet(path, [], *found, encoding, mark) for each in readings for found in each], encoding
    )
    try:
        sheet.rows = list(islice(split_rows(text, sheet.header.separator), MAX_ROWS + 1))
    except UnclosedQuote as error:
        raise FairmarkError(
            f"Line {error.line} of {path} has a quote that is not closed. Close it."
        ) from None
    return sheet


def _headers(path: Path, rows: Iterable[Row]) -> Iterator[tuple[Row, Headings]]:
    """Each row near the top that could be the header."""
    top: list[Row] = []
    with suppress(UnclosedQuote):  # as it may seem under the wrong separator
        for row in islice(rows, 10 * HEADER_WITHIN_ROWS):
            if len(row.cells) > MAX_COLUMNS:
                raise FairmarkError(f"{path} has over {MAX_COLUMNS:,} columns. Is it the right file?")
            top += [row] if any(row.values()) else []
    for index, row in enumerate(top[:HEADER_WITHIN_ROWS]):
        if headings := recognise(row, top[index + 1 :]):
            yield row, headings


def _best(path: Path, readings: list[Sheet], encoding: str = "utf-8") -> Sheet:
    """The reading whose header explains the most columns."""
    if not readings:
        garbled = (
            "" if encoding.startswith(_SURE_ENCODINGS) else f" It was read as {encoding}: try CSV UTF-8."
        )
        raise FairmarkError(
            f"{path} has no header that names students. Use the sheet from Canvas, Moodle or Blackboard, "
            f"or a sheet with a column headed id, username, email or student.{garbled}"
        )

    def explained(sheet: Sheet) -> tuple[int, int]:
        headings = sheet.headings  # `id` is a surer sign than `Students`, which may be a title
        return len(headings.identifying), len(headings.roles) + 2 * len(headings.logins)

    return max(readings, key=explained)
