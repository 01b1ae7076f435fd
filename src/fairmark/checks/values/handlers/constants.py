"""None, `...`, slices, and the types that are passed as arguments, such as `int`."""

from __future__ import annotations

import sys
from typing import Any

from ..compare import difference
from ..fault import Fault, Problem
from ..kind import Kind
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder
from .arrays import checked_dtype, dtype_name, has_plain_dtype

_TYPES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict, object, type(None))
}


class Nothing(Kind):
    types = ("types:NoneType", "types:EllipsisType")
    tags = ("ellipsis",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return None if value is None else ["ellipsis"]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return ...

    def describe(self, value: Any) -> str:
        return "None" if value is None else "..."


class Slice(Kind):
    types = ("builtins:slice",)
    tags = ("slice",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["slice", *out.each([value.start, value.stop, value.step])]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return slice(*source.each(body))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if type(got) is not slice:
            return Fault(Problem.TYPE, got, expected)
        given = got.start, got.stop, got.step
        wanted = expected.start, expected.stop, expected.step
        if difference(given, wanted, Tolerance()):
            return Fault(Problem.VALUE, got, expected)
        return None

    def describe(self, value: Any) -> str:
        return "a slice"

    def show(self, value: Any) -> str:
        return repr(value)


class Type(Kind):
    types = ("builtins:type",)
    tags = ("type", "numpy type")

    def holds(self, value: Any) -> bool:
        if _TYPES.get(value.__name__) is value:
            return True
        np = sys.modules.get("numpy")
        return bool(np and value in np.sctypeDict.values() and has_plain_dtype(np.dtype(value)))

    def encode(self, value: Any, out: Encoder) -> Any:
        if value in _TYPES.values():
            return ["type", value.__name__]
        return ["numpy type", dtype_name(sys.modules["numpy"].dtype(value))]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return _TYPES[body[0]] if tag == "type" else checked_dtype(body[0]).type

    def describe(self, value: Any) -> str:
        return "a type"

    def show(self, value: Any) -> str:
        return f"np.{value.__name__}" if value.__module__ == "numpy" else value.__name__


class Dtype(Kind):
    types = ("numpy:dtype",)
    tags = ("dtype",)

    def holds(self, value: Any) -> bool:
        return value.kind == "O" or has_plain_dtype(value)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["dtype", None if value.kind == "O" else dtype_name(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import numpy as np

        return np.dtype(object) if body[0] is None else checked_dtype(body[0])

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), sys.modules["numpy"].dtype):
            return Fault(Problem.TYPE, got, expected)
        if got == expected:
            return None
        return Fault(Problem.VALUE, got, expected)

    def describe(self, value: Any) -> str:
        return "a dtype"

    def show(self, value: Any) -> str:
        return f"np.{value!r}"
