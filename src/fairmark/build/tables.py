"""Whether one table holds another, however it was saved again.

Rows are paired first, by their places or by their values. The table is held if, over those pairs, each of its
columns is one column of the other. So an index, the order of columns, and the spelling of numbers and dates
make no difference, but a file with the features and not the labels is no copy.
"""

from __future__ import annotations

import calendar
import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

Row = tuple[str, ...]

# A table is held if nearly all of its rows are, and they are too many to be chance.
FEWEST_ROWS, SHARE_OF_ROWS = 20, 0.95
_ROWS_TRIED = 200
_DIGITS = 6  # of a number, that are compared
_FRACTION = re.compile(r"-?\d+\.(\d+)")
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_DATE = re.compile(rf"\d+[-/.]\d+[-/.]\d+|(?:{'|'.join(_MONTHS)})[a-z]*\W+\d")


def read_rows(text: str) -> list[Row]:
    """Without the first, which may be a header. Empty if it is not a table."""
    lines = [line for line in text.splitlines() if line.strip()]
    sample = "".join(lines[:50])
    separator = max("\t;,|", key=lambda each: sample.count(each) >= len(lines[:50]))
    with suppress(csv.Error):
        return [tuple(map(_plain, row)) for row in csv.reader(lines[1:], delimiter=separator)]
    return []


def holds(released: list[Row], hidden: list[Row]) -> bool:
    if len(hidden) < FEWEST_ROWS:
        return False
    if _holds_by_values(released, hidden):
        return True
    # With an index or some digits lost, any large sample has its values. Their order or their counts tell.
    for version in _as_saved_again(hidden, released):
        if _holds_in_order(released, version):
            return True
        if _has_same_counts(released, version) and _holds_by_values(released, version):
            return True
    return False


def _has_same_counts(released: list[Row], hidden: list[Row]) -> bool:
    """As many rows, and each value as often. Either may have lost its first row."""
    if abs(len(released) - len(hidden)) > 1:
        return False
    lacking = Counter(chain.from_iterable(hidden)) - Counter(chain.from_iterable(released))
    return lacking.total() <= len(hidden[0])


def _holds_by_values(released: list[Row], hidden: list[Row]) -> bool:
    distinct = list(dict.fromkeys(hidden))
    if len(distinct) < FEWEST_ROWS:
        return False
    tried = distinct[:: -(-len(distinct) // _ROWS_TRIED)]
    pairs = list(_paired_by_values(tried, released))
    return len(pairs) >= SHARE_OF_ROWS * len(tried) and _columns_agree(pairs, SHARE_OF_ROWS)


def _as_saved_again(hidden: list[Row], released: list[Row]) -> list[list[Row]]:
    """As it is, with its numbers rounded as the released ones are, and without its index."""
    versions = [hidden]
    decimals = _most_decimals(released[:_ROWS_TRIED])
    if 0 < decimals < _DIGITS:
        versions.append([_rounded_row(row, decimals) for row in hidden])
    if _has_index(hidden):
        versions += [_without_index(version) for version in versions]
    return versions


def _most_decimals(rows: list[Row]) -> int:
    most = 0
    for row in rows:
        for value in row:
            if fraction := _FRACTION.fullmatch(value):
                most = max(most, len(fraction[1]))
    return most


def _has_index(rows: list[Row]) -> bool:
    """Whether each row begins with a whole number of its own."""
    numbers = {row[0] for row in rows if row and row[0].isdigit()}
    return len(numbers) == len(rows)


def _without_index(rows: list[Row]) -> list[Row]:
    return [row[1:] for row in rows]


def _rounded_row(row: Row, decimals: int) -> Row:
    return tuple(_rounded(value, decimals) for value in row)


def _rounded(value: str, decimals: int) -> str:
    return _plain(f"{float(value):.{decimals}f}") if _FRACTION.fullmatch(value) else value


def _holds_in_order(released: list[Row], hidden: list[Row]) -> bool:
    # Either may have had no header, and so have lost its first row.
    for shift in (-1, 0, 1):
        pairs = list(zip(hidden[max(shift, 0) :], released[max(-shift, 0) :], strict=False))
        if len(pairs) >= len(hidden) - 1 and len(set(hidden)) > 1 and _columns_agree(pairs):
            return True
    return False


def _paired_by_values(hidden: list[Row], released: list[Row]) -> Iterator[tuple[Row, Row]]:
    wanted = {value for row in hidden for value in row}
    holders = defaultdict(list)
    for row in released:
        for value in wanted.intersection(row):
            holders[value].append(row)
    for row in filter(None, hidden):
        values = Counter(row)
        candidates = min((holders[value] for value in values), key=len)[:_ROWS_TRIED]
        if partner := next((each for each in candidates if values <= Counter(each)), None):
            yield row, partner


def _columns_agree(pairs: list[tuple[Row, Row]], share: float = 1.0) -> bool:
    for column in range(max(len(hidden) for hidden, _ in pairs)):
        agreeing: Counter[int] = Counter()
        for count, (hidden, released) in enumerate(pairs, start=1):
            value = hidden[column] if column < len(hidden) else ""
            agreeing.update(place for place, theirs in enumerate(released) if theirs == value)
            if count - max(agreeing.values(), default=0) > (1 - share) * len(pairs):
                return False
    return True


@lru_cache(maxsize=2**16)
def _plain(cell: str) -> str:
    """The same for each way of writing a number or a date."""
    text = cell.strip().casefold()
    with suppress(ValueError):
        number = float(text.replace(",", "."))
        return f"{number:.0f}" if number.is_integer() else f"{number:.{_DIGITS}g}"
    if _DATE.search(text):
        parts = [int(part[-2:]) for part in re.findall(r"\d+", text)]
        parts += [number for name, number in _MONTHS.items() if name in text]
        return str(sorted(filter(None, parts)))
    return text
