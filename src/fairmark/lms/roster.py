"""A sheet read as a list of students, with what Moodle's worksheet says of their submissions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

from fairmark.basics.errors import FairmarkError
from fairmark.basics.times import day_comes_first, read_time
from fairmark.course.students import folded
from fairmark.lms.grid import Row
from fairmark.lms.headings import MOODLE
from fairmark.lms.people import Person
from fairmark.lms.sheet import Sheet


@dataclass
class Listing:
    """One student of a sheet."""

    person: Person
    rows: list[Row]  # several for a student who is listed once per section


def listings(sheet: Sheet) -> list[Listing]:
    found: dict[str, Listing] = {}
    for row, person in sheet.students():
        login = next(iter(person.logins), "")
        key = person.participant or person.lms_user_id or login or person.email or person.name
        listing = found.setdefault(folded(key), Listing(person, []))
        if listing.rows and _details(listing.person) != _details(person):
            raise FairmarkError(
                f"Lines {listing.rows[0].line} and {row.line} of {sheet.path} give the id {key} to different "
                "students (letter case does not count). Correct one of them."
            )
        listing.rows.append(row)
    return list(found.values())


def submission_times(sheet: Sheet, zone: tzinfo) -> dict[int, datetime]:
    """By line. Only Moodle's worksheet has them."""
    if sheet.headings.system != MOODLE:
        return {}
    texts = {row.line: sheet.cell(row, "submitted") for row, _ in sheet.students()}
    day_first = day_comes_first(texts.values())
    times = {}
    for line, text in texts.items():
        try:
            if any(map(str.isdigit, text)):
                times[line] = read_time(text, zone, day_first)
        except ValueError as cause:
            raise FairmarkError(
                f"Line {line} of {sheet.path} has the submission time {text!r}, which {cause}. "
                "Write the times like 2027-01-15 23:59, or empty that column."
            ) from None
    return times


def marked_late(sheet: Sheet, row: Row) -> bool:
    return bool(re.search(r"\blate\b", sheet.cell(row, "status"), re.IGNORECASE))


def _details(person: Person) -> tuple[set[str], str]:
    return person.name_keys(), folded(person.email)
