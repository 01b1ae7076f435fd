"""Text and bytes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from ..fault import Fault, Problem
from ..forms import Form, OtherReading
from ..kind import Kind
from ..show import LONGEST, shorten
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder
from .written import written_number


class Text(Kind):
    types = ("builtins:str",)

    def encode(self, value: Any, out: Encoder) -> Any:
        value = str.__str__(value)
        out.spend(len(value) * (1 if value.isascii() else 4))
        return value

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), str):
            return Fault(Problem.TYPE, got, expected)
        if str.__eq__(got, expected):
            return None
        if "\n" in expected.rstrip("\n"):
            return line_fault(got.split("\n"), expected.split("\n"))
        return Fault(Problem.TEXT, got, expected)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        if type(got) is list and len(got) == 1 and isinstance(expected, str):
            yield OtherReading([Form.LAYOUT], got[0], expected)
        # Only beside a float. Text for an integer is a forgotten `int`.
        if isinstance(expected, float) and (written := written_number(got)):
            yield OtherReading([Form.AS_TEXT], written.number, expected)
        if isinstance(got, float) and (written := written_number(expected)):
            yield OtherReading([Form.AS_TEXT], got, written.number)

    def describe(self, value: Any) -> str:
        return "text"

    def show(self, value: Any) -> str:
        return repr(shorten(str.__str__(value)))


def line_fault(given: list[str], wanted: list[str]) -> Fault | None:
    for number, (line, right) in enumerate(zip_longest(given, wanted), start=1):
        if line is None:
            return Fault(Problem.MISSING_LINE, expected=right, line=number, last=len(given))
        if right is None:
            return Fault(Problem.EXTRA_LINE, line, line=number)
        if line != right:
            return Fault(Problem.LINE, line, right, line=number)
    return None


class Bytes(Kind):
    types = ("builtins:bytes", "builtins:bytearray")
    tags = ("bytes", "bytearray")

    def encode(self, value: Any, out: Encoder) -> Any:
        out.spend(len(value))
        return ["bytes" if isinstance(value, bytes) else "bytearray", out.raw(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        data = source.raw(body[0])
        return data if tag == "bytes" else bytearray(data)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), bytes | bytearray):
            return Fault(Problem.TYPE, got, expected)
        if bytes(got) == bytes(expected):
            return None
        return Fault(Problem.VALUE, got, expected)

    def describe(self, value: Any) -> str:
        return "bytes"

    def show(self, value: Any) -> str:
        return repr(bytes(value[:LONGEST]))

    def update(self, value: Any, changed: Any) -> bool:
        if not isinstance(value, bytearray):
            return False
        value[:] = changed
        return True
