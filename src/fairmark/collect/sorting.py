"""Whose each file of a download is, by its name, the roster and the teams. Nothing is written."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.collect import assign_attempts as assign
from fairmark.collect.layouts import read_download
from fairmark.collect.layouts.attempt import Attempt, CourseFacts, Reading
from fairmark.collect.teams import Teams
from fairmark.collect.worksheet import Worksheet
from fairmark.lms.archive import File
from fairmark.lms.headings import MOODLE
from fairmark.lms.record import Record
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing, check_ids, listings
from fairmark.lms.sheet import Sheet


@dataclass
class SortedDownload:
    layout: str
    attempts: dict[str, list[Attempt]]  # by student, the latest last
    unmatched: list[File]
    enrolled: dict[str, Listing]  # the roster, by student
    worksheet: Worksheet | None  # the roster, if it is Moodle's worksheet for this assignment
    folder_ending: str  # of Moodle's folders, which depends on its version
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
    ending = "_assignsubmission_file" + "_" * reading.attempts[0].moodle_folder.endswith("_")
    worksheet = None
    if reading.layout == MOODLE:
        if roster and roster.headings.system == MOODLE:
            worksheet = Worksheet(roster, enrolled, facts.timezone)
        worksheet = _read_moodles_folders(download, reading, worksheet, teams, register)
    else:
        assign.mark_teams_work(reading, teams, register)

    attempts = assign.attempts_by_student(reading, register)
    teams.settle(register, has_roster=bool(roster))
    assign.give_teams_work_to_members(reading, teams, register, record, attempts)
    for attempt in reading.attempts:
        if worksheet and attempt.sender.id:
            worksheet.describe(attempt, teams.members.get(attempt.team, [attempt.sender.id]))
    if roster and "team" in roster.headings.roles and not (teams.members or worksheet):
        title = roster.header[roster.headings.roles["team"]]
        notes.append(f"The column {title!r} of {roster.path} is not used. For team work, give it as --teams.")
    attempts = assign.in_order(attempts, reading.notes)
    notes += reading.notes + register.notes + teams.notes
    return SortedDownload(reading.layout, attempts, reading.unmatched, enrolled, worksheet, ending, notes)


def _read_moodles_folders(
    download: Path, reading: Reading, worksheet: Worksheet | None, teams: Teams, register: Register
) -> Worksheet | None:
    """Returns the worksheet, unless the folders show that it is another assignment's."""
    teams.add_moodle_groups(worksheet.groups(reading) if worksheet else {})
    assign.mark_teams_work(reading, teams, register)
    assign.set_aside_unknown_groups(reading, register, worksheet)
    if not reading.attempts:
        raise FairmarkError(f"Nothing in {download} was collected. {reading.notes[-1]}")
    if worksheet and not any(attempt.sender.id or attempt.team for attempt in reading.attempts):
        teams.add_moodle_groups({})
        reading.notes.append(
            f"{worksheet.sheet.path} is another assignment's worksheet: its names are used, but not its "
            "times, extensions or groups."
        )
        return None
    return worksheet
