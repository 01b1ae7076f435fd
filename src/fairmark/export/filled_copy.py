"""The bytes of an LMS's sheet once it is filled in."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from fairmark.basics.text import read_number
from fairmark.basics.workbook import with_numbers, workbook_bytes
from fairmark.lms.grid import Row
from fairmark.lms.sheet import Column, Sheet


def filled_copy(
    sheet: Sheet, column: Column, numbers: dict[int, float], target: Path, *, only_this: bool
) -> bytes:
    """In the format that `target` names. `numbers` are the marks that were put in `sheet`, by line."""
    ending = target.suffix.lower()
    if sheet.workbook and ending == ".xlsx" and not only_this:
        cells = {(line, column.index + 1): number for line, number in numbers.items()}
        return with_numbers(sheet.path, sheet.workbook, sheet.worksheet, cells)
    rows, marks_at = sheet.rows, column.index
    if only_this:
        kept = sorted(sheet.needed_for_upload() | {column.index})
        rows, marks_at = [_narrowed(row, kept) for row in (sheet.header, *sheet.body)], kept.index(marks_at)
    if ending == ".xlsx":
        return workbook_bytes([_value(row, at, marks_at) for at in range(len(row.cells))] for row in rows)
    if sheet.workbook:
        separator = "\t" if ending == ".tsv" else ","
        rows = [replace(row, separator=separator) for row in rows]
    return replace(sheet, rows=rows).to_bytes()


def other_marks(sheet: Sheet, column: Column) -> bool:
    """Whether an upload would also set the marks of other assignments."""
    return any(other.number and other.index != column.index for other in sheet.columns())


def _narrowed(row: Row, columns: list[int]) -> Row:
    return replace(row, cells=[row.cells[at] if at < len(row.cells) else "" for at in columns])


def _value(row: Row, column: int, marks_at: int) -> str | float:
    """Only our marks become numbers, so that ids keep their leading zeros."""
    number = read_number(row[column]) if column == marks_at else None
    return row.text(column) if number is None else number
