"""Which options of a multiple-choice question an answer names."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

# "(b)", "b)" and "b." are ways of writing "b". The brackets of "O(n)" and the point of ".5" are not.
_DECORATED = re.compile(r"\(([^()]*)\)\.?|([^()]*?)[).]")


def chosen(answer: Any, options: Sequence[Any]) -> set[str] | None:
    """None if some item names no option, or could name two."""
    items = answer if isinstance(answer, list | tuple | set | frozenset) else [answer]
    texts = [str(option) for option in options]
    named = [_option(str(item), texts) for item in items]
    if not named or None in named:
        return None
    return {option for option in named if option is not None}


def _option(item: str, options: list[str]) -> str | None:
    """Case and decoration are forgiven only where no other option could be meant."""
    readings: list[Callable[[str], object]] = [str, str.strip, _bare, _caseless, _number]  # strictest first
    for read in readings:
        matches = {option for option in options if read(option) == read(item)}
        if matches:
            return matches.pop() if len(matches) == 1 else None
    return None


def _bare(text: str) -> str:
    decorated = _DECORATED.fullmatch(text.strip())
    if decorated:
        text = decorated[1] or decorated[2] or text
    return text.strip()


def _caseless(text: str) -> str:
    return _bare(text).casefold()


def _number(text: str) -> object:
    try:
        return float(text)
    except ValueError:
        return text
