"""NumPy arrays of every dtype, masked or not."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from ..closeness import close
from ..compare import difference, items_of, numeric
from ..fault import Fault, Problem
from ..forms import Form, OtherReading
from ..kind import ARRAY, NUMBER, Kind, kind_of
from ..rows import row_orders
from ..show import MOST_ITEMS, show
from ..tolerance import Tolerance
from ..wire import MAX_BYTES, Decoder, Encoder, require
from .sequences import items_difference

_DTYPE = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64|128)|complex(64|128|256)|[SU]\d{1,9}"
    r"|(datetime|timedelta)64(\[\d{0,9}[a-zA-Z]{1,2}\])?"
)
_MOST_AXES = 32


def has_plain_dtype(dtype: Any) -> bool:
    """Whether an array of this dtype is nothing but its bytes."""
    return dtype.kind in "biufcSUMm"


def dtype_name(dtype: Any) -> str:
    return dtype.str[1:] if dtype.kind in "SU" else dtype.name


def checked_dtype(name: str) -> Any:
    import numpy as np

    require(_DTYPE.fullmatch(name) and "[0" not in name)
    return np.dtype(name)


def encode_buffer(value: Any, out: Encoder) -> list[Any]:
    import numpy as np

    array = np.asarray(value)
    out.spend(array.nbytes)
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return [dtype_name(array.dtype), list(array.shape), out.raw(data)]


def decode_buffer(body: list[Any], source: Decoder) -> Any:
    import numpy as np

    name, shape, text = body
    dtype = checked_dtype(name)
    data = source.raw(text)
    if dtype.kind == "U":
        require(np.frombuffer(data, "<u4").max(initial=0) <= sys.maxunicode)
    stored = np.uint8 if dtype.kind == "b" else dtype.newbyteorder("<")
    return np.frombuffer(data, stored).astype(dtype).reshape(_checked_shape(shape, source))


def _checked_shape(shape: Any, source: Decoder) -> list[int]:
    require(len(shape) <= _MOST_AXES)
    for length in shape:
        require(type(length) is int and length >= 0)
    if 0 in shape:
        # Limit the shape too: (10**12, 0) has no bytes, so the byte budget would not stop it.
        require(math.prod(length for length in shape if length) <= MAX_BYTES)
        source.spend(math.prod(shape[: shape.index(0)]) * 64)
    return shape


def decode_array(node: Any, source: Decoder, dimensions: int | None = None) -> Any:
    """A node that must be an ordinary array."""
    import numpy as np

    array = source.one(node)
    require(type(array) is np.ndarray and dimensions in (None, array.ndim))
    return array


def object_array(items: Sequence[Any]) -> Any:
    import numpy as np

    return np.fromiter(items, object, len(items))


class Array(Kind):
    types: tuple[str, ...] = ("numpy:ndarray",)
    tags: tuple[str, ...] = ("array", "objects", "strings", "fields", "matrix")
    plain_numbers = True

    def holds(self, value: Any) -> bool:
        return value.dtype.kind != "V" or bool(value.dtype.names)

    def encode(self, value: Any, out: Encoder) -> Any:
        import numpy as np

        array = np.asarray(value)
        if isinstance(value, np.matrix):
            return ["matrix", out.one(array)]
        if has_plain_dtype(array.dtype):
            return ["array", *encode_buffer(array, out)]
        if names := array.dtype.names:
            return ["fields", list(array.shape), list(names), [out.one(array[name]) for name in names]]
        out.check(16 * array.size)  # before ravel copies an array that only seems large
        tag = "objects" if array.dtype == object else "strings"
        return [tag, list(array.shape), out.each(array.ravel())]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np

        if tag == "array":
            return decode_buffer(body, source)
        if tag == "matrix":
            return np.asmatrix(decode_array(body[0], source, 2))
        shape = _checked_shape(body[0], source)
        if tag == "fields":
            return _decode_fields(shape, body[1], body[2], source)
        array = object_array(source.each(body[1])).reshape(shape)
        return array if tag == "objects" else array.astype("T")

    def numbers(self, value: Any) -> Any:
        import numpy as np

        if value.dtype == object:
            return numeric(value.tolist())
        return np.asarray(value) if value.dtype.kind in "biufc" else None

    def items(self, value: Any) -> Sequence[Any] | None:
        import numpy as np

        if not value.ndim:
            return None
        if value.ndim > 1 or value.dtype.kind in "Mm":  # `tolist` would turn some dates into plain numbers
            return list(np.asarray(value))
        return value.tolist()

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if tolerance.exact_type and got is not None and _dtype_family(got) != _dtype_family(expected):
            return Fault(Problem.DTYPE, got.dtype, expected.dtype)
        if expected.dtype.kind in "biufc":
            return numbers_difference(got, expected, tolerance)
        if not expected.ndim:
            return difference(_only_item(got), _only_item(expected), tolerance)
        if type(got) is type(expected):
            if got.dtype.names and got.dtype.names != expected.dtype.names:
                return Fault(Problem.ARRAY_FIELDS, got.dtype.names, expected.dtype.names)
            if got.shape != expected.shape:
                are_vectors = _is_vector(got.shape) and _is_vector(expected.shape)
                if not are_vectors or got.size != expected.size:
                    return Fault(Problem.TYPE, got, expected)
                got = got.reshape(expected.shape)
        given = items_of(got)
        if given is None:
            return Fault(Problem.TYPE, got, expected)
        return items_difference(given, self.items(expected) or [], tolerance)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        if isinstance(kind_of(got), Array) and got.size == 1:
            for only in items_of(got.reshape(1)) or ():
                yield OtherReading([Form.LAYOUT], only, expected)

    def family(self, value: Any) -> str:
        if not value.ndim and value.dtype.kind in "biufc":
            return NUMBER
        return ARRAY

    def describe(self, value: Any) -> str:
        if not value.ndim and value.dtype.kind in "biufc":
            return "a single number"
        return f"an array of shape {value.shape}"

    def show(self, value: Any) -> str:
        if value.size > MOST_ITEMS or not value.size:
            return f"<{value.dtype} array of shape {value.shape}>"
        if value.dtype.kind in "Mm":
            return f"np.array({show(value.astype(str).tolist())}, dtype='{value.dtype}')"
        if value.dtype.char == "g":  # Python has no long double
            value = value.astype(float)
        elif value.dtype.char == "G":
            value = value.astype(complex)
        if not value.ndim:
            return show(value.item())
        return f"np.array({show(value.tolist())})"

    def update(self, value: Any, changed: Any) -> bool:
        if value.size != changed.size or value.dtype != changed.dtype or not value.flags.writeable:
            return False
        if value.shape != changed.shape:
            value.resize(changed.shape, refcheck=False)  # the size is the same, so nothing moves
        value[...] = changed
        return True


class MaskedArray(Array):
    """A masked value is compared as a missing one."""

    types = ("numpy.ma:MaskedArray",)
    tags = ("masked",)
    plain_numbers = False

    def encode(self, value: Any, out: Encoder) -> Any:
        import numpy as np

        return ["masked", out.one(np.asarray(value.data)), out.one(np.ma.getmaskarray(value))]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np

        data, mask = (decode_array(node, source) for node in body)
        require(data.shape == mask.shape)
        return np.ma.MaskedArray(data, mask)

    def numbers(self, value: Any) -> Any:
        import numpy as np

        array = super().numbers(value.data)
        if array is None or not np.any(value.mask):
            return array
        return np.where(value.mask, np.nan, array)

    def items(self, value: Any) -> Sequence[Any] | None:
        return value.tolist() if value.ndim else None

    def show(self, value: Any) -> str:
        if value.size > MOST_ITEMS or not value.size:
            return f"<masked array of shape {value.shape}>"
        return f"np.ma.array({show(value.data.tolist())}, mask={show(value.mask.tolist())})"


def _decode_fields(shape: list[int], names: Any, nodes: Any, source: Decoder) -> Any:
    """A structured array. A field's own axes, if it has any, follow those of the array."""
    import numpy as np

    arrays = (decode_array(node, source) for node in nodes)
    columns = dict(zip(names, arrays, strict=True))
    axes = len(shape)
    require(columns)
    require(all(list(column.shape[:axes]) == shape for column in columns.values()))
    dtype = [(name, column.dtype, column.shape[axes:]) for name, column in columns.items()]
    array = np.empty(shape, dtype)
    for name, column in columns.items():
        array[name] = column
    return array


