"""The files of a submitted folder. It is only ever read, and no link is followed out of it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fairmark.basics.errors import Unreadable
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import Result
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE
from fairmark.notebook.text_source import is_text_notebook
from fairmark.runner.policy import MIB

MAX_FILES = 20_000
MAX_DEPTH = 32
MAX_NAME = 1_000
_RECEIPTS = (TIMESTAMP_FILE, SECRET_FILE)
_JUNK = ("__MACOSX", "._*", ".DS_Store", ".ipynb_checkpoints")


class Fingerprint(NamedTuple):
    """What a result was made from. result.json holds it as text."""

    setup: str = ""  # the tests, graders, support files and settings
    work: str = ""
    receipts: str = ""

    def __str__(self) -> str:
        return ":".join(self)

    @classmethod
    def of(cls, result: Result | None) -> Fingerprint:
        return cls(*result.fingerprint.split(":")[:3]) if result else cls()


@dataclass
class Submission:
    files: dict[str, Path] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # links that lead elsewhere, and special files
    problem: str = ""  # why it cannot be read at all

    def fingerprint(self, digests: Digests, setup: str = "", doubt: str = "") -> Fingerprint:
        """`doubt` is what the LMS says against the work, such as that it is a draft."""
        work = [(name, path) for name, path in self.files.items() if name not in _RECEIPTS]
        receipts = [(name, self.files[name]) for name in _RECEIPTS if name in self.files]
        return Fingerprint(
            setup, digests.of_all(work, [self.skipped, self.problem]), digests.of_all(receipts, doubt or None)
        )


def read_submission(course: Course, folder: Path) -> Submission:
    submission = Submission()
    room = course.settings.submission_mb * MIB
    try:
        if folder.is_symlink() and folder.resolve().is_relative_to(course.root.resolve()):
            raise Unreadable("The submission is a link to another part of the course.")
        for count, (name, entry) in enumerate(_walk(folder, _any_of(*course.directory.ignore, *_JUNK))):
            if count >= MAX_FILES:
                raise Unreadable(f"The submission holds more than {MAX_FILES:,} files and folders.")
            if len(os.fsencode(name)) > MAX_NAME:
                raise Unreadable(f"The submission holds a path of more than {MAX_NAME:,} bytes.")
            if entry.is_dir(follow_symlinks=False):
                continue
            target = Path(os.path.realpath(entry) if entry.is_symlink() else entry)
            inside = not entry.is_symlink() or target.is_relative_to(folder.resolve())
            if inside and os.path.isfile(target) and os.access(target, os.R_OK):
                submission.files[name] = target
                room -= entry.stat().st_size
            else:
                submission.skipped.append(name)
            if room < 0:
                raise Unreadable(f"The submission is larger than {course.settings.submission_mb} MiB.")
    except Unreadable as problem:
        return Submission(problem=str(problem))
    except OSError as error:
        return Submission(problem=f"The submission cannot be opened ({error.strerror}).")
    return submission


def support_files(course: Course, assignment: str) -> dict[str, Path]:
    """What an assignment gives students besides its notebooks."""
    source = course.source(assignment)
    found = _walk(source, _any_of(*course.directory.ignore, "*.ipynb")) if source.is_dir() else []
    files = {name: Path(entry) for name, entry in found if os.path.isfile(entry)}
    return {name: path for name, path in files.items() if not is_text_notebook(path)}


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def _walk(folder: Path | str, ignore: re.Pattern[str], prefix: str = "") -> Iterator[tuple[str, os.DirEntry]]:
    """Everything below a folder, each with its name relative to that folder."""
    if prefix.count("/") > MAX_DEPTH:
        raise Unreadable(f"The submission's folders are nested more than {MAX_DEPTH} deep.")
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not ignore.match(entry.name):
            yield prefix + entry.name, entry
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, ignore, f"{prefix}{entry.name}/")
