"""A short life of one object: it is made, some methods are called, and the last one gives a result.

Such a sequence is treated as one call to a function named `Rack…`, whose arguments are those of `Rack(...)`
and a list of uses. So whatever finds, shrinks and tries the inputs of a function serves a class too.
A use is (method, arguments), and one that reads an attribute is (".name", []).
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from types import FrameType
from typing import Any

from ..values import wire
from .where import TEST_FILE

MARK = "…"
_MOST_OBJECTS = 6
_MOST_USES = 12  # of each
_MOST_EVENTS = 200_000  # that are looked at, as looking slows the solution down
_HAS_OPEN_ARGUMENTS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS

Use = tuple[str, list[Any]]

# By id, each object that has been recorded, with its life so far. A test's hidden part may go on with one
# that its public part made. Holding the object also keeps its id from being used twice.
_made: dict[int, tuple[Any, list[Any]]] = {}


def find(names: Mapping[str, Any], name: str) -> Any:
    """A notebook's value, or the function that plays a sequence on its class."""
    plain = name.removesuffix(MARK)
    if plain not in names:
        raise NameError(f"name {plain!r} is not defined", name=plain)
    return names[name] if plain == name else partial(_play, names[plain])


def _play(cls: Any, arguments: Sequence[Any], uses: Sequence[Use]) -> Any:
    if not uses:
        raise ValueError("a sequence needs a use")
    made = cls(*arguments)
    for name, given in uses:
        result = getattr(made, name[1:]) if name.startswith(".") else getattr(made, name)(*given)
    return result


class _Recorder:
    """A profiler. `lives` gets the class's name, its encoded arguments and its encoded uses, by object."""

    def __init__(self, classes: Mapping[type, str]) -> None:
        self._classes = classes
        self._events = 0
        self.lives: list[list[Any]] = []

    def __call__(self, frame: FrameType, event: str, _argument: Any) -> None:
        self._events += 1
        if self._events > _MOST_EVENTS:
            sys.setprofile(None)
        code = frame.f_code
        if event != "call" or not code.co_argcount or not _is_called_by_the_test(frame):
            return
        subject, *arguments = (frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount])
        cls = type(subject)
        if cls not in self._classes or not hasattr(cls, code.co_name):
            return
        _, life = _made.pop(id(subject), (None, None))
        if code.co_kwonlyargcount or code.co_flags & _HAS_OPEN_ARGUMENTS:
            return  # what follows could not be played again
        with suppress(wire.WireError):
            self._note(subject, code.co_name, arguments, life)

    def _note(self, subject: Any, method: str, arguments: list[Any], life: list[Any] | None) -> None:
        if method == "__init__":
            life = [self._classes[type(subject)], wire.encode(arguments), []]
        elif life and len(life[2]) < _MOST_USES:
            is_property = isinstance(getattr(type(subject), method), property)
            life[2].append(wire.encode((f".{method}" if is_property else method, arguments)))
        else:
            return
        if not any(life is known for known in self.lives):
            if len(self.lives) == _MOST_OBJECTS:
                return
            self.lives.append(life)
        _made[id(subject)] = subject, life


def _is_called_by_the_test(frame: FrameType) -> bool:
    """Directly, or through the code with which a judged cell notes its calls."""
    caller = frame.f_back
    while caller and caller.f_code.co_name == "call" and caller.f_globals is not frame.f_globals:
        caller = caller.f_back
    return caller is not None and caller.f_code.co_filename == TEST_FILE


@contextmanager
def recording_lives(names: Mapping[str, Any], answers: Sequence[str]) -> Iterator[list[list[Any]]]:
    """What a test does with objects of those `answers` that are classes."""
    classes = {names[name]: name for name in answers if isinstance(names.get(name), type)}
    if not classes or sys.getprofile():
        yield []
        return
    recorder = _Recorder(classes)
    sys.setprofile(recorder)
    try:
        yield recorder.lives
    finally:
        sys.setprofile(None)
