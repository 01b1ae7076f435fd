"""Reading a roster or a grade sheet, as an LMS or a spreadsheet saved it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode
from fairmark.basics.workbook import is_workbook, worksheets
from fairmark.lms.grid import Row, UnclosedQuote, split_rows
from fairmark.lms.sheet import SURE_ENCODINGS, Sheet
from fairmark.lms.systems import names_of_systems, sheet_headed_by

MAX_SHEET_MB = 50
MAX_ROWS = 200_000
MAX_COLUMNS = 20_000
HEADER_WITHIN_ROWS = 30
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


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
        for sheet in _headers(path, rows):
            sheets.append(replace(sheet, rows=rows, encoding="utf-8-sig", workbook=data, worksheet=title))
    best = _best(path, sheets)
    best.other_worksheets = sorted({sheet.worksheet for sheet in sheets} - {best.worksheet})
    return best


def _read_text(path: Path, data: bytes) -> Sheet:
    text, encoding = decode(data)
    encoded = text.encode(encoding, "replace")
    if "\0" in text or not data.endswith(encoded):
        raise FairmarkError(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    readings: list[Sheet] = []
    for separator in ",;\t|":
        readings += _headers(path, split_rows(text[: 2**20], separator))
    sheet = _best(path, readings, encoding)
    sheet.encoding = encoding
    sheet.byte_order_mark = data[: len(data) - len(encoded)]
    try:
        sheet.rows = list(islice(split_rows(text, sheet.header.separator), MAX_ROWS + 1))
    except UnclosedQuote as error:
        raise FairmarkError(
            f"Line {error.line} of {path} has a quote that is not closed. Close it."
        ) from None
    return sheet


def _headers(path: Path, rows: Iterable[Row]) -> Iterator[Sheet]:
    """A sheet with no rows yet, for each row near the top that could be the header."""
    top: list[Row] = []
    with suppress(UnclosedQuote):  # as it may seem under the wrong separator
        for row in islice(rows, 10 * HEADER_WITHIN_ROWS):
            if len(row.cells) > MAX_COLUMNS:
                raise FairmarkError(f"{path} has over {MAX_COLUMNS:,} columns. Is it the right file?")
            if any(row.values()):
                top.append(row)
    for index, row in enumerate(top[:HEADER_WITHIN_ROWS]):
        if sheet := sheet_headed_by(path, row, top[index + 1 :]):
            yield sheet


def _best(path: Path, readings: list[Sheet], encoding: str = "utf-8") -> Sheet:
    """The reading whose header explains the most columns."""
    if not readings:
        garbled = "" if encoding.startswith(SURE_ENCODINGS) else f" It was read as {encoding}: try CSV UTF-8."
        raise FairmarkError(
            f"{path} has no header that names students. Use the sheet from {names_of_systems()}, "
            f"or a sheet with a column headed id, username, email or student.{garbled}"
        )

    def explained(sheet: Sheet) -> tuple[int, int]:
        headings = sheet.headings  # `id` is a surer sign than `Students`, which may be a title
        return len(headings.identifying), len(headings.roles) + 2 * len(headings.logins)

    return max(readings, key=explained)
