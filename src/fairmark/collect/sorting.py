"""Whose each file of a download is, by its name, the roster and the teams. Nothing is written."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.collect import assign_attempts as assign
from fairmark.lms.archive import File
from fairmark.lms.download import Attempt, CourseFacts, Known, Reading
from fairmark.lms.record import Record
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing, check_ids, listings
from fairmark.lms.sheet import Sheet
from fairmark.lms.systems import read_download
from fairmark.lms.teams import Teams


@dataclass
class SortedDownload:
    reading: Reading
    attempts: dict[str, list[Attempt]]  # by student, the latest last
    enrolled: dict[str, Listing]  # the roster, by student
    notes: list[str]


def sort_download(
    download: Path,
    files: list[File],
    facts: CourseFacts,
    roster: Sheet | None,
    teams: Teams,
    register: Register,
    record: Record,
) -> SortedDownload:
    notes = check_ids(roster) + roster.notes() if roster else []
    listed = listings(roster) if roster else []
    students = register.enrol([listing.person for listing in listed])
    enrolled = {student.id: listing for student, listing in zip(students, listed, strict=True)}

    reading = read_download(files, facts)
    if not reading.attempts:
        raise FairmarkError(
            f"Nothing in {download} is a student's work for {facts.assignment}; it has "
            f"{files[0].origin}. Give an LMS's zip, or name each file or folder after a student's id."
        )
    reading.identify(Known(download, register, teams, roster, enrolled, facts.timezone))
    attempts = assign.attempts_by_student(reading, register)
    teams.settle(register, has_roster=bool(roster))
    assign.give_teams_work_to_members(reading, teams, register, record, attempts)
    reading.describe(teams.members)
    if roster and "team" in roster.headings.roles and not (teams.members or reading.uses_roster):
        title = roster.header[roster.headings.roles["team"]]
        notes.append(f"The column {title!r} of {roster.path} is not used. For team work, give it as --teams.")
    attempts = assign.in_order(attempts, reading.notes)
    notes += reading.notes + register.notes + teams.notes
    return SortedDownload(reading, attempts, enrolled, notes)
