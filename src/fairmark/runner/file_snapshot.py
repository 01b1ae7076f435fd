"""Finding, or undoing, what a process did to its files."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from fairmark.basics.files import remove_tree

_FILE_CLOCK = 5  # Linux's CLOCK_REALTIME_COARSE, which stamps files and moves every few milliseconds


class FileSnapshot:
    """It keeps no content, so it can remove what was added, but only notice what was changed.

    None of the student's code may be running when it is taken or restored. No link is followed.
    """

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders
        self._entries: dict[str, os.stat_result] = {}
        with suppress(OSError, RecursionError):  # `restore` will then meet the same, and say no
            for folder in folders:
                self._entries.update(self._walk(folder, everywhere=True))
        newest = max((info.st_ctime_ns for info in self._entries.values() if not _is_folder(info)), default=0)
        # A change within the same tick as the one before it would leave the file's times as they are.
        for _ in range(20 if sys.platform == "linux" else 0):
            if time.clock_gettime_ns(_FILE_CLOCK) > newest:
                break
            time.sleep(0.001)

    def restore(self) -> bool:
        """Whether the files are now as they were."""
        try:
            now = {path: info for top in self._folders for path, info in self._walk(top, everywhere=False)}
            if any(path not in now or _mark(now[path]) != _mark(old) for path, old in self._entries.items()):
                return False
            for path in now.keys() - self._entries.keys():
                remove_tree(path) if _is_folder(now[path]) else os.unlink(path)
            for path, old in self._entries.items():
                if now[path].st_mtime_ns != old.st_mtime_ns:
                    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
        except (OSError, RecursionError):
            return False
        return True

    def differences(self) -> tuple[dict[str, os.stat_result], list[str]]:
        """What is new or changed, with each folder before its content, and what is gone."""
        now = {path: info for top in self._folders for path, info in self._walk(top, everywhere=True)}
        old = self._entries
        changed = {
            path: info for path, info in now.items() if path not in old or _mark(old[path]) != _mark(info)
        }
        return changed, [path for path in old if path not in now]

    def _walk(self, path: str, everywhere: bool) -> Iterator[tuple[str, os.stat_result]]:
        yield path, (info := os.lstat(path))
        if _is_folder(info) and (everywhere or path in self._entries):
            for name in os.listdir(path):
                yield from self._walk(f"{path}/{name}", everywhere)


def _is_folder(info: os.stat_result) -> bool:
    return stat.S_ISDIR(info.st_mode)


def _mark(info: os.stat_result) -> tuple[int, ...]:
    content = () if _is_folder(info) else (info.st_size, info.st_mtime_ns, info.st_ctime_ns)
    return info.st_ino, info.st_mode, *content
