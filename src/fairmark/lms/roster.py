"""A sheet read as a list of students."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import squashed
from fairmark.course.students import folded
from fairmark.lms.grid import Row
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


def check_ids(sheet: Sheet) -> list[str]:
    """A roster's names become ids only if it has nothing better, and never in silence. Returns notes."""
    rows, people = zip(*sheet.students(), strict=True)
    unknown = set(range(len(sheet.header.cells))) - {*sheet.headings.roles.values(), *sheet.headings.logins}
    if sheet.system or sheet.headings.logins:
        return []
    like_ids = [
        repr(sheet.header[column])
        for column in sorted(unknown)
        if len(values := {row[column] for row in rows} - {""}) > len(rows) / 2
        and all(re.fullmatch(r"[\w./@-]{3,}", value) for value in values)
    ]
    advice = "If it holds the students' ids, head it `id`."
    if any(person.email or person.lms_user_id for person in people):
        return [f"The column {title} of {sheet.path} is not used. {advice}" for title in like_ids]
    if not any(" " in person.name or not person.name.isascii() for person in people):
        return []  # a column headed `student` that holds ids
    if like_ids:
        raise FairmarkError(
            f"{sheet.path} has no column of ids that is known, and names would not tell namesakes apart. "
            f"It has {' and '.join(like_ids)}. {advice} If not, delete it."
        )
    names = Counter(squashed(person.name) for person in people)
    if twice := next((person.name for person in people if names[squashed(person.name)] > 1), ""):
        raise FairmarkError(f"{sheet.path} lists {twice} twice, and has no ids. Add a column headed `id`.")
    return [f"{sheet.path} has no column headed id, username or email, so new students' names are their ids."]


def _details(person: Person) -> tuple[set[str], str]:
    return person.name_keys(), folded(person.email)
