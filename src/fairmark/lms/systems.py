"""The systems that we know, and telling which of them a download or a sheet came from."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fairmark.lms import blackboard, canvas, gradescope, moodle, plain
from fairmark.lms.archive import File
from fairmark.lms.download import CourseFacts, Reading
from fairmark.lms.grid import Row
from fairmark.lms.headings import Titles
from fairmark.lms.sheet import Sheet


class System(NamedTuple):
    read: Callable[[list[File], CourseFacts], Reading | None]  # None for a download that is not its own
    sheet: type[Sheet] | None  # None if marks do not go back to it in one
    telltale: str  # a pattern that is found in the name of each file or folder of its downloads


# They are tried in this order, so one that is easily mistaken for another comes later.
SYSTEMS = [
    System(gradescope.read, None, gradescope.TELLTALE),
    System(moodle.read, moodle.MoodleSheet, moodle.TELLTALE),
    System(blackboard.read, blackboard.BlackboardSheet, blackboard.TELLTALE),
    System(canvas.read, canvas.CanvasSheet, canvas.TELLTALE),
]
_SHEETS = [system.sheet for system in SYSTEMS if system.sheet]


def names_of_systems() -> str:
    *others, last = sorted(sheet.system for sheet in _SHEETS)
    return f"{', '.join(others)} or {last}"


def sheet_of(name: str) -> type[Sheet]:
    """The plain kind, for a name that is no system's."""
    return next((sheet for sheet in _SHEETS if sheet.system == name), Sheet)


def sheet_headed_by(path: Path, header: Row, below: list[Row]) -> Sheet | None:
    """A sheet of the right kind, with no rows yet. None if this row is not a header."""
    titles = Titles(header)
    kinds: list[type[Sheet]] = [*_SHEETS, Sheet]
    for kind in kinds:
        if headings := kind.recognise(titles, below):
            return kind(path, [], header, headings)
    return None


def read_download(files: list[File], facts: CourseFacts) -> Reading:
    """It looks inside any folder that wraps the whole class."""
    beside: list[File] = []
    reading = _read_as_a_systems(files, facts)
    while reading is None:
        wrapper = plain.wrapping_folder(files, facts, _is_named_by_a_system)
        if not wrapper:
            reading = plain.read(files, facts)
            break
        beside += [file for file in files if file.path[0] != wrapper]
        files = [file.at(*file.path[1:]) for file in files if file.path[0] == wrapper]
        reading = _read_as_a_systems(files, facts)
    reading.unmatched += beside
    return reading


def _read_as_a_systems(files: list[File], facts: CourseFacts) -> Reading | None:
    for system in SYSTEMS:
        if reading := system.read(files, facts):
            return reading
    return None


def _is_named_by_a_system(name: str) -> bool:
    return any(re.search(system.telltale, name) for system in SYSTEMS)
