"""Fitting arguments to a student's function, and noticing what a call does to them."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..values.kind import kind_of
from ..values.wire import Encoder, WireError


class _Sketcher(Encoder):
    """Encodes only to tell whether a value changes, so long data is reduced to its hash."""

    def raw(self, data: bytes) -> str:
        return str(hash(bytes(data)))


def sketch(value: Any, states: bool = True) -> Any:
    try:
        return _Sketcher(id, states=states).one(value)
    except WireError:
        return None


class Arguments:
    """A call's arguments, positional and then named, as they were before the call.

    Without `states`, drawing from a random generator does not count as changing it.
    """

    def __init__(self, args: Sequence[Any], kwargs: dict[str, Any], *, states: bool = True) -> None:
        self.values = [*args, *kwargs.values()]
        self._states = states
        self._before = [sketch(value, states) for value in self.values]

    def changed(self) -> list[int]:
        after = (sketch(value, self._states) for value in self.values)
        # Also as text, because NaN is not equal to itself.
        pairs = enumerate(zip(self._before, after, strict=True))
        return [position for position, (old, new) in pairs if old != new and repr(old) != repr(new)]


def reflect(values: Sequence[Any], changes: Any, decode: Callable[[Any], Any]) -> None:
    """Repeat in our own arguments the changes that the other process made to its copies."""
    for change in changes[: len(values)] if type(changes) is list else ():
        if type(change) is list and len(change) == 2 and change[0] in range(len(values)):
            ours, theirs = values[int(change[0])], decode(change[1])
            if kind_of(ours) is kind_of(theirs):
                try:
                    kind_of(ours).update(ours, theirs)
                except (AttributeError, TypeError, ValueError) as error:
                    raise WireError("an argument was changed into something else") from error


def fitted(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The same arguments for a function whose parameters were renamed, or made keyword-only."""
    if not inspect.isfunction(function):
        return args, kwargs
    code = function.__code__
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        return args, kwargs
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional = args[: code.co_argcount]
    homeless = [*args[code.co_argcount :], *(value for name, value in kwargs.items() if name not in names)]
    free = [name for name in names[len(positional) :] if name not in kwargs]
    if len(homeless) > len(free):
        return args, kwargs
    return positional, {
        **{n: v for n, v in kwargs.items() if n in names},
        **dict(zip(free, homeless, strict=False)),
    }


def is_empty(function: Any) -> bool:
    """Whether its body is `pass`, `...` or `return None`."""
    if not inspect.isfunction(function):
        return False
    idle = ("RESUME", "NOP", "RETURN_VALUE", "LOAD_CONST", "RETURN_CONST")
    return all(
        step.opname in idle and not (step.opname.endswith("CONST") and step.argval is not None)
        for step in dis.get_instructions(function)
    )
