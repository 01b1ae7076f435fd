"""Giving each attempt of a download to a student."""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import datetime

from fairmark.basics.text import squashed
from fairmark.collect.layouts.attempt import Attempt, Reading
from fairmark.collect.teams import Teams
from fairmark.collect.worksheet import Worksheet
from fairmark.course.students import folded
from fairmark.lms.headings import MOODLE
from fairmark.lms.people import Person
from fairmark.lms.record import Record
from fairmark.lms.register import Register

_TEAM_LIKE = re.compile(r"(team|group|gruppe|groupe|grupo|gruppo|groep|[eé]quipe|equipo)(?![^\W\d_])", re.I)


def mark_teams_work(reading: Reading, teams: Teams, register: Register) -> None:
    """Set `team` on each attempt that is named after a team, and not after a student."""
    copies = set()
    for attempt in list(reading.attempts):
        sender = attempt.sender
        if reading.layout == MOODLE:
            # Older Moodles repeat a team's files for each member, under {team}-{member}.
            names = [
                attempt.label,
                *(attempt.label[: cut.start()] for cut in re.finditer("-", attempt.label)),
            ]
            names = [] if register.called(attempt.label) else names
        elif sender.lms_user_id:  # Canvas gives the team's name, but the number of the member who uploaded
            known = register.called(sender.lms_user_id) or teams.lists(sender.lms_user_id)
            names = [] if known else [sender.name]
        else:
            names = [name for name in (sender.id, *sender.logins) if name and not register.called(name)]
        attempt.team = next(filter(None, map(teams.called, names)), "")
        if attempt.team and reading.layout == MOODLE:
            copy = attempt.team, frozenset((file.path, file.size) for file in attempt.files)
            if copy in copies:
                reading.attempts.remove(attempt)
            copies.add(copy)


def set_aside_unknown_groups(reading: Reading, register: Register, worksheet: Worksheet | None) -> None:
    """Moodle names a group's folder as it does a student's, and a group's id may be a student's number.

    So a folder that seems to be a group's must neither become a student nor go to one by its number.
    """
    own = [attempt for attempt in reading.attempts if not attempt.team]
    named = {key for student in register.students.values() for key in student.name_keys()}
    strangers = [each for each in own if each.sender.name and squashed(each.sender.name) not in named]
    of_groups = [each for each in strangers if _TEAM_LIKE.match(each.label)]
    some_teams = len(own) < len(reading.attempts)
    if worksheet:
        doubted = set(strangers if some_teams else of_groups)
        worksheet.identify([each for each in own if each not in doubted])
    taken = {student.participant for student in register.students.values() if student.name}
    taken |= worksheet.ids.keys() if worksheet else set()
    nobody_fits = len(strangers) == len(own) and not any(each.sender.id for each in own)
    if some_teams or (
        nobody_fits and (of_groups or (named and (len(own) > 1 or own[0].sender.participant in taken)))
    ):
        of_groups = strangers
    if of_groups:
        labels = {attempt.sender.participant: attempt.label for attempt in of_groups}
        reading.attempts = [each for each in reading.attempts if each.sender.participant not in labels]
        reading.unmatched += [file for attempt in of_groups for file in attempt.files]
        reading.notes.append(
            f"No known student or team is called {', '.join(labels.values())}. Give this assignment's "
            "worksheet as --roster (for team work, with its Group column), or give --teams."
        )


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
                attempt.sender, attempt.moodle_folder = Person(id), ""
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
        if len(attempts) > 1 and _order(attempts[-1]) == _order(attempts[-2]):
            notes.append(
                f"{attempts[-1].team or id} has two submissions and nothing says which is later. "
                f"The one with {attempts[-1].files[0].origin} is used, and the other is kept."
            )
        elif len(attempts) > 1 and (team := attempts[-1].team):
            notes.append(
                f"{team} handed in more than once. The later, {attempts[-1].files[0].origin}, counts."
            )
    return dict(sorted(found.items()))


def _key(sender: Person) -> str:
    return sender.participant or sender.lms_user_id or folded(sender.logins[0])


def _order(attempt: Attempt) -> tuple[int, datetime]:
    return attempt.upload, attempt.time or datetime.min
