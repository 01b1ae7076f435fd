"""Sets and frozensets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..compare import fingerprint
from ..fault import Fault, Problem
from ..forms import OtherReading
from ..kind import SET, Kind
from ..show import MOST_ITEMS, listed, show, sized
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder
from .sequences import as_sets, members_difference

_SET_LIKE: tuple[type, ...] = (set, frozenset, type({}.keys()), type({}.items()))


class Set(Kind):
    types = ("builtins:set", "builtins:frozenset")
    tags = ("set", "frozenset")

    def encode(self, value: Any, out: Encoder) -> Any:
        # Sorted, so that equal sets give equal trees.
        members = sorted(out.each(value), key=repr)
        return ["set" if isinstance(value, set) else "frozenset", members]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        members = source.keys(body[0])
        return set(members) if tag == "set" else frozenset(members)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if not issubclass(type(got), _SET_LIKE):
            return Fault(Problem.TYPE, got, expected)
        if tolerance.exact_type:
            return members_difference(got, expected, tolerance)
        # Equal members are paired off quickly. Only the rest need comparing within the tolerance.
        extra = [item for item in got if not _within(item, expected)]
        missing = expected.difference(item for item in got if _within(item, expected))
        return members_difference(extra, missing, tolerance)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        return as_sets(got, expected, tolerance)

    def family(self, value: Any) -> str:
        return SET

    def describe(self, value: Any) -> str:
        return sized("set", len(value))

    def show(self, value: Any) -> str:
        shown = sorted(map(show, islice(value, 4 * MOST_ITEMS)))
        text = "{" + listed(shown, str) + "}" if shown else ""
        if isinstance(value, set):
            return text or "set()"
        return f"frozenset({text})"

    def parts(self, value: Any) -> Iterable[Any]:
        return value

    def fingerprint(self, value: Any) -> Any:
        return sorted(repr(fingerprint(item)) for item in islice(value, 1000))

    def update(self, value: Any, changed: Any) -> bool:
        if not isinstance(value, set):
            return False
        value.clear()
        value.update(changed)
        return True


def _within(item: Any, members: Any) -> bool:
    try:
        return item in members
    except TypeError:  # a dict's item whose value is a list
        return False
