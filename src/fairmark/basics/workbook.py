"""Reading and writing .xlsx workbooks, with openpyxl. It is imported late, as most sheets are CSV."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairmark.basics.errors import FairmarkError
from fairmark.basics.spreadsheet import table_bytes

MAX_UNPACKED_MB = 200
MAX_CELLS = 5_000_000

Table = Iterable[Iterable[str | float | None]]


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def worksheets(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """Each worksheet's rows, from the first, by its title. A formula gives the value that was saved."""
    from openpyxl import load_workbook

    found: dict[str, list[list[str]]] = {}
    cells = 0
    with _reading(path, data):
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs state the size wrongly, which would cut rows off
            rows = found[sheet.title] = []
            for row in sheet.iter_rows():
                if (cells := cells + len(row) + 1) > MAX_CELLS:
                    raise FairmarkError(f"{path} has over {MAX_CELLS:,} cells. Delete the spare ones.")
                rows.append([_shown(cell) for cell in row])
            while rows and not any(rows[-1]):  # formatting alone makes rows
                rows.pop()
    return found


def with_numbers(path: Path, data: bytes, title: str, numbers: Mapping[tuple[int, int], float]) -> bytes:
    """A copy of a workbook with some cells of one worksheet set. Rows and columns count from 1."""
    from openpyxl import load_workbook

    with _reading(path, data):
        book = load_workbook(io.BytesIO(data))
        for (row, column), number in numbers.items():
            book[title].cell(row, column).value = number
        book.save(out := io.BytesIO())
    return out.getvalue()


def sheet_bytes(target: Path, rows: Table) -> bytes:
    """A table in the format that the ending of `target` promises. No text in it becomes a formula."""
    ending = target.suffix.lower()
    return workbook_bytes(rows) if ending == ".xlsx" else table_bytes(rows, "\t" if ending == ".tsv" else ",")


def workbook_bytes(rows: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("marks")

    def cell_for(value: str | float | None) -> Any:
        if not isinstance(value, str):
            return None if value is None else round(value, 4)
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value).encode(errors="replace").decode())
        cell.data_type = "s"
        return cell if value else None

    for row in rows:
        sheet.append([cell_for(value) for value in row])
    book.save(out := io.BytesIO())
    return out.getvalue()


@contextmanager
def _reading(path: Path, data: bytes) -> Iterator[None]:
    try:
        if sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_MB * 2**20:
            raise FairmarkError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB. Save one worksheet as CSV.")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except FairmarkError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do
        raise FairmarkError(
            f"{path} cannot be read as a workbook ({error}). Save it as .xlsx or as CSV UTF-8."
        ) from None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):  # an id with leading zeros
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
