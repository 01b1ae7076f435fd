"""Polars' frames and series.

One that is passed to a running process arrives as the real thing. One that is only to be compared arrives as
NumPy columns, which the code for pandas' tables compares. So neither library needs the other.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..compare import items_of, numeric
from ..fault import Fault, Problem
from ..kind import SEQUENCE, Kind, kind_of
from ..show import MOST_ITEMS, show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import decode_array, object_array
from .tables import Series, Table, column_fault, table_fault


@dataclass(eq=False)
class PolarsSeries:
    name: str
    dtype: str
    values: Any  # a NumPy array, with anything at all where a value is null
    is_null: Any

    def __len__(self) -> int:
        return len(self.values)

    def comparable(self) -> Any:
        """With nulls marked as pandas marks what is missing."""
        import numpy as np

        if not self.is_null.any() or self.values.dtype.kind in "Mm":
            return self.values
        if self.values.dtype.kind == "f":
            return np.where(self.is_null, np.nan, self.values)
        return np.where(self.is_null, None, self.values.astype(object))

    def tolist(self) -> list[Any]:
        pairs = zip(self.values.tolist(), self.is_null, strict=True)
        return [None if is_null else value for value, is_null in pairs]


@dataclass(eq=False)
class PolarsDataFrame:
    columns: list[PolarsSeries]

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def items(self) -> Iterator[tuple[str, PolarsSeries]]:
        return ((column.name, column) for column in self.columns)


class PolarsColumn(Kind):
    types = ("polars:Series", f"{__name__}:PolarsSeries")
    tags = ("polars series",)
    has_rows = True

    def normalise(self, value: Any) -> PolarsSeries:
        return value if type(value) is PolarsSeries else _from_polars(value)

    def encode(self, value: Any, out: Encoder) -> Any:
        column = self.normalise(value)
        arrays = [out.one(column.values), out.one(column.is_null)]
        return ["polars series", out.live, column.name, column.dtype, *arrays]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        is_live, name, dtype, *nodes = body
        require(source.live or not is_live)
        values, is_null = (decode_array(node, source, 1) for node in nodes)
        require(type(name) is type(dtype) is str and is_null.dtype == bool and len(values) == len(is_null))
        column = PolarsSeries(name, dtype[:200], values, is_null)
        return _to_polars(column) if is_live else column

    def numbers(self, value: Any) -> Any:
        import numpy as np

        column = self.normalise(value)
        if column.values.dtype.kind not in "biuf":
            return None
        if column.is_null.any():
            return np.where(column.is_null, np.nan, column.values)
        return column.values

    def items(self, value: Any) -> Sequence[Any]:
        return self.normalise(value).tolist()

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        import numpy as np

        if kind_of(got) is self or type(kind_of(got)) is Series:
            return column_fault(kind_of(got).normalise(got), self.normalise(expected), tolerance)
        items = items_of(got)
        if items is None:
            return Fault(Problem.TYPE, got, expected)
        values = numeric(got)
        if values is None or values.ndim != 1:
            values = object_array(items)
        given = PolarsSeries("", "", values, np.zeros(len(values), bool))
        return column_fault(given, self.normalise(expected), tolerance)

    readings = Table.readings

    def family(self, value: Any) -> str:
        return SEQUENCE

    def describe(self, value: Any) -> str:
        return Series().describe(value)

    def show(self, value: Any) -> str:
        if len(value) > MOST_ITEMS:
            return f"<{self.describe(value)}>"
        return f"pl.Series({show(value.name)}, {show(self.items(value))})"


class PolarsTable(Table):
    types = ("polars:DataFrame", f"{__name__}:PolarsDataFrame")  # type: ignore[assignment]
    tags = ("polars table",)

    def normalise(self, value: Any) -> PolarsDataFrame:
        if type(value) is PolarsDataFrame:
            return value
        return PolarsDataFrame([_from_polars(column) for column in value.get_columns()])

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["polars table", out.live, out.each(self.normalise(value).columns)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        is_live, nodes = body
        require(source.live or not is_live)
        # Each column is read as NumPy's, whatever it asks for.
        columns = [source.one(["polars series", False, *node[2:]]) for node in nodes]
        lengths = set(map(len, columns))
        require(len(lengths) <= 1)
        names = {column.name for column in columns}
        require(len(names) == len(columns))
        if not is_live:
            return PolarsDataFrame(columns)
        import polars as pl

        return pl.DataFrame([_to_polars(column) for column in columns])

    def parts(self, value: Any) -> Iterable[Any]:
        return self.normalise(value).columns

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        return table_fault(got, self.normalise(expected), tolerance)

    def show(self, value: Any) -> str:
        rows, width = value.shape
        if rows > MOST_ITEMS or rows * width > 2 * MOST_ITEMS:
            return f"<{self.describe(value)}>"
        columns = {column.name: column.tolist() for column in self.parts(value)}
        return f"pl.DataFrame({show(columns)})"

    def fingerprint(self, value: Any) -> Any:
        columns = [(column.name, kind_of(column).fingerprint(column)) for column in self.parts(value)]
        return value.shape, sorted(map(repr, columns))

    def update(self, value: Any, changed: Any) -> bool:
        return False


def _from_polars(series: Any) -> PolarsSeries:
    import polars as pl

    dtype = series.dtype
    has_zone = getattr(dtype, "time_zone", None) is not None
    is_numpy_integer = dtype.is_integer() and "128" not in str(dtype)
    if dtype in (pl.Date, pl.Datetime, pl.Duration) and not has_zone:
        values = series.to_numpy()
    elif dtype == pl.Boolean or dtype.is_float() or is_numpy_integer:
        values = series.fill_null(strategy="zero").to_numpy()
    else:
        values = object_array(series.to_list())
    return PolarsSeries(series.name, str(dtype), values, series.is_null().to_numpy())


def _to_polars(column: PolarsSeries) -> Any:
    import polars as pl

    try:
        is_objects = column.values.dtype == object
        series = pl.Series(column.name, column.values.tolist() if is_objects else column.values)
        if column.is_null.any() and not is_objects:
            series = series.scatter(column.is_null.nonzero()[0], None)
        # A dtype with settings, such as a list's, has been told from the values.
        dtype: Any = getattr(pl, column.dtype, None)
        is_dtype = isinstance(dtype, type) and issubclass(dtype, pl.DataType)
        return series.cast(dtype) if is_dtype else series
    except pl.exceptions.PolarsError as error:
        raise ValueError("not a column") from error
