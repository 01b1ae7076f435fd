"""Files that pass between a test and the code that it tests, which do not share a folder in grading."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...checks.cells.options import AuthorError
from ...checks.proxy import Link, Message, Student
from .refusals import AS_BEFORE

_LARGEST = 64 * 2**20
_READ = "__file = (lambda p: p.read_bytes() if p.is_file() and p.stat().st_size <= {} else None)({})"
_WRITE = "(lambda p: (p.parent.mkdir(parents=True, exist_ok=True), p.write_bytes(__file)))({})"
_CODE = (".py", ".pyc", ".so", ".ipynb", ".pkl", ".pickle", ".joblib", ".pt", ".pth")

Stamps = dict[str, tuple[int, int]]


def stamps() -> Stamps:
    """When each file below the working folder was last written."""
    found = {}
    for folder, _, names in os.walk("."):
        for path in (os.path.normpath(os.path.join(folder, name)) for name in names):
            with suppress(OSError):
                found[path] = ((info := os.lstat(path)).st_mtime_ns, info.st_size)
    return {path: stamp for path, stamp in found.items() if "__pycache__" not in path}


def written_since(before: Stamps) -> set[str]:
    return {path for path, stamp in stamps().items() if before.get(path) != stamp}


@dataclass
class FileUse:
    sent: list[str] = field(default_factory=list)  # written by the test
    fetched: list[str] = field(default_factory=list)  # written by the solution, and looked at by the test
    changed: list[str] = field(default_factory=list)  # by either, while the cell runs

    @property
    def any(self) -> bool:
        return bool(self.sent or self.fetched or self.changed)


class FileWatch:
    """Sees which side opens which file while a cell is recorded. It lasts as long as the process."""

    def __init__(self) -> None:
        self.requests = self._solution_running = 0
        self._by_test: dict[str, bool] = {}  # whether it was opened for writing
        self._by_solution: dict[str, bool] = {}
        self._unpickled = False
        self._folder = os.getcwd()
        sys.addaudithook(self._event)

    def _event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "pickle.find_class" and not self._solution_running:
            self._unpickled = True
        if event in ("open", "sqlite3.connect") and isinstance(args[0], str | os.PathLike):
            writing = event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR))
            opened = self._by_solution if self._solution_running else self._by_test
            path = os.path.abspath(args[0])
            path = os.path.relpath(path, self._folder) if path.startswith(self._folder + os.sep) else path
            opened[path] = opened.get(path, False) or writing

    def watching(self, link: Link) -> Link:
        def watched(request: Message, on_call: Callable[[Message], Message]) -> Message:
            self.requests += 1
            self._solution_running += 1
            try:
                return link(request, on_call)
            finally:
                self._solution_running -= 1

        return watched

    def use(self, changed: set[str], by_answers: set[str], code: str) -> FileUse:
        """`changed` was written while the cell ran, and `by_answers` by the answer cells above it."""
        by_test = {path for path, writing in self._by_test.items() if writing}
        theirs = by_answers | (changed - by_test) | {p for p, writing in self._by_solution.items() if writing}
        fetched = {path for path in theirs if path in self._by_test or os.path.basename(path) in code}
        sent = by_test & (self._by_solution.keys() | theirs)
        for path in sorted((fetched | sent) - {os.devnull}):
            if os.path.isabs(path):
                raise AuthorError(
                    f"The test and the answer share {path}. Use a file beside the notebook, {AS_BEFORE}."
                )
            if path in fetched and (path.endswith(_CODE) or self._unpickled):
                raise AuthorError(
                    f"It loads {path}, which the student writes and which could run code outside "
                    "the sandbox. "
                    f"Test a name that the answer sets, {AS_BEFORE}."
                )
        local = {path for path in changed | by_test if not os.path.isabs(path)}
        return FileUse(sorted(sent - {os.devnull}), sorted(fetched - {os.devnull}), sorted(local))


class SharedFiles:
    """Copies those files across. Of the student's, only the bytes of the files that the solution wrote."""

    def __init__(self, use: FileUse) -> None:
        self._use = use
        self._agreed = {name: _content(name) for name in (*use.sent, *use.fetched)}
        if use.fetched:
            sys.addaudithook(_refuse_pickles)

    def send(self, student: Student) -> None:
        for name in self._use.sent:
            if (content := _content(name)) != self._agreed[name] and content is not None:
                student.bind({"__file": content})
                student.run(_WRITE.format(_path(name)))
                self._agreed[name] = content

    def fetch(self, student: Student) -> None:
        for name in self._use.fetched:
            student.run(_READ.format(_LARGEST, _path(name)))
            content = None
            with suppress(NameError):
                content = student.get("__file")
            Path(name).unlink(missing_ok=True)
            self._agreed[name] = content if type(content) is bytes else None
            if type(content) is bytes:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)


def _refuse_pickles(event: str, _: tuple[Any, ...]) -> None:
    if event == "pickle.find_class":
        raise ValueError("the file holds a pickle, and should hold plain data")


def _path(name: str) -> str:
    return f"__import__('pathlib').Path({name!r})"


def _content(name: str) -> bytes | None:
    return Path(name).read_bytes() if os.path.isfile(name) else None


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
