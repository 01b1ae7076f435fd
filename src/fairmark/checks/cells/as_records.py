"""Where the solution has a dataclass, a student may have an ordinary class with the same attributes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from .. import wire
from ..handles import is_handle
from ..proxy import Stopped, Student
from ..values.kind import kind_of
from ..values.records import Record, new_record

_MOST_LOOKED_AT = 10_000  # parts of the expected value


def with_records(student: Student, got: Any, data: Any, expected: Any) -> Any:
    """`got` as data, with each object that is named like a record in `expected` read by that record's fields.

    It is `data` if there is no such record, or if an object lacks a field.
    """
    records = (part for part in islice(_parts(expected), _MOST_LOOKED_AT) if isinstance(part, Record))
    fields = {type(record).__name__: tuple(vars(record)) for record in records}

    def read(value: Any, depth: int) -> Any:
        wire.require(depth < wire.MAX_DEPTH)
        objects: list[Any] = []

        def note(item: Any) -> int:
            objects.append(item)
            return len(objects) - 1

        return wire.decode(wire.encode(value, note), lambda number: as_record(objects[number], depth))

    def as_record(item: Any, depth: int) -> Any:
        name = type(item).__name__
        if not (is_handle(item) and name in fields) or isinstance(student.as_data(item), Record):
            return item
        record = new_record(name, fields[name])
        vars(record).update((field, read(getattr(item, field), depth + 1)) for field in fields[name])
        return record

    try:
        return student.as_data(read(got, 0)) if fields else data
    except Stopped:
        raise
    except Exception:  # whatever the student's attribute raised
        return data


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if not hasattr(value, "ndim"):  # a table or an array holds no records
        for part in kind_of(value).parts(value):
            yield from _parts(part)
