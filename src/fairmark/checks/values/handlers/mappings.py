"""Dicts of every standard sort, and the views of their keys, values and items."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from ..compare import Fault, difference, fingerprint, first, items_of, wrong_type
from ..kind import NOT_DATA, Kind, kind_of
from ..show import listed, show, sized
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder
from .sequences import List, members_difference

_CLASSES: dict[str, Any] = {
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    "defaultdict": defaultdict,
    "mapping": dict,
}


class Dict(Kind):
    types = ("builtins:dict",)
    tags = ("dict", *_CLASSES)

    def encode(self, value: Any, out: Encoder) -> Any:
        tag = next(tag for tag, cls in _CLASSES.items() if isinstance(value, cls))
        keys, values = out.each(value.keys()), out.each(value.values())
        if tag == "mapping" and len(keys) <= 100:
            return ["dict", [list(pair) for pair in zip(keys, values, strict=True)]]
        factory = value.default_factory if tag == "defaultdict" else None
        # A function can be named to another process, but not stored.
        sendable = out.live or kind_of(factory) is not NOT_DATA
        return [tag, keys, values, out.one(factory) if sendable else None]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        if tag == "dict":
            tag, body = "mapping", [[key for key, _ in body[0]], [item for _, item in body[0]]]
        value = dict(zip(source.keys(body[0]), source.each(body[1]), strict=True))
        if tag == "defaultdict":
            return defaultdict(source.one(body[2]), value)
        return value if tag == "mapping" else _CLASSES[tag](value)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        if kind_of(got) is not self:
            return wrong_type(got, expected, what)
        missing = [key for key in expected if key not in got]
        extra = [key for key in got if key not in expected]
        if missing or extra:
            # Keys can agree without being equal: NaN, or floats within the tolerance.
            if not members_difference(extra, missing, tolerance, what):
                pairs = [(key, got[key]) for key in extra], [(key, expected[key]) for key in missing]
                if fault := members_difference(*pairs, tolerance, what):
                    return fault
            elif len(expected) + len(got) <= 16:
                detail = f"has the keys {show(list(got))}, but should have {show(list(expected))}"
                return Fault(what, detail, "lacks a key" if missing else "has a key too many")
            elif missing:
                return Fault(what, f"lacks the key {show(missing[0])}", "lacks a key")
            else:
                return Fault(what, f"has the key {show(extra[0])}, but should not", "has a key too many")
        if tolerance.exact_type and (fault := members_difference(got, expected, tolerance, what)):
            return f"{fault} Its keys must have the right types."
        fault = first(
            difference(got[key], item, tolerance, f"{what}'s entry {show(key)}")
            for key, item in expected.items()
            if key in got and not (type(item) in (int, str, float) and _same(got[key], item))
        )
        if not fault and tolerance.order and isinstance(expected, OrderedDict):
            return difference(list(got), list(expected), tolerance, f"{what}'s list of keys")
        return fault

    def describe(self, value: Any) -> str:
        return sized("dict", len(value))

    def show(self, value: Any) -> str:
        text = f"{{{listed(value.items(), lambda pair: f'{show(pair[0])}: {show(pair[1])}')}}}"
        if isinstance(value, defaultdict):
            return f"defaultdict({show(value.default_factory)}, {text})"
        return text if type(value) is dict else f"{type(value).__name__}({text})"

    def parts(self, value: Any) -> Iterable[Any]:
        return value.values()

    def fingerprint(self, value: Any) -> Any:
        return sorted(repr(fingerprint(item)) for item in islice(value.items(), 1000))

    def update(self, value: Any, changed: Any) -> bool:
        value.clear()
        for key, item in changed.items():  # a Counter's own `update` adds
            value[key] = item
        return True


def _same(got: Any, item: Any) -> bool:
    return type(got) is type(item) and got == item


class DictView(List):
    tags = ("dict_keys", "dict_values", "dict_items")
    types = tuple(f"_collections_abc:{tag}" for tag in tags)

    def encode(self, value: Any, out: Encoder) -> Any:
        return [type(value).__name__.replace("odict", "dict"), out.each(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        if tag == "dict_values":
            return dict(enumerate(source.each(body[0]))).values()
        if tag == "dict_keys":
            return dict.fromkeys(source.keys(body[0])).keys()
        return source.one(["dict", [pair for _, pair in body[0]]]).items()

    def items(self, value: Any) -> Sequence[Any]:
        return list(value)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        # Two right answers can fill a dict in different orders.
        given = got if type(got) in (set, frozenset) else items_of(got)
        if given is None:
            return wrong_type(got, expected, what)
        return members_difference(given, expected, tolerance, what)

    def describe(self, value: Any) -> str:
        return f"{sized('list', len(value))} (a view of a dict)"

    def update(self, value: Any, changed: Any) -> bool:
        return False
