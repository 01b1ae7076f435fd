"""Putting files in submitted/, submitted_earlier/ and submitted_unmatched/."""

from __future__ import annotations

import shutil
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from fairmark.basics.writing import replacing_file
from fairmark.collect.unpack import digest, numbered
from fairmark.course.folder import Course
from fairmark.course.students import TIMESTAMP_FILE
from fairmark.lms.archive import File, list_folder, open_bytes
from fairmark.lms.record import EARLIER, UNMATCHED


class SubmissionStore:
    """Changes nothing in a dry run."""

    def __init__(self, course: Course, assignment: str, *, dry_run: bool) -> None:
        self._course = course
        self._assignment = assignment
        self._dry_run = dry_run

    def stage(self, student: str, files: list[File], timestamp: bytes) -> None:
        """Write the student's new folder, whole, beside the old one."""
        if not self._dry_run:
            _stage(self._course.submitted(student, self._assignment), files, timestamp)

    def put_in_place(self, student: str) -> None:
        """Swap the staged folder for the old one. It may be called again after an interruption."""
        target = self._course.submitted(student, self._assignment)
        if _staged(target).exists():
            if target.exists():
                shutil.move(target, self._next_earlier(student))
            _staged(target).rename(target)

    def set_time(self, student: str, timestamp: bytes) -> None:
        if not self._dry_run:
            with replacing_file(self._course.submitted(student, self._assignment) / TIMESTAMP_FILE) as file:
                file.write(timestamp)

    def keep_earlier(self, student: str, files: list[File], timestamp: bytes) -> None:
        if not self._dry_run:
            target = self._next_earlier(student)
            _stage(target, files, timestamp).rename(target)

    def keep_unmatched(self, file: File) -> None:
        content = digest([file])
        if self._dry_run:
            return
        folder = self._private(UNMATCHED) / self._assignment
        *parents, name = [part for part in file.origin.split("/") if part not in ("", ".")]
        for parent in parents:
            choices = (folder / numbered(parent, number) for number in count(1))
            folder = next(choice for choice in choices if not choice.is_file())
        for number in count(1):
            target = folder / numbered(name, number)
            if not target.exists():
                with replacing_file(target) as copy, file.open() as stream:
                    shutil.copyfileobj(stream, copy)
                return
            if target.is_file() and digest([replace(file, open=partial(open_bytes, target))]) == content:
                return

    def submitted_digest(self, student: str) -> str:
        files = list_folder(self._course.submitted(student, self._assignment)).files
        return digest(file for file in files if file.path != (TIMESTAMP_FILE,))

    def _next_earlier(self, student: str) -> Path:
        folder = self._private(EARLIER) / student / self._assignment
        folder.mkdir(parents=True, exist_ok=True)
        return next(path for number in count(1) if not (path := folder / str(number)).exists())

    def _private(self, name: str) -> Path:
        """Students' work stays out of git, also in a course whose .gitignore has never heard of it."""
        folder = self._course.root / name
        if not folder.is_dir():
            folder.mkdir()
            (folder / ".gitignore").write_text("*\n")
        return folder


def _staged(target: Path) -> Path:
    return target.with_name(f".{target.name}.incoming")


def _stage(target: Path, files: list[File], timestamp: bytes) -> Path:
    write_attempt(_staged(target), files, timestamp)
    return _staged(target)


def write_attempt(folder: Path, files: list[File], timestamp: bytes) -> None:
    """Whole or not at all. Whatever is in the folder was left by a run that was killed, and is removed."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        for file in files:
            path = folder.joinpath(*file.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with file.open() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        if timestamp:
            (folder / TIMESTAMP_FILE).write_bytes(timestamp)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
