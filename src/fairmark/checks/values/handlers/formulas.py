"""SymPy's formulas. Equal ones are written in many ways, so each stands for its values at some points.

The points depend only on the symbols' names, so it does not matter how a symbol was declared. They come in
runs: small positive numbers, larger ones, whole ones, and some of either sign.
"""

from __future__ import annotations

import inspect
import numbers
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ..closeness import close
from ..compare import numeric
from ..fault import Fault, Problem
from ..forms import Form, OtherReading
from ..kind import NOT_DATA, Kind, kind_of
from ..show import shorten
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import decode_array
from .written import written_formula

_POSITIVE, _LARGE, _WHOLE, _SIGNED = 10, 4, 6, 8  # points in each run
_POINTS = _POSITIVE + _LARGE + _WHOLE + _SIGNED
_DIGITS = 150  # with which it is worked out, so that cosh(x)**2 - sinh(x)**2 is still 1 at the largest point


@dataclass(eq=False)
class Formula:
    text: str
    symbols: list[str]
    values: Any  # complex, and NaN where it has none
    is_meant: Any  # whether each point is one that the symbols were declared for


def value_at(formula: Any, point: dict[str, Any]) -> Any:
    """Of a SymPy expression, a function or a number. `point` gives each symbol's value by its name."""
    if hasattr(formula, "free_symbols"):
        others = sorted(symbol.name for symbol in formula.free_symbols if symbol.name not in point)
        if others:
            raise ValueError(
                f"it holds {', '.join(others)}, and should be written in {', '.join(point)} alone"
            )
        return formula.doit().subs({symbol: point[symbol.name] for symbol in formula.free_symbols})
    if inspect.isfunction(formula):
        return formula(**{name: point[name] for name in inspect.signature(formula).parameters})
    if isinstance(formula, numbers.Number):
        return formula
    raise TypeError(f"it is of type {type(formula).__name__}, and should be a SymPy expression")


class Expression(Kind):
    """An expression is not data, and a running process gets a handle to it."""

    types = ("sympy:Expr", "sympy:MatrixBase", "sympy:ImmutableDenseMatrix")

    def holds(self, value: Any) -> bool:
        return bool(value.free_symbols)

    def normalise(self, value: Any) -> Any:
        import numpy as np

        if value.is_Matrix and hasattr(value, "tolist"):
            return [[kind_of(item).normalise(item) for item in row] for row in value.tolist()]
        symbols = value.free_symbols
        if not all(getattr(symbol, "is_Symbol", False) for symbol in symbols):
            return value
        names = {symbol.name for symbol in symbols}
        worked_out = value.doit()
        values = np.full(_POINTS, np.nan, complex)
        is_meant = np.zeros(_POINTS, bool)
        for number, point in enumerate(_points(names)):
            is_meant[number] = all(_suits(point[symbol.name], symbol) for symbol in symbols)
            with suppress(TypeError, ValueError, ArithmeticError):
                values[number] = complex(
                    value_at(worked_out, {name: _precise(each) for name, each in point.items()})
                )
        if np.isnan(values).all():  # it holds an unknown function, say
            return value
        return Formula(shorten(str(value)), sorted(names), values, is_meant)

    def describe(self, value: Any) -> str:
        return NOT_DATA.describe(value)

    def noun(self, value: Any) -> str:
        return "a formula"


def _points(names: Iterable[str]) -> list[dict[str, Any]]:
    draws = {name: _draws(name) for name in names}
    return [{name: drawn[number] for name, drawn in draws.items()} for number in range(_POINTS)]


def _draws(name: str) -> list[Any]:
    source = random.Random(f"the symbol {name}")
    below_one = [source.uniform(0.05, 0.95) for _ in range(_POSITIVE // 2)]
    above_one = [source.uniform(1.05, 4) for _ in range(_POSITIVE // 2)]
    large = [source.uniform(low, 2 * low) for low in (8, 16, 32, 64)]
    whole = source.sample(range(1, 10), _WHOLE)
    signed = [source.uniform(0.1, 3) * (-1) ** number for number in range(_SIGNED)]
    source.shuffle(signed)
    return [*below_one, *above_one, *large, *whole, *signed]


def _precise(number: float) -> Any:
    return number if type(number) is int else sys.modules["sympy"].Float(number, _DIGITS)


def _suits(number: float, symbol: Any) -> bool:
    if symbol.is_integer and type(number) is not int:
        return False
    return not symbol.is_nonnegative if number < 0 else not symbol.is_nonpositive


class SampledFormula(Kind):
    types = (f"{__name__}:Formula",)
    tags = ("formula",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["formula", value.text, value.symbols, out.one(value.values), out.one(value.is_meant)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        text, symbols, *nodes = body
        values, is_meant = (decode_array(node, source, 1) for node in nodes)
        require(type(text) is str and type(symbols) is list)
        require(all(type(symbol) is str for symbol in symbols))
        require(values.dtype == complex and is_meant.dtype == bool)
        require(len(values) == len(is_meant) == _POINTS)
        return Formula(shorten(text), symbols, values, is_meant)

    def numbers(self, value: Any) -> Any:
        """It is a number if its symbols cancel."""
        first = value.values[:1]
        if not close(value.values, first, Tolerance()).all():
            return None
        return (first if first.imag.any() else first.real).reshape(())

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        import numpy as np

        got = kind_of(got).normalise(got)
        given = got.values if kind_of(got) is self else numeric(got)
        if given is None or (kind_of(got) is not self and given.ndim):
            return Fault(Problem.TYPE, got, expected)
        given = np.broadcast_to(given, _POINTS)
        counts = expected.is_meant & np.isfinite(expected.values)
        is_real = expected.values.imag == 0
        if (counts & is_real).any():  # elsewhere, as for a logarithm of -1, it is not meant to be used
            counts &= is_real
        wrong = counts & ~close(given, expected.values, replace(tolerance, leeway=None))
        is_signed = np.arange(_POINTS) >= _POINTS - _SIGNED
        if not is_real.all():  # then log(a) + log(b) is as good as log(a * b)
            wrong &= ~is_signed | (given.imag == 0)
        if not wrong.any():
            return None
        is_right_if_positive = (counts & ~is_signed).any() and not (wrong & ~is_signed).any()
        if is_right_if_positive and tolerance.excuses(Form.ONLY_IF_POSITIVE):
            return None
        others = sorted(set(getattr(got, "symbols", ())) - set(expected.symbols))
        if others:
            return Fault(Problem.SYMBOLS, others, expected.symbols)
        return Fault(Problem.FORMULA, got, expected)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        import numpy as np

        value_of_text = written_formula(got)
        if value_of_text is None:
            return
        values = np.array([value_of_text(point) for point in _points(expected.symbols)])
        yield OtherReading([Form.AS_TEXT], replace(expected, text=shorten(got), values=values), expected)

    def describe(self, value: Any) -> str:
        return "a formula"

    def show(self, value: Any) -> str:
        return value.text

    def fingerprint(self, value: Any) -> Any:
        return kind_of(value.values).fingerprint(value.values)
