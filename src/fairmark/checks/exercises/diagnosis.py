"""Naming a mistake by its behaviour, and only when the match is sure.

An answer earns a mistake's name if it goes wrong on exactly the cases where the mistake does, and in
the same way. Failing that, it may hold several mistakes, or one beside an unknown fault. Then a name
needs the same wrong result on every case that the mistake gets wrong, or throughout one group. That can
be a coincidence of sizes, so a name that most results contradict must fit inputs of several sizes.

An exception or a NaN is weak evidence, as many faults give one. It counts only if the answer is right
somewhere, and if no failure is left unexplained.

Each mistake that passes those tests is a `_Suspect`, with the set of failed trials that it `explains`.
Suspects are taken from the one that explains most. Each is named if it explains something new, and no other
mistake fits in just the same way.
"""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..examples.case import Case, Trial
from ..observe.outcome import Outcome
from ..values.compare import difference, fingerprint, has_nan
from ..values.tolerance import Tolerance
from .key import FunctionKey, Mistake

_LEAST_STRONG_IN_GROUP = 2  # wrong results, other than exceptions and NaNs, for one group to be evidence
_LEAST_SIZES = 3


@dataclass
class _Suspect:
    mistake: Mistake
    explains: set[int]  # the failed trials that went wrong as the mistake does
    complete: bool  # it explains every failure that the mistake would cause
    weak: bool  # its only evidence is exceptions and NaNs


def diagnose(key: FunctionKey, trials: list[Trial]) -> list[Mistake]:
    failed = {number for number, trial in enumerate(trials) if trial.fault}
    is_right_somewhere = len(failed) < len(trials)
    suspects = []
    for position in range(len(key.mistakes)):
        suspect = _suspect(key, position, trials)
        if suspect is None:
            continue
        if is_right_somewhere or not suspect.weak:
            suspects.append(suspect)
    # A mistake that accounts for everything by itself rules the others out.
    sufficient = [suspect for suspect in suspects if _accounts_for(suspect, failed)]
    if sufficient:
        suspects = sufficient

    named: list[_Suspect] = []
    explained: set[int] = set()
    for suspect in sorted(suspects, key=_strength, reverse=True):
        if suspect.explains - explained and not _has_rival(suspect, suspects):
            named.append(suspect)
            explained |= suspect.explains

    mistakes = {}
    for suspect in reversed(named):
        if not suspect.weak or explained == failed:
            mistakes[suspect.mistake.id] = suspect.mistake
    return list(mistakes.values())


def _accounts_for(suspect: _Suspect, failed: set[int]) -> bool:
    return suspect.complete and suspect.explains == failed


def _strength(suspect: _Suspect) -> tuple[int, bool]:
    return len(suspect.explains), suspect.complete


def _has_rival(suspect: _Suspect, suspects: list[_Suspect]) -> bool:
    """Whether another mistake fits in just the same way, so that the two cannot be told apart."""
    for other in suspects:
        fits_alike = other.explains == suspect.explains and other.complete == suspect.complete
        if fits_alike and other.mistake.id != suspect.mistake.id:
            return True
    return False


def shows_mistake(key: FunctionKey, mistake: Mistake, trial: Trial) -> bool:
    """Whether a failure is one that this mistake would cause, and so a fair example of it."""
    if any(mistake is varying.mistake for varying in key.families):
        return True  # such a mistake is named only when it explains every failure
    for position, variant in enumerate(key.mistakes):
        if variant != mistake:
            continue
        mistaken = trial.case.mistaken.get(position)
        if key.wrong and not trial.case.foreseen:
            mistaken = outcome_of(key.wrong[position], trial.case)
        if mistaken and _alike(trial.outcome, mistaken, key.tolerance):
            return True
    return False


def outcome_of(function: Callable[..., Any], case: Case) -> Outcome:
    """What one of the instructor's own functions does with a case."""
    try:
        with np.errstate(all="ignore"):
            return Outcome(function(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs)))
    except Exception as error:
        return Outcome(raised=type(error).__name__)


def _suspect(key: FunctionKey, position: int, trials: list[Trial]) -> _Suspect | None:
    """The mistake at this position in the key, if the trials give evidence of it."""
    predicted: set[int] = set()  # the trials that the mistake gets wrong
    explains: set[int] = set()
    strong: set[int] = set()  # those that it explains by something other than an exception or a NaN
    contradicted = 0  # results that are plain to see, and not the mistake's
    for number, trial in enumerate(trials):
        if position not in trial.case.mistaken:
            continue
        predicted.add(number)
        mistaken = trial.case.mistaken[position]
        if trial.fault and _alike(trial.outcome, mistaken, key.tolerance):
            explains.add(number)
            if not mistaken.raised and not has_nan(mistaken.value):
                strong.add(number)
        elif not trial.outcome.raised and not has_nan(trial.outcome.value):
            contradicted += 1
    if not explains:
        return None
    sizes = {_sizes(trials[number].case) for number in explains}
    if len(sizes) < _LEAST_SIZES and contradicted > len(explains):
        return None

    def fits(group: int) -> bool:
        members = {number for number, trial in enumerate(trials) if trial.group == group}
        failed = {number for number in members if trials[number].fault}
        wrong = failed | (members & predicted)
        return wrong <= explains and len(wrong & strong) >= _LEAST_STRONG_IN_GROUP

    complete = explains == predicted
    if complete or any(map(fits, range(len(key.groups)))):
        return _Suspect(key.mistakes[position], explains, complete, weak=not strong)
    return None


def _sizes(case: Case) -> tuple[Any, ...]:
    arguments = (*case.args, *case.kwargs.values())
    return tuple(getattr(value, "shape", len(value)) for value in arguments if _has_size(value))


def _has_size(value: Any) -> bool:
    return isinstance(value, Sized) and getattr(value, "ndim", 1) > 0


def _alike(got: Outcome, mistaken: Outcome, tolerance: Tolerance) -> bool:
    if got.raised or mistaken.raised:
        return got.raised == mistaken.raised
    if mistaken.text:
        return summarised(got).text == mistaken.text
    if has_nan(mistaken.value):
        return has_nan(got.value)  # where the NaNs land depends on how the line is written
    return not difference(got.value, mistaken.value, tolerance)


def summarised(outcome: Outcome) -> Outcome:
    """A result that is too large to release, with a short label in its place."""
    return outcome if outcome.raised else Outcome(text=label(fingerprint(outcome.value)))


def behaviour(outcomes: Iterable[Outcome | None]) -> str:
    """A short label, equal for answers that give the same results. None stands for a right result."""
    return label([_gist(outcome) for outcome in outcomes])


def _gist(outcome: Outcome | None) -> object:
    if outcome is None:
        return None
    return outcome.raised or fingerprint(outcome.value)


def label(summary: object) -> str:
    return hashlib.sha256(repr(summary).encode()).hexdigest()[:12]
