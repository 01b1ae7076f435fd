"""How a compared value is put into a run's report."""

from __future__ import annotations

from typing import Any

from ..values import wire
from ..values.record import new_record


class ReportEncoder(wire.Encoder):
    """Of an object that is not data, only the name of its class is sent.

    But where the solution has a dataclass, an ordinary class of that name may take its place.
    """

    def __init__(self, records: dict[str, list[str]]) -> None:
        super().__init__(convert=True)
        self._records = records

    def reference(self, value: Any) -> Any:
        cls = value if issubclass(type(value), type) else type(value)
        fields = self._records.get(type(value).__name__)
        if fields is None or not all(hasattr(value, field) for field in fields):
            return ["object", [cls.__name__, str(cls.__module__)]]
        record = new_record(cls.__name__, tuple(fields))
        vars(record).update((field, getattr(value, field)) for field in fields)
        return self.one(record)
