"""Keeping the given data from an answer, in a run from the top.

Its files still hold it, and any library might read them. So they are moved aside while the student's lines
run, and a line that then fails is tried again with them. A file that was handed in may be a copy of that
data, and is deleted. This is for a scratch folder that is thrown away.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..observe import files
from .given import RerunPlan
from .lines import Line
from .origin import named_files
from .running import Error, Runner


class Roles(NamedTuple):
    own: set[Line]  # the student's lines that had a part in the results
    loading: set[Line]  # those that gave the replaced names


class WithoutGivenData(Runner):
    def __init__(
        self,
        names: dict[str, Any],
        first: dict[str, Any],
        plan: RerunPlan,
        roles: Roles,
        given_files: Collection[str],
    ) -> None:
        super().__init__(names, first, plan)
        self._own = roles.own
        self._loading = {line for line in roles.loading if line.statement and not line.statement.is_import}
        self._folder = Path.cwd()
        present = {path for path in files.stamps() if not files.is_code(path)}
        files.write(dict.fromkeys(present.difference(given_files)))
        self._present = present.intersection(given_files)
        self._loads_a_file = False
        self._needs_a_suspect = False
        self.rereads: set[str] = set()

    def spare_files_in(self, pickles: Iterable[bytes]) -> None:
        """The other data may itself stand for a file, as a lazy table does."""
        for data in pickles:
            self._present = {
                path for path in self._present if os.fsencode(os.path.basename(path)) not in data
            }

    def run_line(self, line: Line) -> Error | None:
        if line not in self._own and line not in self._loading:
            return super().run_line(line)
        known = self._known_files()
        if line in self._loading:
            error, needs_them = self._run_without(set() if known else self._present, line)
            self._loads_a_file |= needs_them
            return error
        # Compiled code may have loaded a file that is not known by name. So may a slow line that was skipped.
        is_unknown = self._loads_a_file or not self._loading <= self.files_read.keys()
        suspects = self._present if is_unknown else set()
        error, needs_them = self._run_without(known or suspects, line)
        if needs_them:
            self._needs_a_suspect = True
            if len(known) == 1 or known <= self._heard(self._loading):  # or it may be one that is only named
                self.rereads |= known
        return error

    def may_have_read_given_data(self) -> bool:
        """A file outside the folder cannot be moved, but Python may have been heard to open it."""
        return self._needs_a_suspect or bool(self._heard(self._own) & self._heard(self._loading))

    def _known_files(self) -> set[str]:
        """Those here that the loading lines were heard to read. Failing that, those that they name."""
        if heard := self._heard(self._loading) & self._present:
            return heard
        named = named_files(self._loading)
        return {path for path in self._present if os.path.basename(path) in named}

    def _heard(self, lines: set[Line]) -> set[str]:
        return {path for line in lines & self.files_read.keys() for path in self.files_read[line]}

    def _run_without(self, paths: set[str], line: Line) -> tuple[Error | None, bool]:
        """What the line raised in the end, and whether it needed those files."""
        with self._moved_aside(paths):
            error = super().run_line(line)
        if not error or not paths:
            return error, False
        error = super().run_line(line)
        return error, not error

    @contextmanager
    def _moved_aside(self, paths: set[str]) -> Iterator[None]:
        moved = {}
        for number, name in enumerate(paths):
            path = self._folder / name
            with suppress(OSError):
                moved[path] = path.rename(path.with_name(f".aside-{number}"))
        try:
            yield
        finally:
            for path, aside in moved.items():
                if not path.exists():  # or the line has written its own
                    aside.rename(path)
