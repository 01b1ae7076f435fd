"""The files of a submitted folder. It is only ever read, and no link is followed out of it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from fairmark.basics.errors import Unreadable
from fairmark.course.digests import Digests
from fairmark.course.folder import Course
from fairmark.course.results import Result
from fairmark.course.students import SECRET_FILE, TIMESTAMP_FILE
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

    def fingerprint(self, digests: Digests, setup: str = "") -> Fingerprint:
        work = [(name, path) for name, path in self.files.items() if name not in _RECEIPTS]
        receipts = [(name, self.files[name]) for name in _RECEIPTS if name in self.files]
        return Fingerprint(
            setup, digests.of_all(work, [self.skipped, self.problem]), digests.of_all(receipts)
        )


def read_submission(course: Course, folder: Path) -> Submission:
    submission = Submission()
    ignore = [*course.directory.ignore, *_JUNK]
    room = course.settings.submission_mb * MIB
    try:
        if folder.is_symlink() and folder.resolve().is_relative_to(course.root.resolve()):
            raise Unreadable("The submission is a link to another part of the course.")
        top = folder.resolve()
        for count, path in enumerate(_walk(top, ignore, 0)):
            name = path.relative_to(top).as_posix()
            if count >= MAX_FILES:
                raise Unreadable(f"The submission holds more than {MAX_FILES:,} files and folders.")
            if len(os.fsencode(name)) > MAX_NAME:
                raise Unreadable(f"The submission holds a path of more than {MAX_NAME:,} bytes.")
            target = Path(os.path.realpath(path)) if path.is_symlink() else path
            if target.is_relative_to(top) and target.is_file() and os.access(target, os.R_OK):
                submission.files[name] = target
                room -= target.stat().st_size
            elif path.is_symlink() or not path.is_dir():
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
    paths = _walk(source, [*course.directory.ignore, "*.ipynb"], 0) if source.is_dir() else []
    return {path.relative_to(source).as_posix(): path for path in paths if path.is_file()}


def _walk(folder: Path, ignore: list[str], depth: int) -> Iterator[Path]:
    if depth > MAX_DEPTH:
        raise Unreadable(f"The submission's folders are nested more than {MAX_DEPTH} deep.")
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if not any(fnmatch(entry.name, pattern) for pattern in ignore):
            yield Path(entry.path)
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry.path), ignore, depth + 1)
