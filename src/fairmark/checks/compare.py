"""Whether an answer equals the expected value, in any of the forms that a fair marker accepts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .show import describe, show


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-6
    atol: float = 1e-9


def numeric(value: Any) -> np.ndarray | None:
    """The value as an array, if it is a number or a regular nest of numbers."""
    if not isinstance(value, bool | int | float | complex | list | tuple | np.ndarray | np.generic):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        return None
    return array if array.dtype.kind in "biufc" else None


def chosen(answer: Any) -> set[str]:
    """The options that an answer names, however they are cased or bracketed."""
    items = answer if isinstance(answer, list | tuple | set | frozenset) else [answer]
    return {str(item).strip().strip("().").casefold() for item in items}


def has_nan(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(has_nan, value.values() if isinstance(value, dict) else value))
    array = numeric(value)
    return array is not None and bool(np.isnan(array).any())


def difference(got: Any, expected: Any, tolerance: Tolerance, what: str = "The result") -> str:
    """Empty if the two agree. Otherwise one sentence, on the first of type, shape and value that differs."""
    if isinstance(expected, dict):
        if not isinstance(got, dict):
            return _wrong_type(got, expected, what)
        if got.keys() != expected.keys():
            return f"{what} has the keys {show(list(got))}, but should have {show(list(expected))}."
        return _first(difference(got[k], v, tolerance, f"{what}'s entry {k!r}") for k, v in expected.items())
    # A tuple is several answers, each of which may take its own form.
    wanted = None if isinstance(expected, tuple) else numeric(expected)
    if wanted is not None and (wanted.size or isinstance(expected, np.ndarray)):
        return _numbers_difference(got, expected, wanted, tolerance, what)
    if isinstance(expected, tuple | list):
        if not (isinstance(got, tuple | list) or (isinstance(got, np.ndarray) and got.ndim)):
            return _wrong_type(got, expected, what)
        if len(got) != len(expected):
            return f"{what} has {len(got)} items, but should have {len(expected)}."
        return _first(
            difference(got[i], item, tolerance, f"Part {i + 1} of {what[0].lower()}{what[1:]}")
            for i, item in enumerate(expected)
        )
    if type(got) is not type(expected):
        return _wrong_type(got, expected, what)
    return "" if got == expected else f"{what} is {show(got)}, but should be {show(expected)}."


def _first(differences: Any) -> str:
    return next(filter(None, differences), "")


def _wrong_type(got: Any, expected: Any, what: str) -> str:
    hint = " Is a `return` missing?" if got is None and what == "The result" else ""
    return f"{what} is {describe(got)}, but should be {describe(expected)}.{hint}"


def _is_vector(shape: tuple[int, ...]) -> bool:
    return len(shape) < 2 or (len(shape) == 2 and 1 in shape)


def _numbers_difference(got: Any, expected: Any, wanted: np.ndarray, tolerance: Tolerance, what: str) -> str:
    given = numeric(got)
    if given is None:
        return _wrong_type(got, expected, what)
    lenient = _is_vector(wanted.shape) and (_is_vector(given.shape) or given.size == 1)
    if given.shape != wanted.shape and not (lenient and given.size == wanted.size):
        return _wrong_type(given[()], expected, what)
    given = given.reshape(wanted.shape)
    with np.errstate(all="ignore"):
        if wanted.dtype.kind in "biu" and given.dtype.kind in "biu":
            close = given == wanted
        else:
            # A whole number is exact: a relative tolerance would pass a large count that is off by one.
            rtol = tolerance.rtol if wanted.dtype.kind in "fc" else 0
            wide = np.result_type(given, wanted, np.float64)
            close = np.isclose(given.astype(wide), wanted.astype(wide), rtol, tolerance.atol, equal_nan=True)
    if np.all(close):
        return ""
    if wanted.size == 1:
        return f"{what} is {show(given.item())}, but should be {show(wanted.item())}."
    wrong = np.argwhere(~close)
    at = tuple(wrong[0].tolist())
    return (
        f"{what} has the right shape, but {len(wrong)} of its {wanted.size} values differ: "
        f"at {list(at)} it holds {show(given[at])}, and should hold {show(wanted[at])}."
    )
