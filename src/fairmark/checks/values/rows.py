"""Lining up the rows of two tables whose order does not matter.

The rows of both tables are ranked together, so that rows which agree share a rank. `ranks` starts level, and
each of the `_keys` in turn breaks the ties that are left. Each table is then sorted by its own rows' ranks.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

from .closeness import places_of, roughly
from .compare import fingerprint
from .forms import Form
from .kind import kind_of
from .tolerance import Tolerance


def row_orders(given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance) -> tuple[Any, Any]:
    """For two tables of one size, each a list of NumPy columns: orders that bring agreeing rows level."""
    import numpy as np

    rows = len(wanted[0])
    ranks = np.zeros(2 * rows, int)
    for key in _keys(given, wanted, tolerance):
        codes = np.unique(key, return_inverse=True)[1]
        ranks = np.unique(ranks * 2 * rows + codes, return_inverse=True)[1]
        if np.bincount(ranks[rows:]).max(initial=0) <= 1:
            break  # the wanted rows are told apart already, so the other columns cannot move them
    return np.argsort(ranks[:rows], kind="stable"), np.argsort(ranks[rows:], kind="stable")


def _keys(given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance) -> Iterator[Any]:
    """What to sort by, each for the given rows and then the wanted ones. Exact columns come first."""
    import numpy as np

    inexact = []
    unlike = []  # columns in which a value has no partner, as it is wrong or is written in another way
    for theirs, ours in zip(given, wanted, strict=True):
        kinds = {theirs.dtype.kind, ours.dtype.kind}
        are_exact_numbers = kinds <= set("biu") and (tolerance.atol or 0) < 1
        are_times = kinds in ({"M"}, {"m"})
        if are_exact_numbers or are_times:
            yield np.concatenate([theirs, ours])
        elif kinds <= set("biufc"):
            both = np.concatenate([theirs, ours])
            if "c" in kinds:
                inexact += [both.real, both.imag]
            else:
                inexact.append(_equally_rounded(theirs, ours, tolerance))
        else:
            codes: dict[Any, int] = {}
            labels = map(_label, [*theirs, *ours])
            key = np.array([codes.setdefault(label, len(codes)) for label in labels], int)
            if np.isin(key[len(theirs) :], key[: len(theirs)]).all():
                yield key
            else:
                unlike.append(key)
    for values in inexact:
        yield _clusters(values, tolerance)
    yield from inexact
    yield from unlike


def _equally_rounded(theirs: Any, ours: Any, tolerance: Tolerance) -> Any:
    """Both in one array. Rounding makes ties, which must be ties on both sides."""
    import numpy as np

    both = np.concatenate([theirs, ours]).astype(float)
    if not tolerance.may_excuse(Form.ROUNDED):
        return both
    places = [each for each in map(places_of, (theirs, ours)) if each is not None]
    return both.round(min(places)) if places else both


def _clusters(values: Any, tolerance: Tolerance) -> Any:
    """A rank shared by numbers that agree. Sorting by the numbers would let rounding errors set the order."""
    import numpy as np

    order = np.argsort(values)
    ascending = values[order]
    with np.errstate(all="ignore"):
        apart = ~np.isclose(ascending[1:], ascending[:-1], *roughly(values, tolerance), equal_nan=True)
    ranks = np.zeros(len(values), int)
    ranks[order[1:]] = np.cumsum(apart)
    return ranks


def _label(value: Any) -> Any:
    """Something hashable that is usually equal for values that agree. None for a missing value."""
    if value is None or type(value) in (str, int, bool):
        return value
    if kind_of(value).plain_numbers and isinstance(value, Real):
        if value != value:
            return None
        if abs(value) == math.inf or value % 1 == 0:
            return value
    if type(value).__name__.endswith("64") and value != value:  # such as NumPy's NaT
        return None
    return (repr(fingerprint(value)),)
