"""The compiled code behind a function or a class, for when there is no text to read."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Iterator
from types import CodeType, MethodType
from typing import Any


def codes_of(value: Any) -> Iterator[CodeType]:
    """The code of a function, or of a class's methods, with all that is nested in it."""
    members = vars(value).values() if isinstance(value, type) else [value]
    for member in members:
        if type(member) is property:
            member = member.fget
        member = unwrapped(member)
        code = getattr(inspect.unwrap(member), "__code__", None) if callable(member) else member
        if isinstance(code, CodeType):
            yield code
            for constant in code.co_consts:
                yield from codes_of(constant)


def instructions(value: Any) -> Iterator[dis.Instruction]:
    for code in codes_of(value):
        yield from dis.get_instructions(code)


def unwrapped(value: Any) -> Any:
    """The function inside a partial or a method. Any other value is given back as it is."""
    while type(value) in (functools.partial, MethodType, staticmethod, classmethod):
        value = value.func if type(value) is functools.partial else value.__func__
    return value
