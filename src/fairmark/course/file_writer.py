"""Filling a generated folder as nbgrader would, without storing a large file twice."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from fairmark.basics.files import Files
from fairmark.basics.writing import replacing_file
from fairmark.course.digests import LARGE, Digests


class FileWriter:
    """Writes with nbgrader's `permissions`. Given a `store`, equal large files are hard links to one copy."""

    def __init__(
        self, permissions: int, group_shared: bool, store: Path | None = None, digests: Digests | None = None
    ) -> None:
        self._mode = int(str(permissions), 8)
        self._group_shared = group_shared
        self._store = store
        self._digests = digests

    def write(self, folder: Path, files: Files) -> None:
        for name, content in files.items():
            path = folder / name
            if "/" in name:
                path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                # A new file is in a folder that nobody sees until it is whole, so it needs no such care.
                with replacing_file(path) if os.path.lexists(path) else path.open("xb") as file:
                    file.write(content)
            elif not self._link(content, path):
                shutil.copyfile(content, path)
            with suppress(PermissionError):  # a shared copy may be a colleague's
                path.chmod(self._mode)
        if self._group_shared:
            for each in (folder.parent, *(Path(top) for top, _, _ in os.walk(folder))):
                with suppress(PermissionError):
                    each.chmod(each.stat().st_mode | 0o2770)

    def tidy(self) -> None:
        """Remove the stored copies that no folder links to any more."""
        for path in self._store.glob("*") if self._store else []:
            if path.stat().st_nlink == 1:
                path.unlink()

    def _link(self, source: Path, path: Path) -> bool:
        if not (self._store and self._digests) or source.stat().st_size < LARGE:
            return False
        stored = self._store / self._digests.of(source)
        if not stored.exists():
            with source.open("rb") as original, replacing_file(stored) as copy:
                shutil.copyfileobj(original, copy)
        try:
            path.hardlink_to(stored)
        except OSError:  # another file system, or one without links
            return False
        return True
