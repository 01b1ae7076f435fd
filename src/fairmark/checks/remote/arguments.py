"""Fitting arguments to a student's function, and noticing what a call does to them."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..values.kind import kind_of
from ..values.wire import Encoder, WireError

# All that the code of an empty function holds, provided that its constants are None.
_IDLE_OPERATIONS = ("RESUME", "NOP", "RETURN_VALUE", "LOAD_CONST", "RETURN_CONST")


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
        """The positions in `values` of those that have changed since."""
        positions = []
        for position, value in enumerate(self.values):
            old = self._before[position]
            new = sketch(value, self._states)
            # Also as text, because NaN is not equal to itself.
            if old != new and repr(old) != repr(new):
                positions.append(position)
        return positions


def reflect(values: Sequence[Any], changes: Any, decode: Callable[[Any], Any]) -> None:
    """Repeat in our own arguments the changes that the other process made to its copies."""
    if type(changes) is not list:
        return
    for change in changes[: len(values)]:
        if type(change) is list and len(change) == 2 and change[0] in range(len(values)):
            position, tree = change
            _update(values[int(position)], decode(tree))


def _update(ours: Any, theirs: Any) -> None:
    if kind_of(ours) is not kind_of(theirs):
        return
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
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional = args[: code.co_argcount]
    homeless = list(args[code.co_argcount :])
    named = {}
    for name, value in kwargs.items():
        if name in parameters:
            named[name] = value
        else:
            homeless.append(value)

    # The arguments that have no place go, in order, to the parameters that have no argument.
    free = [name for name in parameters[len(positional) :] if name not in kwargs]
    if len(homeless) > len(free):
        return args, kwargs
    named.update(zip(free, homeless, strict=False))
    return positional, named


def is_empty(function: Any) -> bool:
    """Whether its body is `pass`, `...` or `return None`."""
    if not inspect.isfunction(function):
        return False
    for step in dis.get_instructions(function):
        if step.opname not in _IDLE_OPERATIONS:
            return False
        if step.opname.endswith("CONST") and step.argval is not None:
            return False
    return True
