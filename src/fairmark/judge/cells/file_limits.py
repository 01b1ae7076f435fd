"""Keeping a student's text from choosing a file for the judge, which has no sandbox.

A test may well end in `os.remove(save(rows))`, and a right function that stands in for the student's is
called with their arguments. So the judge may touch its own files, those that it touched for the solution,
and nothing else.
"""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ...checks.cells.failure import JudgeFault
from ...checks.watch import is_installed
from .file_events import EVENTS, touched
from .file_use import FileUse

_PUBLIC = ("/usr/share", "/sys", "/proc", "/dev/urandom")  # such as fonts, time zones and the count of cores
_PRIVATE = ("environ", "cmdline", "mem")  # in /proc


@contextmanager
def only_known_files(use: FileUse, readable: Iterable[str], writable: Iterable[str]) -> Iterator[None]:
    """Meanwhile, any other path raises JudgeFault. The last two arguments are folders."""
    temporary = os.path.realpath(tempfile.gettempdir())
    may_change = [*map(os.path.realpath, writable), os.devnull]
    may_read = list(map(os.path.realpath, readable))
    on = True

    def allows(event: str, how: str, path: str) -> bool:
        if how == "changed" and os.path.dirname(path) == temporary and not os.path.lexists(path):
            may_change.append(path)
        if _is_within(path, may_change) or path in use.changed_outside:
            return True
        if how == "changed":
            return event == "os.mkdir" and os.path.isdir(path)
        is_public = is_installed(path) or (
            _is_within(path, _PUBLIC) and os.path.basename(path) not in _PRIVATE
        )
        return is_public or _is_within(path, may_read) or path in use.read_outside

    def check(event: str, args: tuple[Any, ...]) -> None:
        if on and event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
            may_change.append(os.path.realpath(args[0]))
        elif on and event in EVENTS and sys._getframe(1).f_globals.get("__name__") != "tempfile":
            how, paths = touched(event, args, sys._getframe(1))
            follows = how != "changed" or event == "open"
            if not all(allows(event, how, _really(path, follows)) for path in paths):
                raise JudgeFault("the test would use a file that the student's code may have chosen")

    sys.addaudithook(check)
    try:
        yield
    finally:
        on = False


def _really(path: str, follows: bool) -> str:
    """Removing a link does not follow it."""
    folder, name = os.path.split(path)
    stops_at_link = not follows and name not in ("", ".", "..")
    return os.path.join(os.path.realpath(folder), name) if stops_at_link else os.path.realpath(path)


def _is_within(path: str, folders: Iterable[str]) -> bool:
    return any((path + os.sep).startswith(folder + os.sep) for folder in folders)
