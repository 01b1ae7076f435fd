"""Moodle: {Full Name}_{participant}_assignsubmission_file, as a folder or before each file's name."""

from __future__ import annotations

import re

from fairmark.collect.layouts.attempt import Attempt, CourseFacts, Reading
from fairmark.lms.archive import File, safe_name
from fairmark.lms.headings import MOODLE
from fairmark.lms.people import Person, split_name

_NAME = re.compile(
    r"(?P<sender>(?P<name>.*?)_(?P<participant>\d+))_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)


def read(files: list[File], facts: CourseFacts) -> Reading:
    reading = Reading(MOODLE)
    attempts: dict[str, Attempt] = {}
    for file in files:
        match = _NAME.fullmatch(file.path[0])
        path = (*filter(None, [match["file"]]), *file.path[1:]) if match else ()
        if not (match and path and safe_name(path[0])):
            reading.unmatched.append(file)
            continue
        if match["participant"] not in attempts:
            first, last = split_name("" if match["name"] == "Participant" else match["name"])  # blind marking
            sender = Person(first_name=first, last_name=last, participant=match["participant"])
            folder = f"{match['sender']}_assignsubmission_file{'' if match['file'] is None else '_'}"
            attempts[match["participant"]] = Attempt(sender, [], label=match["name"], moodle_folder=folder)
        attempts[match["participant"]].files.append(file.at(*path))
    reading.attempts = list(attempts.values())
    return reading
