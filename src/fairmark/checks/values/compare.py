"""Whether an answer equals the expected value, in any of the forms that a fair marker accepts.

The handler of the expected value decides. This module holds what the handlers share.

There are three verdicts. `difference` finds whatever is not the same. If there is something, `judge` compares
again with leeway, so that each handler lets differences of form pass. An answer that agrees then is in
another form, and one that still does not is different.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .choices import choice_fault
from .closeness import NEGLIGIBLE, largest
from .fault import Fault, Problem
from .forms import Form, Leeway
from .kind import NOT_DATA, kind_of
from .show import show
from .tolerance import Tolerance

if TYPE_CHECKING:
    import numpy as np

_WRITTEN_NUMBER = re.compile(r"[^\w.-]{0,3}(-?\d[\d,]{0,30}(?:\.\d{1,30})?)\D{0,12}")  # with a sign or a unit


@dataclass
class OtherForm:
    """The right values in another form. `faults` has what differs, for each of the forms that it takes."""

    got: Any
    expected: Any
    faults: dict[Form, Fault]
    about: str = ""  # which answer it is, where a test compares several, as each may have asked otherwise


def judge(got: Any, expected: Any, tolerance: Tolerance) -> Fault | OtherForm | None:
    """None if they are the same, and a fault if a value is wrong or missing."""
    strict = difference(got, expected, tolerance)
    if strict is None:
        return None
    leeway = Leeway(tolerance.undecided)
    if fault := difference(got, expected, replace(tolerance, leeway=leeway)):
        return (
            OtherForm(got, expected, {Form.AS_TEXT: strict})
            if _is_as_text(got, expected, tolerance)
            else fault
        )

    # Some were met only while trying out pairs that did not belong together.
    needed = set(leeway.used)
    faults = {}
    for form in sorted(leeway.used, key=str):
        fewer = needed - {form}
        without = difference(got, expected, replace(tolerance, leeway=Leeway(fewer))) if fewer else strict
        if without:
            faults[form] = without
        else:
            needed = fewer
    return OtherForm(got, expected, faults) if faults else strict


def difference(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """The first of type, shape and value in which the two differ. None if they agree."""
    if tolerance.options:
        return choice_fault(got, expected, tolerance)
    expected = kind_of(expected).normalise(expected)
    if tolerance.exact_type and got is not None and _exact_type(got) != _exact_type(expected):
        return Fault(Problem.EXACT_TYPE, got, expected)
    kind = kind_of(expected)
    fault = kind.differs(got, expected, tolerance)
    if fault and fault.problem is Problem.TYPE and tolerance.may_excuse(Form.LAYOUT):
        for repacked in kind.repacked(got, expected):
            if not kind.differs(repacked, expected, tolerance) and tolerance.excuses(Form.LAYOUT):
                return None
    if fault and fault.place and not tolerance.beside and _is_tiny(fault.expected):
        beside = _largest_in(expected)  # which may show that it is only noise
        if beside:
            return difference(got, expected, replace(tolerance, beside=beside))
    return fault


def _is_as_text(got: Any, expected: Any, tolerance: Tolerance) -> bool:
    """Whether it is a float written out, such as "$1,200.50". Text for an integer is a forgotten `int`."""
    if not (isinstance(got, str) and isinstance(expected, float) and Form.AS_TEXT in tolerance.undecided):
        return False
    written = _WRITTEN_NUMBER.fullmatch(got)
    if not written:
        return False
    number = float(written[1].replace(",", ""))
    return not isinstance(judge(number, expected, tolerance), Fault)


def _is_tiny(value: Any) -> bool:
    return isinstance(value, float) and abs(value) < NEGLIGIBLE


def _largest_in(value: Any) -> float:
    array = numeric(value)
    if array is not None:
        return largest(array)
    return max(map(_largest_in, kind_of(value).parts(value)), default=0.0)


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


def only_cell(value: Any) -> Iterator[Any]:
    """What a library's array, series or table holds, if that is one value. For `Kind.repacked`."""
    shape = getattr(value, "shape", None) if kind_of(value) is not NOT_DATA else None
    if shape == (1,):
        yield from items_of(value) or ()
    elif shape == (1, 1):
        (column,) = kind_of(value).parts(value)
        yield from items_of(column) or ()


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
