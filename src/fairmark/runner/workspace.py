"""A submission's scratch folder. Nothing in it is trusted, so no link in it is ever followed."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from pathlib import Path

from fairmark.basics.files import Files, remove_tree, write_files

_MAX_ENTRIES = 100_000
_MAX_DEPTH = 64
_LEAST_PER_ENTRY = 4096


class Workspace:
    """`place` is the working folder below the scratch root, which mirrors the course's own layout.

    `links` are the course's allowed folders, so that a notebook's relative paths to them hold.
    """

    def __init__(self, parent: Path, place: str, files: Files, links: dict[str, str]) -> None:
        self._base = Path(tempfile.mkdtemp(dir=parent, prefix=""))
        self._carried = self._base / "carried"
        self._files, self._links = files, links
        self.root = self._base / "s"
        self.folder = self.root / place
        self.home = self.root / ".home"
        self._given = 0.0

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        remove_tree(self._base)

    def reset(self) -> None:
        """Lay the files out as they were when the notebook began. No student's process may be alive."""
        remove_tree(self.root)
        if self._carried.exists():
            shutil.copytree(self._carried, self.root, symlinks=True, ignore=_uncopyable)
        else:
            self.folder.mkdir(parents=True)
            self.home.mkdir()
            write_files(self.folder, self._files)
            for name, target in self._links.items():
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                if not (self.root / name).exists():
                    (self.root / name).symlink_to(target)
            self._given = _size(self.root, 0, [0])

    def carry(self) -> None:
        """Let the next notebook find what this one wrote, as it would under nbgrader."""
        intact = all(
            os.path.realpath(path) == str(path) and path.is_dir() for path in (self.folder, self.home)
        )
        if intact and self.used() < float("inf"):
            remove_tree(self._carried)
            self.root.rename(self._carried)

    def used(self) -> float:
        """The bytes written beyond those given. Infinite for a tree too large or deep to measure."""
        return _size(self.root, 0, [0]) - self._given


def _size(folder: str | Path, depth: int, seen: list[int]) -> float:
    total = 0.0
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                seen[0] += 1
                if depth > _MAX_DEPTH or seen[0] > _MAX_ENTRIES:
                    return float("inf")
                try:
                    info = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                total += max(info.st_size, _LEAST_PER_ENTRY)
                if stat.S_ISDIR(info.st_mode):
                    total += _size(entry.path, depth + 1, seen)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError:
        return float("inf")
    return total


def _uncopyable(folder: str, names: list[str]) -> list[str]:
    def copyable(path: Path) -> bool:
        return path.is_symlink() or ((path.is_dir() or path.is_file()) and os.access(path, os.R_OK))

    return [name for name in names if not copyable(Path(folder, name))]
