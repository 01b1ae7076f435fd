"""Text, bytes, and what was printed."""

from __future__ import annotations

import math
import re
from itertools import zip_longest
from typing import Any

from ..fault import Fault, Problem
from ..kind import Kind
from ..show import LONGEST, shorten
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .sequences import members_difference

_FLOAT = re.compile(r"(?<![\d.])(\d{1,17}\.\d{1,21}(?:e[+-]\d{2,3})?)(?!\.?\d)")
_UNROUNDED = 15  # digits in a float that was printed without rounding
_LAST_DIGITS = 1e-13  # the relative error that is allowed in such a float


class Printed(str):
    """What some code printed. It equals any text that differs from it only in trailing space."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return issubclass(type(other), str) and _trimmed(self) == _trimmed(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash("\n".join(_trimmed(self)))


def _trimmed(text: Any) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]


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
            return _line_fault(got.split("\n"), expected.split("\n"))
        return Fault(Problem.TEXT, got, expected)

    def describe(self, value: Any) -> str:
        return "text"

    def show(self, value: Any) -> str:
        return repr(shorten(str.__str__(value)))


class PrintedText(Text):
    types = (f"{__name__}:Printed",)
    tags = ("printed",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["printed", super().encode(value, out)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        require(type(body[0]) is str)
        return Printed(source.one(body[0]))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), str):
            return Fault(Problem.TYPE, got, expected)
        given = _trimmed(got)
        wanted = _trimmed(expected)
        if wanted and not given:
            return Fault(Problem.NOTHING_PRINTED, expected=wanted[0])
        if not tolerance.order:
            return members_difference(given, wanted, tolerance)
        rtol = min(tolerance.rtol, _LAST_DIGITS)
        for position, right in enumerate(wanted[: len(given)]):
            if _is_alike(given[position], right, rtol):
                given[position] = right
        return _line_fault(given, wanted)


def _is_alike(line: str, right: str, rtol: float) -> bool:
    """Where the solution prints a float unrounded, its last digits depend on the order of the arithmetic."""
    if line == right:
        return True
    # The floats come at the odd positions, with the text around them at the even ones.
    theirs, ours = _FLOAT.split(line), _FLOAT.split(right)
    if theirs[::2] != ours[::2]:
        return False
    for given, wanted in zip(theirs[1::2], ours[1::2], strict=True):
        if given == wanted:
            continue
        if _digits(wanted) < _UNROUNDED or not math.isclose(float(given), float(wanted), rel_tol=rtol):
            return False
    return True


def _digits(number: str) -> int:
    return len(number.partition("e")[0].replace(".", "").strip("0"))


def _line_fault(given: list[str], wanted: list[str]) -> Fault | None:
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
