"""Reading a reply from the student's process, apart from its values. Nothing in it is trusted."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..observe.outcome import Outcome, safe_text
from ..observe.where import read_lines, read_trace
from ..results import Where
from .handles import built_in_base, is_handle, library_class
from .requests import Message


def outcome_in(reply: Message) -> Outcome:
    """All of a reply but its values."""
    raised, steps = safe_text(reply.get("raised"), 60), reply.get("steps")
    trace = read_trace(reply, "stopped" if raised == "Stopped" else "raised")
    return Outcome(
        raised=raised,
        text=safe_text(reply.get("text"), 600),
        unknown_name=safe_text(reply.get("unknown_name"), 100),
        mutated=reply.get("mutated") is True,
        steps=steps if type(steps) is int else 0,
        bases=safe_text(reply.get("bases"), 300),
        where=next(iter(trace if raised else read_lines(reply.get("nan"), "nan")), None),
        trace=trace,
        lines=read_lines(reply.get("lines"), "ran"),
        no_return=reply.get("no_return") is True,
    )


def forbidden_in(reply: Message, names: Sequence[str]) -> Iterable[tuple[str, Where | None]]:
    with suppress(TypeError, ValueError):
        for name, *place in reply.get("forbidden") or ():
            if name in names:
                yield name, next(iter(read_lines([place], "forbidden")), None)


def nearest_built_in(outcome: Outcome) -> Exception:
    """For an exception that cannot be repeated, such as one that is not an Exception."""
    for name in (outcome.raised, *outcome.bases.split()):
        cls = vars(builtins).get(name)
        if isinstance(cls, type) and issubclass(cls, Exception):
            with suppress(TypeError):
                return cls(outcome.text)
    return RuntimeError(outcome.error)


class _Exit(SystemExit, Exception):
    """A test can expect it, but it cannot end the judge."""


def repeat_error(handle: Any, args: Any, text: str) -> Exception | None:
    """An exception to raise in the judge for one of the student's. None if it has no counterpart."""
    if is_handle(handle) and any(library_class(base) is SystemExit for base in type(handle).__mro__):
        return _Exit(*args)
    cls = vars(type(handle)).get("_raised_as") if is_handle(handle) else None
    # Python's own class where that gives the same text, so that `type(error) is ValueError`.
    local = cls and library_class(cls)
    for choice in [local] * bool(local and local.__module__ == "builtins") + [cls] * bool(cls):
        try:
            error = built_in_base(choice).__new__(choice)
            error.args = tuple(args)
        except TypeError:
            continue
        vars(error).update(_handle=handle, _text=text)
        if str(error) == text:
            return error
    return None
