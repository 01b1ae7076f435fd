"""Finding the checks that a student could pass without doing the work."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from fairmark.checks.examples.case import Case
from fairmark.checks.exercises.key import FunctionKey, Part, QuestionKey
from fairmark.checks.exercises.mark_question import mark_question
from fairmark.checks.remote.responder import in_process
from fairmark.checks.remote.student import Student
from fairmark.checks.values.compare import difference
from fairmark.checks.values.show import show

_VALUES: list[Any] = [False, True, 0, 1, "", [], [0], [0, 0, 0], [1, 1, 1], [0.1, 0.1, 0.1], [1, 2, 3]]
# What a lazy answer returns, by how the audit describes it.
_RESULTS: dict[str, Callable[[Case], Any]] = {
    "`None`": lambda _: None,
    "`0`": lambda _: 0,
    "`1`": lambda _: 1,
    "empty text": lambda _: "",
    "`[]`": lambda _: [],
    "its first argument": lambda case: case.args[0],
    "zeros of the right shape": lambda case: np.zeros(np.shape(case.expected)),
}
_REMEDIES = {
    "value": "Ask for another value, or add guessable=True.",
    "formula": "Ask for another formula.",
    "property": "Make the property stricter.",
}


def guesses_that_earn(key: FunctionKey | QuestionKey) -> Iterator[str]:
    """A sentence for each scored group or part that a guess passes."""
    if isinstance(key, QuestionKey):
        for part in key.parts:
            if part.points and part.kind != "choice" and not part.guessable and (guess := _guess_for(part)):
                yield f"a guess of {guess} passes {part.title}. {_REMEDIES[part.kind]}"
        return
    for group in key.groups:
        for description, result in _RESULTS.items() if group.points else ():
            with suppress(IndexError, TypeError, ValueError):  # no such argument, or no shape
                if not any(c.raises or difference(result(c), c.expected, key.tolerance) for c in group.cases):
                    yield f"always returning {description} passes “{group.title}”. Add a case that it fails."
                    break


def _guess_for(part: Part) -> str:
    shape = np.shape(part.expected) if isinstance(part.expected, np.ndarray) and part.kind == "value" else ()
    for value in [*_VALUES, *([np.zeros(shape)] if shape else [])]:
        names = {name: copy.deepcopy(value) for name in part.names}
        # A property that cannot cope with a guess has not passed it.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            if mark_question(QuestionKey("guess", [part]), Student(in_process(names))).passed:
                numeric_zero_or_one = isinstance(value, bool) and not isinstance(part.expected, bool)
                return f"`{show(int(value) if numeric_zero_or_one else value)}`"
    return ""
