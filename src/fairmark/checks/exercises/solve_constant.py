"""Recognising a mistake that involves a number of the student's own choosing, such as a typed-in rate.

The number is solved for on one failing case. The mistake is named if that number then explains every case.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from ..examples.case import Case, Trial
from ..values.compare import difference, flat_numbers
from .key import FunctionKey, Mistake, MistakeWithConstant

_GRID = 25  # points between the bounds
_HALVINGS = 36
_ROOTS_TRIED = 3


def diagnose_constants(key: FunctionKey, trials: list[Trial]) -> list[Mistake]:
    failures = [trial for trial in trials if trial.fault]
    if len(failures) < 2:  # one is used up in solving for the number
        return []
    if any(trial.outcome.raised for trial in failures):
        return []
    with np.errstate(all="ignore"):
        named = {
            varying.mistake.id: varying.mistake for varying in key.families if _fits(key, varying, trials)
        }
    return list(named.values()) if len(named) == 1 else []


def _fits(key: FunctionKey, varying: MistakeWithConstant, trials: list[Trial]) -> bool:
    first = next(trial for trial in trials if trial.fault)
    try:
        for constant in islice(_constants_for(first, varying), _ROOTS_TRIED):
            if _explains_all(key, varying, constant, trials):
                return True
    except Exception:  # the answer has another shape, or the mistake cannot run with such a number
        pass
    return False


def _constants_for(trial: Trial, varying: MistakeWithConstant) -> Iterator[float]:
    """Those with which the mistake gives the student's number, where that is furthest from the right one."""
    given = flat_numbers(trial.outcome.value)
    worst = np.argmax(np.abs(given - flat_numbers(trial.case.expected)))

    def residual(constant: float) -> float:
        mistaken = flat_numbers(_result(varying, constant, trial.case))
        return mistaken[worst] - given[worst]

    return _roots(residual, varying)


def _explains_all(
    key: FunctionKey, varying: MistakeWithConstant, constant: float, trials: list[Trial]
) -> bool:
    for trial in trials:
        if trial.outcome.raised:
            continue
        if difference(trial.outcome.value, _result(varying, constant, trial.case), key.tolerance):
            return False
    return True


def _result(varying: MistakeWithConstant, constant: float, case: Case) -> Any:
    return varying.function(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs), constant=constant)


def _roots(residual: Callable[[float], float], varying: MistakeWithConstant) -> Iterator[float]:
    """Where the residual changes sign between the bounds: found on a coarse grid, then by halving."""
    grid = [(point, residual(point) > 0) for point in np.geomspace(varying.low, varying.high, _GRID)]
    for (low, is_positive_at_low), (high, is_positive_at_high) in pairwise(grid):
        if is_positive_at_low == is_positive_at_high:
            continue
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_positive = residual(middle) > 0
            if is_positive == is_positive_at_low:
                low = middle
            else:
                high = middle
        yield float(low)
