"""Other ways to read a table or a series: as its only value, without its totals, or in another shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..closeness import close
from ..compare import numeric
from ..forms import Form, OtherReading
from ..kind import is_larger_than, kind_of
from ..tolerance import Tolerance
from .layouts import by_labels, lines_of
from .sequences import one_of

_MOST_VALUES = 50_000  # nobody reshapes a larger table unasked
_MOST_FIELDS = 100  # in one row
_TOTAL = re.compile(r"All|.*\b[Tt]otal\b.*|TOTAL")  # pandas names its margins "All"


def table_readings(got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
    """One of the two, at least, is a table or a series."""
    if not kind_of(got).has_rows:
        if only := _only_value(expected):
            levels, _ = lines_of(expected)
            yield OtherReading([Form.LABELS if levels else Form.LAYOUT], got, *only)
    elif not kind_of(expected).has_rows and not isinstance(expected, dict):
        yield from one_of(_only_record(got), expected)
    if _has_spare_totals(got, expected):
        yield OtherReading([Form.SPARE_TOTALS], got.iloc[:-1], expected)
    is_small = not (is_larger_than(got, _MOST_VALUES) or is_larger_than(expected, _MOST_VALUES))
    if is_small and tolerance.may_excuse(Form.LAYOUT):
        yield from by_labels(got, expected, tolerance)
        yield from _with_labels_as_columns(got, expected)


def _only_value(table: Any) -> list[Any]:
    """What a table or a series holds, if that is one value."""
    if is_larger_than(table, 1) or len(table) != 1:
        return []
    _, columns = lines_of(table)
    return columns[0].values.tolist() if len(columns) == 1 else []


def _only_record(value: Any) -> list[Any]:
    """The values and labels of a table's only row, or of a row that was taken from a table."""
    if is_larger_than(value, _MOST_FIELDS):
        return []
    levels, columns = lines_of(value)
    name = getattr(value, "name", None)
    row_label = [name] if levels and isinstance(name, str) else []
    if len(value) == 1:
        return [line.values.tolist()[0] for line in [*columns, *levels]] + row_label
    if len(columns) != 1 or not levels:
        return []
    fields = columns[0].values.tolist()
    is_a_row = len(set(map(type, fields))) > 1 and numeric(fields) is None
    return fields + row_label if is_a_row else []


def _with_labels_as_columns(got: Any, expected: Any) -> Iterator[OtherReading]:
    """For labels that are reworded as well as moved. As columns, they can be matched by their values."""
    if not all(kind_of(value).has_rows and hasattr(value, "iloc") for value in (got, expected)):
        return
    for widened in _widened(got, len(expected)):
        yield OtherReading([Form.LAYOUT], widened, expected)
    for widened in _widened(expected, len(got)):
        yield OtherReading([Form.LAYOUT], got, widened)
    if got.ndim == 2 and got.shape[1] == len(expected) and len(got) <= _MOST_FIELDS:
        yield OtherReading([Form.LAYOUT], got.T, expected)


def _widened(series: Any, rows: int) -> Iterator[Any]:
    """A series with two labels as a wide table, if that would have so many rows."""
    if series.ndim != 1 or series.index.nlevels != 2 or not series.index.is_unique:
        return
    height, width = (len(series.index.unique(level)) for level in (0, 1))
    if rows == height < len(series) and width <= _MOST_FIELDS:
        wide = series.unstack()
        yield wide
        if series.dtype.kind in "iuf":
            yield wide.fillna(0)


def _has_spare_totals(got: Any, expected: Any) -> bool:
    """Whether it has one row too many, and the last is named as a total or adds up the others."""
    if not (hasattr(got, "iloc") and kind_of(got).has_rows and kind_of(expected).has_rows):
        return False
    if not 2 < len(got) == len(expected) + 1:
        return False
    levels, columns = lines_of(got)
    if not columns:
        return False
    leftmost, *_ = levels or columns
    label = leftmost.values.tolist()[-1]
    if isinstance(label, str) and _TOTAL.fullmatch(label):
        return True
    arrays = (numeric(line.values) for line in columns)
    numbers = [array for array in arrays if array is not None and array.dtype != bool]
    return bool(levels and numbers) and all(map(_ends_in_its_sum, numbers))


def _ends_in_its_sum(numbers: Any) -> bool:
    import numpy as np

    with np.errstate(all="ignore"):
        return bool(close(numbers[-1], numbers[:-1].sum(), Tolerance()))
