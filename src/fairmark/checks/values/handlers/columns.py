"""What pandas tables are made of: columns of each dtype, indexes, and the single values in them."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from ..closeness import close
from ..compare import difference, items_of, numeric
from ..fault import Fault, Problem
from ..forms import Form, OtherReading
from ..kind import ARRAY, SEQUENCE, Kind, kind_of
from ..show import MOST_ITEMS, counted, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import decode_array, object_array
from .constants import Dtype
from .dates import decode_zone, encode_zone
from .sequences import items_difference
from .written import written_column

_NULLABLE = {"b": "BooleanArray", "i": "IntegerArray", "u": "IntegerArray", "f": "FloatingArray"}
# pandas is slow to build a column, so each counts as this many items.
_COLUMN_COST = 25
_FIRST_ROWS = 20


def encode_column(values: Any, out: Encoder) -> Any:
    """The values of a Series or an Index."""
    import numpy as np

    out.spend(items=_COLUMN_COST)
    return out.one(values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array)


def decode_column(node: Any, source: Decoder) -> Any:
    import numpy as np

    source.spend(items=_COLUMN_COST)
    column = source.one(node)
    require(type(column) is np.ndarray or type(kind_of(column)) is Column)
    require(column.ndim == 1)
    return column


def decode_index(node: Any, source: Decoder) -> Any:
    index = source.one(node)
    require(type(kind_of(index)) is Index)
    return index


def comparable(values: Any) -> Any:
    """A column as a NumPy array, whatever its dtype: numbers, times, or objects with None for missing."""
    if hasattr(type(values), "comparable"):  # it is not pandas'
        return values.comparable()
    import numpy as np
    import pandas as pd

    data = values.array if hasattr(values, "array") else values
    column = pd.Series(data, dtype=values.dtype, copy=False)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufcMm":
        return column.to_numpy()
    array = column.to_numpy(object, copy=True)
    missing = column.isna().to_numpy()
    array[missing] = None
    content = pd.api.types.infer_dtype(array, skipna=True)
    if content in ("integer", "boolean") and not missing.any():
        plain = np.array(array.tolist())
        return plain if plain.dtype.kind in "biu" else array
    if content in ("floating", "mixed-integer-float") or missing.all():
        return np.where(missing, np.nan, array).astype(float)
    return array


def comparable_pair(given: Any, wanted: Any) -> tuple[Any, Any]:
    """Two columns as `comparable` makes them. If both have time zones, they are quicker to compare in UTC."""
    import numpy as np

    if all(getattr(column.dtype, "tz", None) is not None for column in (given, wanted)):
        return np.asarray(given.array.tz_convert(None)), np.asarray(wanted.array.tz_convert(None))
    return comparable(given), comparable(wanted)


def are_missing(array: Any) -> Any:
    """Which values of a NumPy array are None, NaN or the like."""
    import numpy as np

    if pd := sys.modules.get("pandas"):
        return pd.isna(array)
    if array.dtype != object:
        return array != array
    floats_and_times = float | np.floating | np.datetime64 | np.timedelta64
    marks = []
    for item in array:
        is_nan = isinstance(item, floats_and_times) and item != item
        marks.append(item is None or is_nan)
    return np.array(marks, bool)


def disagreements(given: Any, wanted: Any, tolerance: Tolerance) -> Any:
    """Which rows of two `comparable` columns differ. Among objects, only the first is sure to be found."""
    import numpy as np

    kinds = {given.dtype.kind, wanted.dtype.kind}
    if kinds <= set("biufc"):
        return ~close(given, wanted, tolerance)
    absent, due = are_missing(given), are_missing(wanted)
    if kinds in ({"M"}, {"m"}):
        return (given != wanted) & ~(absent & due)
    if kinds == {"M", "O"} and _are_dates_as_text(given, wanted, tolerance):
        return absent != due
    if _are_numbers_as_text(given, wanted, tolerance):
        return np.zeros(len(wanted), bool)
    wrong = absent != due
    rows = np.flatnonzero(~absent & ~due)
    theirs, ours = given[rows], wanted[rows]
    if kinds <= set("Obiuf"):
        theirs, ours = theirs.astype(object), ours.astype(object)
        if _equal_ones_agree({*map(type, theirs), *map(type, ours)}):
            unequal = theirs != ours
            rows, theirs, ours = rows[unequal], theirs[unequal], ours[unequal]
    exact = replace(tolerance, order=True, exact_type=False)
    if kinds != {"O"}:  # it has been read as a whole, which needs one unit throughout
        exact = exact.without(Form.AS_TEXT)
    for row, got, expected in zip(rows, theirs, ours, strict=True):
        is_wrong = bool(difference(got, expected, exact))
        if not is_wrong and type(got) in (list, tuple):
            is_wrong = items_of(expected) is None  # in a column, [2.5] cannot stand for 2.5
        if is_wrong:
            wrong[row] = True
            break
    return wrong


def _are_numbers_as_text(given: Any, wanted: Any, tolerance: Tolerance) -> bool:
    """Whether they hold the same numbers, and one or both are formatted for reading."""
    if not tolerance.may_excuse(Form.AS_TEXT):
        return False
    if given.dtype == wanted.dtype == object:
        if not {*map(type, given), *map(type, wanted)} <= {str, type(None)}:
            return False
        unequal = given != wanted
        given, wanted = given[unequal], wanted[unequal]
    # Reading text is slow, and most columns that differ do so at once.
    for rows in (slice(_FIRST_ROWS), slice(None)):
        numbers = _as_numbers(given[rows], wanted[rows])
        if numbers is None or not close(numbers[0], numbers[1], tolerance).all():
            return False
    return tolerance.excuses(Form.AS_TEXT)


def _as_numbers(given: Any, wanted: Any) -> list[Any] | None:
    sides = []
    units = []
    for column in (given, wanted):
        if column.dtype.kind in "iuf":
            sides.append(column)
        elif column.dtype == object and (written := written_column(column)):
            sides.append(written[0])
            units.append(written[1])
        else:
            return None
    # With no unit on either side, text is more likely a code than an amount.
    are_amounts = len(units) < 2 or units[0] == units[1] != ""
    return sides if are_amounts else None


def _are_dates_as_text(given: Any, wanted: Any, tolerance: Tolerance) -> bool:
    """Whether one column is the other, as `pd.to_datetime` reads it."""
    pd = sys.modules.get("pandas")
    if not pd or not tolerance.may_excuse(Form.AS_TEXT):
        return False
    text, dates = (given, wanted) if given.dtype == object else (wanted, given)
    if pd.api.types.infer_dtype(text, skipna=True) != "string":
        return False
    with suppress(ValueError, TypeError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        read = pd.to_datetime(text)
        agree = (read == dates) | (read.isna() & pd.isna(dates))
        return bool(agree.all()) and tolerance.excuses(Form.AS_TEXT)
    return False


def _equal_ones_agree(types: set[type]) -> bool:
    """Whether `!=` can pick out, from values of these types, the only ones that need a closer look."""
    plain = {str, int, bool, float}
    if pd := sys.modules.get("pandas"):
        plain |= {pd.Timestamp, pd.Period, pd.Interval}
    return types <= plain or types == {date}


class Column(Kind):
    """A column of one of pandas' own dtypes, such as `Series.unique` returns."""

    types: tuple[str, ...] = ("pandas.api.extensions:ExtensionArray",)
    tags: tuple[str, ...] = ("column",)

    def encode(self, value: Any, out: Encoder) -> Any:
        import numpy as np
        import pandas as pd

        dtype = value.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            parts = ["category", value.codes, value.categories, bool(value.ordered)]
        elif isinstance(dtype, pd.DatetimeTZDtype):
            in_utc = np.asarray(value.tz_convert(None))
            parts = ["zoned", in_utc, encode_zone(dtype.tz, dtype.tz.utcoffset(None))]
        elif isinstance(dtype, pd.PeriodDtype):
            parts = ["period", value.asi8, dtype.name]
        elif isinstance(dtype, pd.IntervalDtype):
            parts = ["interval", np.zeros(0), value.left, value.right, value.closed]
        elif isinstance(dtype, pd.StringDtype):
            name = "string" if dtype.na_value is pd.NA else "str"
            parts = ["text", value.to_numpy(object, na_value=None), name]
        elif isinstance(dtype, pd.SparseDtype):
            parts = ["sparse", np.asarray(value), dtype.fill_value]
        elif dtype.kind in _NULLABLE and hasattr(dtype, "numpy_dtype"):
            blank = dtype.numpy_dtype.type(0).item()
            parts = ["nullable", value.to_numpy(dtype.numpy_dtype, na_value=blank), np.asarray(value.isna())]
        else:
            parts = ["plain", np.asarray(value)]
        return ["column", parts[0], *map(out.one, parts[1:])]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        layout = body[0]
        data = decode_array(body[1], source, 1)
        rest = body[2:]
        if layout == "category":
            return pd.Categorical.from_codes(data, decode_index(rest[0], source), rest[1] is True)
        if layout == "zoned":
            return pd.DatetimeIndex(data).tz_localize("UTC").tz_convert(decode_zone(rest[0])).array
        if layout == "period":
            require(data.dtype == "int64")
            return pd.arrays.PeriodArray(data, dtype=pd.PeriodDtype(rest[0]))
        if layout == "interval":
            ends = [decode_index(node, source) for node in rest[:2]]
            return pd.arrays.IntervalArray.from_arrays(*ends, rest[2])
        if layout == "text":
            require(rest[0] in ("str", "string"))
            # Before pandas 3, "str" names NumPy's text, which has no missing value.
            known = isinstance(pd.api.types.pandas_dtype(rest[0]), pd.StringDtype)
            return pd.array(data, dtype=rest[0] if known else object)
        if layout == "sparse":
            return pd.arrays.SparseArray(data, fill_value=source.one(rest[0]))
        if layout == "nullable":
            return getattr(pd.arrays, _NULLABLE[data.dtype.kind])(data, decode_array(rest[0], source, 1))
        return pd.array(data, dtype=data.dtype)

    def numbers(self, value: Any) -> Any:
        import numpy as np

        array = comparable(value)
        if array.dtype == object:
            array = numeric([np.nan if item is None else item for item in array])
        if array is not None and array.dtype.kind in "biufc" and array.ndim == 1:
            return array
        return None

    def items(self, value: Any) -> Sequence[Any]:
        return list(value)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        given = items_of(got)
        if given is None:
            return Fault(Problem.TYPE, got, expected)
        given, wanted = _blanked(given), _blanked(self.items(expected))
        fault = items_difference(given, wanted, tolerance)
        # Unlike a plain list, it comes in the order of some table's rows or columns.
        if fault and tolerance.may_excuse(Form.ORDER):
            is_reordered = not items_difference(given, wanted, replace(tolerance, order=False))
            if is_reordered and tolerance.excuses(Form.ORDER):
                return None
        return fault

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        if isinstance(kind_of(got), Column) and len(got) == 1:
            yield OtherReading([Form.LAYOUT], self.items(got)[0], expected)

    def family(self, value: Any) -> str:
        return ARRAY

    def describe(self, value: Any) -> str:
        return f"an array of shape {value.shape}"

    def show(self, value: Any) -> str:
        if len(value) > MOST_ITEMS:
            return f"<{self.describe(value)}>"
        return f"pd.array({show(list(value))})"


