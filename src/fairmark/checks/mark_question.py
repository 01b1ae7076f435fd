"""Marking a student's variables against a key. A public key has no answers, and checks only their form."""

from __future__ import annotations

from typing import Any

from .compare import chosen, difference, numeric
from .diagnosis import behaviour
from .key import Mistake, Part, QuestionKey
from .proxy import Outcome, Stopped, Student, Wrong
from .results import Check
from .show import describe, show
from .verdict import NOT_ATTEMPTED, Verdict

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


def mark_question(key: QuestionKey, student: Student) -> Verdict:
    verdict = Verdict([Check(part.title, 0.0, part.points) for part in key.parts])
    blanks: list[str] = []
    unnamed: list[Outcome] = []
    for part, check in zip(key.parts, verdict.checks, strict=True):
        try:
            found = {name: student.read(name, as_data=part.kind == "value") for name in part.names}
            if missing := next((name for name in found if found[name].raised), ""):
                verdict.unknown_name = found[missing].unknown_name
                reason = "is not defined" if verdict.unknown_name else f"is unusable: {found[missing].text}"
                raise Wrong(f"`{missing}` {reason}.")
            if empty := [name for name in found if found[name].value is None]:
                blanks += empty
                continue
            _MARKERS[part.kind](part, student, *(outcome.value for outcome in found.values()))
            check.score = part.points
        except Wrong as wrong:
            if wrong.mistake:
                verdict.mistakes.append(Mistake(wrong.mistake, str(wrong)))
                if part.kind != "property":
                    verdict.details.append(f"That is what {part.title} shows.")
            else:
                verdict.details.append(str(wrong))
                unnamed.append(Outcome(str(wrong)))
        except Stopped as stopped:
            verdict.details.append(f"The check of {part.title} was stopped: {stopped}")
            break
    if blanks:
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(blanks))
        if verdict.passed and not verdict.score:
            verdict.mistakes.append(Mistake(NOT_ATTEMPTED, f"Not attempted: no answer in {names}."))
        else:
            verdict.details.append(f"No answer in {names}.")
    verdict.behaviour = behaviour(unnamed) if unnamed else ""
    return verdict


def _fail(part: Part, matches: list[bool], otherwise: str) -> Wrong:
    named = {mistake.id: mistake for (mistake, _), match in zip(part.mistaken, matches, strict=True) if match}
    if len(named) != 1:
        return Wrong(otherwise)
    (mistake,) = named.values()
    return Wrong(mistake.message, mistake.id)


def _mark_value(part: Part, _: Student, value: Any) -> None:
    if part.form == describe(True):
        value = _YES_OR_NO.get(value.strip().casefold(), value) if isinstance(value, str) else value
    if not _has_form(value, part.form):
        raise Wrong(f"{part.title} is {describe(value)}, but should be {part.form}.")
    if part.expected is not None and difference(value, part.expected, part.tolerance):
        matches = [not difference(value, wrong, part.tolerance) for _, wrong in part.mistaken]
        raise _fail(part, matches, f"{part.title} is {show(value)}, which is not right.")


def _has_form(value: Any, form: str) -> bool:
    array = numeric(value)
    if form == describe(True):
        return array is not None and array.size == 1 and array.item() in (0, 1)
    if form == describe(0):
        return array is not None and array.size == 1
    return isinstance(value, str) == (form == describe(""))


def _mark_choice(part: Part, _: Student, value: Any) -> None:
    choice = chosen(show(value) if isinstance(value, int) else value)
    if not choice or not choice <= chosen(part.form):
        options = ", ".join(map(repr, part.form))
        raise Wrong(f"{part.title} is {show(value)}, but the options are {options}.")
    if part.expected is not None and choice != chosen(part.expected):
        matches = [choice == chosen(wrong) for _, wrong in part.mistaken]
        raise _fail(part, matches, f"{part.title} is {show(value)}, which is not the right choice.")


def _mark_formula(part: Part, student: Student, _: Any) -> None:
    outcome = student.evaluate(part.names[0], part.form)
    if outcome.raised:
        raise Wrong(f"{part.title} cannot be evaluated: {outcome.text or outcome.raised}.")
    if difference(outcome.value, part.expected, part.tolerance):
        matches = [not difference(outcome.value, wrong, part.tolerance) for _, wrong in part.mistaken]
        # A round point of its own, since the key's points are scored.
        point = {symbol: round(value, 2) for symbol, value in part.form[0].items()}
        sample = numeric(student.evaluate(part.names[0], [point]).value)
        where = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
        gives = (
            f" At {where}, yours is {sample.item():.4g}." if sample is not None and sample.size == 1 else ""
        )
        raise _fail(part, matches, f"{part.title} is not equal to the right expression.{gives}")


def _mark_property(part: Part, _: Student, *values: Any) -> None:
    if part.check:
        part.check(*values)


_MARKERS: dict[str, Any] = {
    "value": _mark_value,
    "choice": _mark_choice,
    "formula": _mark_formula,
    "property": _mark_property,
}
