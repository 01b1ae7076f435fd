"""A test's function that is only a formula is sent to the student's process, like any other input.

Calling the judge back is so much slower that a right answer which integrates in a loop would run out of
time. Only the judge sends these: rebuilding one runs code.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

from ..source.bytecode import instructions
from .importable import library_name

_LIBRARIES = {"math", "cmath", "numpy", "scipy"}
_BUILT_INS = {
    *("abs", "all", "any", "bool", "complex", "divmod", "enumerate", "float", "int", "len", "list"),
    *("max", "min", "pow", "range", "round", "str", "sum", "tuple", "zip"),
}
# Each process has its own random numbers.
_RANDOM = {"random", "rvs"}
_SIDE_EFFECTS = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "IMPORT_NAME", "LOAD_BUILD_CLASS"}


def is_formula(
    function: Any, is_input: Callable[[FunctionType], bool], callers: tuple[Any, ...] = ()
) -> bool:
    """Whether it uses only its arguments, single numbers, mathematical libraries and other such functions.

    `is_input` tells the test's own functions from the solution's, which must not be sent.
    """
    if type(function) is not FunctionType or function in callers or not is_input(function):
        return False
    closed_over = function.__code__.co_freevars
    for step in instructions(function.__code__):
        name = step.argval if isinstance(step.argval, str) else ""
        if step.opname in _SIDE_EFFECTS or name in _RANDOM:
            return False
        if step.opname == "STORE_DEREF" and name in closed_over:
            return False
        if step.opname == "LOAD_GLOBAL" and name not in function.__globals__ and name not in _BUILT_INS:
            return False
    try:
        _, names, closure, defaults, named_defaults = taken_apart(function)
    except ValueError:  # a variable that it closes over has no value yet
        return False
    values = [*names.values(), *closure, *defaults, *named_defaults.values()]
    return all(_is_constant(v) or is_formula(v, is_input, (*callers, function)) for v in values)


def taken_apart(function: FunctionType) -> list[Any]:
    """The arguments of `put_together`."""
    code, names = function.__code__, function.__globals__
    used = sorted({step.argval for step in instructions(code) if step.opname == "LOAD_GLOBAL"} & names.keys())
    return [
        marshal.dumps(code),
        {name: names[name] for name in used},
        [cell.cell_contents for cell in function.__closure__ or ()],
        function.__defaults__ or (),
        function.__kwdefaults__ or {},
    ]


def put_together(
    code: bytes, names: dict[str, Any], closure: list[Any], defaults: Any, named_defaults: dict[str, Any]
) -> FunctionType:
    function = FunctionType(marshal.loads(code), names, None, defaults, tuple(map(CellType, closure)))
    function.__kwdefaults__ = named_defaults
    return function


def _is_constant(value: Any) -> bool:
    if found := library_name(value):
        parts = found[0].split(".")
        return parts[0] in _LIBRARIES and _RANDOM.isdisjoint(parts)
    is_numpy_number = type(value).__module__ == "numpy" and type(value).__name__.startswith(("float", "int"))
    return value is None or type(value) in (bool, int, float, complex) or is_numpy_number
