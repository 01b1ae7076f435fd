"""Lining up the rows of two tables whose order does not matter."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from typing import Any

from .compare import Tolerance, fingerprint
from .values import kind_of


def row_orders(given: Sequence[Any], wanted: Sequence[Any], tolerance: Tolerance) -> tuple[Any, Any]:
    """For two tables of one size, each a list of NumPy columns: orders that bring agreeing rows level."""
    import numpy as np

    exact, rounded, raw = [], [], []
    for theirs, ours in zip(given, wanted, strict=True):
        kinds = {theirs.dtype.kind, ours.dtype.kind}
        if (kinds <= set("biu") and tolerance.atol < 1) or kinds in ({"M"}, {"m"}):
            exact.append(np.concatenate([theirs, ours]))
        elif kinds <= set("biufc"):
            both = np.concatenate([theirs, ours])
            for part in (both.real, both.imag) if "c" in kinds else (both.astype(float),):
                rounded.append(_clusters(part, tolerance))
                raw.append(part)
        else:
            labels: dict[Any, int] = {}
            keys = map(_label, [*theirs, *ours])
            exact.append(np.array([labels.setdefault(key, len(labels)) for key in keys], int))
    keys_in_turn, rows = [*exact, *rounded, *raw][::-1], len(wanted[0])
    return np.lexsort([key[:rows] for key in keys_in_turn]), np.lexsort([key[rows:] for key in keys_in_turn])


def _clusters(values: Any, tolerance: Tolerance) -> Any:
    """A rank shared by numbers that agree. Sorting by the numbers would let rounding errors set the order."""
    import numpy as np

    order = np.argsort(values)
    ascending = values[order]
    with np.errstate(all="ignore"):
        apart = ~np.isclose(ascending[1:], ascending[:-1], tolerance.rtol, tolerance.atol, equal_nan=True)
    ranks = np.zeros(len(values), int)
    ranks[order[1:]] = np.cumsum(apart)
    return ranks


def _label(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if kind_of(value).plain_numbers and isinstance(value, Real) and (value != value or value % 1 == 0):
        return value if value == value else None
    return None if type(value).__name__.endswith("64") and value != value else (repr(fingerprint(value)),)
