"""What Moodle's grading worksheet says of each student's submission."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import day_comes_first, read_time
from fairmark.lms.sheet import Sheet

# In each language that was checked, only a draft's status has brackets, as in "Entwurf (nicht abgegeben)",
# and only an extension has a time of day, which follows a colon.
_DRAFT = re.compile(r"\s*draft\b|[^\d(（]+[(（]\D+[)）]\s*$", re.IGNORECASE)
_EXTENSION = re.compile(r"(?i:extension granted until):?\s*(.*)|[^\d:：]+[:：]\s*(.*\d:\d\d.*)")


@dataclass
class Status:
    time: datetime | None  # naive UTC
    extended_to: datetime | None
    late: bool
    draft: bool


def read_statuses(sheet: Sheet, zone: tzinfo) -> dict[int, Status]:
    """By line."""
    rows = [row for row, _ in sheet.students()]
    day_first = day_comes_first(sheet.cell(row, role) for row in rows for role in ("submitted", "status"))

    def read(text: str, line: int, what: str) -> datetime:
        try:
            return read_time(text, zone, day_first)
        except ValueError as cause:
            raise FairmarkError(
                f"Line {line} of {sheet.path} has the {what} {text!r}, which {cause}. "
                "Write the times like 2027-01-15 23:59, or empty that column."
            ) from None

    statuses = {}
    for row in rows:
        time, status = sheet.cell(row, "submitted"), sheet.cell(row, "status")
        parts = re.split(r" -(?: |$)", status)
        until = next(filter(None, map(_EXTENSION.search, parts)), None)
        statuses[row.line] = Status(
            read(time, row.line, "submission time") if any(map(str.isdigit, time)) else None,
            read(until[1] or until[2] or "", row.line, "extension") if until else None,
            late=bool(re.search(r"\blate\b", status, re.IGNORECASE)),
            draft=bool(_DRAFT.match(parts[0])),
        )
    return statuses
