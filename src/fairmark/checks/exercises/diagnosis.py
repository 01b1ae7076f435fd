"""Naming a mistake by its behaviour, and only when the match is sure.

An answer earns a mistake's name if it goes wrong on exactly the cases where the mistake does, and in
the same way. Failing that, it may hold several mistakes, or one beside an unknown fault. Then a name
needs the same wrong result on every case that the mistake gets wrong, or throughout one group.

An exception or a NaN is weak evidence, as many faults give one. It counts only if the answer is right
somewhere, and if no failure is left unexplained.
"""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..examples.case import Case, Trial
from ..observe.outcome import Outcome
from ..values.compare import difference, fingerprint, has_nan
from ..values.tolerance import Tolerance
from .key import FunctionKey, Mistake


@dataclass
class _Suspect:
    mistake: Mistake
    explains: set[int]  # the failed trials that went wrong as the mistake does
    complete: bool  # it explains every failure that the mistake would cause
    weak: bool  # its only evidence is exceptions and NaNs


def diagnose(key: FunctionKey, trials: list[Trial]) -> list[Mistake]:
    failed = {i for i, trial in enumerate(trials) if trial.fault}
    suspects = [
        suspect
        for position in range(len(key.mistakes))
        if (suspect := _suspect(key, position, trials)) and not (suspect.weak and len(failed) == len(trials))
    ]
    # A mistake that accounts for everything by itself rules the others out.
    suspects = [s for s in suspects if s.complete and s.explains == failed] or suspects
    named: list[_Suspect] = []
    explained: set[int] = set()
    for suspect in sorted(suspects, key=lambda s: (len(s.explains), s.complete), reverse=True):
        alike = [s for s in suspects if (s.explains, s.complete) == (suspect.explains, suspect.complete)]
        if len({s.mistake.id for s in alike}) == 1 and suspect.explains - explained:
            named.append(suspect)
            explained |= suspect.explains
    return list({s.mistake.id: s.mistake for s in named[::-1] if not s.weak or explained == failed}.values())


def shows_mistake(key: FunctionKey, mistake: Mistake, trial: Trial) -> bool:
    """Whether a failure is one that this mistake would cause, and so a fair example of it."""
    if any(mistake is varying.mistake for varying in key.families):
        return True  # such a mistake is named only when it explains every failure
    for position in (position for position, each in enumerate(key.mistakes) if each == mistake):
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
    predicted = {i: t.case.mistaken[position] for i, t in enumerate(trials) if position in t.case.mistaken}
    explains = {
        i
        for i, outcome in predicted.items()
        if trials[i].fault and _alike(trials[i].outcome, outcome, key.tolerance)
    }
    if not explains:
        return None
    strong = {i for i in explains if not predicted[i].raised and not has_nan(predicted[i].value)}
    complete = explains == set(predicted)

    def fits(group: int) -> bool:
        members = {i for i, trial in enumerate(trials) if trial.group == group}
        wrong = {i for i in members if trials[i].fault or i in predicted}
        return wrong <= explains and len(wrong & strong) >= 2

    if complete or any(map(fits, range(len(key.groups)))):
        return _Suspect(key.mistakes[position], explains, complete, not strong)
    return None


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
    return label([outcome and (outcome.raised or fingerprint(outcome.value)) for outcome in outcomes])


def label(summary: object) -> str:
    return hashlib.sha256(repr(summary).encode()).hexdigest()[:12]
