"""Values with named fields: dataclasses, named tuples and the members of an enum."""

from __future__ import annotations

import dataclasses
import enum
from collections import namedtuple
from collections.abc import Iterable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from ..compare import Fault, difference, fingerprint, first, wrong_type
from ..kind import Kind, kind_of
from ..show import listed, show, with_article
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .sequences import Tuple

_OUR_PACKAGE = __name__.partition(".values.")[0] + "."
_MOST_FIELDS = 1000
# Making a class is slow, so each new one counts as this many items.
_CLASS_COST = 5000


def _checked_names(name: Any, fields: Any, source: Decoder) -> tuple[str, tuple[str, ...]]:
    require(type(fields) is list and len(fields) <= _MOST_FIELDS)
    shape = name, tuple(fields)
    if shape not in source.seen:
        require(all(text.isidentifier() and len(text) < 200 and text[:2] != "__" for text in (name, *fields)))
        source.spend(items=_CLASS_COST + 10 * len(fields))
        source.seen.add(shape)
    return shape


def _show_fields(name: str, fields: dict[str, Any]) -> str:
    return f"{name}({listed(fields.items(), lambda pair: f'{pair[0]}={show(pair[1])}')})"


def _fields_fault(given: Any, wanted: Any, what: str) -> str:
    due = f"should have the fields {listed(wanted)}"
    return Fault(what, f"has the fields {listed(given)}, but {due}", due)


class Record(SimpleNamespace):
    """A dataclass from another process: its name and its fields, without its methods."""

    def __eq__(self, other: object) -> bool:
        kind = kind_of(other)
        if not isinstance(kind, Dataclass):
            return NotImplemented
        return type(self).__name__ == type(other).__name__ and vars(self) == kind.fields(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(vars(self).values()))

    def __reduce__(self) -> Any:
        return new_record, (type(self).__name__, tuple(vars(self))), vars(self)


@lru_cache(maxsize=1024)
def _record_class(name: str, fields: tuple[str, ...]) -> Any:
    return type(name, (Record,), {})


def new_record(name: str, fields: tuple[str, ...]) -> Any:
    return _record_class(name, fields)()


class Dataclass(Kind):
    types = (f"{__name__}:Record", "types:SimpleNamespace")
    tags = ("record",)

    def claims(self, cls: type) -> bool:
        # Our own dataclasses are not values: whoever stores one names it.
        # Not `dir`, which for the mirror of a student's class would ask their process.
        has_fields = any("__dataclass_fields__" in vars(base) for base in cls.__mro__)
        return has_fields and not cls.__module__.startswith(_OUR_PACKAGE)

    def fields(self, value: Any) -> dict[str, Any]:
        if isinstance(value, SimpleNamespace):
            return vars(value)
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if hasattr(value, f.name)}

    def encode(self, value: Any, out: Encoder) -> Any:
        fields = self.fields(value)
        return ["record", type(value).__name__, list(fields), out.each(fields.values())]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        name, names = _checked_names(body[0], body[1], source)
        cls = source.classes.get(name)
        own = isinstance(cls, type) and tuple(getattr(cls, "__dataclass_fields__", ())) == names
        value = object.__new__(cls) if own else new_record(name, names)  # type: ignore[arg-type]
        for field, item in zip(names, source.each(body[2]), strict=True):
            object.__setattr__(value, field, item)  # it may be frozen
        return value

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        if type(got).__name__ != type(expected).__name__:
            return wrong_type(got, expected, what)
        wanted = self.fields(expected)
        if kind_of(got) is not self:
            return Fault(what, f"should be a dataclass with the fields {listed(wanted)}", "")
        given = self.fields(got)
        if given.keys() != wanted.keys():
            return _fields_fault(list(given), list(wanted), what)
        return first(difference(given[n], item, tolerance, f"{what}'s `{n}`") for n, item in wanted.items())

    def describe(self, value: Any) -> str:
        return with_article(type(value).__name__)

    def noun(self, value: Any) -> str:
        return "an object"

    def show(self, value: Any) -> str:
        return _show_fields(type(value).__name__, self.fields(value))

    def parts(self, value: Any) -> Iterable[Any]:
        return self.fields(value).values()

    def fingerprint(self, value: Any) -> Any:
        return type(value).__name__, fingerprint(self.fields(value))

    def update(self, value: Any, changed: Any) -> bool:
        for field in self.fields(value).keys() & self.fields(changed).keys():
            object.__setattr__(value, field, getattr(changed, field))
        return True


class EnumMember(Kind):
    """A member is not data, but it stands for a record of its name. Its value may be arbitrary."""

    types = ("enum:Enum",)

    def noun(self, value: Any) -> str:
        return "an object"

    def normalise(self, value: enum.Enum) -> Any:
        return _record_class(type(value).__name__, ("name",))(name=value.name)

    def encode(self, value: Any, out: Encoder) -> Any:
        return out.reference(value) if out.live else out.one(self.normalise(value))


@lru_cache(maxsize=1024)
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)


class NamedTuple(Tuple):
    types = ()
    tags = ("namedtuple",)

    def claims(self, cls: type) -> bool:
        return issubclass(cls, tuple) and type(getattr(cls, "_fields", None)) is tuple

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["namedtuple", type(value).__name__, list(value._fields), out.each(value)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        name, fields = _checked_names(body[0], body[1], source)
        cls: Any = source.classes.get(name)
        if not (isinstance(cls, type) and self.claims(cls) and cls._fields == fields):  # type: ignore[attr-defined]
            cls = _tuple_class(name, fields)
        return cls._make(source.each(body[2]))

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        if kind_of(got) is not self:
            return super().differs(got, expected, tolerance, what)
        if got._fields != expected._fields:
            return _fields_fault(got._fields, expected._fields, what)
        return first(
            difference(got[i], expected[i], tolerance, f"{what}'s `{name}`")
            for i, name in enumerate(expected._fields)
        )

    def describe(self, value: Any) -> str:
        return Tuple().describe(value)

    def show(self, value: Any) -> str:
        return _show_fields(type(value).__name__, dict(zip(value._fields, value, strict=False)))
