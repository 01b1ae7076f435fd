"""Single numbers: Python's, NumPy's, fractions and decimals."""

from __future__ import annotations

import cmath
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..closeness import LARGEST_EXACT, close, is_within
from ..compare import numeric
from ..fault import Fault, Problem
from ..kind import NUMBER, TRUTH, Kind, kind_of
from ..show import show
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, WireError, require
from .arrays import decode_buffer, encode_buffer

# Arithmetic on longer fractions and decimals takes quadratic time.
_MOST_DIGITS = 20_000


class Number(Kind):
    """What all single numbers share."""

    plain_numbers = True

    def exact(self, value: Any) -> Fraction | None:
        """The value as a fraction, if it is of a type that does not round."""
        return None

    def numbers(self, value: Any) -> Any:
        import numpy as np

        array = np.asarray(value)
        try:
            return array if array.dtype != object else np.asarray(float(value))
        except (OverflowError, ValueError):
            return None

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if type(got) is type(expected) and bool(got == expected):
            return None
        is_number = isinstance(kind_of(got), Number)
        gap = self._exact_gap(got, expected)
        if gap is not None:
            is_close = is_within(gap, self.exact(expected) or Fraction(), tolerance)
            return None if is_close else Fault(Problem.VALUE, got, expected)

        array = numeric(got)
        target = self.numbers(expected)
        if array is None or target is None:
            return Fault(Problem.VALUE if is_number else Problem.TYPE, got, expected)
        # An array of one number is that number. A list of one is too, but not for a count or a truth value.
        is_listed_count = type(got) in (list, tuple) and type(expected) in (int, bool)
        if array.size != 1 or is_listed_count:
            return Fault(Problem.TYPE, got, expected)
        if close(array.reshape(()), target, tolerance, whole=type(expected) is int):
            return None
        return Fault(Problem.VALUE, got if is_number else array.item(), expected)

    def _exact_gap(self, got: Any, expected: Any) -> Fraction | None:
        """How far apart they are, if that can be told without rounding."""
        kind = kind_of(got)
        if not isinstance(kind, Number):
            return None
        given = kind.exact(got)
        wanted = self.exact(expected)
        if type(expected) is int and isinstance(got, float) and LARGEST_EXACT < abs(got) < float("inf"):
            given = Fraction(got)  # as a float, the right number would lose the same last digits
        if given is None or wanted is None:
            return None
        return abs(given - wanted)

    def family(self, value: Any) -> str:
        return NUMBER

    def describe(self, value: Any) -> str:
        return "a single number"


class Truth(Number):
    types = ("builtins:bool",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return value

    def family(self, value: Any) -> str:
        return TRUTH

    def describe(self, value: Any) -> str:
        return "True or False"

    def show(self, value: Any) -> str:
        return repr(value)


# These use the base classes' own methods, so that a subclass cannot send anything but its plain value.
class Integer(Number):
    types = ("builtins:int",)
    tags = ("int",)

    def exact(self, value: Any) -> Fraction:
        return Fraction(int.__int__(value))

    def encode(self, value: Any, out: Encoder) -> Any:
        value = int.__int__(value)
        out.spend(value.bit_length() // 4)
        return value if value.bit_length() < 64 else ["int", hex(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        source.spend(len(body[0]))
        return int(body[0], 16)

    def show(self, value: Any) -> str:
        return "<a huge integer>" if value.bit_length() > 256 else int.__repr__(value)


class Float(Number):
    types = ("builtins:float",)
    imports = ("math:nan", "math:inf")

    def encode(self, value: Any, out: Encoder) -> Any:
        return float.__float__(value)

    def show(self, value: Any) -> str:
        return repr(float(f"{value:.8g}"))


class Complex(Number):
    types = ("builtins:complex",)
    tags = ("complex",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["complex", float(value.real), float(value.imag)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return complex(float(body[0]), float(body[1]))

    def show(self, value: Any) -> str:
        return repr(value) if cmath.isfinite(value) else f"complex({value.real!r}, {value.imag!r})"


class NumpyNumber(Number):
    types = ("numpy:number", "numpy:bool_")
    tags = ("scalar",)

    def exact(self, value: Any) -> Fraction | None:
        return Fraction(int(value)) if value.dtype.kind in "iu" else None

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["scalar", *encode_buffer(value, out)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        require(body[1] == [])
        return decode_buffer(body, source)[()]

    def family(self, value: Any) -> str:
        return TRUTH if value.dtype.kind == "b" else NUMBER

    def describe(self, value: Any) -> str:
        return "True or False" if value.dtype.kind == "b" else "a single number"

    def show(self, value: Any) -> str:
        python_type = {"f": float, "c": complex, "b": bool}.get(value.dtype.kind, int)
        return show(python_type(value))


class Ratio(Number):
    types = ("fractions:Fraction",)
    tags = ("fraction",)
    imports = ("fractions:Fraction",)
    plain_numbers = False

    def exact(self, value: Any) -> Fraction:
        return value

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["fraction", out.one(value.numerator), out.one(value.denominator)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        above, below = source.each(body)
        _limit_digits(max(above.bit_length(), below.bit_length()) // 3)
        return Fraction(above, below)

    def show(self, value: Any) -> str:
        return f"Fraction({show(value.numerator)}, {show(value.denominator)})"


class DecimalNumber(Number):
    types = ("decimal:Decimal",)
    tags = ("decimal",)
    imports = ("decimal:Decimal",)
    plain_numbers = False

    def exact(self, value: Any) -> Fraction | None:
        return Fraction(value) if value.is_finite() else None

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["decimal", out.one(Decimal.__str__(value))]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        require(type(body[0]) is str)
        value = Decimal(source.one(body[0]))
        require(not value.is_snan())  # it raises when it is compared
        _limit_digits(max(len(body[0]), abs(value.adjusted())))
        return value

    def show(self, value: Any) -> str:
        return repr(value)


def _limit_digits(digits: int) -> None:
    if digits > _MOST_DIGITS:
        raise WireError(f"it holds a fraction or a decimal of more than {_MOST_DIGITS:,} digits")
