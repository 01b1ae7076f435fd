"""A test's function that is only a formula is sent to the student's process, like any other input.

Calling the judge back is so much slower that a right answer which integrates in a loop would run out of
time. Only the judge sends these: rebuilding one runs code.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any, NamedTuple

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


class Parts(NamedTuple):
    """A function as data: the arguments of `put_together`."""

    code: bytes
    names: dict[str, Any]  # the globals that it uses
    closure: list[Any]
    defaults: tuple[Any, ...]
    named_defaults: dict[str, Any]


def is_formula(
    function: Any, is_input: Callable[[FunctionType], bool], callers: tuple[Any, ...] = ()
) -> bool:
    """Whether it uses only its arguments, single numbers, mathematical libraries and other such functions.

    `is_input` tells the test's own functions from the solution's, which must not be sent.
    """
    if type(function) is not FunctionType or function in callers or not is_input(function):
        return False
    if not _has_pure_code(function):
        return False
    try:
        parts = taken_apart(function)
    except ValueError:  # a variable that it closes over has no value yet
        return False
    for value in [*parts.names.values(), *parts.closure, *parts.defaults, *parts.named_defaults.values()]:
        if not (_is_constant(value) or is_formula(value, is_input, (*callers, function))):
            return False
    return True


def _has_pure_code(function: FunctionType) -> bool:
    """Whether its own code names no side effect, nothing random, and no built-in beyond `_BUILT_INS`."""
    closed_over = function.__code__.co_freevars
    for step in instructions(function.__code__):
        name = step.argval if isinstance(step.argval, str) else ""
        if step.opname in _SIDE_EFFECTS or name in _RANDOM:
            return False
        if step.opname == "STORE_DEREF" and name in closed_over:
            return False
        if step.opname == "LOAD_GLOBAL" and name not in function.__globals__ and name not in _BUILT_INS:
            return False
    return True


def taken_apart(function: FunctionType) -> Parts:
    loaded = {step.argval for step in instructions(function.__code__) if step.opname == "LOAD_GLOBAL"}
    namespace = function.__globals__
    names = {name: namespace[name] for name in sorted(loaded & namespace.keys())}
    cells = function.__closure__ or ()
    closure = [cell.cell_contents for cell in cells]
    defaults = function.__defaults__ or ()
    named_defaults = function.__kwdefaults__ or {}
    return Parts(marshal.dumps(function.__code__), names, closure, defaults, named_defaults)


def put_together(
    code: bytes, names: dict[str, Any], closure: list[Any], defaults: Any, named_defaults: dict[str, Any]
) -> FunctionType:
    function = FunctionType(marshal.loads(code), names, None, defaults, tuple(map(CellType, closure)))
    function.__kwdefaults__ = named_defaults
    return function


def _is_constant(value: Any) -> bool:
    if imported := library_name(value):
        packages = imported.module.split(".")
        return packages[0] in _LIBRARIES and _RANDOM.isdisjoint(packages)
    is_numpy_number = type(value).__module__ == "numpy" and type(value).__name__.startswith(("float", "int"))
    return value is None or type(value) in (bool, int, float, complex) or is_numpy_number
