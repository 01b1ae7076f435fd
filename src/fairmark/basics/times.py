"""Times as people and LMSs spell them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from fairmark.basics.text import words

_LANGUAGES = "ca cs da de el es fi fr hr hu it nb nl pl pt ro ru sv tr uk"
_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?![\d:])")
_CLOCK = re.compile(r"(?<!\d)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s*[ap]\.?\s?m\b\.?)?", re.IGNORECASE)
_ZONE_NAME = re.compile(r"\s*([A-Z]{2,4}T|[A-Z][a-z]+/[\w/-]+)\s*")
_OFFSET = re.compile(r"\s*(Z|UTC|GMT)?\s*([+-]\d\d:?\d\d)?", re.IGNORECASE)


def to_utc(moment: datetime, zone: tzinfo) -> datetime:
    """Naive UTC, as the gradebook holds it."""
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What a column of dates such as 15/01/2027 shows of their order. None if it does not settle it."""
    pairs = [(int(match[1]), int(match[2])) for text in texts if (match := _NUMERIC_DATE.search(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def read_time(text: str, zone: tzinfo, day_first: bool | None = None) -> datetime:
    """Raises ValueError, with the cause as the end of a sentence."""
    clock = _CLOCK.search(text)
    if clock is None:
        raise ValueError("is not a date with a time of day")
    offset = _OFFSET.match(text, clock.end())
    assert offset
    rest = text[offset.end() :]
    named = _ZONE_NAME.fullmatch(rest)
    year, month, day = _read_date(f"{text[: clock.start()]} {'' if named else rest}", day_first)
    zone_text = offset[2] or ("Z" if offset[1] else "")
    time = re.sub(r"(?i)([ap])\.?\s?m\.?", r"\1m", clock[0])
    try:
        moment = parser.parse(f"{year:04}-{month:02}-{day:02} {time} {zone_text}", yearfirst=True)
        if named and "/" in named[1]:
            zone = ZoneInfo(named[1])
        utc = to_utc(moment, zone)
    except (ValueError, OverflowError, ZoneInfoNotFoundError):
        raise ValueError("is not a date") from None
    # An abbreviation such as CST means several zones, so it may only confirm the course's.
    if named and "/" not in named[1] and not moment.tzinfo and named[1] != zone.tzname(moment):
        raise ValueError(f"is in {named[1]}, and not in the course's time zone")
    return utc


def _read_date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    if match := _NUMERIC_DATE.search(text):
        first, second, year = map(int, match.groups())
        if day_first is None and first != second and max(first, second) <= 12:
            raise ValueError("could have the day or the month first")
        day, month = (first, second) if day_first or first > 12 else (second, first)
        return year + 2000 * (year < 100), month, day
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if len(numbers) == 3 and numbers[0] > 1900 and numbers[1] <= 12:
        return numbers[0], numbers[1], numbers[2]
    months = _months_named(words(re.sub(r"\d", " ", text)))
    if len(months) != 1 or len(numbers) != 2:
        raise ValueError("is not a date in a known language")
    day, year = reversed(numbers) if numbers[0] > 31 else numbers
    return year + 2000 * (year < 100), months.pop(), day


def _months_named(names: list[str]) -> set[int]:
    english = parser.parserinfo()
    return {month for name in names if (month := english.month(name))} or {
        month for name in names for month in _translated_months().get(name, ())
    }


@cache
def _translated_months() -> dict[str, set[int]]:
    from babel.dates import get_month_names

    months = defaultdict(set)
    for language in _LANGUAGES.split():
        for names in (get_month_names(locale=language), get_month_names("wide", "stand-alone", language)):
            for number, name in names.items():
                months[words(name)[-1]].add(number)
    return months
