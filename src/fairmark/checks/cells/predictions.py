"""Predictions that leave rows out.

pandas and masked arrays skip what is missing when they take a mean. So a model that answered only its
easiest held-out row would seem to be always right.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..compare import has_nan
from ..handles import is_handle
from ..proxy import Student
from ..values import kind_of
from ..values.arrays import Array
from ..values.tables import Series, Table
from .failure import JudgeFault

_OTHER_RESULTS = "not one result for each row"


def require_every_row(student: Student, result: Any, args: tuple[Any, ...]) -> None:
    """Raises, unless the solution too gave something other than one result for each row."""
    rows: Any = args[0] if args else None
    if result is None or is_handle(result) or not _has_rows(rows):
        return
    is_labelled = _is_labelled(result)
    is_short = not _has_rows(result) or len(result) != len(rows)
    has_gaps = _has_missing(result) or (is_labelled and is_short)
    is_relabelled = is_labelled and not _lines_up(result, rows)
    if not (is_short or has_gaps or is_relabelled) or student.may_mix(_OTHER_RESULTS):
        return
    if has_gaps:
        raise MissingRows
    if is_relabelled:  # harmless, unless the test subtracts: rows with no partner then become NaN
        raise JudgeFault("the answer gave its results other row labels, so the test might skip some")


class MissingRows(AssertionError):
    pass


def _has_rows(value: Any) -> bool:
    return type(value) is list or (isinstance(kind_of(value), Array | Series | Table) and value.ndim > 0)


def _is_labelled(value: Any) -> bool:
    return isinstance(kind_of(value), Series | Table)


def _has_missing(result: Any) -> bool:
    if _is_labelled(result):
        return bool(result.isna().to_numpy().any())
    return np.ma.is_masked(result) or has_nan(result)


def _lines_up(result: Any, rows: Any) -> bool:
    labels = set(result.index)
    return labels == set(range(len(rows))) or (_is_labelled(rows) and labels == set(rows.index))
