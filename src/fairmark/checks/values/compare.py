"""Whether an answer equals the expected value, in any of the forms that a fair marker accepts.

The handler of the expected value decides. This module holds what the handlers share.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .fault import Fault, Problem
from .kind import kind_of
from .show import show
from .tolerance import Tolerance

if TYPE_CHECKING:
    import numpy as np

LARGEST_EXACT = 2**53  # above this, a float cannot hold every whole number


def difference(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """The first of type, shape and value in which the two differ. None if they agree."""
    expected = kind_of(expected).normalise(expected)
    if tolerance.exact_type and got is not None and _exact_type(got) != _exact_type(expected):
        return Fault(Problem.EXACT_TYPE, got, expected)
    return kind_of(expected).differs(got, expected, tolerance)


def _exact_type(value: Any) -> tuple[str, bool]:
    """By name, as a record's class is made anew in each process. NumPy's `bool` is not Python's."""
    cls = type(value)
    return cls.__name__, cls.__module__ == "numpy"


def numeric(value: Any) -> np.ndarray | None:
    """The value as an array, if it is a number or a regular nest of numbers."""
    return kind_of(value).numbers(value)


def items_of(value: Any) -> Sequence[Any] | None:
    """The value's items in order, if it can take the place of a list."""
    return kind_of(value).items(value)


def has_nan(value: Any) -> bool:
    array = numeric(value)
    if array is not None:
        return bool((array != array).any())
    return any(map(has_nan, kind_of(value).parts(value)))


def flat_numbers(value: Any) -> np.ndarray:
    """Every number in the value, in one row. ValueError if it holds anything else."""
    import numpy as np

    array = numeric(value)
    if array is not None:
        return array.ravel().real.astype(float)
    return np.concatenate([flat_numbers(part) for part in kind_of(value).parts(value)])


def fingerprint(value: Any) -> Any:
    """A small summary of a value, whose `repr` is usually equal for values that agree."""
    return kind_of(value).fingerprint(value)


def close(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance, whole: bool = False) -> np.ndarray:
    """Which numbers agree. `whole` says that the wanted ones are whole, though they are held as floats."""
    import numpy as np

    if wanted.dtype.kind in "biu":
        if given.dtype.kind in "biu" and tolerance.atol < 1:
            return np.asarray(given == wanted)
        whole = True
    # A whole number is exact: a relative tolerance would pass a large count that is off by one.
    rtol = 0 if whole else tolerance.rtol
    wide = np.result_type(given, wanted, np.float64)
    with np.errstate(all="ignore"):
        near = np.isclose(given.astype(wide), wanted.astype(wide), rtol, tolerance.atol, equal_nan=True)
    if wanted.dtype.kind in "iu" and tolerance.atol < 1:
        large = abs(wanted) > LARGEST_EXACT
        if large.any():
            # A float has lost the last digits of so large a number. Python's own `==` sees that.
            near &= ~large | (given.astype(object) == wanted.astype(object))
    return np.asarray(near)


def unmatched(
    got: Iterable[Any], expected: Iterable[Any], tolerance: Tolerance
) -> tuple[list[Any], list[Any]]:
    """Pair off items that agree, in any order. Gives two lists: an extra item, and a missing one."""
    ordered = replace(tolerance, order=True)
    alike: dict[str, list[Any]] = defaultdict(list)
    for item in got:
        alike[_pairing_key(item)].append(item)
    waiting = []
    for item in expected:
        candidates = alike[_pairing_key(item)]
        if candidates and not difference(candidates[-1], item, ordered):
            candidates.pop()
        else:
            waiting.append(item)
    # What is left agrees only within the tolerance, if at all. Sorted, partners lie near each other.
    spare = sorted((item for items in alike.values() for item in items), key=_sorting_key)
    for item in sorted(waiting, key=_sorting_key, reverse=True):
        for position in reversed(range(len(spare))):
            if not difference(spare[position], item, ordered):
                del spare[position]
                break
        else:
            return [], [item]
    return spare[:1], []


def _pairing_key(value: Any) -> str:
    return repr(value) if type(value) in (str, float, bool) else show(value)


def _sorting_key(value: Any) -> tuple[Any, ...]:
    """Numbers come first, then whatever else has no items, and then sequences."""
    items = items_of(value)
    if items is not None:
        return 2, [_sorting_key(item) for item in items[:64]]
    array = numeric(value)
    if array is not None:
        return 0, array.real.ravel()[:64].tolist()
    return 1, repr(fingerprint(value))
