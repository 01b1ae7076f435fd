"""Which files a test and the solution use, as seen while a judged cell is recorded."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...checks.cells.options import AuthorError
from ...checks.proxy import Link, Message
from .file_events import EVENTS, touched
from .refusals import AS_BEFORE

CODE = (".py", ".pyc", ".so", ".ipynb", ".pkl", ".pickle", ".joblib", ".pt", ".pth")
_UNAUDITED = ("stat", "lstat", "access")  # behind `exists`, `getsize` and the like

Stamps = dict[str, object]


def stamp_of(path: str | Path) -> object:
    with suppress(OSError):
        return (info := os.lstat(path)).st_mtime_ns, info.st_size
    return None


def stamps() -> Stamps:
    """Each folder below the working folder, and when each file there was last written."""
    found: Stamps = {}
    for folder, _, names in os.walk("."):
        found[os.path.normpath(folder)] = "folder"
        for path in (os.path.normpath(os.path.join(folder, name)) for name in names):
            found[path] = stamp_of(path)
    return {path: stamp for path, stamp in found.items() if "__pycache__" not in path}


def changed_since(before: Stamps) -> set[str]:
    now = stamps()
    return {path for path in now.keys() | before.keys() if before.get(path) != now.get(path)}


def folder_of(path: str) -> str:
    return os.path.dirname(path) or "."


@dataclass
class FileUse:
    """Paths from the working folder, of files and of folders."""

    sent: list[str] = field(default_factory=list)  # made or removed by the test, for the answer to find
    fetched: list[str] = field(default_factory=list)  # changed by the solution, and looked at by the test
    guarded: list[str] = field(default_factory=list)  # looked at after a call, which left them alone
    listed: list[str] = field(default_factory=list)  # the folders that the test lists
    temporary: list[str] = field(default_factory=list)  # those that it has cleared away by its end
    changed: list[str] = field(default_factory=list)  # by either, while the cell runs
    # Real paths, of what either used elsewhere.
    read_outside: list[str] = field(default_factory=list)
    changed_outside: list[str] = field(default_factory=list)

    @property
    def any(self) -> bool:
        return bool(self.sent or self.fetched or self.changed)

    @property
    def looks_at_theirs(self) -> bool:
        return bool(self.fetched or self.guarded or self.listed)

    @property
    def needs_own_folder(self) -> bool:
        """Whether the judge may have to write. Only reading given files needs no more than the notebook's."""
        return self.any or not all(map(os.path.lexists, self.guarded))


@dataclass
class _Touched:
    changed: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)

    def covers(self, path: str) -> bool:
        return path in self.changed or path in self.read or bool({path, folder_of(path)} & self.listed)


class FileWatch:
    """Sees which side touches which file. Its hook lasts as long as the process."""

    def __init__(self) -> None:
        self.requests = self._solution_running = 0
        self._test, self._solution = _Touched(), _Touched()
        self._after_call = _Touched()  # by the test
        self._on = self._called = self._unpickled = False
        self._folder, self._before = os.getcwd(), stamps()
        sys.addaudithook(self._event)

    @contextmanager
    def switched_on(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name in _UNAUDITED:
                stack.callback(setattr, os, name, getattr(os, name))
                setattr(os, name, self._noting(getattr(os, name)))
            self._on = True
            stack.callback(setattr, self, "_on", False)
            yield

    def watching(self, link: Link) -> Link:
        def watched(request: Message, on_call: Callable[[Message], Message]) -> Message:
            self.requests += 1
            self._called |= request["op"] != "read" or request["owner"] is not None
            if unread := self._test.changed - self._solution.read:
                # Another answer may open a file that it is given, though the solution has no need to.
                text = str(request.get("arguments"))
                self._solution.read |= {path for path in unread if repr(path) in text}
            self._solution_running += 1
            try:
                return link(request, on_call)
            finally:
                self._solution_running -= 1

        return watched

    def _noting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(path: Any, *args: Any, **kwargs: Any) -> Any:
            self._note("read", path)
            return function(path, *args, **kwargs)

        return noted

    def _event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "pickle.find_class":
            self._unpickled |= not self._solution_running
        elif event in EVENTS:
            how, paths = touched(event, args, sys._getframe(1))
            for path in paths:
                self._note("read" if event == "os.mkdir" and os.path.isdir(path) else how, path)

    def _note(self, how: str, path: Any) -> None:
        if not (self._on and isinstance(path, str | os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(path))
        if (path + os.sep).startswith(self._folder + os.sep):
            path = os.path.relpath(path, self._folder)
        # A traceback looks for the source of `<cell>`.
        if path != os.devnull and "__pycache__" not in path and not path.startswith("<"):
            getattr(self._solution if self._solution_running else self._test, how).add(path)
            if self._called and not self._solution_running:
                getattr(self._after_call, how).add(path)

    def use(self, by_answers: set[str], code: str) -> FileUse:
        """`by_answers` was changed by the answer cells above the test."""
        test, changed = self._test, changed_since(self._before)
        theirs = by_answers | (changed - test.changed) | self._solution.changed
        # A library written in C opens a file unseen.
        named = {path for path in theirs if os.path.basename(path) in code and os.path.isfile(path)}
        fetched = set(filter(test.covers, theirs)) | named
        sent = {path for path in test.changed if self._solution.covers(path) or path in theirs}
        for path in sorted(fetched | sent):
            self._require_shareable(path, is_fetched=path in fetched)
        sent |= {path for path in _local(test.changed) if os.path.isdir(path) or _holds(path, sent | fetched)}
        return FileUse(
            sent=sorted(sent),
            fetched=sorted(fetched),
            guarded=sorted(_local(self._after_call.read) - fetched - {"."}),
            listed=sorted(_local(self._after_call.listed | (test.listed & set(map(folder_of, fetched))))),
            temporary=sorted(path for path in sent - self._before.keys() if not os.path.lexists(path)),
            changed=sorted(_local(changed | test.changed)),
            read_outside=self._outside(test.read | test.listed | self._solution.read | self._solution.listed),
            changed_outside=self._outside(test.changed | self._solution.changed),
        )

    def _outside(self, paths: set[str]) -> list[str]:
        real = map(os.path.realpath, paths)
        return sorted(path for path in real if not path.startswith(self._folder + os.sep))

    def _require_shareable(self, path: str, is_fetched: bool) -> None:
        if os.path.isabs(path):
            raise AuthorError(
                f"The test and the answer share {path}. Use a file beside the notebook, {AS_BEFORE}."
            )
        is_loaded = path in self._test.read or folder_of(path) not in self._test.listed
        if is_fetched and (self._unpickled or (path.endswith(CODE) and is_loaded)):
            raise AuthorError(
                f"It loads {path}, which the student writes and which could run code outside the sandbox. "
                f"Test a name that the answer sets, {AS_BEFORE}."
            )


def _local(paths: set[str]) -> set[str]:
    return {path for path in paths if not os.path.isabs(path)}


def _holds(folder: str, paths: set[str]) -> bool:
    return any(path.startswith(folder + os.sep) for path in paths)
