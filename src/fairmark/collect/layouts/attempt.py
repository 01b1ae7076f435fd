"""What every layout is given, and what it finds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from fairmark.lms.archive import File
from fairmark.lms.people import Person


@dataclass
class CourseFacts:
    """What the course knows that helps to read a name."""

    assignment: str
    assignments: list[str]
    released: set[str]  # the names of the files that students were given
    timezone: tzinfo
    student_called: Callable[[str], str | None]  # gives a student's id, or else a team's name
    has_roster: bool


@dataclass(eq=False)
class Attempt:
    sender: Person
    files: list[File]
    time: datetime | None = None  # naive UTC
    late: bool | None = None  # None: the download does not say
    draft: bool | None = None
    upload: int = 0
    team: str = ""  # if it is named after a team, and not after the member who sent it
    label: str = ""  # the name on Moodle's folder, which is a student's or a group's
    moodle_folder: str = ""
    timestamp: bytes = b""  # nbgrader's own timestamp.txt, whose exact text its exchange relies on

    @property
    def modified(self) -> float:
        return max((file.modified for file in self.files), default=0)


@dataclass
class Reading:
    layout: str
    attempts: list[Attempt] = field(default_factory=list)
    unmatched: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
