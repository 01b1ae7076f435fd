"""A submission's scratch folder. Nothing in it is trusted, so no link in it is ever followed."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fairmark.basics.files import Files, remove_tree, write_files

_MAX_ENTRIES = 100_000
_MAX_DEPTH = 64
_LEAST_PER_ENTRY = 4096


@dataclass
class FileChanges:
    """What shared opening cells did to their files, by path from the working folder."""

    written: dict[str, str]  # where each file or folder can be copied from
    removed: list[str]

    @property
    def names(self) -> set[str]:
        return {*self.written, *self.removed}

    def repeat(self, folder: Path) -> None:
        for name in reversed(self.removed):
            with suppress(OSError):
                os.rmdir(folder / name) if os.path.isdir(folder / name) else os.unlink(folder / name)
        for name, source in self.written.items():
            target = Path(os.path.normpath(folder / name))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.mkdir(exist_ok=True) if os.path.isdir(source) else shutil.copy2(source, target)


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
        self.depth = len(Path(place).parts)
        self._given = 0.0
        self._laid_out: dict[str, tuple[int, int]] = {}

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        remove_tree(self._base)

    def twin(self) -> Workspace:
        """Another, for a run that starts from the same files."""
        place = str(self.folder.relative_to(self.root))
        twin = Workspace(self._base.parent, place, self._files, self._links)
        if self._carried.exists():
            shutil.copytree(self._carried, twin._carried, symlinks=True, ignore=_uncopyable)
            twin._given, twin._laid_out = self._given, self._laid_out
        return twin

    def reset(self, changes: Sequence[FileChanges] = ()) -> None:
        """Lay the files out as they were when the notebook began. No student's process may be alive.

        `changes` are those of the opening cells that the next process will have behind it.
        """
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
            self._laid_out = {name: _stamp(self.folder / name) for name in self._files}
        for each in changes:
            each.repeat(self.folder)

    def own_files(self, given: set[str]) -> set[str]:
        """By path from the working folder: those that a notebook would find other than as `given`."""
        own = self._files.keys() - given
        if self._carried.exists():
            folder = self._carried / self.folder.relative_to(self.root)
            found = [
                os.path.relpath(os.path.join(parent, name), folder)
                for parent, folders, files in os.walk(self._carried)
                for name in files + [each for each in folders if os.path.islink(os.path.join(parent, each))]
            ]
            own |= {name for name in [*found, *given] if _stamp(folder / name) != self._laid_out.get(name)}
            own -= {os.path.relpath(self.root / name, self.folder) for name in self._links}
        return {name for name in own if "__pycache__/" not in name}

    def sources(self, names: set[str]) -> list[str]:
        """The text of the Python files among those handed in under these names."""
        files = [self._files[name] for name in names if name.endswith(".py") and name in self._files]
        return [(f if isinstance(f, bytes) else f.read_bytes()).decode(errors="replace") for f in files]

    def changes(self, changed: dict[str, os.stat_result], removed: list[str]) -> FileChanges | None:
        """None if they could not be repeated for another student, whose working folder has another name."""
        allowed = (f"{self.folder}/", f"{self.root}/.")
        plain = all(stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode) for info in changed.values())
        if not plain or not all(path.startswith(allowed) for path in [*changed, *removed]):
            return None
        # Compiled modules name the folder that they were made in, and are made again where needed.
        written = {os.path.relpath(path, self.folder): path for path in changed if not path.endswith(".pyc")}
        return FileChanges(written, [os.path.relpath(path, self.folder) for path in removed])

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


def _stamp(path: Path) -> tuple[int, int]:
    try:
        info = os.lstat(path)
    except OSError:
        return -1, 0
    return info.st_size, info.st_mtime_ns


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
