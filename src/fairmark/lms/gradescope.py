"""Gradescope's export: a folder named submission_{number} for each submission, beside one YAML file.

That file gives each folder's `:submitters`, each with `:name`, `:sid` and `:email`, and its `:created_at`.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import yaml

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode
from fairmark.basics.times import read_stamp
from fairmark.course.students import folded
from fairmark.lms.archive import DAMAGE, File
from fairmark.lms.download import Attempt, CourseFacts, Known, Reading
from fairmark.lms.people import Person, split_name

NAME = "Gradescope"
TELLTALE = r"^submission_\d+$"

_METADATA = "submission_metadata.yml"
_MAX_METADATA_MB = 200
_AGAIN = "Export the submissions from Gradescope again, and give the whole zip."
# It keeps every value as text, so that a student number keeps its zeros, and it ignores Ruby's tags.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class _Export(Reading):
    submitters: dict[Attempt, list[Person]] = field(default_factory=dict)

    def identify(self, known: Known) -> None:
        people = {_key(person): person for group in self.submitters.values() for person in group}
        students = known.register.admit(list(people.values()), apart_from=set())
        ids = {key: student.id for key, student in zip(people, students, strict=True) if student}
        groups = {}
        for attempt, group in self.submitters.items():
            members = sorted({ids[_key(person)] for person in group})
            attempt.sender = Person(members[0])
            if len(members) > 1:
                attempt.team = "+".join(members)
                groups[attempt.team] = members
        for id, count in Counter(id for members in groups.values() for id in members).items():
            if count > 1:
                raise FairmarkError(f"{_METADATA} puts {id} in {count} groups. {_AGAIN}")
        # Those of an earlier export are over, even if this one has none.
        known.teams.members = {
            team: ids for team, ids in known.teams.members.items() if team != "+".join(ids)
        }
        known.teams.add_groups(NAME, groups)


def read(files: list[File], facts: CourseFacts) -> Reading | None:
    reading = _Export(NAME)
    metadata = next((file for file in files if file.path == (_METADATA,)), None)
    folders = defaultdict(list)
    for file in files:
        if len(file.path) > 1 and re.match(TELLTALE, file.path[0]):
            folders[file.path[0]].append(file)
        elif file is not metadata:
            reading.unmatched.append(file)
    if metadata is None:
        if folders and not any(map(facts.student_called, folders)):
            raise FairmarkError(f"Only {_METADATA} says whose {min(folders)} is, and it is missing. {_AGAIN}")
        return None

    entries = _entries(metadata)
    for folder, inside in folders.items():
        entry = _fields(entries.get(folder))
        submitters = entry.get("submitters") or ()
        people = list(filter(_key, map(_person, submitters)))
        if not people:
            reading.unmatched += inside
            reading.notes.append(f"{_METADATA} names no student for {folder}.")
            continue
        attempt = Attempt(people[0], [file.at(*file.path[1:]) for file in inside])
        try:
            attempt.time = read_stamp(_text(entry, "created_at"), facts.timezone)
        except ValueError:
            attempt.doubt = f"{_METADATA} gives no readable time for {folder}, so it may be late."
        reading.attempts.append(attempt)
        reading.submitters[attempt] = people
    return reading


def _entries(file: File) -> dict[str, Any]:
    if file.size > _MAX_METADATA_MB * 2**20:
        raise FairmarkError(f"{file.origin} is over {_MAX_METADATA_MB} MB, which is too large to read.")
    try:
        with file.open() as stream:
            return _fields(yaml.load(decode(stream.read())[0], _LOADER))
    except (yaml.YAMLError, *DAMAGE) as error:
        cause = " ".join(str(error).split())[:200]
        raise FairmarkError(f"{file.origin} cannot be read ({cause}). {_AGAIN}") from error


def _fields(mapping: Any) -> dict[str, Any]:
    """Without the colons of Ruby's symbols."""
    return {key.lstrip(":"): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.strip() if isinstance(value, str) and value not in ("~", "null") else ""


def _person(submitter: Any) -> Person:
    fields = _fields(submitter)
    first, last = split_name(_text(fields, "name"))
    number = _text(fields, "sid")
    return Person(
        first_name=first, last_name=last, email=_text(fields, "email"), logins=[number] * bool(number)
    )


def _key(person: Person) -> str:
    """Gradescope's accounts go by address."""
    return folded(person.email or "".join(person.logins) or person.name)
