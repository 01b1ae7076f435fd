"""Marking a student's variables against a key. A public key has no answers, and checks only their form."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np

from ..examples.patterns import kind_of_result
from ..observe.outcome import Outcome, Stopped, Wrong
from ..remote.student import Student
from ..results import Check
from ..values.choices import chosen
from ..values.compare import OtherForm, difference, judge, numeric
from ..values.families import fits
from ..values.kind import NUMBER, TRUTH
from ..values.show import describe, show
from ..values.wording import form_sentences
from .diagnosis import behaviour
from .key import Mistake, Part, QuestionKey
from .verdict import NOT_ATTEMPTED, InOtherForm, Verdict

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


class _WrongForm(Wrong):
    """A fault that the self-check sees too."""


def as_array(value: Any, name: str) -> np.ndarray:
    """The student's value as an array of floats, for use in a property.

    Parameters
    ----------
    value
        What the student gave: a number, a list, an array or a column of a table.
    name
        The variable's name, for the message.

    Raises
    ------
    Wrong
        If the value holds anything but finite, real numbers. That fails the property, and says why.

    Example
    -------
    >>> as_array([1, 2], "sample")
    array([1., 2.])
    """
    array = numeric(value)
    if array is None or array.dtype.kind == "c" or not np.isfinite(array).all():
        raise Wrong(f"`{name}` should hold finite numbers and nothing else.")
    return array.astype(float)


# All that a public check of form may use, besides Python's built-ins: it also runs on the student's machine.
FORM_NAMES = {"np": np, "math": math, "Wrong": Wrong, "as_array": as_array}


def mark_question(key: QuestionKey, student: Student) -> Verdict:
    verdict = Verdict([Check(part.title, 0.0, part.points) for part in key.parts])
    blanks: list[str] = []
    unnamed: list[Outcome] = []
    in_other_form: list[tuple[Part, Check, OtherForm]] = []
    worked = False  # whether some part that cannot be guessed is right, or wrong in a known way
    for part, check in zip(key.parts, verdict.checks, strict=True):
        try:
            values = _read_values(part, student, verdict)
            empty = [name for name, value in values.items() if value is None]
            if empty:
                blanks += empty
                continue
            other_form = _MARKERS[part.kind](part, student, *values.values())
            if other_form:
                in_other_form.append((part, check, other_form))
            check.score = part.points
            worked |= not part.guessable
        except Wrong as wrong:
            _tell_of_wrong(part, wrong, verdict)
            if wrong.mistake:
                worked |= not part.guessable
            else:
                unnamed.append(Outcome(str(wrong)))
        except Stopped as stopped:
            verdict.details.append(f"The check of {part.title} was stopped: {stopped}")
            verdict.stopped = True
            verdict.fails_selfcheck = True
            verdict.where = stopped.where
            break
    if blanks:
        _tell_of_blanks(blanks, verdict)
    if not worked:
        _discount_guesses(key, verdict)
    if unnamed:
        verdict.behaviour = behaviour(unnamed)
    if in_other_form:
        verdict.other_form = InOtherForm([], [], verdict.score)
        for part, check, other_form in in_other_form:
            other_form.about = part.names[0] if len(key.parts) > 1 else ""
            verdict.other_form.found.append(other_form)
            verdict.other_form.lines += form_sentences(other_form, part.title, secret=True)
            verdict.other_form.refused -= check.score
    return verdict


def _read_values(part: Part, student: Student, verdict: Verdict) -> dict[str, Any]:
    """The part's variables. If one cannot be read, that is noted in the verdict, and the part is wrong."""
    outcomes = {name: student.read(name, as_data=part.kind == "value") for name in part.names}
    for name, outcome in outcomes.items():
        if outcome.raised:
            verdict.unknown_name = outcome.unknown_name
            verdict.incomplete = True
            reason = "is not defined" if outcome.unknown_name else f"is unusable: {outcome.text}"
            raise _WrongForm(f"`{name}` {reason}.")
    return {name: outcome.value for name, outcome in outcomes.items()}


def _tell_of_wrong(part: Part, wrong: Wrong, verdict: Verdict) -> None:
    if isinstance(wrong, _WrongForm) or part.kind == "formula":
        verdict.fails_selfcheck = True
    verdict.where = verdict.where or wrong.where
    if not wrong.mistake:
        verdict.details.append(str(wrong))
        return
    verdict.mistakes.append(Mistake(wrong.mistake, str(wrong)))
    if part.kind != "property":
        verdict.details.append(f"That is what {part.title} shows.")


