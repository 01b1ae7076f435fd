"""An assignment's teams, from --teams, from the LMS's own groups, or as an earlier `collect` left them."""

from __future__ import annotations

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import squashed
from fairmark.course.students import folded
from fairmark.lms.people import Person
from fairmark.lms.register import Register

Members = dict[str, list[str]]  # students' ids, by team


# What an LMS writes, or a person types, for a student who has no team.
_NO_TEAM = re.compile(r"none|na|noteam|nogroup|defaultgroup|notamemberofanygroup.*|memberofmorethanone.*")


@dataclass
class Member:
    team: str  # empty for a student who works alone
    text: str  # how the sheet names the student
    person: Person
    line: int


@dataclass
class TeamSheet:
    path: Path
    members: list[Member]
    notes: list[str]


def team_name(text: str) -> str:
    blank = not text.strip("-–—?") or _NO_TEAM.fullmatch(squashed(text))
    return "" if blank else re.sub(r"^(\d+)[.,]0+$", r"\1", text)


class Teams:
    """Their names are known at once, to read the download by. Their members are known after `settle`."""

    def __init__(self, stored: Members, sheet: TeamSheet | None) -> None:
        self.members = stored
        self.notes = sheet.notes if sheet else []
        self._sheet = sheet
        self._system = ""
        self._groups: Members = {}
        self._renamed: dict[str, str] = {}
        self._students = {folded(member.text) for member in sheet.members} if sheet else set()
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        self._learn(filter(None, (member.team for member in sheet.members)) if sheet else stored)

    def add_groups(self, system: str, groups: Members) -> None:
        """The LMS's own."""
        self._system, self._groups = system, groups
        for name in groups:  # the LMS's spelling of a team replaces ours
            self._by_spelling.pop(folded(name), None)
            self._by_spelling.pop(squashed(name), None)
        self._learn(groups)

    def called(self, text: str) -> str | None:
        """The team that a folder's or a file's name stands for."""
        found = self._by_spelling.get(folded(text)) or self._by_spelling.get(squashed(text), set())
        return next(iter(found)) if len(found) == 1 and not self.lists(text) else None

    def lists(self, text: str) -> bool:
        """Whether the teams sheet calls a student this."""
        return folded(text) in self._students

    def settle(self, register: Register, *, has_roster: bool) -> None:
        """Call it once the download's senders are in the register."""
        if self._sheet:
            self.members = self._read_members(self._sheet, register, has_roster)
            self._fit_groups_to_sheet(self._sheet)
        elif self._groups:
            self.members = self._groups

    def team_for(self, name: str) -> str:
        """From what `called` gave to a key of `members`."""
        return self._renamed.get(name, name)

    def _learn(self, names: Iterable[str]) -> None:
        for name in names:
            for spelling in {folded(name), squashed(name)} - {""}:
                self._by_spelling[spelling].add(name)

    def _read_members(self, sheet: TeamSheet, register: Register, has_roster: bool) -> Members:
        listed = [member for member in sheet.members if member.team]
        ids = self._identify(sheet, listed, register, has_roster)
        first_row: dict[str, Member] = {}
        for member in listed:
            first = first_row.setdefault(id := ids[member.text], member)
            if first.team != member.team:
                raise FairmarkError(
                    f"Lines {first.line} and {member.line} of {sheet.path} put {id} in two teams, "
                    f"{first.team} and {member.team}. Keep one."
                )
        members = defaultdict(list)
        for id in sorted(first_row):
            members[first_row[id].team].append(id)
        return dict(members)

    def _identify(
        self, sheet: TeamSheet, listed: list[Member], register: Register, has_roster: bool
    ) -> dict[str, str]:
        """Each member's id, by the sheet's text for them."""
        distinct = {folded(member.text): member for member in reversed(listed)}
        ids, unknown = {}, {}
        found = register.find([member.person for member in distinct.values()])
        for (key, member), student in zip(distinct.items(), found, strict=True):
            fitting = [student.id] if student else register.all_called(member.text)
            if len(fitting) > 1:
                raise FairmarkError(
                    f"Line {member.line} of {sheet.path} names {member.text}, who could be "
                    f"{' or '.join(fitting)}. Give the id."
                )
            if fitting:
                ids[key] = fitting[0]
            else:
                unknown[key] = member
        teamless = register.students.keys() - ids.values()
        lines = [
            f"Line {member.line} of {sheet.path} names {member.text}, who is not a known student."
            + (_nearest(member.text, teamless) if number < 20 else "")
            for number, member in enumerate(reversed(unknown.values()))
        ]
        if lines and has_roster:
            raise FairmarkError("\n".join([*lines[:20], "Correct the teams or the roster."]))
        self.notes += [f"{line} They are added as a new one." for line in lines]
        added = register.enrol([member.person for member in unknown.values()])
        ids |= {key: student.id for key, student in zip(unknown, added, strict=True)}
        return {member.text: ids[folded(member.text)] for member in listed}

    def _fit_groups_to_sheet(self, sheet: TeamSheet) -> None:
        """The sheet says who is in a team. A group in the LMS is the team that has most of its members."""
        team_of = {id: team for team, ids in self.members.items() for id in ids}
        by_name = {folded(team): team for team in self.members}
        for group, ids in self._groups.items():
            shared = Counter(team_of[id] for id in ids if id in team_of)
            team = by_name.get(folded(group)) or next(iter(dict(shared.most_common(1))), group)
            self._renamed[group] = team
            if self.members.setdefault(team, ids) != ids:
                self.notes.append(
                    f"{self._system}'s {group} is {', '.join(ids)}. As {sheet.path} says, "
                    f"its work counts for {', '.join(self.members[team])}."
                )


def _nearest(text: str, ids: Iterable[str]) -> str:
    close = difflib.get_close_matches(text[:100], ids, n=1)
    return f" The nearest is {close[0]}." if close else ""
