"""Marking an answer more than once, with stand-ins for the earlier answers that it uses.

The judge and the self-check both do this to find out whose fault a failure is, in the same words.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..examples.case import Trial
from ..observe.outcome import Stopped
from ..remote.student import Student
from ..values.show import quoted
from . import side_conditions
from .key import FunctionKey, QuestionKey
from .mark_function import explain_function, mark_function
from .mark_question import mark_question
from .verdict import Verdict

FLAT = "a flat array, of shape (n,)"
COLUMN = "a column, of shape (n, 1)"
ROW = "a row, of shape (1, n)"
NUMBER = "a single number"
_CONDITIONS = {
    side_conditions.LOOP: "loops over its input",
    side_conditions.LIBRARY_CALL: "has a library do the work",
    side_conditions.MUTATES_INPUT: "changes its argument",
}


@dataclass
class StandIns:
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    rerun: bool = False  # whether to run the answer's cell again once they are in place


@dataclass
class Marked:
    verdict: Verdict
    student: Student
    stand_ins: StandIns | None
    held: str = ""  # why a person must decide, if so


class OtherForm(NamedTuple):
    given: str  # the form of the student's result
    usual: str  # that of the reference's


class ExerciseMarker:
    """`connect` gives the student's names in a new copy of their process. One copy is open at a time."""

    def __init__(self, connect: Callable[[], Student]) -> None:
        self._connect = connect
        self._open: Student | None = None

    def __enter__(self) -> ExerciseMarker:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def fresh(self, stand_ins: StandIns | None = None) -> Student:
        self._close()
        student = self._connect()
        self._open = student
        if stand_ins:
            with suppress(Stopped):  # the next request meets the same fault, and reports it
                if stand_ins.values:
                    student.bind(stand_ins.values)
                student.stand_in(stand_ins.functions, rerun=stand_ins.rerun)
        return student

    def mark(self, key: FunctionKey | QuestionKey, stand_ins: StandIns | None = None) -> Marked:
        student = self.fresh(stand_ins)
        verdict = mark_function(key, student) if isinstance(key, FunctionKey) else mark_question(key, student)
        return Marked(verdict, student, stand_ins)

    def explain(self, key: FunctionKey | QuestionKey, attempt: Marked) -> None:
        if isinstance(key, FunctionKey):
            current = attempt.student if attempt.student is self._open else None
            explain_function(key, attempt.verdict, partial(self.fresh, attempt.stand_ins), current)

    def _close(self) -> None:
        student = self._open
        self._open = None
        if student:
            with suppress(Stopped):
                student.finish()


def form_of(value: Any) -> str:
    """Which of the accepted forms of a number or a vector this is. "" if it is neither, or cannot be told."""
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__}"
    if not isinstance(value, np.ndarray) or not value.ndim:
        return NUMBER if isinstance(value, int | float | np.number | np.ndarray) else ""
    if value.size == 1:
        return "an array that holds one number"
    if value.ndim == 2 and 1 in value.shape:
        return COLUMN if value.shape[1] == 1 else ROW
    return FLAT if value.ndim == 1 else ""


def other_forms(helper: Verdict) -> dict[int | None, OtherForm]:
    """Where a right answer's results take another form than the reference's.

    They go by position in a tuple of results, or under None for a single result.
    """
    forms: dict[int | None, OtherForm] = {}
    for trial in helper.trials:
        for position, (got, expected) in _paired_results(trial).items():
            given = form_of(got)
            usual = form_of(expected)
            if given and given != usual and usual in (FLAT, COLUMN, ROW, NUMBER):
                forms.setdefault(position, OtherForm(given, usual))
    return forms


def _paired_results(trial: Trial) -> dict[int | None, tuple[Any, Any]]:
    """Each of the student's results with the reference's, by position as in `other_forms`."""
    got = trial.outcome.value
    expected = trial.case.expected
    if isinstance(expected, tuple) and not trial.fault:
        return dict(enumerate(zip(got, expected, strict=False)))
    return {None: (got, expected)}


def clash(name: str, own: Verdict, helped: Verdict, helpers: dict[str, Verdict]) -> str:
    """Why an answer does worse with earlier answers that are right than with stand-ins for them."""
    lifted = _mistake_ids(own) - _mistake_ids(helped)
    causes = [
        f"Your {quoted(helpers, 'or')} {what}, and so `{name}` does too. That is not allowed here."
        for condition, what in _CONDITIONS.items()
        if condition in lifted
    ]
    has_failed = any(trial.fault for trial in own.trials)
    if has_failed or not causes:
        causes += _clashes_of_form(name, helpers)
    if causes:
        return " ".join(causes)
    return f"Your {quoted(helpers)} is right, but gives its result in a form that `{name}` does not count on."


def _mistake_ids(verdict: Verdict) -> set[str]:
    return {mistake.id for mistake in verdict.mistakes}


def _clashes_of_form(name: str, helpers: dict[str, Verdict]) -> list[str]:
    """For each helper that has results in another form, what to say of the first."""
    causes = []
    for helper, verdict in helpers.items():
        forms = other_forms(verdict)
        if not forms:
            continue
        position, form = next(iter(forms.items()))
        part = "its result" if position is None else f"part {position + 1} of its result"
        causes.append(
            f"Your `{helper}` gives {part} as {form.given}. "
            f"That is allowed, but `{name}` counts on {form.usual}."
        )
    return causes
