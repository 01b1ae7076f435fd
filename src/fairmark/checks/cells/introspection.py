"""Tests that look at how a class is made. They must see the student's class, and not its mirror here."""

from __future__ import annotations

import enum
import inspect
import sys
from collections.abc import Callable
from typing import Any

from ..handles import SPECIAL_METHODS, attribute, is_handle, remote_of
from ..importable import library_name
from ..values.kind import NOT_DATA, kind_of_class

_OF_INSPECT = {name for name in vars(inspect) if name.startswith(("is", "get", "signature"))}
INSPECTING = {"hasattr", "getattr", "isinstance", "issubclass", "getsizeof", *_OF_INSPECT}
# A handle has its own of these, which keep the object from judging itself.
_OF_HANDLES = {f"__{name}__" for name in (*SPECIAL_METHODS, "eq", "ne", "class")}


def is_special(name: Any) -> bool:
    return type(name) is str and name.startswith("__") and name.endswith("__")


def special(value: Any, name: str) -> Any:
    """An attribute such as `__init__`, which the mirror has too."""
    if name == "__dict__" and _is_class(value):
        return dict(remote_of(value).student.use("Reading your class", "dict", attribute(value, name)))
    is_theirs = _is_class(value) or (is_handle(value) and name not in _OF_HANDLES)
    return attribute(value, name) if is_special(name) and is_theirs else getattr(value, name)


def inspecting(function: Any) -> Any:
    """What to call in place of a function whose name is in INSPECTING."""
    if function is getattr:
        return _getattr
    if function is hasattr:
        return lambda value, name: _getattr(value, name, _getattr) is not _getattr
    if function is isinstance:
        return _asking(function, lambda value, cls: is_handle(value) and _says_nothing_of_data(cls))
    if function is issubclass:
        return _asking(function, lambda cls, base: _is_class(cls) and _can_be_named(base))
    if function is sys.getsizeof or function is inspect.getattr_static:
        return _asking(function, lambda value, *_, **__: is_handle(value))
    if inspect.isfunction(function) and function.__module__ == "inspect":
        return _asking(function, lambda value=None, *_, **__: _is_class(value))
    return function


def _asking(function: Callable[..., Any], is_theirs: Callable[..., bool]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if is_theirs(*args, **kwargs):
            return remote_of(args[0]).student.call_library(function, args, kwargs)
        return function(*args, **kwargs)

    return call


def _getattr(value: Any, name: str, *default: Any) -> Any:
    try:
        return special(value, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def _is_class(value: Any) -> bool:
    return is_handle(value) and issubclass(type(value), type)


def _can_be_named(classes: Any) -> bool:
    if type(classes) is tuple:
        return all(map(_can_be_named, classes))
    return not is_handle(classes) and bool(library_name(classes))


def _says_nothing_of_data(classes: Any) -> bool:
    """A test that took an object for a table or a number would trust its methods."""
    if type(classes) is tuple:
        return all(map(_says_nothing_of_data, classes))
    if not (_can_be_named(classes) and isinstance(classes, type)) or classes.__module__ == "numbers":
        return False
    return issubclass(classes, enum.Enum) or kind_of_class(classes) is NOT_DATA  # type: ignore[arg-type]
