"""A download of students' work: what its reader is given, and what it finds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path

from fairmark.lms.archive import File
from fairmark.lms.people import Person
from fairmark.lms.record import Record
from fairmark.lms.register import Register
from fairmark.lms.roster import Listing
from fairmark.lms.sheet import Sheet
from fairmark.lms.teams import Members, Teams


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
    doubt: str = ""  # a sentence on why it may not be this student's work
    upload: int = 0
    team: str = ""  # if it is named after a team, and not after the member who sent it
    label: str = ""  # the name on its folder, where that is a student's or a group's
    feedback_folder: str = ""  # the name under which the LMS takes feedback back
    timestamp: bytes = b""  # nbgrader's own timestamp.txt, whose exact text its exchange relies on

    @property
    def modified(self) -> float:
        return max((file.modified for file in self.files), default=0)


@dataclass
class Known:
    """What is known of the class when a download is sorted."""

    download: Path
    register: Register
    teams: Teams
    roster: Sheet | None
    enrolled: dict[str, Listing]  # the roster, by student
    timezone: tzinfo


@dataclass
class Reading:
    """What a download's names say. `collect` calls the methods in this order. An LMS may override any."""

    layout: str
    attempts: list[Attempt] = field(default_factory=list)
    unmatched: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def identify(self, known: Known) -> None:
        """Say whose each attempt is, where the names alone do not. Here that is only to set `team`."""
        for attempt in self.attempts:
            teams = map(known.teams.called, self.team_names(attempt, known))
            attempt.team = next(filter(None, teams), "")

    def team_names(self, attempt: Attempt, known: Known) -> list[str]:
        """The names on an attempt that may be a team's, as they are no student's."""
        sender = attempt.sender
        return [name for name in (sender.id, *sender.logins) if name and not known.register.called(name)]

    @property
    def uses_roster(self) -> bool:
        """Whether the roster is the LMS's own account of this assignment, with its groups and times."""
        return False

    def describe(self, teams: Members) -> None:
        """Fill in each attempt's time, lateness and the like, once it has its student."""

    def remember_folders(self, record: Record) -> None:
        """Note the names under which the LMS takes a whole team's feedback."""

    def remember(self, record: Record, outdated: set[str]) -> list[str]:
        """Note what must be known later, such as extensions, but for the `outdated`. Returns what to say."""
        return []

    def handed_in(self) -> set[str]:
        """Those who have handed in by the roster's account, whether or not their work is here."""
        return set()
