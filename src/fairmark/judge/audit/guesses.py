"""Finding the checks that a student could pass without doing the work.

Whatever earns points together, be it a group of an exercise's cases or some of a judged cell's comparisons,
is reduced to a list of `_Expected`. `_guess_that_passes` then tries the same lazy answers on any such list.
"""

from __future__ import annotations

import copy
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from fairmark.checks.cells.key import CellKey, Comparison
from fairmark.checks.exercises.key import FunctionKey, Part, QuestionKey
from fairmark.checks.exercises.mark_question import mark_question
from fairmark.checks.remote.responder import in_process
from fairmark.checks.remote.student import Student
from fairmark.checks.values.compare import difference, numeric
from fairmark.checks.values.show import show
from fairmark.checks.values.tolerance import Tolerance

_OBVIOUS: list[Any] = [None, 0, 1, True, False, "", []]
# A property asks for an example, such as a sample with some trait.
_OBVIOUS_EXAMPLES: list[Any] = [[0], [0, 0, 0], [1, 1, 1], [0.1, 0.1, 0.1], [1, 2, 3]]
_MOST_COPIED = 50  # public values that are tried as guesses, and comparisons that they are tried on

_TOO_FEW = "Add a comparison that it would fail."
_TOO_SMALL = "The right value is nearer to 0 than `atol`. If it is more than rounding error, pass `atol=0`."
_REMEDIES = {
    "value": "Ask for another value, or add guessable=True.",
    "formula": "Ask for another formula.",
    "property": "Make the property stricter.",
}


class _Expected(NamedTuple):
    value: Any
    tolerance: Tolerance
    raises: str
    args: tuple[Any, ...] | None  # of the call that should give the value. None if it comes from no call


def _guess_that_passes(wanted: list[_Expected]) -> str:
    """What the lazy answer always gives, in words. Empty if none passes."""
    if any(expected.raises for expected in wanted):
        return ""
    for description, guessed in _lazy_answers(wanted):
        pairs = zip(guessed, wanted, strict=True)
        if not any(difference(guess, expected.value, expected.tolerance) for guess, expected in pairs):
            return description
    return ""


def _lazy_answers(wanted: list[_Expected]) -> Iterator[tuple[str, list[Any]]]:
    """Each in words, and what it gives for each of the expected values."""
    first = wanted[0].value
    for guess in _obvious_for(first):
        yield f"`{show(guess)}`", [guess] * len(wanted)

    arrays = [numeric(expected.value) for expected in wanted]
    if all(array is not None for array in arrays):
        yield "zeros of the right shape", [np.zeros_like(array) for array in arrays]

    first_arguments = [expected.args[0] for expected in wanted if expected.args]
    if len(first_arguments) == len(wanted):
        yield "its first argument", first_arguments
    if len(wanted) > 1 and all(expected.args is not None for expected in wanted):
        yield f"`{show(first)}`", [first] * len(wanted)


def _obvious_for(value: Any) -> list[Any]:
    """0 would pass for False, but False is what the author should be told of."""
    if isinstance(value, bool | np.bool_):
        return [value, *_OBVIOUS]
    return _OBVIOUS


# Exercises and questions.


def guesses_at_exercise(key: FunctionKey | QuestionKey) -> Iterator[str]:
    """A sentence for each scored group or part that a guess passes."""
    if isinstance(key, QuestionKey):
        for part in key.parts:
            if guess := _guess_at_part(part):
                yield f"a guess of {guess} passes {part.title}. {_REMEDIES[part.kind]}"
        return
    for group in key.groups:
        wanted = [_Expected(case.expected, key.tolerance, case.raises, case.args) for case in group.cases]
        if group.points and wanted and (guess := _guess_that_passes(wanted)):
            yield f"always returning {guess} passes “{group.title}”. Add a case that it fails."


def _guess_at_part(part: Part) -> str:
    if not part.points or part.guessable or part.kind == "choice":
        return ""
    guesses = [*_obvious_for(part.expected), *_OBVIOUS_EXAMPLES]
    if part.kind == "value" and isinstance(part.expected, np.ndarray):
        guesses.append(np.zeros(part.expected.shape))
    for guess in guesses:
        if guess is not None and _part_passes(part, guess):  # None is a blank, not an answer
            return f"`{show(guess)}`"
    return ""


def _part_passes(part: Part, guess: Any) -> bool:
    """A formula or a property has no one value to compare with, so the guess is really marked."""
    names = {name: copy.deepcopy(guess) for name in part.names}
    # A property that cannot cope with a guess has not passed it.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return mark_question(QuestionKey("guess", [part]), Student(in_process(names))).passed
    return False


# Judged cells.


def guesses_at_cell(key: CellKey) -> Iterator[str]:
    """A sentence for each part of the cell's points that a single guess would earn."""
    if not key.points:
        return
    parts: dict[str, list[Comparison]] = defaultdict(list)
    for comparison in key.comparisons:
        parts[comparison.site if comparison.points else ""].append(comparison)
    if len(parts) > 1:
        parts.pop("", None)  # those without points of their own earn nothing by themselves

    for part in parts.values():
        if guess := _guess_at_comparisons(key, part):
            advice = _TOO_SMALL if any(map(_is_lost_in_tolerance, part)) else _TOO_FEW
            yield f"A guess passes {_lines_of(part)}: {guess}. {advice}"


def _guess_at_comparisons(key: CellKey, part: list[Comparison]) -> str:
    calls = [call.case for call in key.calls if call.compared and call.tree]
    has_a_call_each = len(calls) == len(part) == len(key.comparisons)
    wanted = []
    for position, comparison in enumerate(part):
        args = calls[position].args if has_a_call_each else None
        wanted.append(_Expected(comparison.value, comparison.tolerance, comparison.raises, args))
    if guess := _guess_that_passes(wanted):
        return f"always {guess}"

    public = [comparison.value for comparison in key.comparisons if not comparison.hidden]
    if all(_is_among(public[:_MOST_COPIED], comparison) for comparison in part[:_MOST_COPIED]):
        return "copying the right value from the self-check, which shows what a public line expects"
    return ""


def _is_among(values: list[Any], comparison: Comparison) -> bool:
    return any(not difference(value, comparison.value, comparison.tolerance) for value in values)


def _is_lost_in_tolerance(comparison: Comparison) -> bool:
    array = numeric(comparison.value)
    if array is None or not array.any():
        return False
    return not difference(array * 0, array, comparison.tolerance)


def _lines_of(part: list[Comparison]) -> str:
    lines = sorted({comparison.line for comparison in part})
    noun = "line" if len(lines) == 1 else "lines"
    return f"{noun} {', '.join(map(str, lines))}"
