"""Numbers and formulas that have been written out as text, such as "$1,200.50" or "2*x + 1"."""

from __future__ import annotations

import ast
import cmath
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

# One number, with no other and no sign of arithmetic in the text around it.
_WRITTEN = re.compile(
    r"(?P<words>[^\d*+^/<>(]{0,80}?)(?P<sign>[+-]?)(?P<currency>[^\w\s.*+^/<>(-]?)"
    r"(?<!\.)(?P<digits>-?(?:0|[1-9][\d,]{0,30})(?:\.\d{1,30})?)"  # with a 0 in front, it is a code
    r"(?P<unit>[^\d*+^=]{0,40})"
)
_LONGEST_FORMULA = 500  # characters
_FUNCTIONS = {**vars(cmath), "ln": cmath.log, "abs": abs, "Abs": abs}
_CONSTANTS = {"pi": cmath.pi, "e": cmath.e, "E": cmath.e, "I": 1j}
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class Written(NamedTuple):
    number: float
    unit: str  # all that stands before and after it


def written_number(text: Any) -> Written | None:
    found = _WRITTEN.fullmatch(text.strip()) if isinstance(text, str) else None
    if not found:
        return None
    number = float(found["digits"].replace(",", ""))
    unit = found["words"].strip() + found["currency"] + found["unit"].strip()
    return Written(-number if found["sign"] == "-" else number, unit)


def written_column(column: Any) -> tuple[Any, str] | None:
    """The numbers in a NumPy array of such text, and their one unit. None stands for a missing value."""
    import numpy as np

    numbers = np.full(len(column), np.nan)
    units = set()
    for row, text in enumerate(column):
        if text is None:
            continue
        written = written_number(text)
        if written is None:
            return None
        numbers[row] = written.number
        units.add(written.unit)
        if len(units) > 1:
            return None
    return numbers, "".join(units)


def written_formula(text: Any) -> Callable[[dict[str, Any]], complex] | None:
    """A function of the symbols' values, which gives NaN where it has none. `sympify` would run the text."""
    if not isinstance(text, str) or len(text) > _LONGEST_FORMULA:
        return None
    try:
        tree = ast.parse(text.strip().replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None

    def value_at(point: dict[str, Any]) -> complex:
        try:
            return _worked_out(tree, _CONSTANTS | point)
        except (TypeError, ValueError, ArithmeticError, KeyError, RecursionError):
            return cmath.nan

    return value_at


def _worked_out(node: ast.expr, point: dict[str, Any]) -> complex:
    """In floats, with which no power takes long."""
    match node:
        case ast.Constant(int() | float() as number):
            return complex(number)
        case ast.Name(name) | ast.Attribute(_, name):
            return complex(point[name])
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_worked_out(operand, point))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_worked_out(left, point), _worked_out(right, point))
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [argument], []) if name.isalnum():
            return complex(_FUNCTIONS[name](_worked_out(argument, point)))
    raise ValueError("not a formula")
