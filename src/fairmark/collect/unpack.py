"""One attempt's files as they will lie in submitted/, with the student's own zips opened."""

from __future__ import annotations

import hashlib
import os
import shutil
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from pathlib import PurePath
from tempfile import SpooledTemporaryFile

from fairmark.course.students import TIMESTAMP_FILE, folded
from fairmark.lms.archive import DAMAGE, File, list_zip

MAX_FILES = 20_000
MAX_ZIP_DEPTH = 3


class Refusal(Exception):
    """An attempt cannot be collected. The message names the file and the reason."""


class Unpacker(ExitStack):
    """For one attempt. The files that it returns can be read until it is closed."""

    def __init__(
        self, limit_mb: int, released: Collection[str], refused: list[str], setting: str = ""
    ) -> None:
        """`setting` is the one that decides `limit_mb`, if any does."""
        super().__init__()
        where = f" ({setting})" if setting else ""
        self._limit = f"over {limit_mb} MB{where} or {MAX_FILES:,} files"
        self._bytes_left, self._files_left = limit_mb * 2**20, MAX_FILES
        self._released = released
        self._refused = refused

    def unpack(self, uploads: list[File]) -> list[File]:
        if not self._reserve(uploads):
            largest = max(uploads, key=lambda file: file.size)
            raise Refusal(f"{largest.origin}: the submission is {self._limit}, so none of it is collected")
        files = self._open_zips(uploads, depth=1)
        # Only the LMS or the exchange may say when work was handed in.
        return _with_distinct_paths([file for file in files if folded(file.path[0]) != TIMESTAMP_FILE])

    def _open_zips(self, files: list[File], depth: int) -> list[File]:
        beside_notebook = any(file.is_notebook and not file.is_zip for file in files)
        taken = {file.path for file in files}
        result = []
        for file in files:
            inner = self._members(file, depth) if file.is_zip and file.name not in self._released else []
            if not inner or beside_notebook:  # the notebook may read the zip itself
                result.append(file)
            folder = file.path[:-1]
            if any(folder + member.path in taken for member in inner):
                folder += (f"{file.name[:-4]}_zip",)
            placed = [member.at(*folder, *member.path) for member in inner]
            taken.update(member.path for member in placed)
            result += placed
        return result

    def _members(self, file: File, depth: int) -> list[File]:
        """Empty if the zip has to stay closed."""
        if depth > MAX_ZIP_DEPTH:
            return self._leave_closed(file, f"zips are nested over {MAX_ZIP_DEPTH} deep")
        copy = self.enter_context(SpooledTemporaryFile(2**24))  # noqa: SIM115
        try:
            with file.open() as stream:
                shutil.copyfileobj(stream, copy)
            contents = list_zip(self.enter_context(zipfile.ZipFile(copy)), f"{file.origin}/")
            if not self._reserve(contents.files):
                return self._leave_closed(file, f"it unpacks to {self._limit}")
            digest(contents.files)  # to meet any damage now
        except (*DAMAGE, Refusal):
            return self._leave_closed(file, "it is damaged, or is not a zip")
        self._refused += contents.refused
        return self._open_zips(_without_wrapper(contents.files), depth + 1)

    def _leave_closed(self, file: File, reason: str) -> list[File]:
        self._refused.append(f"{file.origin}: {reason}, so it is kept unopened")
        return []

    def _reserve(self, files: list[File]) -> bool:
        size = sum(file.size for file in files)
        if size > self._bytes_left or len(files) > self._files_left:
            return False
        self._bytes_left -= size
        self._files_left -= len(files)
        return True


def digest(files: Iterable[File]) -> str:
    """Equal for equal names and contents."""
    whole = hashlib.sha256()
    for file in sorted(files, key=lambda file: file.path):
        try:
            with file.open() as stream:
                content = hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]
        except DAMAGE as error:
            raise Refusal(f"{file.origin}: it cannot be read ({error}); download it again") from None
        whole.update(os.fsencode("/".join(file.path)) + b"\0" + content)
    return whole.hexdigest()[:32]


def numbered(name: str, number: int) -> str:
    path = PurePath(name)
    return name if number == 1 else f"{path.stem} ({number}){path.suffix}"


def _without_wrapper(files: list[File]) -> list[File]:
    """Zipping a folder puts the notebook one level down."""
    wrapped = len({file.path[0] for file in files}) == 1 and all(len(file.path) > 1 for file in files)
    if wrapped and any(file.is_notebook for file in files):
        return _without_wrapper([file.at(*file.path[1:]) for file in files])
    return files


def _with_distinct_paths(files: list[File]) -> list[File]:
    """No file overwrites another or stands where a folder must, even where letter case does not count."""
    taken = {folded("/".join(file.path[:end])) for file in files for end in range(1, len(file.path))}
    tries: Counter[str] = Counter()
    result = []
    for file in files:
        wanted, path = folded("/".join(file.path)), file.path
        while folded("/".join(path)) in taken:
            tries[wanted] += 1
            path = (*file.path[:-1], numbered(file.name, tries[wanted] + 1))
        taken.add(folded("/".join(path)))
        result.append(file.at(*path))
    return result
