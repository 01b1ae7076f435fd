"""The objects that stay in a student's process, by the numbers under which the judge knows them."""

from __future__ import annotations

import builtins
import copy
import importlib
import operator
import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from ..values import wire
from . import portable_functions
from .handles import BINARY, SPECIAL_METHODS
from .requests import ClassInfo, Options, Tree

_DEFINED_IN_PYTHON = 1 << 9  # a flag of a class
_PLAIN_MODULES = {*sys.stdlib_module_names, "__main__", __name__.split(".")[0]}


class Objects:
    """Encodes and decodes values in the student's process, and holds each object that was not sent as data.

    An object's number is its position in `_objects`, and `_numbers` finds that from its id. When a class gets
    its number, its description waits in `_new_classes` for the next message to the judge.

    `callback(number, name)` makes the function that stands for one of the judge's.
    """

    def __init__(self, namespace: dict[str, Any], callback: Callable[[int, str], Any]) -> None:
        self._namespace = namespace
        self._callback = callback
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._new_classes: list[ClassInfo] = []
        self._failures: dict[int, Exception] = {}  # by the id of an iterator that raised while reading ahead

    def encode(self, value: Any, options: Options, *, by_value: bool = False) -> Tree:
        """With `by_value`, the value itself is sent as data even if objects like it are not."""

        def stays(item: Any) -> bool:
            cls = type(item)
            if by_value and item is value:
                return False
            if cls is type and item is value and not options.get("for_test"):
                return True  # `to_number = float` is an answer, to be called where it is
            # A table or an array is always data: libraries that test them would trust its methods.
            is_own_kind = _is_own(cls) and not hasattr(cls, "ndim")
            is_special = is_own_kind or is_more_than_data(item)
            if is_dataclass(cls):
                return True
            return is_special and bool(options.get("for_test"))

        if options.get("as_data"):
            return wire.encode(value, self.name, convert=True)
        return wire.encode(value, self.name, keep=stays, live=True)

    def decode(self, tree: Tree) -> Any:
        return wire.decode(tree, self._find, self._namespace)

    def name(self, value: Any) -> list[Any]:
        """[its number, its class's number], or [its number, None] for a class."""
        number = self._number(value)
        if issubclass(type(value), type):
            return [number, None]
        return [number, self._number(type(value))]

    def new_classes(self) -> list[ClassInfo]:
        new = self._new_classes
        self._new_classes = []
        return new

    def _number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            number = len(self._objects)
            self._numbers[id(value)] = number
            self._objects.append(value)
            if issubclass(type(value), type):
                self._describe(value, number)
        return self._numbers[id(value)]

    def _describe(self, cls: type, number: int) -> None:
        bases = [self._number(base) for base in cls.__bases__ if base is not object]
        defined: set[str] = set()
        for base in cls.__mro__[:-1]:  # all but `object`
            defined.update(vars(base))
        methods = [name for name in SPECIAL_METHODS if f"__{name}__" in defined]
        module = "" if _is_own(cls) else str(cls.__module__)
        self._new_classes.append(
            ClassInfo(number=number, name=cls.__name__, module=module, bases=bases, methods=methods)
        )

    def _find(self, reference: list[Any]) -> Any:
        """The object that the judge means by a reference. `references.References` writes them."""
        how, *details = reference
        if how == "held":
            return self._objects[details[0]]
        if how == "callback":
            number, name, attributes = details
            function = self._callback(number, name)
            for attribute, text in attributes.items():
                setattr(function, attribute, text)
            return function
        if how == "formula":
            return portable_functions.put_together(*self.decode(details[0]))
        if how == "stream":
            return _Stream({name: self._find(method) for name, method in details[0].items()})
        if how == "path":
            return Path(details[0])
        module_name, name = details
        module = importlib.import_module(module_name)
        return reduce(getattr, name.split("."), module) if name else module

    def operation(self, name: str) -> Callable[..., Any]:
        """What the judge's `apply` means by a name."""
        if name == "divmod":  # `operator` lacks it
            return divmod
        if name in BINARY or name.removeprefix("i") in BINARY:
            return getattr(operator, f"__{name}__")
        special: dict[str, Callable[..., Any]] = {
            "data": lambda value: value,
            "next": self._next,
            "enter": lambda value: type(value).__enter__(value),
            "exit": _exit,
            "fspath": os.fspath,
            "copy": copy.copy,
            "deepcopy": copy.deepcopy,
            "fingerprint": lambda value: hash(pickle.dumps(value)),
            "unpickle": pickle.loads,
        }
        if name in special:
            return special[name]
        return vars(builtins).get(name) or getattr(operator, name)

    def _next(self, iterator: Any, most: int) -> list[Any]:
        """Up to `most` items. An exception waits until the items before it have been used."""
        if id(iterator) in self._failures:
            raise self._failures.pop(id(iterator))
        items = [next(iterator)]
        try:
            while len(items) < most:
                items.append(next(iterator))
        except Exception as error:
            self._failures[id(iterator)] = error
        return items


class _Stream:
    """A file or an iterator that stays in the judge. Each of its methods is a callback."""

    def __init__(self, methods: dict[str, Callable[..., Any]]) -> None:
        vars(self).update(methods)

    def __iter__(self) -> _Stream:
        return self

    def __next__(self) -> Any:
        return vars(self)["__next__"]()

    def __enter__(self) -> _Stream:
        return self

    def __exit__(self, *_: object) -> None:
        vars(self)["close"]()


def _exit(manager: Any, error: Any) -> bool:
    """`error` is None, an exception, or only the class of one."""
    if isinstance(error, type):
        cls: Any = error
        error = cls.__new__(cls)
    error_class = None if error is None else type(error)
    return bool(type(manager).__exit__(manager, error_class, error, None))


def is_more_than_data(value: Any) -> bool:
    """A library's container with attributes that a copy of its items would lack, as SciPy's results have."""
    cls = type(value)
    if not (issubclass(cls, tuple | list | dict) and cls.__dictoffset__):
        return False
    return str(cls.__module__).split(".")[0] not in _PLAIN_MODULES


def _is_own(cls: type) -> bool:
    """Whether a notebook defined the class, rather than a module."""
    module = sys.modules.get(cls.__module__) if isinstance(cls.__module__, str) else None
    in_notebook = module is None or module.__name__ in ("__main__", "builtins")
    is_in_python = bool(cls.__flags__ & _DEFINED_IN_PYTHON)
    return is_in_python and in_notebook and getattr(builtins, cls.__name__, None) is not cls
