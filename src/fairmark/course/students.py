"""Whose a submitted folder is, and when it was handed in."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from nbgrader.utils import parse_utc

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


def read_timestamp(course: Course, folder: str, assignment: str) -> datetime | None:
    """Naive UTC, as nbgrader reads it. None if the file is absent or is not a time."""
    path = course.submitted(folder, assignment) / TIMESTAMP_FILE
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > 1000:
            return None
        return parse_utc(path.read_text(encoding="utf-8-sig").strip())
    except (OSError, ValueError, OverflowError):
        return None
