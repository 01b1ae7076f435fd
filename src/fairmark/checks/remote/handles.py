"""Objects that stay in the student's process, made to behave in the judge as they would at home.

Each of the student's classes is mirrored by a class here, with the same name, bases and special methods.
A mirror is a `HandleClass`, made by `mirrors`, and its instances are `Handle`s. Each holds a `Remote`, which
says whose object it stands for, and under what number. Every use of a mirror or of its instances is a request
to the student's process, unless the object could then decide a test: see `student.Student` on mixing.
"""

from __future__ import annotations

import operator
import sys
import types
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ..observe.outcome import Stopped, Wrong, outcome_of
from ..values import wire
from ..values.handlers.unsent import Elsewhere
from ..values.kind import NOT_DATA, kind_of_class
from .owner import Owner

BINARY = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("lshift", "rshift", "and", "or", "xor"),
)
_ORDERING = ("lt", "le", "gt", "ge")
# The special methods that must give one type, and that type.
_TYPED: dict[str, Any] = {
    "len": int,
    "hash": int,
    "int": int,
    "index": int,
    "float": float,
    "complex": complex,
    "bool": bool,
    "repr": str,
    "str": str,
    "format": str,
    "bytes": bytes,
    "fspath": str,
}
_PLAIN = ("getitem", "setitem", "delitem", "neg", "pos", "abs", "invert", "round", "reversed", "enter")
# Methods by which an object would pass judgement on itself, or be handed the expected value.
VERDICTS = {"equals", "eq", "ne", "compare", "isclose", "allclose", "issubset", "issuperset", "all", "any"}
# An iterator is read item by item, in case a test looks at how lazy it is, until it has given this many.
_READ_AHEAD_AFTER = 256
_OUR_PACKAGE = __name__.split(".")[0]
_BUILT_IN_TYPES = {cls.__name__: cls for cls in vars(types).values() if isinstance(cls, type)}


@dataclass
class Remote:
    """Where an object really is."""

    student: Owner
    number: int
    module: str = ""  # of a class that a library defines
    waiting: deque[Any] = field(default_factory=deque)  # items read ahead from an iterator
    taken: int = 0


def remote_of(handle: Any) -> Remote:
    if issubclass(type(handle), type):
        return vars(handle)["_remote_class"]
    return handle._remote


def is_handle(value: Any) -> bool:
    return issubclass(type(value), Handle | HandleClass)


def _apply(handle: Any, operation: str, *operands: Any) -> Any:
    """Do an operation in the student's process. Its operand is the handle, unless operands are given."""
    name = handle.__name__ if issubclass(type(handle), type) else type(handle).__name__
    operands = operands or (handle,)
    return remote_of(handle).student.use(f"Using your {name} ({operation})", operation, *operands)


def attribute(handle: Any, name: str) -> Any:
    # NumPy would take an `__array_interface__` for an address in the judge's own memory.
    if name.startswith(("__array", "__dlpack", "__cuda")) or name in ("_remote", "__globals__"):
        raise AttributeError(name)
    student = remote_of(handle).student
    if name in VERDICTS and not student.may_mix(f".{name}"):
        return getattr(_data_or_refuse(handle, f".{name}"), name)
    return student.attribute(handle, name)


class _HandleType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return is_handle(value) if cls is Handle else type.__instancecheck__(cls, value)


