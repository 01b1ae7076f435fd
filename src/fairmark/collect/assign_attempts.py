"""Giving each attempt of a download to a student."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime

from fairmark.course.students import folded
from fairmark.lms.download import Attempt, Reading
from fairmark.lms.people import Person
from fairmark.lms.record import Record
from fairmark.lms.register import Register
from fairmark.lms.teams import Teams


def give_teams_work_to_members(
    reading: Reading, teams: Teams, register: Register, record: Record, found: dict[str, list[Attempt]]
) -> None:
    """One member's folder holds it: the same one each time, as marks given by hand belong to a folder."""
    holders = {id for id, collected in record.students.items() if collected.team}
    for attempt in reading.attempts:
        if attempt.team:
            attempt.team = teams.team_for(attempt.team)
            if members := teams.members.get(attempt.team):
                id = min(members, key=lambda id: (id not in holders, id not in register.folders, id))
                attempt.sender, attempt.feedback_folder = Person(id), ""
                found.setdefault(id, []).append(attempt)
            else:
                reading.unmatched += attempt.files
                reading.notes.append(f"{attempt.team} is no longer a team, so its files are nobody's.")


def attempts_by_student(reading: Reading, register: Register) -> dict[str, list[Attempt]]:
    """Each student's own attempts. Those that are nobody's join the unmatched files."""
    found: dict[str, list[Attempt]] = defaultdict(list)
    unknown: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in (attempt for attempt in reading.attempts if not attempt.team):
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
    return dict(found)


def in_order(found: dict[str, list[Attempt]], notes: list[str]) -> dict[str, list[Attempt]]:
    """By id, with each student's latest attempt last."""
    for id, attempts in found.items():
        attempts.sort(key=lambda attempt: (*_order(attempt), attempt.modified))
        if len(attempts) > 1 and is_tied(attempts[-1], attempts[-2]):
            notes.append(
                f"{attempts[-1].team or id} has two submissions and nothing says which is later. "
                f"The one with {attempts[-1].files[0].origin} is used, and the other is kept."
            )
        elif len(attempts) > 1 and (team := attempts[-1].team):
            notes.append(
                f"{team} handed in more than once. The later, {attempts[-1].files[0].origin}, counts."
            )
    return dict(sorted(found.items()))


def is_tied(one: Attempt, other: Attempt) -> bool:
    """Whether nothing that the LMS says tells which is later."""
    if one.upload != other.upload:
        return False
    return one.time == other.time or None in (one.time, other.time)


def _key(sender: Person) -> str:
    return sender.participant or sender.lms_user_id or folded(sender.logins[0])


def _order(attempt: Attempt) -> tuple[int, datetime]:
    return attempt.upload, attempt.time or datetime.min
