"""Dicts of every standard sort, and the views of their keys, values and items."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..compare import difference, fingerprint, items_of
from ..fault import Fault, Problem, Way
from ..forms import Form, OtherReading, forms_of_spare
from ..kind import MAPPING, NOT_DATA, Kind, kind_of
from ..show import listed, show, sized
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder
from .sequences import LONG, List, as_sets, members_difference, suspects

_MOST_KEYS_LISTED = 16
_MOST_FIELDS = 12  # in a dict that is a record
_MOST_PAIRS = 100  # a larger dict is written as one list of keys and one of values
_CLASSES: dict[str, Any] = {
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    "defaultdict": defaultdict,
    "mapping": dict,
}


class Dict(Kind):
    types = ("builtins:dict",)
    tags = ("dict", *_CLASSES)
    imports = ("collections:Counter", "collections:OrderedDict", "collections:defaultdict")

    def encode(self, value: Any, out: Encoder) -> Any:
        tag = next(tag for tag, cls in _CLASSES.items() if isinstance(value, cls))
        keys, values = out.each(value.keys()), out.each(value.values())
        if tag == "mapping" and len(keys) <= _MOST_PAIRS:
            return ["dict", [list(pair) for pair in zip(keys, values, strict=True)]]
        factory = value.default_factory if tag == "defaultdict" else None
        # A function can be named to another process, but not stored.
        sendable = out.live or kind_of(factory) is not NOT_DATA
        return [tag, keys, values, out.one(factory) if sendable else None]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        if tag == "dict":
            keys = [key for key, _ in body[0]]
            items = [item for _, item in body[0]]
            tag, body = "mapping", [keys, items]
        value = dict(zip(source.keys(body[0]), source.each(body[1]), strict=True))
        if tag == "defaultdict":
            return defaultdict(source.one(body[2]), value)
        return value if tag == "mapping" else _CLASSES[tag](value)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if kind_of(got) is not self:
            return Fault(Problem.TYPE, got, expected)
        if fault := _keys_fault(got, expected, tolerance):
            return fault
        fault = members_difference(got, expected, tolerance) if tolerance.exact_type else None
        if fault:
            return Fault(Problem.KEY_TYPES, cause=fault)
        for key in _suspect_keys(got, expected, tolerance):
            item = expected[key]
            if _is_plainly_same(got[key], item):
                continue
            if fault := difference(got[key], item, tolerance):
                return fault.inside(Way.ENTRY, key)
        if tolerance.any_order or not isinstance(expected, OrderedDict):
            return None
        fault = difference(list(got), list(expected), tolerance)
        return fault.inside(Way.KEYS) if fault else None

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        is_series = kind_of(got).has_rows and hasattr(got, "index") and got.ndim == 1
        if is_series and got.index.is_unique:
            yield OtherReading([Form.LAYOUT], got.to_dict(), expected)
        elif _is_record(got) and _is_record(expected) and got.keys() != expected.keys():
            yield from _under_the_solutions_names(got, expected, tolerance)

    def family(self, value: Any) -> str:
        return MAPPING

    def describe(self, value: Any) -> str:
        return sized("dict", len(value))

    def show(self, value: Any) -> str:
        text = "{" + listed(value.items(), _show_entry) + "}"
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


def _show_entry(entry: tuple[Any, Any]) -> str:
    key, item = entry
    return f"{show(key)}: {show(item)}"


def _suspect_keys(got: Any, expected: Any, tolerance: Tolerance) -> list[Any]:
    keys = [key for key in expected if key in got]
    if len(keys) <= LONG or not tolerance.leeway:  # to be the same, each must pass by its own tolerance
        return keys
    positions = suspects([got[key] for key in keys], [expected[key] for key in keys], tolerance)
    return [keys[position] for position in positions]


def _is_record(value: Any) -> bool:
    """A few named results, like a table's columns. The keys of counts or lists are like its rows."""
    if not isinstance(value, dict) or len(value) > _MOST_FIELDS:
        return False
    has_names = all(isinstance(key, str) for key in value)
    return has_names and any(isinstance(item, float) for item in value.values())


def _under_the_solutions_names(got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
    spare = [key for key in got if key not in expected]
    renamed = {key: got[key] for key in expected if key in got}
    forms = [] if len(renamed) == len(expected) else [Form.NAMES]
    for key in expected:
        if key in renamed:
            continue
        partners = [other for other in spare if not difference(got[other], expected[key], tolerance)]
        if not partners:
            return
        renamed[key] = got[partners[0]]
        spare.remove(partners[0])
    if spare:
        forms += forms_of_spare(Form.SPARE_VALUES, len(spare), len(expected))
    yield OtherReading(forms, renamed, expected)


def _keys_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    """How the entries differ whose keys are in only one of the two."""
    missing = [key for key in expected if key not in got]
    extra = [key for key in got if key not in expected]
    if not missing and not extra:
        return None
    # Keys can agree without being equal: NaN, or floats within the tolerance.
    if not members_difference(extra, missing, tolerance):
        given = [(key, got[key]) for key in extra]
        wanted = [(key, expected[key]) for key in missing]
        return members_difference(given, wanted, tolerance)
    if len(expected) + len(got) <= _MOST_KEYS_LISTED:
        problem = Problem.TOO_FEW_KEYS if missing else Problem.TOO_MANY_KEYS
        return Fault(problem, list(got), list(expected))
    if missing:
        return Fault(Problem.MISSING_KEY, expected=missing[0])
    return Fault(Problem.EXTRA_KEY, extra[0])


def _is_plainly_same(got: Any, item: Any) -> bool:
    """A shortcut for a large dict of numbers or text."""
    return type(item) in (int, str, float) and type(got) is type(item) and got == item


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

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        # Two right answers can fill a dict in different orders.
        given = got if type(got) in (set, frozenset) else items_of(got)
        if given is None:
            return Fault(Problem.TYPE, got, expected)
        return members_difference(given, expected, tolerance)

    def readings(self, got: Any, expected: Any, tolerance: Tolerance) -> Iterator[OtherReading]:
        return as_sets(got, expected, tolerance)

    def describe(self, value: Any) -> str:
        return f"{sized('list', len(value))} (a view of a dict)"

    def update(self, value: Any, changed: Any) -> bool:
        return False
