"""pandas' tables and series, and how tables of any library are compared.

Column order, a categorical or nullable dtype, a default index and an index's name do not matter. Columns'
names, a meaningful index's labels, values, missing values and row order do.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..compare import fingerprint, items_of, numeric
from ..fault import Fault, Problem, Step, Way
from ..kind import SEQUENCE, TABLE, Kind, kind_of
from ..rows import row_orders
from ..show import MOST_ITEMS, counted, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import object_array
from .columns import (
    Column,
    comparable_pair,
    decode_column,
    decode_index,
    disagreements,
    encode_column,
)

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
                return Fault(Problem.TYPE, got, expected)
            got = _as_series(got, len(expected))

        if _names_clash(_chosen_name(got), _chosen_name(expected)):
            return Fault(Problem.SERIES_NAME, got.name, expected.name)
        if tolerance.exact_type and show(got.name) != show(expected.name):
            return Fault(Problem.SERIES_NAME, got.name, expected.name)
        # A Series that was never a table's column has whole-number labels because someone gave it them.
        if expected.name is None and not _is_default(got.index) and not _is_default(expected.index):
            labelled = True
        pairs = [_Pair(Step(Way.VALUES), got, expected)]
        return _rows_fault(got.index, expected.index, labelled, pairs, tolerance)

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


class _ColumnKey(NamedTuple):
    name: Any
    namesakes: int  # how many columns before it have that name


@dataclass
class _Pair:
    """A column or a level of the index, in the answer and in the solution."""

    column: Step
    given: Any
    wanted: Any


def table_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """Either may be pandas' or Polars'."""
    if not isinstance(kind_of(got), Table):
        return Fault(Problem.TYPE, got, expected)
    got = kind_of(got).normalise(got)
    given, wanted = _by_name(got), _by_name(expected)
    theirs, ours = _index_of(got), _index_of(expected)
    if given.keys() != wanted.keys():
        return _columns_fault(theirs, ours, given, wanted)
    pairs = [_Pair(Step(Way.COLUMN, key.name), given[key], column) for key, column in wanted.items()]
    return _rows_fault(theirs, ours, is_labelled(ours), pairs, tolerance)


def column_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """For a series with no index. Polars names each result after some column, so names do not count."""
    pairs = [_Pair(Step(Way.VALUES), got, expected)]
    return _rows_fault(_index_of(got), _index_of(expected), False, pairs, tolerance)


def _as_series(value: Any, length: int) -> Any:
    """A list or an array as a Series. `length` numbers may come as a row or a column."""
    import pandas as pd

    array = numeric(value)
    if array is not None and array.size == length == max(array.shape):
        return pd.Series(array.ravel())
    items: Any = items_of(value)
    return pd.Series(object_array(items), dtype=object)


def _chosen_name(series: Any) -> Any:
    """None unless a person may have chosen it. A table's row is named by its number."""
    import pandas as pd

    if _is_named(series.name, _COUNTS) or pd.api.types.is_integer(series.name):
        return None
    return series.name


def _index_of(value: Any) -> Any:
    """Polars' rows have only their numbers."""
    return value.index if hasattr(value, "index") else range(len(value))


def _is_named(name: Any, names: tuple[str, ...]) -> bool:
    return isinstance(name, str) and name in names


def _names_clash(given: Any, wanted: Any) -> bool:
    """Whether both have a name, and not the same one. Right methods differ in which names they keep."""
    return given is not None and wanted is not None and show(given) != show(wanted)


def is_labelled(index: Any) -> bool:
    """Whether an index means something. Row numbers do not, even those left by sorting or filtering."""
    if isinstance(index, range) or not len(index):
        return False
    is_named = any(name is not None for name in index.names)
    return is_named or index.dtype.kind not in "iu"


def _is_default(index: Any) -> bool:
    import pandas as pd

    if not len(index):
        return True
    return not is_labelled(index) and index.equals(pd.RangeIndex(len(index)))


def _shown_index(value: Any) -> str:
    return "" if _is_default(value.index) else f", index={show(value.index)}"


def _by_name(table: Any) -> dict[_ColumnKey, Any]:
    seen: Counter[Any] = Counter()
    columns = {}
    for name, column in table.items():
        if isinstance(name, float) and name != name:
            name = None
        elif not isinstance(name, Hashable):
            name = show(name)
        columns[_ColumnKey(name, seen[name])] = column
        seen[name] += 1
    return columns


