"""What every handler provides, and how the handler of a value is found."""

from __future__ import annotations

import importlib
import math
import numbers
import pkgutil
import sys
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import PurePath
from typing import Any

from .fault import Fault, Problem
from .forms import OtherReading
from .record import new_record
from .tolerance import Tolerance

# The families that several handlers share. Releases store these names.
TRUTH = "truth"
NUMBER = "number"
ARRAY = "array"
SEQUENCE = "sequence"
MAPPING = "mapping"
SET = "set"
TABLE = "table"

_defined: list[type[Kind]] = []


class Kind:
    """The handler of one kind of value. This base class handles the objects that are not data."""

    # The classes handled, with their subclasses, as "module:name". The module is never imported for this.
    types: tuple[str, ...] = ()
    # The first items of the lists that `encode` makes.
    tags: tuple[str, ...] = ()
    # Whether `numpy.asarray` reads the value, inside a list, without losing anything.
    plain_numbers = False
    # Whether it is a table or a series, whose rows are what `order=False` lets move.
    has_rows = False
    # What `show` uses that a notebook may well lack, as "module:name" or "module".
    imports: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        _defined.append(cls)

    def claims(self, cls: type) -> bool:
        """For kinds with no common base class, such as dataclasses. A claim overrides `types`."""
        return False

    def holds(self, value: Any) -> bool:
        """Whether this one value of a handled class is data."""
        return True

    def normalise(self, value: Any) -> Any:
        """The data that an object stands for, such as a SymPy number or a path. Otherwise the object."""
        if self is not NOT_DATA:
            return value
        cls = type(value)
        try:
            if cls.__name__ in ("BooleanTrue", "BooleanFalse"):  # SymPy's
                return bool(value)
            if issubclass(cls, PurePath):
                record = new_record("Path", ("text",))
                record.text = value.as_posix()
                return record
            if issubclass(cls, numbers.Integral):
                return int(value)
            if issubclass(cls, numbers.Rational):
                return Fraction(int(value.numerator), int(value.denominator))
            is_number = issubclass(cls, numbers.Number)
            if not is_number and hasattr(cls, "is_number"):  # as SymPy's expressions have
                is_number = value.is_number is True
            if is_number:
                number = complex(value)
                return number if number.imag else number.real
            if hasattr(cls, "__array__"):
                array = sys.modules["numpy"].asarray(value)
                is_only_wrapped = array.dtype == object and not array.ndim
                return value if is_only_wrapped else array
            if issubclass(cls, Sequence) and cls.__module__ != "__main__":  # a row of a query's result, say
                return tuple(value)
        except (TypeError, ValueError):
            pass
        return value

    def encode(self, value: Any, out: Any) -> Any:
        """The value as JSON. `out` is a `wire.Encoder`: use its `one` for what the value holds, and its
        `spend` before making anything big.
        """
        return out.reference(value)

    def decode(self, tag: str, body: list[Any], source: Any) -> Any:
        """The value again. `source` is a `wire.Decoder`. `body` is untrusted: raise any ordinary exception
        if it is malformed.
        """
        raise NotImplementedError

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        """How `got`, of any kind, differs from `expected`, of this kind. None if they agree."""
        if type(got) is not type(expected):
            return Fault(Problem.TYPE, got, expected)
        if got is expected or got == expected:
            return None
        return Fault(Problem.VALUE, got, expected)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterable[OtherReading]:
        """Other ways to read two values that differ, either of which is of this kind."""
        return ()

    def family(self, value: Any) -> str:
        """A name that it shares with the values that can take its place."""
        return self.describe(value)

    def describe(self, value: Any) -> str:
        """What sort of thing it is, without giving away what it holds."""
        if issubclass(type(value), type):
            return f"the class {value.__name__}"
        return f"an object of type {type(value).__name__}"

    def noun(self, value: Any) -> str:
        """Like `describe`, without sizes or any name that a student's code could have chosen."""
        if type(self) is Kind:
            return "an object"
        return self.describe(value).split(" of ")[0]

    def show(self, value: Any) -> str:
        """The value as it could be typed, if it is small. Otherwise a description in angle brackets."""
        return self.describe(value)

    def numbers(self, value: Any) -> Any:
        """An array of the numbers that it holds, or None if it holds anything else."""
        return None

    def items(self, value: Any) -> Sequence[Any] | None:
        """Its items in order, if it can take the place of a list."""
        return None

    def parts(self, value: Any) -> Iterable[Any]:
        """The values inside it."""
        items = self.items(value)
        return () if items is None else items

    def fingerprint(self, value: Any) -> Any:
        """A small summary, usually equal for values that agree."""
        array = self.numbers(value)
        if array is not None:
            return numbers_fingerprint(array)
        items = self.items(value)
        if items is not None:
            return [kind_of(item).fingerprint(item) for item in items[:64]]
        return self.show(value)

    def update(self, value: Any, changed: Any) -> bool:
        """Make `value` hold what `changed`, of the same class, holds. False if it cannot be changed."""
        return False


NOT_DATA = Kind()


@cache
def all_kinds() -> tuple[Kind, ...]:
    handlers = importlib.import_module(f"{__package__}.handlers")
    for module in pkgutil.iter_modules(handlers.__path__):
        importlib.import_module(f"{handlers.__name__}.{module.name}")
    return tuple(kind() for kind in _defined)


def kind_of(value: Any) -> Kind:
    # By `type`, not `isinstance`: an object can claim any `__class__`.
    kind = kind_of_class(type(value))  # type: ignore[arg-type]
    return kind if kind.holds(value) else NOT_DATA


def is_larger_than(value: Any, items: int) -> bool:
    """By its own count of items, which is quick however large it is. What those hold is not counted."""
    if kind_of(value) is NOT_DATA:
        return False
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple):
        return math.prod(shape) > items
    return isinstance(value, Collection) and len(value) > items


@lru_cache(maxsize=1024)
def kind_of_class(cls: type) -> Kind:
    handled: dict[Any, Kind] = {}
    for kind in all_kinds():
        if kind.claims(cls):
            return kind
        for name in kind.types:
            module, _, attribute = name.partition(":")
            handled[getattr(sys.modules.get(module), attribute, None)] = kind
    for base in cls.__mro__:
        if base in handled:
            return handled[base]
    return NOT_DATA


@lru_cache(maxsize=256)
def kind_with_tag(tag: str) -> Kind:
    return {name: kind for kind in all_kinds() for name in kind.tags}[tag]


def numbers_fingerprint(array: Any) -> Any:
    import numpy as np

    with np.errstate(all="ignore"):
        sample = np.round(array.flat[:64].astype(complex), 9).tolist()
    return array.squeeze().shape, [f"{number + 0:.5g}" for number in sample]
