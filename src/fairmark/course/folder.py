"""A course folder: its configuration, and where things are in it."""

from __future__ import annotations

import difflib
import logging
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from filelock import FileLock, Timeout
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config import Config

from fairmark.basics.errors import FairmarkError
from fairmark.course.settings import Fairmark
from fairmark.nbcompat.config_files import merge_config_file

CONFIG_FILE = "nbgrader_config.py"

# nbgrader narrates every step. What matters of it reaches the user as a note or an error, and the rest
# is shown by --verbose.
QUIET = logging.getLogger("fairmark.nbgrader")
QUIET.addHandler(logging.NullHandler())


class Course:
    def __init__(self, config: Config, directory: CourseDirectory) -> None:
        self.config = config
        self.directory = directory
        self.root = Path(directory.root)
        self.records = self.root / ".fairmark"
        self._patterns: dict[tuple[str, str], str] = {}
        self.settings = _read_settings(config)
        try:
            self.timezone = ZoneInfo(self.settings.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise FairmarkError(
                f"c.Fairmark.timezone = {self.settings.timezone!r} is not a time zone. "
                "Use a name such as 'Europe/Paris'."
            ) from None

    @classmethod
    def open(cls, folder: Path) -> Course:
        """Load the configuration that `nbgrader` would load if it were run in `folder`."""
        folder = folder.resolve()
        if not folder.is_dir():
            raise FairmarkError(f"{folder} is not a folder. Give --course the folder with {CONFIG_FILE}.")
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))  # as nbgrader does, for a course's own plugins
        try:
            with chdir(folder):
                app = NbGrader(log=QUIET, raise_config_file_errors=True)
                app.load_config_file(suppress_errors=False)
                directory = CourseDirectory(config=app.config, log=QUIET)
                root = directory.root
                if Path(root) != folder:
                    merge_config_file(app, Path(root, CONFIG_FILE))
                    directory = CourseDirectory(config=app.config, log=QUIET)
                    directory.root = root
                directory.db_url = _absolute_url(directory.db_url, Path(root))
        except Exception as error:
            raise FairmarkError(
                f"{CONFIG_FILE} does not load ({type(error).__name__}: {error}). Correct it and run again."
            ) from error
        course = cls(app.config, directory)
        # nbgrader runs without a configuration, but a course with graders cannot.
        plain_nbgrader = course.assignments() and not (course.root / "graders").is_dir()
        if not (plain_nbgrader or (folder / CONFIG_FILE).exists() or (course.root / CONFIG_FILE).exists()):
            raise FairmarkError(
                f"No {CONFIG_FILE} in {folder}. Run this in the course folder, pass --course DIR, "
                "or start a course with `fairmark init DIR`."
            )
        return course

    def source(self, assignment: str) -> Path:
        return self._path(self.directory.source_directory, ".", assignment)

    def release(self, assignment: str) -> Path:
        return self._path(self.directory.release_directory, ".", assignment)

    def submitted(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.submitted_directory, student, assignment)

    def autograded(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.autograded_directory, student, assignment)

    def feedback(self, student: str, assignment: str) -> Path:
        return self._path(self.directory.feedback_directory, student, assignment)

    def state(self, assignment: str) -> Path:
        """The folder for fairmark's own records of an assignment. It may not exist yet."""
        return self.records / quote(assignment, safe="")

    def assignments(self) -> list[str]:
        steps = (self.directory.source_directory, self.directory.release_directory)
        patterns = (Path(self.directory.format_path(step, ".", _WILD)) for step in steps)
        found = {name for pattern in patterns for name in _wildcards(pattern) if not name.startswith(".")}
        return sorted(found)

    def require_assignment(self, assignment: str) -> None:
        known = self.assignments()
        if assignment not in known:
            choices = f"Choose one of: {', '.join(known)}." if known else "This course has none yet."
            raise FairmarkError(
                f"No assignment {assignment!r} in {self.directory.source_directory}/. {choices}"
            )

    @property
    def excluded_students(self) -> set[str]:
        return set(self.directory.student_id_exclude.split(","))

    def submitters(self, assignment: str) -> list[str]:
        """The names of the folders that hold work for an assignment, or may, if they cannot be opened."""
        names = set(_wildcards(self.submitted(_WILD, assignment))) - self.excluded_students
        return sorted(name for name in names if not _NOBODYS.fullmatch(name))

    def local_time(self, moment: datetime) -> str:
        """A gradebook time, which is naive UTC, as people should see it: in the course's zone, named."""
        return moment.replace(tzinfo=UTC).astimezone(self.timezone).strftime("%Y-%m-%d %H:%M %Z")

    @contextmanager
    def locked(self, assignment: str, waiting: Callable[[str], None] = QUIET.info) -> Iterator[None]:
        """Be the only command that changes this assignment. The lock dies with the process."""
        folder = self.state(assignment)
        folder.mkdir(parents=True, exist_ok=True)
        if not (ignore := folder.parent / ".gitignore").exists():
            ignore.write_text("*\n")
        lock = FileLock(folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            waiting(f"Another fairmark command is working on {assignment}. Waiting for it to end.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _path(self, step: str, student: str, assignment: str) -> Path:
        # nbgrader's formatting is slow enough to show in a large class, so it is done once for all students.
        if (step, assignment) not in self._patterns:
            self._patterns[step, assignment] = self.directory.format_path(step, _WILD, assignment)
        return Path(self._patterns[step, assignment].replace(_WILD, student))


_WILD = "\0"
# Folders that tools leave among the students', ours included.
_NOBODYS = re.compile(r"\.(ipynb_checkpoints|git|Trash.*|fairmark.*|.*\.(new|old))")


def _wildcards(pattern: Path) -> Iterator[str]:
    """What _WILD can stand for in a folder's path. All else is literal, brackets included."""
    listed = next((path for path in reversed((pattern, *pattern.parents)) if _WILD in path.name), None)
    if listed is None or not listed.parent.is_dir():
        return
    matcher = re.compile(re.escape(listed.name).replace(_WILD, "(.+)"), re.DOTALL)
    for name in os.listdir(listed.parent):
        if match := matcher.fullmatch(name):
            try:
                if stat.S_ISDIR(os.stat(str(pattern).replace(_WILD, match[1])).st_mode):
                    yield match[1]
            except PermissionError:
                yield match[1]
            except OSError:
                continue


def _absolute_url(url: str, root: Path) -> str:
    prefix = "sqlite:///"
    return prefix + str(root / url.removeprefix(prefix)) if url.startswith(prefix) else url


def _read_settings(config: Config) -> Fairmark:
    known = Fairmark.class_trait_names(config=True)
    for name in config.get("Fairmark", {}):
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(known)}."
            raise FairmarkError(f"c.Fairmark.{name} in {CONFIG_FILE} is not a setting. {advice}")
    try:
        return Fairmark(config=config)
    except TraitError as error:
        raise FairmarkError(f"{error} Correct it in {CONFIG_FILE}.") from None