class HandleClass(_HandleType, Elsewhere):
    """The type of the mirror of a student's class."""

    def __init__(cls, name: str, bases: Any, members: dict[str, Any]) -> None:
        if "_remote_class" not in members:
            raise wire.WireError(f"the judge cannot make `{name}` from a student's class")

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return remote_of(cls).student.invoke(cls, args, kwargs)

    def __getattr__(cls, name: str) -> Any:
        return attribute(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        _apply(cls, "setattr", cls, name, value)

    def __dir__(cls) -> list[str]:
        return Handle.__dir__(cls)  # type: ignore[arg-type]

    def __getitem__(cls, key: Any) -> Any:
        return _apply(cls, "getitem", cls, key)

    def __iter__(cls) -> Any:
        return _iter(cls)

    def __len__(cls) -> int:
        return _typed("len")(cls)

    def __bool__(cls) -> bool:
        return True

    def __eq__(cls, other: object) -> bool:
        if cls is other:
            return True
        return other is not None and library_class(cls) is other

    __hash__ = type.__hash__


class Handle(Elsewhere, metaclass=_HandleType):
    """An object that stays in the student's process. Use it as if it were here."""

    __slots__ = ("__weakref__", "_remote")
    _remote: Remote
    # Makes an array leave `array == handle` and `array + handle` to the handle.
    __array_priority__ = __pandas_priority__ = 10_000

    def __getattr__(self, name: str) -> Any:
        return attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _apply(self, "setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        _apply(self, "delattr", self, name)

    def __dir__(self) -> list[str]:
        names = _apply(self, "dir")
        if type(names) is not list:
            return []
        return [name for name in names if type(name) is str]

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """`isinstance` looks here too, so a fitted model is an instance of the judge's copy of its class."""
        cls = type(self)
        if "_raised_as" in vars(cls):
            return vars(cls)["_raised_as"]
        for base in cls.__mro__:
            local = library_class(base)
            if not local:
                continue
            if self._remote.student.for_test and local.__module__ in ("builtins", "collections"):
                return local
            # Code that took an object for a table or an array would let its methods decide a test.
            if kind_of_class(local) is NOT_DATA and local.__module__ != "builtins":
                return local
        return cls

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object>"

    def __eq__(self, other: object) -> Any:
        return _equal(self, other, "eq")

    def __ne__(self, other: object) -> Any:
        return _equal(self, other, "ne")

    __hash__ = object.__hash__

    def __copy__(self) -> Any:
        return _apply(self, "copy")

    def __deepcopy__(self, _: Any) -> Any:
        return _apply(self, "deepcopy")

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return sys.modules["numpy"].asarray(_data_or_refuse(self, "as an array"), dtype)


def library_class(mirror: Any) -> type | None:
    """The judge's own copy of a library's class, if it has imported one. Nothing is imported for this."""
    module = remote_of(mirror).module if "_remote_class" in vars(mirror) else ""
    if module.split(".")[0] in (_OUR_PACKAGE, "__main__") or module not in sys.modules:
        return None
    local = getattr(sys.modules[module], "__dict__", {}).get(mirror.__name__)
    if not local and module == "builtins":
        local = _BUILT_IN_TYPES.get(mirror.__name__)
    if not isinstance(local, type) or local.__module__.split(".")[0] == _OUR_PACKAGE or is_handle(local):
        return None
    return local


def _data_or_refuse(handle: Any, use: str) -> Any:
    student = remote_of(handle).student
    data = student.as_data(handle)
    if is_handle(data):
        raise student.refusal(f"Your code gave an object of its own where plain data was needed ({use}).")
    return data


def _equal(handle: Any, other: Any, name: str) -> Any:
    if is_handle(other):
        return _apply(handle, name, handle, other)
    # The student's own __eq__ never decides a comparison with plain data, and never sees that data.
    data = handle if other is None else remote_of(handle).student.as_data(handle)
    if isinstance(other, PurePath):
        other = NOT_DATA.normalise(other)
    if is_handle(data):  # it stands for no data, and so equals none
        return name == "ne"
    return getattr(operator, name)(data, other)


def _binary(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(handle: Any, other: Any) -> Any:
        if is_handle(other) or remote_of(handle).student.may_mix(name):
            operands = (other, handle) if reflected else (handle, other)
            return _apply(handle, name, *operands)
        data = _data_or_refuse(handle, name)
        operation = divmod if name == "divmod" else getattr(operator, f"__{name}__")
        return operation(other, data) if reflected else operation(data, other)

    return method


def _typed(name: str) -> Callable[..., Any]:
    def method(handle: Any, *args: Any) -> Any:
        student = remote_of(handle).student
        is_out_of_reach = student.finished or student.stopped
        if name in ("repr", "str") and is_out_of_reach:
            return Handle.__repr__(handle)
        value = _apply(handle, name, handle, *args)
        is_usable = type(value) is _TYPED[name]
        if is_usable and name == "len":
            is_usable = 0 <= value <= sys.maxsize
        if not is_usable:
            wanted = "length" if name == "len" else name
            raise student.refusal(f"Your {type(handle).__name__} has no usable {wanted}.")
        return value

    return method


def _plain(name: str) -> Callable[..., Any]:
    return lambda handle, *args: _apply(handle, name, handle, *args)


def _call(handle: Any, /, *args: Any, **kwargs: Any) -> Any:
    return remote_of(handle).student.invoke(handle, args, kwargs)


def _iter(handle: Any) -> Any:
    iterator = _apply(handle, "iter")
    if not hasattr(type(iterator), "__next__"):
        raise remote_of(handle).student.refusal(f"Your {type(handle).__name__} cannot be iterated.")
    return iterator


def _next(handle: Any) -> Any:
    remote = remote_of(handle)
    if not remote.waiting:
        most = 1 if remote.taken < _READ_AHEAD_AFTER else _READ_AHEAD_AFTER
        items = _apply(handle, "next", handle, most)
        if type(items) is not list or not items:
            raise StopIteration
        remote.waiting.extend(items)
    remote.taken += 1
    return remote.waiting.popleft()


def built_in_base(cls: Any) -> Any:
    built_in = (base for base in cls.__mro__ if base.__module__ == "builtins")
    return next(base for base in built_in if not is_handle(base))


def _exit(handle: Any, cls: Any, error: Any, _: Any) -> bool:
    if isinstance(error, Stopped):
        return False
    if error is None:
        _apply(handle, "exit", handle, None)
        return False
    # Of the judge's own exception, only the class is sent: its text could quote an expected value.
    sent = vars(error).get("_handle", built_in_base(cls))
    swallowed = _apply(handle, "exit", handle, sent) is True
    failed_test = isinstance(error, AssertionError | Wrong) and not outcome_of(error)
    if failed_test or not swallowed:
        return False
    if not remote_of(handle).student.may_mix("swallow"):
        # Swallowing it would skip the block's checks. Letting it through would pass a test that it escapes.
        raise AssertionError(f"Your {type(handle).__name__} hides an exception raised in its `with` block.")
    return True


# The special methods that a mirror can have, by their names without the underscores.
SPECIAL_METHODS: dict[str, Callable[..., Any]] = {
    **{name: _binary(name) for name in (*BINARY, *_ORDERING, "contains")},
    **{f"i{name}": _binary(f"i{name}") for name in BINARY if name != "divmod"},
    **{f"r{name}": _binary(name, reflected=True) for name in BINARY},
    **{name: _typed(name) for name in _TYPED},
    **{name: _plain(name) for name in _PLAIN},
    "call": _call,
    "iter": _iter,
    "next": _next,
    "exit": _exit,
}
