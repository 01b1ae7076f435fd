"""The files in the folder in which a notebook runs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

Stamps = dict[str, str]  # by relative path: a text that changes whenever the file does
Contents = dict[str, bytes | None]  # None for a file that is not there

_MOST_FILES = 2000


def stamps() -> Stamps:
    by_path = {}
    for path in islice(_paths(), _MOST_FILES):
        with suppress(OSError):
            info = os.lstat(path)
            by_path[os.path.normpath(path)] = f"{info.st_size} {info.st_mtime_ns}"
    return by_path


def changed(before: Stamps, after: Stamps) -> set[str]:
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


def read(names: list[str]) -> Contents:
    contents: Contents = {}
    for name in names:
        contents[name] = Path(name).read_bytes() if os.path.isfile(name) else None
    return contents


def write(contents: Contents) -> None:
    for name, content in contents.items():
        path = Path(name)
        path.unlink(missing_ok=True)  # it may be a link
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def is_code(name: str) -> bool:
    """The judge might import such a file, and so must never get a student's."""
    return name.endswith((".py", ".pyc", ".so", ".zip", ".ipynb"))


def is_new_data(name: str) -> bool:
    """Whether a name that a student chose is of no code, lies in this folder, and is not taken there."""
    is_inside = Path(name).resolve().is_relative_to(Path.cwd())
    return is_inside and not is_code(name) and not os.path.lexists(name)


def _paths() -> Iterator[str]:
    for folder, _, names in os.walk("."):
        if "__pycache__" not in folder:
            yield from (os.path.join(folder, name) for name in sorted(names))
