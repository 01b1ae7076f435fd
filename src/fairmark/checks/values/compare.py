"""Whether an answer equals the expected value, in any of the forms that a fair marker accepts.

The handler of the expected value decides. This module holds what the handlers share.

There are three verdicts. `difference` finds whatever is not the same. If there is something, `judge` compares
again with leeway, so that each handler lets differences of form pass. An answer that agrees then is in
another form, and one that still does not is different. With leeway, a handler may also offer other readings
of the two values, such as the number that some text spells. Those have leeway too, so forms combine.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .choices import choice_fault
from .closeness import NEGLIGIBLE, keeps_enough, largest, places_of
from .fault import Fault, Problem
from .forms import OF_MEANING, Form, Leeway, OtherReading
from .kind import kind_of
from .show import describe, show
from .tolerance import Tolerance

if TYPE_CHECKING:
    import numpy as np

_LABELS_COMPARED = 8


@dataclass
class OtherForm:
    """The right values in another form. `faults` has what differs, for each of the forms that it takes."""

    got: Any
    expected: Any
    faults: dict[Form, Fault]
    about: str = ""  # which answer it is, where a test compares several, as each may have asked otherwise

    def likeness(self) -> Any:
        """What two answers in this form must also share, if one decision is to hold for both."""
        if OF_MEANING.isdisjoint(self.faults):
            return None
        labels = getattr(self.got, "index", ()) if kind_of(self.got).has_rows else ()
        return self.about, describe(self.got), fingerprint(self.got), show(list(labels[:_LABELS_COMPARED]))


def judge(got: Any, expected: Any, tolerance: Tolerance) -> Fault | OtherForm | None:
    """None if they are the same, and a fault if a value is wrong or missing."""
    strict = difference(got, expected, tolerance)
    if strict is None:
        return None
    leeway = Leeway(tolerance.undecided)
    if fault := difference(got, expected, replace(tolerance, leeway=leeway)):
        return fault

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
    if fault is None:
        return None
    if fault.place and (informed := _in_view_of_the_rest(fault, got, expected, tolerance)):
        return difference(got, expected, informed)
    if any(_agrees(reading, tolerance) for reading in _readings(got, expected, tolerance)):
        return None
    return fault


def _readings(got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
    if tolerance.leeway is None or tolerance.exact_type:
        return
    ours, theirs = kind_of(expected), kind_of(got)
    yield from ours.readings(got, expected, tolerance)
    if type(theirs).readings is not type(ours).readings:
        yield from theirs.readings(got, expected, tolerance)


def _agrees(reading: OtherReading, tolerance: Tolerance) -> bool:
    if not all(map(tolerance.may_excuse, reading.forms)):
        return False
    # No form is used twice over, so reading comes to an end.
    inner = tolerance.without(*reading.forms)
    if reading.is_lined_up:
        inner = replace(inner, order=True)
    return not difference(reading.got, reading.expected, inner) and tolerance.excuses(*reading.forms)


def _in_view_of_the_rest(fault: Fault, got: Any, expected: Any, tolerance: Tolerance) -> Tolerance | None:
    """The other numbers in a value may show that the faulty one is only noise, or only rounded."""
    if not isinstance(fault.expected, float):
        return None
    is_tiny = abs(fault.expected) < NEGLIGIBLE
    if is_tiny and not tolerance.beside:
        beside = max(map(largest, _arrays_in(expected)), default=0.0)
        if beside:
            return replace(tolerance, beside=beside)
    is_near = isinstance(fault.got, float) and abs(fault.got - fault.expected) < 0.1
    if is_near and tolerance.may_excuse(Form.ROUNDED) and not tolerance.places:
        floats = [array for array in _arrays_in(got) if array.dtype.kind == "f"]
        places = places_of(*floats)
        if places and keeps_enough(places, max(map(largest, floats))):
            return replace(tolerance, places=places)
    return None


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    array = numeric(value)
    if array is not None:
        yield array
        return
    for part in kind_of(value).parts(value):
        yield from _arrays_in(part)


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
