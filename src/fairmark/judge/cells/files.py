"""Files that pass between a test and the code that it tests, which do not share a folder in grading."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...checks.folder import LARGEST_FILE, Content, content_of, set_content
from ...checks.proxy import Stopped, Student
from .file_use import CODE, FileUse, folder_of, stamp_of

_MOST_OTHER_BYTES = 4 * LARGEST_FILE  # of files under names that the solution did not use
_BLOCK = 4096  # what even an empty file costs


class SharedFiles:
    """Copies those files across. The student's code may not replace a given file, or add one that is code."""

    def __init__(self, use: FileUse) -> None:
        self._use, self._root, self._may_write = use, Path.cwd(), use.needs_own_folder
        self._folders = sorted({*use.listed, *map(folder_of, (*use.sent, *use.fetched, *use.guarded))})
        self._agreed = self._contents()
        self._spoilt: dict[str, object] = {}  # the test's files that their code changed, with our stamp then
        self._taken: set[str] = set()
        self._room = _MOST_OTHER_BYTES
        # Whether their code changed what the test looks at, and the solution left alone.
        self.disturbed = False

    def send(self, student: Student) -> None:
        rewritten = {name for name, was in self._spoilt.items() if stamp_of(self._root / name) != was}
        before, self._agreed = self._agreed, self._contents()
        if changed := {n: now for n, now in self._agreed.items() if now != before[n] or n in rewritten}:
            student.write_files(changed)
        self._spoilt = {name: stamp for name, stamp in self._spoilt.items() if name not in changed}

    def fetch(self, student: Student) -> None:
        news = student.file_news(self._use.fetched, self._folders) if self._folders else {}
        for name, content in sorted(news.items()):
            if name in self._use.fetched:
                self._take(name, _emptied(content) if name.endswith(CODE) else content)
            elif self._is_watched(name) and content != content_of(self._root / name):
                self._consider(name, content)
        if news:
            self._agreed = self._contents()

    def clear_away(self, student: Student) -> None:
        """Even if the test failed before it got to that, since a later test may use the same names."""
        if self._use.temporary:
            with suppress(Stopped):
                student.write_files(dict.fromkeys(self._use.temporary))

    def _contents(self) -> dict[str, Content]:
        return {name: content_of(self._root / name) for name in self._use.sent}

    def _is_watched(self, name: str) -> bool:
        is_plain = name == os.path.normpath(name) and os.path.basename(name) not in (".", "..")
        return is_plain and "\0" not in name and folder_of(name) in self._folders

    def _consider(self, name: str, content: Content) -> None:
        """Their code has changed a file that the solution's does not."""
        use, path, folder = self._use, self._root / name, folder_of(name)
        is_new = name in self._taken or not os.path.lexists(path)
        # An answer may choose its own name for the kind of file that the solution writes there.
        is_like = any(folder_of(each) == folder and Path(each).suffix == path.suffix for each in use.fetched)
        is_output = is_new and is_like and name not in (*use.sent, *use.guarded)
        is_seen = name in use.guarded or folder in use.listed
        self.disturbed |= is_seen and not is_output
        self._room -= _BLOCK + (len(content) if type(content) is bytes else 0)
        is_inside = self._may_write and path.parent.resolve() == path.parent
        is_allowed = is_inside and self._room > 0 and (is_new or name in use.sent) and not name.endswith(CODE)
        if is_allowed and (is_output or is_seen):
            self._take(name, content if is_output or name in use.sent else _emptied(content))
        elif name in use.sent:
            self._spoilt[name] = stamp_of(path)

    def _take(self, name: str, content: Content) -> None:
        if not self._taken:
            sys.addaudithook(_refuse_pickles)
        self._taken.add(name)
        with suppress(OSError):  # such as for a name that is too long
            set_content(self._root / name, content)


def _emptied(content: Content) -> Content:
    return b"" if type(content) is bytes else content


def _refuse_pickles(event: str, _: tuple[Any, ...]) -> None:
    if event == "pickle.find_class":
        raise ValueError("the file holds a pickle, and should hold plain data")


@contextmanager
def own_folder(scratch: Path, copied: list[str] | None) -> Iterator[None]:
    """Work beside links to the notebook's files, and copies of those in `copied`. None copies them all."""
    here = Path.cwd()

    def link_or_copy(source: str, target: str) -> None:
        copy = copied is None or os.path.relpath(source, here) in copied
        (shutil.copy2 if copy else os.symlink)(source, target)

    # Beside the folder itself, so that a path that begins with `..` still holds.
    folder = Path(tempfile.mkdtemp(dir=here.parent if scratch in here.parents else scratch))
    try:
        shutil.copytree(here, folder, symlinks=True, copy_function=link_or_copy, dirs_exist_ok=True)
        os.chdir(folder)
        yield
    finally:
        os.chdir(here)
        shutil.rmtree(folder, ignore_errors=True)
