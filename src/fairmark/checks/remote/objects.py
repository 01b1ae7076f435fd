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
    """`callback(number, name)` makes the function that stands for one of the judge's."""

    def __init__(self, namespace: dict[str, Any], callback: Callable[[int, str], Any]) -> None:
        self._namespace, self._callback = namespace, callback
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._new_classes: list[ClassInfo] = []
        self._failures: dict[int, Exception] = {}

    def encode(self, value: Any, options: Options, *, by_value: bool = False) -> Tree:
        """With `by_value`, the value itself is sent as data even if objects like it are not."""

        def stays(item: Any) -> bool:
            cls = type(item)
            if by_value and item is value:
                return False
            if cls is type and item is value and not options.get("for_test"):
                return True  # `to_number = float` is an answer, to be called where it is
            # A table or an array is always data: libraries that test them would trust its methods.
            special = (_is_own(cls) and not hasattr(cls, "ndim")) or is_more_than_data(item)
            return is_dataclass(cls) or bool(options.get("for_test") and special)

        if options.get("as_data"):
            return wire.encode(value, self.name, convert=True)
        return wire.encode(value, self.name, keep=stays, live=True)

    def decode(self, tree: Tree) -> Any:
        return wire.decode(tree, self._find, self._namespace)

    def name(self, value: Any) -> list[Any]:
        """[its number, its class's number], or [its number, None] for a class."""
        return [self._number(value), None if issubclass(type(value), type) else self._number(type(value))]

    def new_classes(self) -> list[ClassInfo]:
        new, self._new_classes = self._new_classes, []
        return new

    def _number(self, value: Any) -> int:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = number = len(self._objects)
            self._objects.append(value)
            if issubclass(type(value), type):
                self._describe(value, number)
        return self._numbers[id(value)]

    def _describe(self, cls: type, number: int) -> None:
        bases = [self._number(base) for base in cls.__bases__ if base is not object]
        defined = {name: item for base in cls.__mro__[-2::-1] for name, item in vars(base).items()}
        methods = [name for name in SPECIAL_METHODS if f"__{name}__" in defined]
        module = "" if _is_own(cls) else str(cls.__module__)
        self._new_classes.append(
            ClassInfo(number=number, name=cls.__name__, module=module, bases=bases, methods=methods)
        )

    def _find(self, reference: list[Any]) -> Any:
        how, *details = reference
        if how == "held":
            return self._objects[details[0]]
        if how == "callback":
            function = self._callback(*details[:2])
            for name, text in details[2].items():
                setattr(function, name, text)
            return function
        if how == "formula":
            return portable_functions.put_together(*self.decode(details[0]))
        if how == "stream":
            return _Stream({name: self._find(method) for name, method in details[0].items()})
        if how == "path":
            return Path(details[0])
        module, name = details
        return reduce(getattr, name.split(".") if name else (), importlib.import_module(module))

    def operation(self, name: str) -> Callable[..., Any]:
        """What the judge's `apply` means by a name."""
        if name in BINARY or name.removeprefix("i") in BINARY:
            return {"divmod": divmod}.get(name) or getattr(operator, f"__{name}__")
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
        return special.get(name) or vars(builtins).get(name) or getattr(operator, name)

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


def _blank(cls: Any) -> Any:
    return cls.__new__(cls)


def _exit(manager: Any, error: Any) -> bool:
    error = _blank(error) if isinstance(error, type) else error
    return bool(type(manager).__exit__(manager, None if error is None else type(error), error, None))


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
    return (
        bool(cls.__flags__ & _DEFINED_IN_PYTHON)
        and in_notebook
        and getattr(builtins, cls.__name__, None) is not cls
    )
