"""Reading a reply from the student's process, apart from its values. Nothing in it is trusted."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..observe.outcome import Outcome, safe_text
from ..observe.where import first_line, read_lines, read_trace
from ..results import Where
from .handles import built_in_base, is_handle, library_class
from .requests import Message

_LONGEST_CLASS_NAME = 60
_LONGEST_TEXT = 600
_LONGEST_NAME = 100
_LONGEST_BASES = 300


def outcome_in(reply: Message) -> Outcome:
    """All of a reply but its values."""
    raised = safe_text(reply.get("raised"), _LONGEST_CLASS_NAME)
    trace = read_trace(reply, "stopped" if raised == "Stopped" else "raised")
    blamed = trace if raised else read_lines(reply.get("nan"), "nan")
    steps = reply.get("steps")
    return Outcome(
        raised=raised,
        text=safe_text(reply.get("text"), _LONGEST_TEXT),
        unknown_name=safe_text(reply.get("unknown_name"), _LONGEST_NAME),
        mutated=reply.get("mutated") is True,
        steps=steps if type(steps) is int else 0,
        bases=safe_text(reply.get("bases"), _LONGEST_BASES),
        where=first_line(blamed),
        trace=trace,
        lines=read_lines(reply.get("lines"), "ran"),
        no_return=reply.get("no_return") is True,
    )


def forbidden_in(reply: Message, names: Sequence[str]) -> Iterable[tuple[str, Where | None]]:
    with suppress(TypeError, ValueError):
        for name, *place in reply.get("forbidden") or ():
            if name in names:
                yield name, first_line(read_lines([place], "forbidden"))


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
    if not is_handle(handle):
        return None
    if any(library_class(base) is SystemExit for base in type(handle).__mro__):
        return _Exit(*args)
    for cls in _classes_to_raise(handle):
        try:
            error = built_in_base(cls).__new__(cls)
            error.args = tuple(args)
        except TypeError:
            continue
        vars(error).update(_handle=handle, _text=text)
        if str(error) == text:
            return error
    return None


def _classes_to_raise(handle: Any) -> list[Any]:
    """Those that could stand for the class of a student's exception, the best first."""
    mirror = vars(type(handle)).get("_raised_as")
    if mirror is None:
        return []
    local = library_class(mirror)
    if local and local.__module__ == "builtins":
        # Python's own class where that gives the same text, so that `type(error) is ValueError`.
        return [local, mirror]
    return [mirror]
