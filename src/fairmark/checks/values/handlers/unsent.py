"""Objects that stay in the student's process. They are not data, and nothing here may use them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..fault import Fault, Problem
from ..kind import Kind
from ..tolerance import Tolerance
from ..wire import require

_LONGEST_NAME = 60
_ITERATORS = "generator map filter zip enumerate reversed list_reverseiterator"
# What an answer gives when its last step is left out, with the names of those classes.
_UNFINISHED = {
    "a function that has not been called": "function method builtin_function_or_method method_descriptor",
    "an iterator whose items have not been collected": _ITERATORS,
    "a `groupby` whose groups have not been summarised": "DataFrameGroupBy SeriesGroupBy GroupBy",
    "a lazy table that has not been collected": "LazyFrame",
}


class Elsewhere:
    """The base of whatever stands for an object in another process."""

    __slots__ = ()


class Unsent(Elsewhere):
    """Stands for an object that was to be compared, and is not data. Only its class's name has come."""

    library = ""

    @property
    def is_iterator(self) -> bool:
        return type(self).__name__ in _ITERATORS.split()


def unsent(reference: Any) -> Unsent:
    """From [the name of its class, the library that defines that], which is not trusted."""
    name, library = reference
    require(type(name) is type(library) is str)
    if not name.isidentifier():
        name = "object"
    thing = _class_named(name[:_LONGEST_NAME])()
    thing.library = library[:_LONGEST_NAME]
    return thing


@lru_cache(maxsize=256)
def _class_named(name: str) -> Any:
    return type(name, (Unsent,), {})


class RemoteObject(Kind):
    def claims(self, cls: type) -> bool:
        return issubclass(cls, Elsewhere)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        return None if got is expected else Fault(Problem.TYPE, got, expected)

    def describe(self, value: Any) -> str:
        noun = self.noun(value)
        return noun if noun in _UNFINISHED else super().describe(value)

    def noun(self, value: Any) -> str:
        # Only our own words: a student could name a class after a hidden input.
        name = type(value).__name__
        for noun, names in _UNFINISHED.items():
            if name in names.split():
                return noun
        return "an object"
