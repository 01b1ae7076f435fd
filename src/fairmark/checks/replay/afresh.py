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
import pickle
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from ..observe import files
from ..observe.unattended import unattended
from .given import RerunPlan
from .given_data import Roles, WithoutGivenData
from .lines import Line
from .results import Results, fingerprint_of
from .running import Error, Loaders

_MOST_BYTES = 200 * 2**20


@dataclass
class Recipe:
    plan: RerunPlan
    lines: list[Line]
    chosen: set[Line]  # to run
    behind: set[Line]  # those that had a part in the results
    roles: Roles
    values: dict[str, str]  # the other data, packed. It may be of a class that the lines define
    left_by_tests: dict[str, str]  # packed
    files_of_test: files.Contents  # which the other data may name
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


def run_afresh(text: str, names: dict[str, Any], given_files: Collection[str]) -> dict[str, Any]:
    """Follow a packed recipe. It gives:

    values         the results that differ from the replay's, packed
    is_whole       whether the replay, with those in place, is all that this run came to
    has_its_error  whether it first raised where the replay did, and the same
    rereads        the files of the given data without which the student's lines fail
    """
    recipe: Recipe = unpacked(text)
    first = dict(names)
    for name in recipe.left_by_tests.keys() - names.keys():
        with suppress(Exception):  # a line that needs it will fail, and leave a result missing
            first[name] = unpacked(recipe.left_by_tests[name])
    runner = WithoutGivenData(names, first, recipe.plan, recipe.roles, given_files)
    runner.spare_files_in(map(base64.b64decode, recipe.values.values()))
    if recipe.first_error and recipe.first_error[1] == "AssertionError":
        # A check of the given data, such as of its size, is no part of an answer.
        runner.keeps_asserts = False
    files.write(recipe.files_of_test)
    loaders: Loaders = {name: partial(unpacked, value) for name, value in recipe.values.items()}
    with unattended():
        errors = runner.execute(recipe.lines, recipe.chosen, loaders)

    results = recipe.results.read(names)
    ours = {key: fingerprint_of(value) for key, value in results.items()}
    differing = {key: results[key] for key in results if ours[key] not in ("", recipe.fingerprints.get(key))}
    values = packed(differing) if differing else ""
    # A function stays as the replay made it, perhaps from one of the values that differ.
    carries_all = not differing or (bool(values) and not recipe.results.has_function(names))
    error = first_error(errors, recipe.behind)
    has_its_error = error is not None and error == recipe.first_error
    knows_all = all(ours.values()) and (has_its_error or ours.keys() >= recipe.fingerprints.keys())
    return {
        "values": values,
        "is_whole": knows_all and carries_all and not runner.may_have_read_given_data(),
        "has_its_error": has_its_error,
        "rereads": sorted(runner.rereads),
    }
