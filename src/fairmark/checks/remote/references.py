"""The judge's side of the objects that are named rather than sent: the student's, and its own functions."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from ..observe.outcome import safe_text
from ..values import wire
from . import portable_functions
from .handles import Remote, is_handle, remote_of
from .importable import library_name
from .mirrors import mirror
from .owner import Owner
from .requests import Tree

_MOST_CLASSES = 2000
_MOST_BASES = 64
_LONGEST_CLASS_NAME = 60
_LONGEST_MODULE_NAME = 200
# What the student's code may do with a file or an iterator of the test's.
_STREAM_METHODS = (
    *("__next__", "read", "readline", "readlines", "write", "writelines"),
    *("flush", "seek", "tell", "close"),
)


class JudgesFunction(NamedTuple):
    """A function that the student's code can call back."""

    name: str  # the student's name that it stands in for, if any
    function: Callable[..., Any]


class References:
    """Encodes and decodes values in the judge, for one student.

    `_handles` holds the handle or mirror for each number that the student's process has used, and
    `_instance_classes` the class of handle for each class's instances. A function of the judge's is known
    there by its position in `callbacks`.
    """

    def __init__(self, student: Owner) -> None:
        self._student = student
        self._handles: dict[int, Any] = {}
        self._instance_classes: dict[int, Any] = {}
        self.callbacks: list[JudgesFunction] = []

    def encode(self, value: Any) -> Tree:
        """An object that is not data is first copied into the student's process, and then named."""
        to_copy: dict[int, Any] = {}

        def name_or_note(item: Any) -> Any:
            if not self._is_copied(item):
                return self._name(item)
            to_copy[id(item)] = item
            return None

        tree = wire.encode(value, name_or_note, live=True)
        if not to_copy:
            return tree
        copies = self._copy_over(list(to_copy.values()))
        handles = dict(zip(to_copy, copies, strict=True))
        return wire.encode(value, lambda item: self._name(handles.get(id(item), item)), live=True)

    def _is_copied(self, value: Any) -> bool:
        if is_handle(value) or library_name(value) or isinstance(value, Iterator | PurePath):
            return False
        if not callable(value):
            return True
        # A model can be called, but is more than a function.
        is_function = hasattr(value, "__name__") or type(value).__module__ in ("functools", "__main__")
        return self._student.for_test and not is_function and bool(_pickled(value))

    def _copy_over(self, objects: list[Any]) -> list[Any]:
        """Together, as an optimiser shares its model's weights. Pickles only ever go this way."""
        data = _pickled(objects)
        handles = self._student.apply("unpickle", data).value if data else None
        if type(handles) is not list or len(handles) != len(objects):
            raise wire.WireError(wire.not_data(objects[0]))
        self._student.on_copy(objects, handles)
        return handles

    def decode(self, tree: Tree) -> Any:
        return wire.decode(tree, self._find)

    def callback(self, function: Callable[..., Any], name: str = "") -> list[Any]:
        """The reference by which the student's code can call a function here."""
        number = self._callback_number(function, name)
        attributes = {}
        # A decorator copies these. A stand-in's would be the solution's.
        if not name and self._student.is_input(function):
            attributes = {"__name__": function.__name__, "__doc__": function.__doc__}
        return ["callback", number, name, attributes]

    def _callback_number(self, function: Callable[..., Any], name: str) -> int:
        for number, known in enumerate(self.callbacks):
            if known.name == name and known.function is function:
                return number
        self.callbacks.append(JudgesFunction(name, function))
        return len(self.callbacks) - 1

    def _name(self, value: Any) -> list[Any]:
        """The reference to an object that is not data. `objects.Objects` reads them."""
        if is_handle(value):
            if remote_of(value).student is not self._student or self._student.finished:
                raise wire.WireError(
                    "an object from an earlier check no longer exists. Make it again in this one"
                )
            return ["held", remote_of(value).number]
        if imported := library_name(value):
            return ["import", imported.module, imported.name]
        if portable_functions.is_formula(value, self._student.is_input):
            return ["formula", self.encode(list(portable_functions.taken_apart(value)))]
        if callable(value):
            return self.callback(value)
        if isinstance(value, Iterator):
            methods = [name for name in _STREAM_METHODS if hasattr(value, name)]
            return ["stream", {name: self.callback(getattr(value, name)) for name in methods}]
        if isinstance(value, PurePath):
            return ["path", str(value)]
        raise wire.WireError(wire.not_data(value))

    def learn(self, classes: Any) -> None:
        """Mirror the classes that a message describes."""
        try:
            for info in classes or ():
                self._learn_class(info)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise wire.WireError("its class is malformed") from error

    def _learn_class(self, info: Any) -> None:
        """`info` should be a `requests.ClassInfo`."""
        if len(self._instance_classes) >= _MOST_CLASSES:
            raise wire.WireError(f"it is made of more than {_MOST_CLASSES:,} classes")
        number = int(info["number"])
        name = safe_text(info["name"], _LONGEST_CLASS_NAME)
        wire.require(number not in self._handles and len(info["bases"]) <= _MOST_BASES)
        remote = Remote(self._student, number, safe_text(info["module"], _LONGEST_MODULE_NAME))
        bases = [self._handles[base] for base in info["bases"]]
        mirrored = mirror(name, remote, bases, info["methods"])
        self._handles[number] = mirrored.of_class
        self._instance_classes[number] = mirrored.of_instances

    def _find(self, reference: Any) -> Any:
        number, class_number = reference
        wire.require(type(number) is int)
        if number not in self._handles:
            handle = object.__new__(self._instance_classes[class_number])
            self._handles[number] = handle
            object.__setattr__(handle, "_remote", Remote(self._student, number))
        return self._handles[number]


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:  # each library refuses in its own way
        return b""
