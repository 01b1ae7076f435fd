"""Results that leave something out.

pandas and masked arrays skip what is missing when they take a sum or a mean. So a result that is all NaN has
no error, and a model that answers only its easiest held-out row is always right. All here applies only where
the solution has no such gap.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from fairmark.checks.remote.handles import is_handle
from fairmark.checks.remote.student import Student
from fairmark.checks.values.compare import has_nan
from fairmark.checks.values.handlers.arrays import Array
from fairmark.checks.values.handlers.polars_tables import PolarsColumn
from fairmark.checks.values.handlers.tables import Series, Table
from fairmark.checks.values.handlers.tensors import Tensors
from fairmark.checks.values.kind import kind_of

from ...checks.cells.run import JudgeFault

_GAPS, _OTHER_RESULTS = "gaps", "not one result for each row"


class MissingRows(AssertionError):
    pass


def made_to_count(student: Student, value: Any, arguments: Sequence[Any]) -> Any:
    """The value with infinity for each missing number. A test that passed by skipping them then fails."""
    rows = arguments[0] if arguments else None
    is_short = _is_labelled(value) and _has_rows(rows) and len(value) < len(rows)  # type: ignore[arg-type]
    if is_short and not student.may_mix(_OTHER_RESULTS):
        raise MissingRows  # in a subtraction, the rows with no partner would become NaN
    filled = _filled(value)
    return value if filled is value or student.may_mix(_GAPS) else filled


def require_every_row(student: Student, result: Any, arguments: Sequence[Any]) -> None:
    """For held-out data. Raises, unless the solution too gave something other than one result a row."""
    rows: Any = arguments[0] if arguments else None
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


def _filled(value: Any) -> Any:
    """The value itself, if no number is missing from it."""
    kind = type(kind_of(value))
    if kind is Table and value.columns.is_unique:
        columns = {name: (column, _filled(column)) for name, column in value.items()}
        changed = {name: new for name, (old, new) in columns.items() if new is not old}
        table = value.copy() if changed else value
        for name, column in changed.items():
            table[name] = column
        return table
    if type(value) in (list, tuple):
        return type(value)(map(_filled, value)) if has_nan(value) else value
    if not (isinstance(value, float) or _has_rows(value)) or not _has_missing(value):
        return value
    if kind is Series and (value.dtype.kind in "biuf" or value.isna().all()):
        return value.astype(object).where(value.notna(), math.inf).astype(float)
    if kind is PolarsColumn and value.dtype.is_numeric():
        return value.cast(float).fill_null(math.inf).fill_nan(math.inf)
    if issubclass(kind, Array) and value.dtype.kind in "biuf":
        import numpy as np

        return np.nan_to_num(np.ma.filled(value.astype(float), np.nan), nan=np.inf, posinf=np.inf)
    return math.inf if isinstance(value, float) else value


def _has_rows(value: Any) -> bool:
    kind = kind_of(value)
    return type(value) is list or kind.has_rows or (isinstance(kind, Array | Tensors) and value.ndim > 0)


def _is_labelled(value: Any) -> bool:
    return type(kind_of(value)) in (Series, Table)


def _has_missing(result: Any) -> bool:
    return bool(result.isna().to_numpy().any()) if _is_labelled(result) else has_nan(result)


def _lines_up(result: Any, rows: Any) -> bool:
    labels = set(result.index)
    return labels == set(range(len(rows))) or (_is_labelled(rows) and labels == set(rows.index))
