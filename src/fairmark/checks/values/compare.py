"""Whether an answer equals the expected value, in any of the forms that a fair marker accepts.

The handler of the expected value decides. This module holds what the handlers share.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .kind import kind_of
from .show import counted, describe, inside, show, with_article
from .tolerance import Tolerance

if TYPE_CHECKING:
    import numpy as np


class Fault(str):
    """A sentence on how a value differs, with an `outline` that gives away no hidden input or right value.

    An empty outline says that the detail gives nothing away either.
    """

    subject: str
    outline: str

    def __new__(cls, subject: str, detail: str, outline: str = "is not right") -> Fault:
        fault = super().__new__(cls, f"{subject} {detail}.")
        fault.subject, fault.outline = subject, outline or detail
        return fault

    def __reduce__(self) -> Any:
        """Copied, or sent from a worker, it is plain text."""
        return str, (str.__str__(self),)


def difference(
    got: Any,
    expected: Any,
    tolerance: Tolerance,
    what: str = "The result",
    *,
    no_return: bool = True,
    secret: bool = False,
) -> str:
    """Empty if the two agree. Otherwise one sentence, on the first of type, shape and value that differs.

    `no_return=False` says that a result of None was returned on purpose, and needs no hint. With `secret`,
    the sentence quotes neither value, for comparisons on hidden inputs.
    """
    expected = kind_of(expected).normalise(expected)
    if tolerance.exact_type and got is not None and _type_name(got) != _type_name(expected):
        wanted = _type_name(expected)
        fault: str = Fault(what, f"is {_type_name(got)}, but should be {wanted}", f"should be {wanted}")
    else:
        fault = kind_of(expected).differs(got, expected, tolerance, what)
    if fault and secret:
        known = fault if isinstance(fault, Fault) else Fault(what, "is not right")
        fault = f"{what if known.subject == what else inside('Something', what, 'in')} {known.outline}."
    if fault and got is None and no_return and what == "The result":
        return f"{fault} Is a `return` missing?"
    return fault


def _type_name(value: Any) -> str:
    cls = type(value)
    return with_article(f"NumPy {cls.__name__}" if cls.__module__ == "numpy" else cls.__name__)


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


def has_form(value: Any, form: str) -> bool:
    """Whether a value could agree with one that `describe` calls `form`."""
    array = numeric(value)
    if form == describe(True):
        return array is not None and array.size == 1 and array.item() in (0, 1)
    if form == describe(0):
        return (array is not None and array.size == 1) or describe(value) == form
    families = {
        ("a list", "a tuple", "a deque", "a range", "an array", "a Series", "an Index", "a sparse"),
        ("a dict",),
        ("a set",),
        ("a table",),
    }
    given, wanted = (text.replace("an empty", "a") for text in (describe(value), form))
    if wanted.startswith(("an array", "a sparse")) and array is not None:
        return True
    return given == wanted or any(given.startswith(names) and wanted.startswith(names) for names in families)


def first(differences: Iterable[str]) -> str:
    return next(filter(None, differences), "")


def wrong_type(got: Any, expected: Any, what: str) -> str:
    given, wanted = kind_of(got).noun(got), kind_of(expected).noun(expected)
    outline = "has the wrong shape" if given == wanted else f"is {given}, but should be {wanted}"
    return Fault(what, f"is {describe(got)}, but should be {describe(expected)}", outline)


def wrong_count(given: int, wanted: int, noun: str, what: str) -> str:
    outline = f"has too {'few' if given < wanted else 'many'} {noun}s"
    return Fault(what, f"has {counted(given, noun)}, but should have {wanted:,}", outline)


def wrong_value(got: Any, expected: Any, what: str) -> str:
    return Fault(what, f"is {show(got)}, but should be {show(expected)}")


def close(given: np.ndarray, wanted: np.ndarray, tolerance: Tolerance, whole: bool = False) -> np.ndarray:
    """Which numbers agree. `whole` says that the wanted ones are whole, though they are held as floats."""
    import numpy as np

    if wanted.dtype.kind in "biu" and given.dtype.kind in "biu" and tolerance.atol < 1:
        return np.asarray(given == wanted)
    # A whole number is exact: a relative tolerance would pass a large count that is off by one.
    rtol = 0 if whole or wanted.dtype.kind in "biu" else tolerance.rtol
    wide = np.result_type(given, wanted, np.float64)
    with np.errstate(all="ignore"):
        near = np.isclose(given.astype(wide), wanted.astype(wide), rtol, tolerance.atol, equal_nan=True)
    if wanted.dtype.kind in "iu" and tolerance.atol < 1 and (large := abs(wanted) > 2**53).any():
        # A float has lost the last digits of so large a number. Python's own `==` sees that.
        near &= ~large | (given.astype(object) == wanted.astype(object))
    return np.asarray(near)


def numbers_fingerprint(array: np.ndarray) -> Any:
    import numpy as np

    with np.errstate(all="ignore"):
        sample = np.round(array.flat[:64].astype(complex), 9).tolist()
    return array.squeeze().shape, [f"{number + 0:.5g}" for number in sample]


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
        partner = next(
            (i for i in reversed(range(len(spare))) if not difference(spare[i], item, ordered)), None
        )
        if partner is None:
            return [], [item]
        del spare[partner]
    return spare[:1], []


def _pairing_key(value: Any) -> str:
    return repr(value) if type(value) in (str, float, bool) else show(value)


def _sorting_key(value: Any) -> tuple[Any, ...]:
    if (items := items_of(value)) is not None:
        return 2, [_sorting_key(item) for item in items[:64]]
    if (array := numeric(value)) is not None:
        return 0, array.real.ravel()[:64].tolist()
    return 1, repr(fingerprint(value))
