"""Values with named fields: dataclasses, named tuples and the members of an enum."""

from __future__ import annotations

import enum
from collections import namedtuple
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..compare import difference, fingerprint
from ..fault import Fault, Problem, Way
from ..kind import Kind, kind_of
from ..record import Record, fields_of, is_users_dataclass, new_record
from ..show import listed, show, with_article
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .sequences import Tuple

_MOST_FIELDS = 1000
_NAME_LIMIT = 200  # characters
# Making a class is slow, so each new one counts as this many items.
_CLASS_COST = 5000


def _checked_names(name: Any, fields: Any, source: Decoder) -> tuple[str, tuple[str, ...]]:
    require(type(fields) is list and len(fields) <= _MOST_FIELDS)
    shape = name, tuple(fields)
    if shape not in source.seen:
        for text in (name, *fields):
            require(text.isidentifier() and len(text) < _NAME_LIMIT and not text.startswith("__"))
        source.spend(items=_CLASS_COST + 10 * len(fields))
        source.seen.add(shape)
    return shape


def _show_fields(name: str, fields: dict[str, Any]) -> str:
    return f"{name}({listed(fields.items(), _show_field)})"


def _show_field(field: tuple[str, Any]) -> str:
    name, value = field
    return f"{name}={show(value)}"


class Dataclass(Kind):
    types = (f"{Record.__module__}:Record", "types:SimpleNamespace")
    tags = ("record",)

    def claims(self, cls: type) -> bool:
        return is_users_dataclass(cls)

    def encode(self, value: Any, out: Encoder) -> Any:
        fields = fields_of(value)
        return ["record", type(value).__name__, list(fields), out.each(fields.values())]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        name, names = _checked_names(body[0], body[1], source)
        cls = source.classes.get(name)
        own = isinstance(cls, type) and tuple(getattr(cls, "__dataclass_fields__", ())) == names
        value = object.__new__(cls) if own else new_record(name, names)  # type: ignore[arg-type]
        for field, item in zip(names, source.each(body[2]), strict=True):
            object.__setattr__(value, field, item)  # it may be frozen
        return value

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if type(got).__name__ != type(expected).__name__:
            return Fault(Problem.TYPE, got, expected)
        wanted = fields_of(expected)
        if kind_of(got) is not self:
            return Fault(Problem.NOT_A_DATACLASS, expected=list(wanted))
        given = fields_of(got)
        if given.keys() != wanted.keys():
            return Fault(Problem.FIELDS, list(given), list(wanted))
        for name, item in wanted.items():
            if fault := difference(given[name], item, tolerance):
                return fault.inside(Way.FIELD, name)
        return None

    def describe(self, value: Any) -> str:
        return with_article(type(value).__name__)

    def noun(self, value: Any) -> str:
        return "an object"

    def show(self, value: Any) -> str:
        return _show_fields(type(value).__name__, fields_of(value))

    def parts(self, value: Any) -> Iterable[Any]:
        return fields_of(value).values()

    def fingerprint(self, value: Any) -> Any:
        return type(value).__name__, fingerprint(fields_of(value))

    def update(self, value: Any, changed: Any) -> bool:
        for field in fields_of(value).keys() & fields_of(changed).keys():
            object.__setattr__(value, field, getattr(changed, field))
        return True


class EnumMember(Kind):
    """A member is not data, but it stands for a record of its name. Its value may be arbitrary."""

    types = ("enum:Enum",)

    def noun(self, value: Any) -> str:
        return "an object"

    def normalise(self, value: enum.Enum) -> Any:
        record = new_record(type(value).__name__, ("name",))
        record.name = value.name
        return record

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

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        if kind_of(got) is not self:
            return super().differs(got, expected, tolerance)
        if got._fields != expected._fields:
            return Fault(Problem.FIELDS, got._fields, expected._fields)
        for position, name in enumerate(expected._fields):
            if fault := difference(got[position], expected[position], tolerance):
                return fault.inside(Way.FIELD, name)
        return None

    def describe(self, value: Any) -> str:
        return Tuple().describe(value)

    def show(self, value: Any) -> str:
        return _show_fields(type(value).__name__, dict(zip(value._fields, value, strict=False)))