def _blanked(items: Sequence[Any]) -> list[Any]:
    """With None for each of the ways to say that a value is missing."""
    import pandas as pd

    array = object_array(items)
    array[pd.isna(array)] = None
    return array.tolist()


class Index(Column):
    types = ("pandas:Index",)
    tags = ("index", "range index", "multi index")

    def encode(self, value: Any, out: Encoder) -> Any:
        import pandas as pd

        names = out.each(value.names)
        if isinstance(value, pd.RangeIndex):
            return ["range index", names, out.one(range(value.start, value.stop, value.step))]
        if isinstance(value, pd.MultiIndex):
            return ["multi index", names, out.each(value.levels), out.each(value.codes)]
        timed = isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex)
        return ["index", names, encode_column(value, out), value.freqstr if timed else None]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        source.spend(items=_COLUMN_COST)
        names = source.keys(body[0])
        if tag == "range index":
            return pd.RangeIndex.from_range(source.one(body[1]), names[0])
        if tag == "multi index":
            levels = [decode_index(node, source) for node in body[1]]
            return pd.MultiIndex(levels, [decode_array(node, source, 1) for node in body[2]], names=names)
        values = decode_column(body[1], source)
        index = pd.Index(values, dtype=values.dtype, name=names[0], tupleize_cols=False)
        if body[2] is not None and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
            # A custom calendar has a name that does not describe it, and is then refused.
            with suppress(ValueError):
                index.freq = body[2]
        return index

    def numbers(self, value: Any) -> Any:
        return super().numbers(value) if value.nlevels == 1 else None

    def family(self, value: Any) -> str:
        return SEQUENCE

    def describe(self, value: Any) -> str:
        return f"an Index of {counted(len(value), 'label')}"

    def show(self, value: Any) -> str:
        if len(value) > MOST_ITEMS:
            return f"<{self.describe(value)}>"
        if value.nlevels > 1:
            return f"pd.MultiIndex.from_tuples({show(list(value))}, names={show(list(value.names))})"
        name = "" if value.name is None else f", name={show(value.name)}"
        return f"pd.Index({show(list(value))}{name})"


