"""pandas' tables and series, and how tables of any library are compared.

Column order, a categorical or nullable dtype and a default index do not matter. Names, a meaningful index,
values, missing values and row order do.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..compare import Fault, fingerprint, items_of, numeric, wrong_count, wrong_type
from ..kind import Kind, kind_of
from ..rows import row_orders
from ..show import MOST_ITEMS, counted, describe, listed, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import object_array, wrong_dtype
from .columns import (
    Column,
    are_missing,
    comparable_pair,
    decode_column,
    decode_index,
    disagreements,
    encode_column,
)

# `value_counts` gives these names. Nobody chose them, and they show that the index holds what was counted.
_COUNTS = ("count", "proportion")
_INDEX = "the index"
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
        require(len(columns) == len(names) and all(len(column) == len(index) for column in columns))
        # As Series with their dtypes, or pandas would guess at what a column of objects holds.
        series = {i: pd.Series(column, dtype=column.dtype, copy=False) for i, column in enumerate(columns)}
        table = pd.DataFrame(series, index=None if series else range(len(index)))
        table.index, table.columns = index, names
        return table

    def parts(self, value: Any) -> Iterable[Any]:
        return (column for _, column in value.items())

    def numbers(self, value: Any) -> Any:
        import numpy as np

        columns = []
        for column in self.parts(value):
            if (array := numeric(column)) is None:
                return None
            columns.append(array)
        return np.column_stack(columns) if columns else None

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        return table_fault(got, expected, tolerance, what)

    def describe(self, value: Any) -> str:
        return f"a table of {counted(len(value), 'row')} and {counted(value.shape[1], 'column')}"

    def show(self, value: Any) -> str:
        if value.size > 2 * MOST_ITEMS or len(value) > MOST_ITEMS or not value.columns.is_unique:
            return f"<{self.describe(value)}>"
        columns = {name: list(column) for name, column in value.items()}
        text = f"pd.DataFrame({show(columns)}{_shown_index(value)})"
        return f"<{self.describe(value)}>" if "..." in text or "…" in text else text

    def fingerprint(self, value: Any) -> Any:
        return value.shape, sorted(repr((name, fingerprint(c))) for name, c in value.iloc[:64, :64].items())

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

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        import pandas as pd

        labelled = is_labelled(expected.index) or _is_named(expected.name, _COUNTS)
        if kind_of(got) is not self:
            array, items = numeric(got), items_of(got)
            if items is None or labelled:
                return wrong_type(got, expected, what)
            flat = array is not None and array.size == len(expected) == max(array.shape)
            got = pd.Series(array.ravel()) if flat else pd.Series(object_array(items), dtype=object)  # type: ignore[union-attr]
        # A table's row is named by its number, which does not matter.
        names = [
            None if _is_named(name, _COUNTS) or pd.api.types.is_integer(name) else name
            for name in (got.name, expected.name)
        ]
        if _names_clash(*names) or (tolerance.exact_type and show(got.name) != show(expected.name)):
            due = f"should be named {show(expected.name)}"
            return Fault(what, f"is named {show(got.name)}, but {due}", due)
        # A Series that was never a table's column has whole-number labels because someone gave it them.
        labelled |= expected.name is None and not (_is_default(got.index) or _is_default(expected.index))
        return _rows_fault(
            got.index, expected.index, labelled, [_Pair("its values", got, expected)], tolerance, what
        )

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


@dataclass
class _Pair:
    """A column or a level of the index, in the answer and in the solution."""

    title: str
    given: Any
    wanted: Any


def table_fault(got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
    """Either may be pandas' or Polars'."""
    if not isinstance(kind_of(got), Table):
        return wrong_type(got, expected, what)
    got = kind_of(got).normalise(got)
    given, wanted = _by_name(got), _by_name(expected)
    theirs, ours = _index_of(got), _index_of(expected)
    if given.keys() != wanted.keys():
        return _columns_fault(theirs, ours, given, wanted, what)
    pairs = [_Pair(f"column {show(name)}", given[name, n], column) for (name, n), column in wanted.items()]
    return _rows_fault(theirs, ours, is_labelled(ours), pairs, tolerance, what)


def column_fault(got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
    """For a series with no index. Polars names each result after some column, so names do not count."""
    pairs = [_Pair("its values", got, expected)]
    return _rows_fault(_index_of(got), _index_of(expected), False, pairs, tolerance, what)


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
    return any(name is not None for name in index.names) or index.dtype.kind not in "iu"


def _is_default(index: Any) -> bool:
    import pandas as pd

    return not len(index) or (not is_labelled(index) and index.equals(pd.RangeIndex(len(index))))


def _shown_index(value: Any) -> str:
    return "" if _is_default(value.index) else f", index={show(value.index)}"


def _by_name(table: Any) -> dict[tuple[Any, int], Any]:
    """The columns by name, and by how many before them have that name."""
    seen: Counter[Any] = Counter()
    columns = {}
    for name, column in table.items():
        missing = isinstance(name, float) and name != name
        key = None if missing else name if isinstance(name, Hashable) else show(name)
        columns[key, seen[key]] = column
        seen[key] += 1
    return columns


def _columns_fault(theirs: Any, ours: Any, given: Any, wanted: Any, what: str) -> str:
    """`theirs` and `ours` are the two indexes."""
    missing = [key[0] for key in wanted if key not in given]
    extra = [key[0] for key in given if key not in wanted]
    their_levels, our_levels = (set(getattr(index, "names", ())) - {None} for index in (theirs, ours))
    if moved := [name for name in missing if name in their_levels]:
        return Fault(what, f"has {listed(moved)} as its index, but should have it as a column", "")
    if moved := [name for name in extra if name in our_levels]:
        return Fault(what, f"has {listed(moved)} as a column, but should have it as its index", "")
    faults = [
        f"{verb} the column{'s' if len(names) > 1 else ''} {listed(names)}"
        for verb, names in (("lacks", missing), ("should not have", extra))
        if names
    ]
    return Fault(what, ", and ".join(faults), faults[0] if missing else "has a column too many")


def _index_fault(theirs: Any, ours: Any, what: str) -> str:
    if isinstance(theirs, range):
        return Fault(what, "has no index, but should have one", "")
    if theirs.nlevels != ours.nlevels:
        return wrong_count(theirs.nlevels, ours.nlevels, "index level", what)
    if any(map(_names_clash, theirs.names, ours.names)):
        due = f"should be indexed by {listed(ours.names)}"
        return Fault(what, f"is indexed by {listed(theirs.names)}, but {due}", due)
    return ""


def _rows_fault(
    theirs: Any, ours: Any, labelled: bool, pairs: list[_Pair], tolerance: Tolerance, what: str
) -> str:
    """`theirs` and `ours` are the two indexes, which count only if `labelled`."""
    if len(theirs) != len(ours):
        return wrong_count(len(theirs), len(ours), "row", what)
    if labelled:
        if fault := _index_fault(theirs, ours, what):
            return fault
        levels = ((theirs.get_level_values(i), ours.get_level_values(i)) for i in range(ours.nlevels))
        pairs = [*(_Pair(_INDEX, *level) for level in levels), *pairs]
    for pair in pairs if tolerance.exact_type else ():
        if str(pair.given.dtype) != str(pair.wanted.dtype):
            return wrong_dtype(pair.given.dtype, pair.wanted.dtype, what, f" in {pair.title}")
    pairs = [_Pair(pair.title, *comparable_pair(pair.given, pair.wanted)) for pair in pairs]
    wrong = _first_wrong(pairs, tolerance)
    if wrong is None:
        return ""
    orders = row_orders([pair.given for pair in pairs], [pair.wanted for pair in pairs], tolerance)
    lined_up = [replace(pair, given=pair.given[orders[0]], wanted=pair.wanted[orders[1]]) for pair in pairs]
    if _first_wrong(lined_up, tolerance) is None:
        return Fault(what, "has the right rows, but in the wrong order", "") if tolerance.order else ""
    if not tolerance.order:
        return _missing_row(lined_up, tolerance, what)
    pair, row = wrong
    given, wanted = pair.given[row], pair.wanted[row]
    place = show(ours[row]) if labelled and pair.title != _INDEX else f"{row} (counting from 0)"
    detail = f"at row {place} it holds {_cell(given, wanted)}, and should hold {_cell(wanted, given)}"
    return Fault(what, f"differs in {pair.title}: {detail}", f"differs in {pair.title}")


def _first_wrong(pairs: list[_Pair], tolerance: Tolerance) -> tuple[_Pair, int] | None:
    for pair in pairs:
        wrong = disagreements(pair.given, pair.wanted, tolerance)
        if wrong.any():
            return pair, int(wrong.argmax())
    return None


def _missing_row(pairs: list[_Pair], tolerance: Tolerance, what: str) -> str:
    """Both sides are sorted, so at the first row where they part, one holds a row that the other lacks."""
    wrong = [disagreements(pair.given, pair.wanted, tolerance) for pair in pairs]
    row = min(int(rows.argmax()) for rows in wrong if rows.any())
    given = listed(pairs, lambda pair: f"{_cell(pair.given[row])} in {pair.title}")
    wanted = listed(pairs, lambda pair: _cell(pair.wanted[row]))
    outline = "does not have the right rows, in any order"
    return Fault(what, f"{outline}. Once sorted, one holds {given}, and should hold {wanted}", outline)


def _cell(value: Any, other: Any = None) -> str:
    if are_missing(object_array([value]))[0]:
        return "a missing value"
    if describe(value) in ("a date", "a duration"):
        return f"the {describe(value)[2:]} {value}"
    return (
        f"the text {show(value)}"
        if isinstance(value, str) and not isinstance(other, str | None)
        else show(value)
    )
