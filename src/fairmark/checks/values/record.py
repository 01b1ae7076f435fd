"""What a dataclass becomes in a process that does not have its class."""

from __future__ import annotations

import dataclasses
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

_OUR_PACKAGE = __name__.partition(".values.")[0] + "."


class Record(SimpleNamespace):
    """A dataclass from another process: its name and its fields, without its methods."""

    def __eq__(self, other: object) -> bool:
        if not (issubclass(type(other), SimpleNamespace) or is_users_dataclass(type(other))):
            return NotImplemented
        return type(self).__name__ == type(other).__name__ and vars(self) == fields_of(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(vars(self).values()))

    def __reduce__(self) -> Any:
        return new_record, (type(self).__name__, tuple(vars(self))), vars(self)


def new_record(name: str, fields: tuple[str, ...]) -> Any:
    """An empty record, whose class has this name. The caller sets the fields."""
    return _record_class(name, fields)()


@lru_cache(maxsize=1024)
def _record_class(name: str, fields: tuple[str, ...]) -> Any:
    return type(name, (Record,), {})


def is_users_dataclass(cls: type) -> bool:
    """Our own dataclasses are not values: whoever stores one names it."""
    # Not `dir`, which for the mirror of a student's class would ask their process.
    has_fields = any("__dataclass_fields__" in vars(base) for base in cls.__mro__)
    return has_fields and not cls.__module__.startswith(_OUR_PACKAGE)


def fields_of(value: Any) -> dict[str, Any]:
    if isinstance(value, SimpleNamespace):
        return vars(value)
    names = [field.name for field in dataclasses.fields(value)]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}
