"""Writing a table that a spreadsheet opens as it is meant."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable

from fairmark.basics.text import write_number


def as_text(value: str) -> str:
    """A spreadsheet runs a cell that starts like a formula. It may also start a cell at any separator."""
    flat = " ".join(value.split())
    for start in "=+-@":
        flat = flat.replace(f";{start}", f";'{start}")
    return f"'{flat}" if flat.startswith(tuple("=+-@")) else flat


def table_bytes(rows: Iterable[Iterable[str | float | None]], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [
            "" if cell is None else as_text(cell) if isinstance(cell, str) else write_number(cell)
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")  # without a byte-order mark, Excel garbles accents
