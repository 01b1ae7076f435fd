"""The files of a submitted folder. It is only ever read, and no link is followed out of it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from fairmark.course.folder import Course
from fairmark.runner.policy import MIB

MAX_FILES = 20_000
MAX_DEPTH = 32
_JUNK = ("__MACOSX", "._*", ".DS_Store", ".ipynb_checkpoints")
# Larger files are known by size and times, so that an unchanged class is not read again.
_HASHED_WHOLE = MIB // 2


class Unreadable(Exception):
    """The message is the cause, in words for the student."""


@dataclass
class Submission:
    files: dict[str, Path] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)  # links that lead elsewhere, and special files
    problem: str = ""  # why it cannot be read at all

    def digest(self) -> str:
        return digest_files(self.files.items(), [self.skipped, self.problem])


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


def digest_files(files: Iterable[tuple[str, Path]], more: object = None) -> str:
    digest = hashlib.sha256(ascii(more).encode())
    for name, path in files:
        info = path.stat()
        small = info.st_size <= _HASHED_WHOLE
        digest.update(ascii([name, info.st_size, small or (info.st_mtime_ns, info.st_ctime_ns)]).encode())
        digest.update(path.read_bytes() if small else b"")
    return digest.hexdigest()[:32]
