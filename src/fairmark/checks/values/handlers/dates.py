"""Dates, times and durations: Python's, NumPy's and pandas'. Any of them can take another's place."""

from __future__ import annotations

import datetime as dt
import sys
from typing import Any

from ..fault import Fault, Problem
from ..kind import Kind, kind_of
from ..tolerance import Tolerance
from ..wire import Decoder, Encoder, require
from .arrays import decode_buffer, encode_buffer

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)


def encode_zone(zone: Any, offset: dt.timedelta | None) -> Any:
    """A time zone's name, or else its offset in seconds."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's, or pytz's
    if isinstance(name, str):
        return name
    return (offset or dt.timedelta()).total_seconds()


def decode_zone(zone: Any) -> Any:
    if type(zone) is str:
        from zoneinfo import ZoneInfo

        return ZoneInfo(zone)
    return None if zone is None else dt.timezone(dt.timedelta(seconds=zone))


class Timelike(Kind):
    def measure(self, value: Any) -> tuple[str, Any]:
        """What the value measures, and how much of it: in nanoseconds, or None if it is missing."""
        raise NotImplementedError

    def differs(self, got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
        kind = kind_of(got)
        if not isinstance(kind, Timelike):
            return Fault(Problem.TYPE, got, expected)
        given_sort, given = kind.measure(got)
        wanted_sort, wanted = self.measure(expected)
        if given is None and wanted is None:
            return None
        if given_sort == wanted_sort:
            return None if given == wanted else Fault(Problem.VALUE, got, expected)
        if (given_sort, wanted_sort) == ("instant", "date"):
            return Fault(Problem.EXTRA_ZONE, got, expected)
        if (given_sort, wanted_sort) == ("date", "instant"):
            return Fault(Problem.MISSING_ZONE, got, expected)
        return Fault(Problem.TYPE, got, expected)

    def describe(self, value: Any) -> str:
        return {"duration": "a duration", "time": "a time of day"}.get(self.measure(value)[0], "a date")

    def show(self, value: Any) -> str:
        return repr(value)

    def fingerprint(self, value: Any) -> Any:
        return self.measure(value)


class Date(Timelike):
    types = ("datetime:date",)
    tags = ("date", "datetime")
    imports = ("datetime", "zoneinfo")

    def encode(self, value: Any, out: Encoder) -> Any:
        if not isinstance(value, dt.datetime):
            return ["date", value.toordinal()]
        zone = encode_zone(value.tzinfo, value.utcoffset())
        return ["datetime", value.replace(tzinfo=None).isoformat(), zone, value.fold]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        if tag == "date":
            return dt.date.fromordinal(body[0])
        return dt.datetime.fromisoformat(body[0]).replace(tzinfo=decode_zone(body[1]), fold=body[2])

    def measure(self, value: Any) -> tuple[str, Any]:
        if not isinstance(value, dt.datetime):
            value = dt.datetime.combine(value, dt.time())
        offset = value.utcoffset()
        since = value.replace(tzinfo=None) - _EPOCH - (offset or dt.timedelta())
        what = "date" if offset is None else "instant"
        return what, since // _MICROSECOND * 1000


class Duration(Timelike):
    types = ("datetime:timedelta",)
    tags = ("timedelta",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["timedelta", value.days, value.seconds, value.microseconds]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return dt.timedelta(*body)

    def measure(self, value: Any) -> tuple[str, Any]:
        return "duration", value // _MICROSECOND * 1000


class TimeOfDay(Timelike):
    types = ("datetime:time",)
    tags = ("time",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["time", value.replace(tzinfo=None).isoformat(), encode_zone(value.tzinfo, value.utcoffset())]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        return dt.time.fromisoformat(body[0]).replace(tzinfo=decode_zone(body[1]))

    def measure(self, value: Any) -> tuple[str, Any]:
        return "time", value


class NumpyTime(Timelike):
    types = ("numpy:datetime64", "numpy:timedelta64")
    tags = ("numpy time",)

    def encode(self, value: Any, out: Encoder) -> Any:
        return ["numpy time", *encode_buffer(value, out)]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        require(body[1] == [])
        return decode_buffer(body, source)[()]

    def measure(self, value: Any) -> tuple[str, Any]:
        np = sys.modules["numpy"]
        what = "date" if value.dtype.kind == "M" else "duration"
        if np.isnat(value):
            return what, None
        # Nanoseconds overflow outside 1678 to 2262, so count them only where the value has them.
        if np.datetime_data(value.dtype)[0] in ("ns", "ps", "fs", "as"):
            unit, scale = "ns", 1
        else:
            unit, scale = "us", 1000
        return what, int(value.astype(f"{value.dtype.kind}8[{unit}]").astype("int64")) * scale


class PandasTime(NumpyTime):
    types = ("pandas:Timestamp", "pandas:Timedelta", "pandas._libs.tslibs.nattype:NaTType")  # type: ignore[assignment]
    tags = ("pandas time",)

    def encode(self, value: Any, out: Encoder) -> Any:
        zone = getattr(value, "tzinfo", None)
        buffer = encode_buffer(value.to_numpy(), out)
        if zone:
            zone = encode_zone(zone, value.utcoffset())
        return ["pandas time", buffer, zone]

    def decode(self, tag: str, body: list[Any], source: Decoder) -> Any:
        import pandas as pd

        value = super().decode(tag, body[0], source)
        if value.dtype.kind == "m":
            return pd.Timedelta(value)
        stamp = pd.Timestamp(value)
        return stamp if body[1] is None else stamp.tz_localize("UTC").tz_convert(decode_zone(body[1]))

    def measure(self, value: Any) -> tuple[str, Any]:
        what, amount = super().measure(value.to_numpy())
        if getattr(value, "tzinfo", None) is not None:
            what = "instant"
        return what, amount

    def show(self, value: Any) -> str:
        return f"pd.{value!r}"