def _tell_of_blanks(blanks: list[str], verdict: Verdict) -> None:
    verdict.incomplete = True
    verdict.fails_selfcheck = True
    names = ", ".join(f"`{name}`" for name in dict.fromkeys(blanks))
    if verdict.passed and not verdict.score:  # nothing else is wrong, and nothing is right
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, f"Not attempted: no answer in {names}."))
    else:
        verdict.details.append(f"No answer in {names}.")


def _discount_guesses(key: QuestionKey, verdict: Verdict) -> None:
    for part, check in zip(key.parts, verdict.checks, strict=True):
        if part.guessable and check.score:
            check.score = 0.0
            verdict.details.append(
                f"{part.title} could be a guess, so it counts only beside another right part."
            )


def _fail(part: Part, matches: list[bool], otherwise: str) -> Wrong:
    """`matches` says which of `part.mistaken` the answer equals. A mistake is named if no other fits."""
    named = {mistake.id: mistake for (mistake, _), match in zip(part.mistaken, matches, strict=True) if match}
    if len(named) != 1:
        return Wrong(otherwise)
    (mistake,) = named.values()
    return Wrong(mistake.message, mistake.id)


def _mark_value(part: Part, _: Student, value: Any) -> OtherForm | None:
    if part.family == TRUTH and isinstance(value, str):
        value = _YES_OR_NO.get(value.strip().casefold(), value)
    found = None if part.expected is None else judge(value, part.expected, part.tolerance)
    matches = [not difference(value, wrong, part.tolerance) for _, wrong in part.mistaken]
    if isinstance(found, OtherForm) and not any(matches):
        return found
    if not fits(value, part.family):
        raise _WrongForm(f"{part.title} is {describe(value)}, but should be {part.form}.")
    if found:
        # Not for one number, where "off by one" would give the answer away.
        single = part.family in (NUMBER, TRUTH)
        kind = "" if single else kind_of_result(value, part.expected, part.tolerance)
        raise _fail(part, matches, f"{part.title} is {show(value)}, which is not right. {kind}".strip())
    return None


def _mark_choice(part: Part, _: Student, value: Any) -> None:
    choice = chosen(show(value) if isinstance(value, int) else value, part.form)
    if not choice:
        options = ", ".join(map(repr, part.form))
        raise _WrongForm(f"{part.title} is {show(value)}, but the options are {options}.")
    if part.expected is not None and choice != chosen(part.expected, part.form):
        matches = [choice == chosen(wrong, part.form) for _, wrong in part.mistaken]
        raise _fail(part, matches, f"{part.title} is {show(value)}, which is not the right choice.")


def _mark_formula(part: Part, student: Student, _: Any) -> None:
    outcome = student.evaluate(part.names[0], part.form)
    if outcome.raised:
        raise Wrong(f"{part.title} cannot be evaluated: {outcome.text or outcome.raised}.")
    if difference(outcome.value, part.expected, part.tolerance):
        matches = [not difference(outcome.value, wrong, part.tolerance) for _, wrong in part.mistaken]
        sample = _sample_of_formula(part, student)
        raise _fail(part, matches, f"{part.title} is not equal to the right expression.{sample}")


def _sample_of_formula(part: Part, student: Student) -> str:
    """A sentence with its value at a rounded point, as the key's own points are scored and secret."""
    point = {symbol: round(value, 2) for symbol, value in part.form[0].items()}
    sample = numeric(student.evaluate(part.names[0], [point]).value)
    if sample is None or sample.size != 1:
        return ""
    where = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
    return f" At {where}, yours is {sample.item():.4g}."


def _mark_property(part: Part, _: Student, *values: Any) -> None:
    given = dict(zip(part.names, values, strict=True))
    for source in part.form or ():
        defined: dict[str, Any] = {}
        exec(source, dict(FORM_NAMES), defined)  # the instructor's code, never a student's
        (check,) = defined.values()
        try:
            check(*(given[name] for name in inspect.signature(check).parameters))
        except Wrong as wrong:
            raise _WrongForm(str(wrong), wrong.mistake) from None
    if part.check:
        part.check(*values)


_MARKERS: dict[str, Any] = {
    "value": _mark_value,
    "choice": _mark_choice,
    "formula": _mark_formula,
    "property": _mark_property,
}
