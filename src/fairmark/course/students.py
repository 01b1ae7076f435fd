"""Whose a submitted folder is, and when it was handed in."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.text import decode
from fairmark.basics.times import read_stamp
from fairmark.course.folder import Course

TIMESTAMP_FILE = "timestamp.txt"
SECRET_FILE = "submission_secret.txt"


def spellings(ids: Iterable[str]) -> dict[str, list[str]]:
    """Ids grouped by what they are apart from letter case and the encoding of accents."""
    groups = defaultdict(list)
    for id in ids:
        groups[folded(id)].append(id)
    return groups


def folded(id: str) -> str:
    return unicodedata.normalize("NFC", id).casefold()


def student_ids(folders: list[str], known: list[str]) -> dict[str, str]:
    """Each folder's student: the one known id that differs only in spelling, or else its own name."""
    handed_in, enrolled = spellings(folders), spellings(known)
    return {
        folder: enrolled[key][0] if len(group) == len(enrolled[key]) == 1 else folder
        for key, group in handed_in.items()
        for folder in group
    }


def folders_to_grade(
    course: Course, assignment: str, known: list[str], wanted: str | None, say: Callable[[str], None]
) -> dict[str, str]:
    """Each student's folder, or the `wanted` student's alone."""
    folders = course.submitters(assignment)
    for folder in [name for name in folders if name.encode(errors="replace").decode() != name]:
        say(f"The folder {folder!a} is not graded: its name is not UTF-8. Rename it.")
        folders.remove(folder)
    ids = student_ids(folders, known)
    for group in spellings({*known, *ids.values()}).values():
        if len(group) > 1:
            say(
                f"{' and '.join(sorted(group))} differ only in spelling, yet count as two students. "
                "If they are one, keep one folder and one id."
            )
    if wanted:
        exact = {folder: id for folder, id in ids.items() if wanted in (folder, id)}
        ids = exact or {folder: id for folder, id in ids.items() if folded(wanted) == folded(id)}
        if not ids:
            raise FairmarkError(
                f"{wanted} has handed in nothing for {assignment}. "
                f"Give --student the name of a folder in {course.directory.submitted_directory}/."
            )
    return {id: folder for folder, id in ids.items()}


def as_timestamp(time: datetime) -> bytes:
    """The content of timestamp.txt, for a time in naive UTC."""
    return f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()


def read_timestamp(course: Course, folder: str, assignment: str) -> datetime | None:
    """Naive UTC. None if the file is absent or is not a time."""
    return timestamp_in(course, course.submitted(folder, assignment))


def timestamp_in(course: Course, folder: Path) -> datetime | None:
    path = folder / TIMESTAMP_FILE
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > 1000:
            return None
        return read_stamp(decode(path.read_bytes())[0], course.timezone)
    except (OSError, ValueError):
        return None
