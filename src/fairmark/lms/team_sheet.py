"""A sheet that says who is in which team."""

from __future__ import annotations

import re
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import squashed
from fairmark.course.students import folded
from fairmark.lms.grid import Row
from fairmark.lms.people import Person, split_name
from fairmark.lms.sheet import Sheet
from fairmark.lms.sheet_file import read_sheet
from fairmark.lms.teams import Member, TeamSheet, team_name


def read_team_sheet(path: Path) -> TeamSheet:
    sheet = read_sheet(path)
    if "team" not in sheet.headings.roles:
        raise FairmarkError(f"{path} has no column headed team. Give it the columns team and student.")
    titles = [re.sub(r"\d+$", "", squashed(title)) for title in sheet.header.values()]
    if sum(title in ("student", "member") for title in titles) > 1:
        raise FairmarkError(f"{path} has several columns of students. Give each student a row of their own.")
    spelling: dict[str, str] = {}
    members = []
    for row, person in sheet.students():
        team = team_name(sheet.cell(row, "team"))
        team = spelling.setdefault(folded(team), team)
        members += [Member(team, *named, row.line) for named in _students_in(sheet, row, person)]

    notes = sheet.notes()
    if alone := [member for member in members if not member.team]:
        if 0 < len(members) - len(alone) == len(spelling) - 1:
            raise FairmarkError(
                f"Line {alone[0].line} of {path} has no team, and each team has one member. "
                "Write the team on every member's row; merged cells are not enough."
            )
        notes.append(f"These have no team in {path}, so work alone: {', '.join(m.text for m in alone)}.")
    return TeamSheet(path, members, notes)


def _students_in(sheet: Sheet, row: Row, person: Person) -> list[tuple[str, Person]]:
    """A lone `student` column may hold an id, an address or a name, or several ids."""
    if sheet.system or sheet.headings.identifying != {sheet.headings.roles.get("name")}:
        return [(next(iter(person.logins), "") or person.email or person.name or person.label, person)]
    text = sheet.cell(row, "name")
    is_name = "," in text and not re.search(r"[\d@;]", text) and text.count(",") == 1  # Last, First
    texts = [text] if is_name else [part.strip() for part in re.split("[,;]", text) if part.strip()]
    return [(each, _person(each)) for each in (re.sub(r"^(\d+)\.0+$", r"\1", each) for each in texts)]


def _person(text: str) -> Person:
    if " " in text:
        return Person("", *split_name(text))
    return Person(email=text) if "@" in text else Person(logins=[text])
