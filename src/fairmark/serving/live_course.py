"""The course as it is now. Other commands change it while the server runs."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.gradebook import excused, handins, membership
from fairmark.gradebook import tables as book
from fairmark.gradebook.deadlines import Deadlines, FreeDays, course_deadlines
from fairmark.gradebook.handins import Publication
from fairmark.gradebook.students import read_students
from fairmark.serving.release_folder import Release
from fairmark.serving.sandboxed import require_sandbox_setting

T = TypeVar("T")

_LEAST_SECONDS = 1.0  # for which a value is used before it is read again
_TIMES_ITS_COST = 20  # and a large course's for longer, so that reading it takes little of the server's time


class Term(NamedTuple):
    """What the gradebook and the settings say of the students."""

    students: dict[str, dict[str, str]]  # their details, by id
    deadlines: dict[str, Deadlines]  # by assignment
    free_days: FreeDays


class Troubles:
    """What the staff should put right. Each is said once on the terminal, and shown in their pages."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._by_subject: dict[str, str] = {}

    def note(self, subject: str, trouble: str) -> None:
        """An empty `trouble` withdraws the subject's last."""
        if trouble and trouble != self._by_subject.get(subject):
            self._say(f"{subject}: {trouble}")
        self._by_subject[subject] = trouble

    def of(self, subject: str) -> str:
        return self._by_subject.get(subject, "")

    def all(self) -> list[str]:
        return [f"{subject}: {trouble}" for subject, trouble in self._by_subject.copy().items() if trouble]


class _Recent(Generic[T]):
    """A value that is read again when it is old, or its key has changed.

    If that fails, as for a file that is half edited, the last value stays, so that work is still received.
    """

    def __init__(self, read: Callable[[T | None], T], report: Callable[[str], None]) -> None:
        self._read, self._report = read, report
        self._lock = threading.Lock()
        self._value: T | None = None
        self._key: object = None
        self._good_until = 0.0

    def get(self, key: object) -> T:
        is_usable = self._value is not None and key == self._key
        if self._lock.acquire(blocking=not is_usable):
            try:
                if self._value is None or key != self._key or time.monotonic() > self._good_until:
                    self._renew()
                    self._key = key
            finally:
                self._lock.release()
        assert self._value is not None
        return self._value

    def _renew(self) -> None:
        began = time.thread_time()
        try:
            self._value = self._read(self._value)
            self._report("")
        except (FairmarkError, OSError) as error:
            self._report(str(error))
            if self._value is None:
                raise
        cost = time.thread_time() - began
        self._good_until = time.monotonic() + max(_LEAST_SECONDS, _TIMES_ITS_COST * cost)


class LiveCourse:
    """Threads share it. `folder` is the one that was given to open the course."""

    def __init__(self, folder: Path, course: Course, say: Callable[[str], None]) -> None:
        require_sandbox_setting(course)
        self.folder = folder.resolve()
        self.troubles = Troubles(say)
        self.handins = handins.open_handins(course)
        self._course = course
        self._config_files = {self.folder / CONFIG_FILE, course.root / CONFIG_FILE}
        self._config = self._read_config()
        self._reloading = threading.Lock()
        self._term = _Recent(self._read_term, partial(self.troubles.note, "Deadlines"))
        self._releases: dict[str, _Recent[Release]] = {}

    @property
    def course(self) -> Course:
        """With the last settings that loaded."""
        with self._reloading:
            if (config := self._read_config()) != self._config:
                self._config = config
                try:
                    course = Course.open(self.folder)
                    require_sandbox_setting(course)
                    self._course = course
                    self.troubles.note(CONFIG_FILE, "")
                except FairmarkError as error:
                    self.troubles.note(CONFIG_FILE, f"{error} Meanwhile the earlier settings hold.")
            return self._course

    def has_usable_settings(self) -> bool:
        """Whether a command that read them now would get those of `course`."""
        return bool(self.course) and not self.troubles.of(CONFIG_FILE)

    def has_faulty_deadlines(self, assignment: str) -> bool:
        return bool(self.troubles.of(f"The deadlines of {assignment}"))

    def publications(self) -> dict[str, Publication]:
        with self.handins.reading(handins.SCHEMA) as db:
            return handins.read_publications(db)

    def term(self, publications: dict[str, Publication]) -> Term:
        """It is no older than the last change to what is published."""
        return self._term.get((self.course, publications))

    def release(self, assignment: str) -> Release:
        if assignment not in self._releases:
            report = partial(self.troubles.note, f"The release of {assignment}")
            self._releases.setdefault(assignment, _Recent(partial(self._read_release, assignment), report))
        return self._releases[assignment].get(self.course)

    def _read_config(self) -> list[bytes]:
        return [path.read_bytes() for path in self._config_files if path.exists()]

    def _read_term(self, last: Term | None) -> Term:
        """An assignment whose settings have a slip keeps the deadlines that it had."""
        course = self.course
        with book.Gradebook(course) as gradebook:
            with gradebook.store.reading(membership.SCHEMA) as store:
                teams = membership.all_teams(store)
            with gradebook.store.reading(excused.SCHEMA) as store:
                all_excused = excused.all_excused(store)
            with gradebook.transaction() as db:
                deadlines = course_deadlines(course, db, teams)
        for name in [*deadlines.by_assignment, *deadlines.faults]:
            self.troubles.note(f"The deadlines of {name}", deadlines.faults.get(name, ""))
            if name in deadlines.faults and last and name in last.deadlines:
                deadlines.by_assignment[name] = last.deadlines[name]
        return Term(read_students(course), deadlines.by_assignment, FreeDays(course, deadlines, all_excused))

    def _read_release(self, assignment: str, last: Release | None) -> Release:
        course = self.course
        if last and last.course is course and last.is_current():
            return last
        return Release(course, assignment)
