"""Moodle's zip has only names and numbers. Its worksheet says whose they are, and when they came."""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import datetime, tzinfo

from fairmark.basics.text import squashed, words
from fairmark.collect.layouts.attempt import Attempt, Reading
from fairmark.collect.teams import Members
from fairmark.lms.moodle_status import read_statuses
from fairmark.lms.people import Person
from fairmark.lms.record import Record
from fairmark.lms.roster import Listing
from fairmark.lms.sheet import Sheet
from fairmark.lms.team_sheet import team_name


class Worksheet:
    def __init__(self, sheet: Sheet, enrolled: dict[str, Listing], zone: tzinfo) -> None:
        self.sheet, self._enrolled = sheet, enrolled
        statuses = read_statuses(sheet, zone)
        self._statuses = {id: statuses[listing.rows[0].line] for id, listing in enrolled.items()}
        self.ids = {listing.person.participant: id for id, listing in enrolled.items()}

    def groups(self, reading: Reading) -> Members:
        """From the Group column. In another language, that is the column that has the folders' names."""
        sheet, column = self.sheet, self.sheet.headings.roles.get("team")
        rows = {id: self._enrolled[id].rows[0] for id in sorted(self._enrolled)}
        if column is None:
            folders = {squashed(attempt.label) for attempt in reading.attempts} - {""}
            spare = set(range(len(sheet.header.cells))) - sheet.headings.identifying
            for candidate in sorted(spare - set(sheet.headings.roles.values())):
                values = {squashed(row[candidate]) for row in rows.values()}
                if folders and folders <= values and not folders & self._names():
                    column = candidate
        groups = defaultdict(list)
        for id, row in rows.items():
            groups[team_name(row[column])].append(id)
        groups.pop("", None)
        return dict(groups)

    def identify(self, attempts: list[Attempt]) -> None:
        """Give each attempt the student who has its number, unless the name shows that it is not theirs."""
        names = self._names()
        numbered = [(each, id) for each in attempts if (id := self.ids.get(each.sender.participant))]
        agreeing = {id for each, id in numbered if self._is_called(id, each.sender.name)}
        for attempt, id in numbered:
            name = attempt.sender.name
            respelt = squashed(name) not in names and (
                agreeing or _alike(name, self._enrolled[id].person.name)
            )
            if id in agreeing or respelt:
                attempt.sender.id = id

    def describe(self, attempt: Attempt, ids: list[str]) -> None:
        """Fill in what the rows of its student, or of its team's members, say of an attempt."""
        if statuses := [self._statuses[id] for id in ids if id in self._statuses]:
            status = max(statuses, key=lambda status: status.time or datetime.min)
            attempt.time, attempt.late = status.time, status.late
            attempt.draft = status.draft if "status" in self.sheet.headings.roles else None

    def remember(self, record: Record, folder_ending: str, outdated: set[str]) -> list[str]:
        """Note everyone's feedback folder and extension, but for the `outdated`. Returns what to say."""
        notes = []
        for id, listing in self._enrolled.items():
            name = _folder_name(listing.person)
            record.moodle_folders[id] = f"{name}_{listing.person.participant}{folder_ending}"
            if id in outdated or "status" not in self.sheet.headings.roles:
                continue
            if until := self._statuses[id].extended_to:
                record.extensions[id] = until.isoformat()
            elif record.extensions.pop(id, None):
                notes.append(
                    f"{id} has no extension in {self.sheet.path}, so Moodle's earlier one is withdrawn."
                )
        return notes

    def handed_in(self) -> set[str]:
        return {id for id, status in self._statuses.items() if status.time}

    def _names(self) -> set[str]:
        return {key for listing in self._enrolled.values() for key in listing.person.name_keys()}

    def _is_called(self, id: str, name: str) -> bool:
        return squashed(name) in self._enrolled[id].person.name_keys()


def _alike(one: str, other: str) -> bool:
    """Whether two names may be one person's: hidden by blind marking, garbled, or with a part in common."""
    if not (one and other) or not (one.isascii() or other.isascii()):
        return True
    return any(len(word) > 2 and word.isalpha() for word in set(words(one)) & set(words(other)))


def _folder_name(person: Person) -> str:
    """Moodle finds the participant's number after the first underscore, so the name may have none."""
    return re.sub(r'[/\\:*?"<>|]', "", person.name.replace("_", " ")).lstrip(".~ ") or "Participant"
