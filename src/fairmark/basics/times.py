"""Times as people and LMSs spell them. Each reader returns naive UTC, as the gradebook holds it.

dateutil reads the date and the time of day. It would fill in a missing year, guess the order of day and
month, and take GMT-5 for five hours east, so those are settled here. Text that it cannot place is refused.
Each reader raises ValueError, with the cause as the end of a sentence.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from fairmark.basics.date_words import in_english

_LONGEST = 200
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})(?![\d:])")
_HALF_DAY = r" ?[ap]\.? ?m\b\.?"
_CLOCK = re.compile(
    rf"(?<![\d+])(?<!GMT-|UTC-)\d\d?(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?(?:{_HALF_DAY})?|(?:\.\d\d)?{_HALF_DAY})",
    re.IGNORECASE,
)
_ZONE = (
    r" ?\(?(?P<zone>(?:(?i:UTC|GMT) ?)?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?"
    r"|[A-Z][A-Za-z]+/[\w/+-]+|(?i:UTC|GMT|Z|AoE)|(?!OCT|SAT|SEPT)[A-Z]{1,4}T|MSK)\)?(?![\w:])"
)
_FIXED_ZONES = {"UTC": UTC, "GMT": UTC, "Z": UTC, "AOE": timezone(timedelta(hours=-12))}


def to_utc(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a column of dates such as 15/01/2027 shows of their order. None if it does not settle it."""
    pairs = [(int(match[1]), int(match[2])) for text in texts if (match := _NUMERIC_DATE.search(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def read_time(text: str, zone: tzinfo, day_first: bool | None = None) -> datetime:
    """A date with a time of day, in `zone` unless it names its own."""
    return _in_utc(_read(text, zone, day_first, None), zone)


def read_deadline(text: str, zone: tzinfo) -> datetime:
    """As `read_time`, but a day alone lasts to its end."""
    return _in_utc(_read(text, zone, None, time(23, 59, 59)), zone)


def now() -> datetime:
    """Naive UTC, as in the gradebook."""
    return datetime.now(UTC).replace(tzinfo=None)


def read_stamp(text: str, zone: tzinfo) -> datetime:
    """The text of a timestamp.txt. As in nbgrader, it is in UTC unless it names a zone."""
    return _in_utc(_read(text, zone, None, time(0)), UTC)


def _in_utc(moment: datetime, zone: tzinfo) -> datetime:
    try:
        return to_utc(moment, zone)
    except OverflowError:
        raise ValueError("is not a date") from None


def _read(text: str, local: tzinfo, day_first: bool | None, usual_time: time | None) -> datetime:
    """Naive if the text names no zone."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    if len(text) > _LONGEST:
        raise ValueError("is too long for a date")
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:|\d{8}T", text):
        with suppress(ValueError):  # the form that programs write, which Python reads far faster
            return datetime.fromisoformat(re.sub(" UTC$", "Z", text))
    text = re.sub(r"(?i)\b(12(:00)? ?)?noon\b", "12:00", re.sub(r"(?<=\d)T(?=\d)", " ", text))
    clock = _CLOCK.search(text)
    if clock is None and usual_time is None:
        raise ValueError("is not a date with a time of day")
    before, after = (text[: clock.start()], text[clock.end() :]) if clock else ("", text)
    zone = (re.match(_ZONE, after) if clock else None) or re.search(rf"(?<=[ ,]){_ZONE}$", after)
    rest = f"{before} {after[: zone.start()]} {after[zone.end() :]}" if zone else f"{before} {after}"
    day, half_day = _read_date(rest, day_first)
    if half_day and not clock:
        raise ValueError("has no time of day")
    moment = datetime.combine(day, _read_clock(f"{clock[0]} {half_day}") if clock else usual_time or time(0))
    return _with_zone(moment, zone, local) if zone else moment


def _read_clock(text: str) -> time:
    text = re.sub(r"(?i)([ap])\.? ?m\.?", r"\1m", re.sub(r"(?i)^(\d+)[.h]", r"\1:", text))
    try:
        return parser.parse(text.replace(",", "."), default=datetime.min).time()
    except (ValueError, OverflowError):
        raise ValueError("has an impossible time of day") from None


def _read_date(text: str, day_first: bool | None) -> tuple[date, str]:
    """The day, and am or pm if the text has another language's word for either."""
    text = re.sub(r"(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", r"\1-\2-\3 ", text)
    orders = [False, True] if day_first is None else [day_first]
    if re.match(r"\D*\d{4}", text):  # after a year, the month always comes first
        orders = [False]
    days = {(day, "") for order in orders if (day := _whole_date(text, order))} or {
        (day, half_day)
        for english, half_day in in_english(text)
        for order in orders
        if (day := _whole_date(english, order))
    }
    if len(days) > 1:
        raise ValueError("could have the day or the month first")
    if not days:
        raise ValueError("is not a day, a month and a year in a known language, or has text left over")
    return days.pop()


def _whole_date(text: str, day_first: bool) -> date | None:
    """None unless the text gives all of a date and no time. Two different defaults show what it gives."""
    text = " ".join(re.sub(r"[(),@]|(?<=\w)\.(?!\w)", " ", text).split())
    defaults = datetime(2000, 1, 1, 1, 1, 1), datetime(2004, 3, 2, 2, 2, 2)
    try:
        one, other = (parser.parse(text, default=each, dayfirst=day_first) for each in defaults)
    except (ValueError, OverflowError):
        return None
    whole = one.date() == other.date() and (one.time(), other.time()) == tuple(d.time() for d in defaults)
    return one.date() if whole and one.year >= 1970 else None


def _with_zone(moment: datetime, named: re.Match[str], local: tzinfo) -> datetime:
    name = named["zone"]
    if named["sign"]:
        hours, minutes = int(named["hours"]), int(named["minutes"] or 0)
        if hours > 14 or minutes > 59:
            raise ValueError(f"is in {name}, which is not a time zone")
        offset = timedelta(hours=hours, minutes=minutes)
        return moment.replace(tzinfo=timezone(-offset if named["sign"] == "-" else offset))
    if name.upper() in _FIXED_ZONES:
        return moment.replace(tzinfo=_FIXED_ZONES[name.upper()])
    # An abbreviation such as CST means several zones. It may confirm the course's, or be a zone's full name.
    for fold in (0, 1):  # the hour that repeats when the clocks go back
        if (confirmed := moment.replace(tzinfo=local, fold=fold)).tzname() == name:
            return confirmed
    try:
        return moment.replace(tzinfo=ZoneInfo(name))
    except (ValueError, OSError, ZoneInfoNotFoundError):
        cause = "which is not a time zone" if "/" in name else "and not in the course's time zone"
        raise ValueError(f"is in {name}, {cause}") from None
