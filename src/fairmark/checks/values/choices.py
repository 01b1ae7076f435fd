"""Which options of a multiple-choice question an answer names."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from .fault import Fault, Problem
from .forms import Form
from .tolerance import Tolerance

# "(b)", "b)" and "b." are ways of writing "b". The brackets of "O(n)" and the point of ".5" are not.
_DECORATED = re.compile(r"\(([^()]*)\)\.?|([^()]*?)[).]")
_BETWEEN = re.compile(r"\s*(?:[,;&]|\band\b)\s*", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"(?:[\s,;&/+]|\band\b)+", re.IGNORECASE)
_AROUND = " \t\n()[]{}.:!'\"`*"


def choice_fault(got: Any, expected: Any, tolerance: Tolerance) -> Fault | None:
    options = tolerance.options or []
    choice = chosen(got, options)
    if not choice:
        if _mentions(got, chosen(expected, options) or ()) and tolerance.excuses(Form.IN_WORDS):
            return None
        return Fault(Problem.NOT_AN_OPTION, got, list(options))
    if choice != chosen(expected, options):
        return Fault(Problem.VALUE, got, expected)
    return None


def _mentions(answer: Any, right: Collection[str]) -> bool:
    """As "c) the median" does. Only a person can tell that from "not c"."""
    patterns = (rf"(?<!\w){re.escape(option)}(?!\w)" for option in right)
    return isinstance(answer, str) and all(re.search(each, answer, re.IGNORECASE) for each in patterns)


def chosen(answer: Any, options: Sequence[Any]) -> set[str] | None:
    """None if some item names no option, or could name two."""
    texts = [str(option) for option in options]
    if isinstance(answer, list | tuple | set | frozenset):
        return _all_named([str(item) for item in answer], texts)
    for items in _ways_to_split(str(answer), texts):
        if named := _all_named(items, texts):
            return named
    return None


def _ways_to_split(text: str, options: list[str]) -> Iterator[list[str]]:
    """Whole, then as in "a, c" or "a and c", and then as in "ac"."""
    yield [text]
    for separator in (_BETWEEN, _BETWEEN_WORDS):
        yield [item for item in separator.split(text) if item]
    letters = list(text.strip())
    if all(len(option) == 1 and option.isalpha() for option in options) and len(set(letters)) == len(letters):
        yield letters


def _all_named(items: list[str], options: list[str]) -> set[str] | None:
    named = [_option(item, options) for item in items]
    if not named or None in named:
        return None
    return {option for option in named if option is not None}


def _option(item: str, options: list[str]) -> str | None:
    """Case and decoration are forgiven only where no other option could be meant."""
    # The strictest comes first.
    readings: list[Callable[[str], object]] = [str, str.strip, _bare, _caseless, _number, _plain]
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


def _plain(text: str) -> str:
    """A number's point is no decoration."""
    return text if isinstance(_number(text), float) else text.strip(_AROUND).casefold()
