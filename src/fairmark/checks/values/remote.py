"""Handles. They are not data, and nothing here may send a request to the student's process."""

from __future__ import annotations

from typing import Any

from ..compare import Tolerance, wrong_type
from ..handles import Handle, HandleClass
from .kind import Kind

# What an answer gives when its last step is left out, with the names of those classes.
_UNFINISHED = {
    "a function that has not been called": "function method builtin_function_or_method method_descriptor",
    "an iterator whose items have not been collected": (
        "generator map filter zip enumerate reversed list_reverseiterator"
    ),
    "a `groupby` whose groups have not been summarised": "DataFrameGroupBy SeriesGroupBy",
}


class RemoteObject(Kind):
    def claims(self, cls: type) -> bool:
        return issubclass(cls, Handle | HandleClass)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        return "" if got is expected else wrong_type(got, expected, what)

    def describe(self, value: Any) -> str:
        noun = self.noun(value)
        return noun if noun in _UNFINISHED else super().describe(value)

    def noun(self, value: Any) -> str:
        # Only our own words: a student could name a class after a hidden input.
        name = type(value).__name__
        return next((noun for noun, names in _UNFINISHED.items() if name in names.split()), "an object")
