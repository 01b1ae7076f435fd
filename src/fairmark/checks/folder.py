"""The files beside a notebook, as the judge and a student's process tell each other of them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

LARGEST_FILE = 64 * 2**20
FOLDER = True
Content = bytes | bool | None  # a file's bytes, FOLDER, or None where there is neither


def content_of(path: Path) -> Content:
    with suppress(OSError):
        if path.is_dir():
            return FOLDER
        if path.is_file() and path.stat().st_size <= LARGEST_FILE:
            return path.read_bytes()
    return None


def set_content(path: Path, content: Content) -> None:
    if content is FOLDER and path.is_dir():
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()  # it may be a link, and writing would then change the original
    if type(content) is bytes:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    elif content is FOLDER:
        path.mkdir(parents=True)


class WorkingFolder:
    """The student's, from the first time that the judge asks about it."""

    def __init__(self) -> None:
        self._root = Path.cwd()
        self._told: dict[str, Content] = {}
        self._at_start: dict[str, dict[str, object]] = {}

    def write(self, files: dict[str, Content]) -> None:
        for name in sorted(files):
            with suppress(OSError):  # their own file is in the way, which their code will soon find
                set_content(self._root / name, files[name])
        self._told |= files

    def news(self, names: Collection[str], folders: Collection[str]) -> dict[str, Content]:
        """What the judge does not know yet: of these names, and of whatever changes in these folders."""
        wanted = {*names, *self._told}
        for folder in folders:
            now = self._stamps(folder)
            before = self._at_start.setdefault(folder, {} if folder in names else now)
            wanted |= {name for name in now.keys() | before.keys() if now.get(name) != before.get(name)}
        found = ((name, content_of(self._root / name)) for name in sorted(wanted))
        new = {name: content for name, content in found if content != self._told.get(name, ...)}
        self._told |= new
        return new

    def _stamps(self, folder: str) -> dict[str, object]:
        found: dict[str, object] = {}
        with suppress(OSError), os.scandir(self._root / folder) as entries:
            for entry in (each for each in entries if each.name != "__pycache__"):
                info = entry.stat(follow_symlinks=False)
                name = os.path.normpath(os.path.join(folder, entry.name))
                found[name] = entry.is_dir() or (info.st_mtime_ns, info.st_size)
        return found
