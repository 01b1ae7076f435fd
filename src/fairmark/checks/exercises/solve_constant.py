"""Recognising a mistake that involves a number of the student's own choosing, such as a typed-in rate.

The number is solved for on one failing case. The mistake is named if that number then explains every case.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from ..examples.case import Case, Trial
from ..values.compare import difference, flat_numbers
from .key import FunctionKey, Mistake, MistakeWithConstant

_GRID = 25
_HALVINGS = 36
_ROOTS_TRIED = 3


def diagnose_constants(key: FunctionKey, trials: list[Trial]) -> list[Mistake]:
    failures = [trial for trial in trials if trial.fault]
    if len(failures) < 2 or any(trial.outcome.raised for trial in failures):
        return []
    with np.errstate(all="ignore"):
        named = {
            varying.mistake.id: varying.mistake for varying in key.families if _fits(key, varying, trials)
        }
    return list(named.values()) if len(named) == 1 else []


def _fits(key: FunctionKey, varying: MistakeWithConstant, trials: list[Trial]) -> bool:
    first = next(trial for trial in trials if trial.fault)
    try:
        given = flat_numbers(first.outcome.value)
        worst = np.argmax(np.abs(given - flat_numbers(first.case.expected)))
        roots = _roots(lambda c: flat_numbers(_result(varying, c, first.case))[worst] - given[worst], varying)
        for constant in islice(roots, _ROOTS_TRIED):
            result = partial(_result, varying, constant)
            answered = (trial for trial in trials if not trial.outcome.raised)
            if not any(difference(t.outcome.value, result(t.case), key.tolerance) for t in answered):
                return True
    except Exception:  # the answer has another shape, or the mistake cannot run with such a number
        pass
    return False


def _result(varying: MistakeWithConstant, constant: float, case: Case) -> Any:
    return varying.function(*copy.deepcopy(case.args), **copy.deepcopy(case.kwargs), constant=constant)


def _roots(residual: Callable[[float], float], varying: MistakeWithConstant) -> Iterator[float]:
    """Where the residual changes sign between the bounds: found on a coarse grid, then by halving."""
    grid = [(point, residual(point) > 0) for point in np.geomspace(varying.low, varying.high, _GRID)]
    for (low, positive), (high, other) in pairwise(grid):
        if positive != other:
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                low, high = (middle, high) if (residual(middle) > 0) == positive else (low, middle)
            yield float(low)
