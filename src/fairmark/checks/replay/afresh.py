"""Running a notebook from the top on the other data, in a new process with a new folder.

A replay is quick because it skips lines and keeps what the first run left. Either may mislead it: a line can
change a value in a way that cannot be read, and a table or a cache can outlive its data. So before a failure
counts, the replay writes a `Recipe`, and a process that has run nothing follows it.

A recipe and the values that come back are pickles, as text. They pass only between one student's own
processes. The worker and the judge never open them.
"""

from __future__ import annotations

import base64
import importlib
import io
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from ..observe import files
from ..observe.unattended import unattended
from .lines import Line
from .origin import named_files
from .results import Results, fingerprint_of
from .running import Error, Runner

_MOST_BYTES = 200 * 2**20


@dataclass
class Recipe:
    lines: list[Line]
    chosen: set[Line]  # to run
    behind: set[Line]  # those that had a part in the results
    own: set[Line]  # those of them that the student wrote
    loading: set[Line]  # those that gave the replaced names
    values: dict[str, str]  # the other data, packed. It may be of a class that the lines define
    left_by_tests: dict[str, str]  # packed
    results: Results
    # What the replay came to.
    fingerprints: dict[str, str]
    first_error: tuple[Line, str] | None


def packed(value: Any) -> str:
    """Empty if it cannot be."""
    stream = io.BytesIO()
    with suppress(Exception):
        _Pickler(stream).dump(value)
        if stream.tell() <= _MOST_BYTES:
            return base64.b64encode(stream.getbuffer()).decode()
    return ""


def unpacked(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        return NotImplemented


def first_error(errors: dict[Line, Error], behind: set[Line]) -> tuple[Line, str] | None:
    return next(((line, error["raised"]) for line, error in errors.items() if line in behind), None)


def run_afresh(text: str, names: dict[str, Any]) -> dict[str, Any]:
    """Follow a packed recipe. It gives:

    agrees   whether this came to what the replay did, with no help from the given data's files
    rereads  those of the files without which the student's lines fail
    values   the results that differ from the replay's, packed
    """
    recipe: Recipe = unpacked(text)
    first = dict(names)
    for name in recipe.left_by_tests.keys() - names.keys():
        with suppress(Exception):  # a line that needs it will fail, and so not agree
            first[name] = unpacked(recipe.left_by_tests[name])
    runner = _WithoutGivenFiles(recipe, names, first)
    loaders = {name: partial(unpacked, value) for name, value in recipe.values.items()}
    with unattended():
        errors = runner.execute(recipe.lines, recipe.chosen, dict(loaders))

    results = recipe.results.read(names)
    ours = {key: fingerprint_of(value) for key, value in results.items()}
    differing = {key: results[key] for key in results if ours[key] != recipe.fingerprints.get(key)}
    has_same_results = ours == recipe.fingerprints and all(ours.values())
    has_same_error = recipe.first_error is not None and recipe.first_error == first_error(
        errors, recipe.behind
    )
    return {
        "agrees": (has_same_results or has_same_error) and not runner.has_used_given_files(),
        "rereads": sorted(runner.rereads),
        "values": packed(differing) if differing else "",
    }


class _WithoutGivenFiles(Runner):
    """The files still hold the given data, and any library might read them. So they are moved aside for the
    student's lines. If it is not known which they are, all are.
    """

    def __init__(self, recipe: Recipe, names: dict[str, Any], first: dict[str, Any]) -> None:
        super().__init__(names, first, recipe.results.cells)
        self._recipe = recipe
        self._named = named_files(recipe.loading)
        self._folder = Path.cwd()
        self._at_first = [path for path in files.stamps() if not files.is_code(path)]
        self.rereads: set[str] = set()

    def run_line(self, line: Line) -> Error | None:
        if line not in self._recipe.own:
            return super().run_line(line)
        heard = self._heard(self._recipe.loading)
        given = [path for path in self._at_first if path in heard or os.path.basename(path) in self._named]
        with self._moved_aside(given if heard or self._named else self._at_first):
            error = super().run_line(line)
        if error and given:
            error = super().run_line(line)
            if not error:
                self.rereads.update(given)
        return error

    def has_used_given_files(self) -> bool:
        """One outside the folder cannot be moved, but Python may have been heard to open it."""
        return bool(self.rereads or self._heard(self._recipe.own) & self._heard(self._recipe.loading))

    def _heard(self, lines: set[Line]) -> set[str]:
        ran = (
            line for line in lines & self.files_read.keys() if line.statement and not line.statement.is_import
        )
        return {path for line in ran for path in self.files_read[line]}

    @contextmanager
    def _moved_aside(self, paths: list[str]) -> Iterator[None]:
        moved = {}
        for number, path in enumerate(self._folder / each for each in paths):
            with suppress(OSError):
                moved[path] = path.rename(path.with_name(f".aside-{number}"))
        try:
            yield
        finally:
            for path, aside in moved.items():
                if not path.exists():
                    aside.rename(path)
