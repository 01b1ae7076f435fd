"""Where an attempt's files go: into a zip that is kept for good, and into submitted/.

An attempt is written beside the student's folder, then recorded in the store, and only then swapped in. If
the server is killed before the record, nothing has changed. If after, the next one makes the swap.
"""

from __future__ import annotations

import shutil
import zipfile
from datetime import datetime
from pathlib import Path

from fairmark.basics.files import Files, remove_tree
from fairmark.basics.writing import exchange, flush_to_disk, replacing_file
from fairmark.collect.submission_store import SubmissionStore, write_attempt
from fairmark.course.folder import Course
from fairmark.course.students import as_timestamp, timestamp_in
from fairmark.gradebook.handins import Upload
from fairmark.lms.archive import File, list_folder


def archive_path(course: Course, assignment: str, id: str) -> Path:
    return course.state(assignment) / "attempts" / f"{id}.zip"


def write_archive(path: Path, files: list[File]) -> None:
    with (
        replacing_file(path) as target,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for file in files:
            with file.open() as stream, archive.open("/".join(file.path), "w") as copy:
                shutil.copyfileobj(stream, copy)
    flush_to_disk(path, path.parent)


def read_archive(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


class Place:
    """One student's folder in submitted/, for one assignment."""

    def __init__(self, course: Course, folder: str, assignment: str) -> None:
        self._course, self._folder, self._assignment = course, folder, assignment
        self._target = course.submitted(folder, assignment)
        self.staged = self._target.with_name(f".{self._target.name}.new")

    def stage(self, files: list[File], received: datetime) -> None:
        write_attempt(self.staged, files, as_timestamp(received))

    def make_ready(self, earlier: list[Upload]) -> None:
        """Do all that could fail for lack of space, before the attempt is recorded."""
        flush_to_disk(*self.staged.rglob("*"), self.staged, self.staged.parent, self.staged.parent.parent)
        is_archived = timestamp_in(self._course, self._target) in {upload.received for upload in earlier}
        if self._target.exists() and not is_archived:  # it came by `collect`, or by hand
            store = SubmissionStore(self._course, self._assignment, dry_run=False)
            store.keep_earlier(self._folder, list_folder(self._target).files, b"")

    def swap_in(self, upload: Upload) -> None:
        """Nothing happens unless it is this attempt that is staged."""
        if timestamp_in(self._course, self.staged) != upload.received:
            return
        if self._target.exists():
            exchange(self.staged, self._target)
        else:
            self.staged.rename(self._target)
        flush_to_disk(self._target.parent)

    def tidy(self) -> None:
        remove_tree(self.staged)
