"""The judge's side of the objects that are named rather than sent: the student's, and its own functions."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import wire
from .handles import Remote, is_handle, mirror, remote_of
from .outcome import safe_text
from .requests import Tree
from .watch import is_installed

if TYPE_CHECKING:
    from .proxy import Student

_MOST_CLASSES = 2000
_OUR_PACKAGE = __name__.split(".")[0]


class References:
    def __init__(self, student: Student) -> None:
        self._student = student
        self._handles: dict[int, Any] = {}
        self._instance_classes: dict[int, Any] = {}
        self.callbacks: list[tuple[str, Callable[..., Any]]] = []
        self._copying = 0

    def encode(self, value: Any) -> Tree:
        return wire.encode(value, self._name, live=True)

    def decode(self, tree: Tree) -> Any:
        return wire.decode(tree, self._find)

    def callback(self, function: Callable[..., Any], name: str = "") -> list[Any]:
        """The reference by which the student's code can call a function here."""
        known = (i for i, pair in enumerate(self.callbacks) if pair[0] == name and pair[1] is function)
        number = next(known, len(self.callbacks))
        self.callbacks[number : number + 1] = [(name, function)]
        return ["callback", number, name]

    def _name(self, value: Any) -> list[Any]:
        if is_handle(value):
            if remote_of(value).student is not self._student or self._student.finished:
                raise wire.WireError(
                    "an object from an earlier check no longer exists. Make it again in this one"
                )
            return ["held", remote_of(value).number]
        if found := _library_name(value):
            return ["import", *found]
        if callable(value):
            return self.callback(value)
        return self._copy(value)

    def _copy(self, value: Any) -> list[Any]:
        """An ordinary object, by its attributes. Only the judge sends these: rebuilding one runs code."""
        try:
            state = value.__getstate__() if hasattr(value, "__setstate__") else vars(value)
        except (AttributeError, TypeError):
            state = None
        if not isinstance(state, dict) or type(value).__module__.startswith("matplotlib"):
            raise wire.WireError(wire.not_data(value))
        if self._copying > wire.MAX_DEPTH:
            raise wire.WireError(f"it is nested more than {wire.MAX_DEPTH} deep, or holds itself")
        self._copying += 1
        try:
            return ["copy", *(_library_name(type(value)) or ("", type(value).__name__)), self.encode(state)]
        finally:
            self._copying -= 1

    def learn(self, classes: Any) -> None:
        """Mirror the classes that a message describes."""
        try:
            for info in classes or ():
                if len(self._instance_classes) >= _MOST_CLASSES:
                    raise wire.WireError(f"it is made of more than {_MOST_CLASSES:,} classes")
                number, name = int(info["number"]), safe_text(info["name"], 60)
                wire.require(number not in self._handles and len(info["bases"]) <= 64)
                remote = Remote(self._student, number, safe_text(info["module"], 200))
                bases = [self._handles[base] for base in info["bases"]]
                self._handles[number], self._instance_classes[number] = mirror(
                    name, remote, bases, info["methods"]
                )
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise wire.WireError("its class is malformed") from error

    def _find(self, reference: Any) -> Any:
        number, cls = reference
        wire.require(type(number) is int)
        if number not in self._handles:
            self._handles[number] = handle = object.__new__(self._instance_classes[cls])
            object.__setattr__(handle, "_remote", Remote(self._student, number))
        return self._handles[number]


def _library_name(value: Any) -> tuple[str, str] | None:
    """The module and name under which the student's process can import the same thing."""
    if isinstance(value, ModuleType):
        module, name = value.__name__, ""
    elif callable(value):
        owner = getattr(value, "__objclass__", value)  # `str.lower` has no module of its own
        module = getattr(owner, "__module__", None) or "numpy"  # and nor has a ufunc
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "")
    else:
        return None
    home = sys.modules.get(module)
    if home is None or module.split(".")[0] in (_OUR_PACKAGE, "__main__"):
        return None
    if not (module in sys.builtin_module_names or is_installed(getattr(home, "__file__", None) or "")):
        return None
    found: Any = home
    for part in filter(None, name.split(".")):
        found = getattr(found, part, None)
    return (module, name) if found is value else None
