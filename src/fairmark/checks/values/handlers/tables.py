"""pandas' tables and series. `table_faults` compares them, and those of other libraries too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..compare import fingerprint, items_of, numeric
from ..fault import Fault, Problem
from ..forms import Form, OtherReading
from ..kind import SEQUENCE, TABLE, Kind, kind_of
from ..show import MOST_ITEMS, counted, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import object_array
from .columns import (
    Column,
    decode_column,
    decode_index,
    encode_column,
)
from .table_faults import (
    Parts,
    is_labelled,
    is_rearranged,
    is_relabelled,
    parts_fault,
    parts_of_series,
    parts_of_table,
)
from .table_readings import table_readings

# `value_counts` gives these names. Nobody chose them, and they show that the index holds what was counted.
_COUNTS = ("count", "proportion")
_MEASURED_ABOVE = 100_000  # values. Measuring a small table takes longer than encoding it


class Table(Kind):
    types = ("pandas:DataFrame",)
    tags = ("table",)
    has_rows = True

    def encode(self, value: Any, out: Encoder) -> Any:
        # Refuse at once what is far too large, rather than after encoding most of it.
        if value.size > _MEASURED_ABOVE:
            out.check(int(value.memory_usage(index=False).sum()) // 2)
        columns = [encode_column(column, out) for column in self.parts(value)]
        return ["table", out.one(value.index), out.one(value.columns), columns]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        index, names = decode_index(body[0], source), decode_index(body[1], source)
        columns = [decode_column(node, source) for node in body[2]]
        require(len(columns) == len(names))
        require(all(len(column) == len(index) for column in columns))
        # As Series with their dtypes, or pandas would guess at what a column of objects holds.
        series = [pd.Series(column, dtype=column.dtype, copy=False) for column in columns]
        rows = None if series else range(len(index))
        table = pd.DataFrame(dict(enumerate(series)), index=rows)
        table.index = index
        table.columns = names
        return table

    def parts(self, value: Any) -> Iterable[Any]:
        return (column for _, column in value.items())

    def numbers(self, value: Any) -> Any:
        import numpy as np

        columns = []
        for column in self.parts(value):
            array = numeric(column)
            if array is None:
                return None
            columns.append(array)
        return np.column_stack(columns) if columns else None

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        return table_fault(got, expected, tolerance)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        return table_readings(got, expected, tolerance)

    def family(self, value: Any) -> str:
        return TABLE

    def describe(self, value: Any) -> str:
        return f"a table of {counted(len(value), 'row')} and {counted(value.shape[1], 'column')}"

    def show(self, value: Any) -> str:
        if value.size > 2 * MOST_ITEMS or len(value) > MOST_ITEMS or not value.columns.is_unique:
            return f"<{self.describe(value)}>"
        columns = {name: list(column) for name, column in value.items()}
        text = f"pd.DataFrame({show(columns)}{_shown_index(value)})"
        is_cut_short = "..." in text or "…" in text
        return f"<{self.describe(value)}>" if is_cut_short else text

    def fingerprint(self, value: Any) -> Any:
        corner = value.iloc[:64, :64]
        columns = [(name, fingerprint(column)) for name, column in corner.items()]
        return value.shape, sorted(map(repr, columns))

    def update(self, value: Any, changed: Any) -> bool:
        value.__init__(changed)
        return True


class Series(Column):
    types = ("pandas:Series",)
    tags = ("series",)
    has_rows = True

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["series", out.one(value.index), out.one(value.name), encode_column(value, out)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        index, column = decode_index(body[0], source), decode_column(body[2], source)
        require(len(index) == len(column))
        return pd.Series(column, index, column.dtype, source.one(body[1]), copy=False)

    def items(self, value: Any) -> Sequence[Any]:
        return value.tolist()

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        labelled = is_labelled(expected.index) or _is_named(expected.name, _COUNTS)
        if kind_of(got) is not self:
            if labelled or items_of(got) is None:
                return _fault_of_other_kind(got, expected, parts_of_series(expected), labelled, tolerance)
            got = _as_series(got, len(expected))

        if tolerance.exact_type and show(got.name) != show(expected.name):
            return Fault(Problem.SERIES_NAME, got.name, expected.name)
        # A Series that was never a table's column has whole-number labels because someone gave it them.
        if expected.name is None and not _is_default(got.index) and not _is_default(expected.index):
            labelled = True
        return parts_fault(parts_of_series(got), parts_of_series(expected), labelled, tolerance)

    readings = Table.readings

    def family(self, value: Any) -> str:
        return SEQUENCE

    def describe(self, value: Any) -> str:
        return f"a Series of {counted(len(value), 'value')}"

    def show(self, value: Any) -> str:
        if len(value) > MOST_ITEMS:
            return f"<{self.describe(value)}>"
        name = "" if value.name is None else f", name={show(value.name)}"
        return f"pd.Series({show(value.tolist())}{_shown_index(value)}{name})"

    def update(self, value: Any, changed: Any) -> bool:
        value.__init__(changed)
        return True


def table_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """Either may be pandas' or Polars'."""
    wanted = parts_of_table(expected)
    labelled = is_labelled(wanted.index)
    if not isinstance(kind_of(got), Table):
        return _fault_of_other_kind(got, expected, wanted, labelled, tolerance)
    return parts_fault(parts_of_table(kind_of(got).normalise(got)), wanted, labelled, tolerance)


def column_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """For a series with no index."""
    return parts_fault(parts_of_series(got), parts_of_series(expected), False, tolerance)


def _fault_of_other_kind(
    got: Any, expected: Any, wanted: Parts, labelled: bool, tolerance: Tolerance
) -> Fault | None:
    if _holds_the_same(got, wanted, labelled, tolerance) and tolerance.excuses(Form.LAYOUT):
        return None
    return Fault(Problem.TYPE, got, expected)


def _holds_the_same(got: Any, wanted: Parts, labelled: bool, tolerance: Tolerance) -> bool:
    if not tolerance.may_excuse(Form.LAYOUT):
        return False
    given = _as_parts(got, wanted)
    if given is None:
        return False
    if is_rearranged(given, wanted, labelled, tolerance):
        return True
    return labelled and is_relabelled(given, wanted, tolerance)


def _as_parts(value: Any, wanted: Parts) -> Parts | None:
    """A value of another kind, if it has rows and columns as they are."""
    kind = kind_of(value)
    if isinstance(kind, Table):
        return parts_of_table(kind.normalise(value))
    if kind.has_rows:
        return parts_of_series(kind.normalise(value))
    rows = len(wanted.index)
    if isinstance(wanted.index, range) or not rows:
        return None
    import pandas as pd

    if isinstance(value, dict):
        return _parts_of_dict(value, rows)
    if type(value) is tuple and _are_columns(value):
        return parts_of_table(pd.concat(value, axis=1))
    items = items_of(value)
    if items is None or len(items) != rows:
        return None
    if {type(row) for row in items} in ({dict}, {tuple}):
        return parts_of_table(pd.DataFrame(list(items)))
    return parts_of_series(_as_series(value, rows))


def _parts_of_dict(entries: dict[Any, Any], rows: int) -> Parts | None:
    import pandas as pd

    values = list(entries.values())
    if all(type(column) is list and len(column) == rows for column in values):
        return parts_of_table(pd.DataFrame(entries))
    if len(values) != rows:
        return None
    if all(type(row) is dict and row.keys() == values[0].keys() for row in values):
        return parts_of_table(pd.DataFrame(values, pd.Index(list(entries))))
    return parts_of_series(pd.Series(entries, dtype=object))


def _are_columns(values: tuple[Any, ...]) -> bool:
    are_series = bool(values) and all(type(kind_of(value)) is Series for value in values)
    return are_series and all(value.index.equals(values[0].index) for value in values)


def _as_series(value: Any, length: int) -> Any:
    """A list or an array as a Series. `length` numbers may come as a row or a column."""
    import pandas as pd

    array = numeric(value)
    if array is not None and array.size == length == max(array.shape):
        return pd.Series(array.ravel())
    items: Any = items_of(value)
    return pd.Series(object_array(items), dtype=object)


def _is_named(name: Any, names: tuple[str, ...]) -> bool:
    return isinstance(name, str) and name in names


def _is_default(index: Any) -> bool:
    import pandas as pd

    if not len(index):
        return True
    return not is_labelled(index) and index.equals(pd.RangeIndex(len(index)))


def _shown_index(value: Any) -> str:
    return "" if _is_default(value.index) else f", index={show(value.index)}"
