"""Digests of files' contents, without reading a large file again while it is unchanged."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fairmark.basics.writing import replacing_file

LARGE = 64 * 1024


class Digests:
    """Use as a context manager, which keeps in `folder` what it has learnt, unless `save` is off."""

    def __init__(self, folder: Path, save: bool = True) -> None:
        self._save = save
        self._file = folder / "digests.json"
        self._known: dict[str, list[str]] = {}
        self._learnt = False
        with suppress(OSError, ValueError):
            self._known = json.loads(self._file.read_bytes())

    def __enter__(self) -> Digests:
        return self

    def __exit__(self, *_: object) -> None:
        if self._learnt and self._save:
            with suppress(OSError), replacing_file(self._file) as file:  # it is only a cache
                file.write(json.dumps(self._known).encode())

    def of(self, path: Path) -> str:
        info = path.stat()
        if info.st_size < LARGE:
            return hashlib.sha256(path.read_bytes()).hexdigest()
        state = f"{info.st_ino} {info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"
        if self._known.get(str(path), [""])[0] != state:
            with path.open("rb") as file:
                self._known[str(path)] = [state, hashlib.file_digest(file, "sha256").hexdigest()]
            self._learnt = True
        return self._known[str(path)][1]

    def of_all(self, files: Iterable[tuple[str, Path]], more: object = None) -> str:
        named = []
        for name, path in files:
            with suppress(FileNotFoundError):  # a new attempt may have just replaced its folder
                named.append((name, self.of(path)))
        return hashlib.sha256(ascii([named, more]).encode()).hexdigest()[:24]
