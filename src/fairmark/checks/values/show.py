"""Values in a few words, for messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from .kind import kind_of

LONGEST = 240
MOST_ITEMS = 24


def shorten(text: str, longest: int = LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def describe(value: Any) -> str:
    """What kind of thing a value is."""
    return kind_of(value).describe(value)


def show(value: Any) -> str:
    """A value as it could be typed, if it is small."""
    return shorten(kind_of(value).show(value), 2 * LONGEST)


def show_call(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    shown = list(map(show, args))
    shown += [f"{key}={show(value)}" for key, value in kwargs.items()]
    return f"{name}({', '.join(shown)})"


def listed(items: Iterable[Any], each: Callable[[Any], str] = show) -> str:
    """The first few items, with commas between them."""
    shown: list[str] = []
    for item in islice(items, MOST_ITEMS + 1):
        if len(shown) == MOST_ITEMS or sum(map(len, shown)) > LONGEST:
            return ", ".join([*shown, "..."])
        shown.append(each(item))
    return ", ".join(shown)


def quoted(names: Iterable[str], joint: str = "and") -> str:
    """Such as "`mean` and `spread`"."""
    return f" {joint} ".join(f"`{name}`" for name in sorted(names))


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def sized(name: str, count: int) -> str:
    """Such as "a list of 3 items" or "an empty set"."""
    if not count:
        return f"an empty {name}"
    return f"{with_article(name)} of {counted(count, 'item')}"


def with_article(name: str) -> str:
    article = "an" if name[:1].lower() in "aeiou" else "a"
    return f"{article} {name}"
