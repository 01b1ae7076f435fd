"""Giving each attempt of a download to a student."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime, tzinfo

from fairmark.basics.text import squashed
from fairmark.collect.layouts.attempt import Attempt, Reading
from fairmark.course.students import folded
from fairmark.lms.people import Person
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing, marked_late, submission_times
from fairmark.lms.sheet import Sheet


def apply_worksheet(reading: Reading, sheet: Sheet, enrolled: dict[str, Listing], zone: tzinfo) -> None:
    """Moodle's zip has only names and numbers. Its worksheet says whose they are, and when they came."""
    rows = {listing.person.participant: (id, listing) for id, listing in enrolled.items()}
    attempts = [attempt for attempt in reading.attempts if attempt.sender.participant]
    if not attempts or "" in rows:
        return
    names = {key for listing in enrolled.values() for key in listing.person.name_keys()}
    times = submission_times(sheet, zone)
    for attempt in attempts:
        id, listing = rows.get(attempt.sender.participant, ("", None))
        name = squashed(attempt.sender.name)
        if listing and (name in listing.person.name_keys() or name not in names):
            attempt.sender.id = id
            attempt.time = times.get(listing.rows[0].line)
            attempt.late = marked_late(sheet, listing.rows[0])
    if not any(attempt.sender.id for attempt in attempts):
        reading.notes.append(
            f"{sheet.path} is another assignment's worksheet: its names are used, but not its times."
        )


def attempts_by_student(reading: Reading, register: Register) -> dict[str, list[Attempt]]:
    """Each student's attempts, the latest last. Those that are nobody's join the unmatched files."""
    found: dict[str, list[Attempt]] = defaultdict(list)
    unknown: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in reading.attempts:
        (found[attempt.sender.id] if attempt.sender.id else unknown[_key(attempt.sender)]).append(attempt)
    students = register.admit([attempts[0].sender for attempts in unknown.values()], apart_from=set(found))
    for student, attempts in zip(students, unknown.values(), strict=True):
        if student:
            found[student.id] += attempts
        else:
            reading.unmatched += [file for attempt in attempts for file in attempt.files]
            reading.notes.append(
                f"More than one student is called {attempts[0].sender.name}. "
                "Collect again with this assignment's grading worksheet as --roster."
            )
    for id, attempts in found.items():
        attempts.sort(key=lambda attempt: (*_order(attempt), attempt.modified))
        if len(attempts) > 1 and _order(attempts[-1]) == _order(attempts[-2]):
            reading.notes.append(
                f"{id} has two submissions and nothing says which is later. "
                f"The one with {attempts[-1].files[0].origin} is used, and the other is kept."
            )
    return dict(sorted(found.items()))


def _key(sender: Person) -> str:
    return sender.participant or sender.lms_user_id or folded(sender.logins[0])


def _order(attempt: Attempt) -> tuple[int, datetime]:
    return attempt.upload, attempt.time or datetime.min
