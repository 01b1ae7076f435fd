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
    found = [_option(str(item), [str(option) for option in options]) for item in items]
    return None if None in found or not found else {option for option in found if option is not None}


def _option(item: str, options: list[str]) -> str | None:
    """Case and decoration are forgiven only where no other option could be meant."""
    readings: list[Callable[[str], object]] = [str, str.strip, _bare, lambda t: _bare(t).casefold(), _number]
    for read in readings:
        if matches := {option for option in options if read(option) == read(item)}:
            return matches.pop() if len(matches) == 1 else None
    return None


def _bare(text: str) -> str:
    decorated = _DECORATED.fullmatch(text.strip())
    return (decorated[1] or decorated[2] or text if decorated else text).strip()


def _number(text: str) -> object:
    try:
        return float(text)
    except ValueError:
        return text