class ColumnType(Kind):
    """One of pandas' own dtypes, as `DataFrame.dtypes` holds. It crosses as an empty column of that type."""

    types = ("pandas.api.extensions:ExtensionDtype",)
    tags = ("column type",)

    def encode(self, value: Any, out: Encoder) -> Any:
        import pandas as pd

        return ["column type", out.one(pd.array([], dtype=value))]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return decode_column(body[0], source).dtype

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        # By name, since before pandas 3 the dtype of text arrives as NumPy's "object".
        if isinstance(kind_of(got), ColumnType | Dtype) and str(got) == str(expected):
            return None
        return Fault(Problem.VALUE, got, expected)

    def describe(self, value: Any) -> str:
        return "a dtype"

    def show(self, value: Any) -> str:
        return f"pd.api.types.pandas_dtype({str(value)!r})"


class Missing(Kind):
    types = ("pandas._libs.missing:NAType",)
    tags = ("NA",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["NA"]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        return pd.NA

    def numbers(self, value: Any) -> Any:
        return numeric(float("nan"))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if difference(got, float("nan"), replace(tolerance, exact_type=False)):
            return Fault(Problem.VALUE, got, expected)
        return None

    def describe(self, value: Any) -> str:
        return "a missing value"

    def show(self, value: Any) -> str:
        return "pd.NA"


class Span(Kind):
    """A period of time, or an interval such as `pd.cut` makes."""

    types = ("pandas:Period", "pandas:Interval")
    tags = ("Period", "Interval")

    def encode(self, value: Any, out: Encoder) -> Any:
        if hasattr(value, "ordinal"):
            return ["Period", value.ordinal, value.freqstr]
        return ["Interval", *out.each([value.left, value.right, value.closed])]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        if tag == "Period":
            return pd.Period(ordinal=body[0], freq=body[1])
        return pd.Interval(*source.each(body))

    def describe(self, value: Any) -> str:
        return "a period" if hasattr(value, "ordinal") else "an interval"

    def show(self, value: Any) -> str:
        return f"pd.{value!r}"