def _dtype_family(array: Any) -> str:
    return array.dtype.kind if array.dtype.kind in "SU" else array.dtype.name


def _only_item(value: Any) -> Any:
    """What an array of no dimensions holds. Any other value is itself."""
    if not isinstance(kind_of(value), Array) or value.ndim:
        return value
    if value.dtype.names:
        return value.item()
    return value.view(type=sys.modules["numpy"].ndarray)[()]


def _is_vector(shape: tuple[int, ...]) -> bool:
    if len(shape) == 2:
        return 1 in shape
    return len(shape) < 2


def numbers_difference(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """How `got` differs from an array of numbers. A vector may be flat, a row or a column."""
    import numpy as np

    given: Any = numeric(got)
    wanted: Any = numeric(expected)
    if given is None:
        return Fault(Problem.TYPE, got, expected)
    if not _can_take_shape(given, wanted):
        # Of nested lists, it is their shape that the student needs to hear.
        return Fault(Problem.TYPE, got if given.ndim < 2 else given, expected)
    given = given.reshape(wanted.shape)
    if tolerance.any_order and wanted.size > 1:
        given, wanted = _lined_up(given, wanted, tolerance)

    agree = close(given, wanted, tolerance, whole=expected.dtype.kind in "biu")
    if agree.all():
        return None
    if wanted.size == 1:
        return Fault(Problem.VALUE, given.flat[0], wanted.flat[0])
    at = tuple(map(int, np.unravel_index(agree.argmin(), agree.shape)))
    problem = Problem.SORTED_NUMBERS if tolerance.any_order else Problem.NUMBERS
    return Fault(
        problem, given[at], wanted[at], at=list(at), wrong=agree.size - agree.sum(), total=agree.size
    )


def _can_take_shape(given: Any, wanted: Any) -> bool:
    if given.shape == wanted.shape:
        return True
    if given.size != wanted.size or not _is_vector(wanted.shape):
        return False
    return _is_vector(given.shape) or given.size == 1


def _lined_up(given: Any, wanted: Any, tolerance: Tolerance) -> tuple[Any, Any]:
    """Two arrays of one shape, with their rows in an order that brings agreeing ones level."""
    shape = wanted.shape
    rows = wanted.size if _is_vector(shape) else len(wanted)
    given = given.reshape(rows, -1)
    wanted = wanted.reshape(rows, -1)
    theirs, ours = row_orders(list(given.T), list(wanted.T), tolerance)
    return given[theirs].reshape(shape), wanted[ours].reshape(shape)