def _columns_fault(theirs: Any, ours: Any, given: Any, wanted: Any) -> Fault:
    """`theirs` and `ours` are the two indexes."""
    missing = [key.name for key in wanted if key not in given]
    extra = [key.name for key in given if key not in wanted]
    moved = _levels_among(missing, theirs)
    if moved:
        return Fault(Problem.COLUMN_AS_INDEX, expected=moved)
    moved = _levels_among(extra, ours)
    if moved:
        return Fault(Problem.INDEX_AS_COLUMN, expected=moved)
    return Fault(Problem.COLUMNS, extra, missing)


def _levels_among(names: list[Any], index: Any) -> list[Any]:
    levels = set(getattr(index, "names", ())) - {None}
    return [name for name in names if name in levels]


def _index_fault(theirs: Any, ours: Any, tolerance: Tolerance) -> Fault | None:
    if isinstance(theirs, range):
        return Fault(Problem.NO_INDEX)
    if theirs.nlevels != ours.nlevels:
        return Fault(Problem.COUNT, theirs.nlevels, ours.nlevels, noun="index level")
    if tolerance.exact_type and any(map(_names_clash, theirs.names, ours.names)):
        return Fault(Problem.INDEX_NAMES, theirs.names, ours.names)
    return None


def _rows_fault(
    theirs: Any, ours: Any, labelled: bool, pairs: list[_Pair], tolerance: Tolerance
) -> Fault | None:
    """`theirs` and `ours` are the two indexes, which count only if `labelled`."""
    if len(theirs) != len(ours):
        return Fault(Problem.COUNT, len(theirs), len(ours), noun="row")
    if labelled:
        if fault := _index_fault(theirs, ours, tolerance):
            return fault
        levels = [
            _Pair(Step(Way.INDEX), theirs.get_level_values(level), ours.get_level_values(level))
            for level in range(ours.nlevels)
        ]
        pairs = levels + pairs
    if tolerance.exact_type:
        for pair in pairs:
            if str(pair.given.dtype) != str(pair.wanted.dtype):
                return Fault(Problem.COLUMN_DTYPE, pair.given.dtype, pair.wanted.dtype, column=pair.column)

    pairs = [_Pair(pair.column, *comparable_pair(pair.given, pair.wanted)) for pair in pairs]
    wrong = _first_wrong(pairs, tolerance)
    if wrong is None:
        return None
    lined_up = _lined_up(pairs, tolerance)
    if _first_wrong(lined_up, tolerance) is None:
        return Fault(Problem.ROW_ORDER) if tolerance.order else None
    if not tolerance.order:
        return _missing_row(lined_up, tolerance)

    pair, row = wrong
    given, wanted = pair.given[row], pair.wanted[row]
    if labelled and pair.column.way is not Way.INDEX:
        return Fault(Problem.CELL_BY_LABEL, given, wanted, column=pair.column, row=ours[row])
    return Fault(Problem.CELL_BY_NUMBER, given, wanted, column=pair.column, row=row)


def _lined_up(pairs: list[_Pair], tolerance: Tolerance) -> list[_Pair]:
    """With the rows of each side in an order that brings agreeing ones level."""
    given = [pair.given for pair in pairs]
    wanted = [pair.wanted for pair in pairs]
    theirs, ours = row_orders(given, wanted, tolerance)
    return [_Pair(pair.column, pair.given[theirs], pair.wanted[ours]) for pair in pairs]


def _first_wrong(pairs: list[_Pair], tolerance: Tolerance) -> tuple[_Pair, int] | None:
    for pair in pairs:
        wrong = disagreements(pair.given, pair.wanted, tolerance)
        if wrong.any():
            return pair, int(wrong.argmax())
    return None


def _missing_row(pairs: list[_Pair], tolerance: Tolerance) -> Fault:
    """Both sides are sorted, so at the first row where they part, one holds a row that the other lacks."""
    wrong = [disagreements(pair.given, pair.wanted, tolerance) for pair in pairs]
    row = min(int(rows.argmax()) for rows in wrong if rows.any())
    given = [pair.given[row] for pair in pairs]
    wanted = [pair.wanted[row] for pair in pairs]
    return Fault(Problem.ROWS, given, wanted, columns=[pair.column for pair in pairs])
