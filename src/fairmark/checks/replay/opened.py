"""The files that Python opens while a line is run again. Compiled code opens its own unheard."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from ..observe import files

_WRITES = os.O_WRONLY | os.O_RDWR
_watching: list[Opened] = []


class Opened:
    """`before` gathers what the files of the notebook's own folder held before they were first written."""

    def __init__(self, before: files.Contents) -> None:
        self.read: set[str] = set()  # or tried, by path from that folder
        self._before = before

    @contextmanager
    def watching(self) -> Iterator[None]:
        _install()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def note(self, path: Any, flags: int) -> None:
        name = os.path.relpath(os.fsdecode(path))
        if "__pycache__" in name or files.is_code(name):
            return
        is_empty = os.path.exists(name) and not os.path.getsize(name)  # as are devices, and those in /proc
        if not flags & os.O_WRONLY and not is_empty:
            self.read.add(name)
        if flags & _WRITES and not name.startswith("..") and name not in self._before:
            self._before |= files.read([name])


@cache
def _install() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if _watching and event in ("open", "sqlite3.connect"):
        opened = _watching.pop()  # or it would hear of its own reading
        try:
            with suppress(TypeError, ValueError, OSError):  # a descriptor is no path
                opened.note(arguments[0], arguments[2] if event == "open" else os.O_RDWR)
        finally:
            _watching.append(opened)
