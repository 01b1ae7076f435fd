"""The words of a date in other languages, from Babel's tables. dateutil knows only English."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from fairmark.basics.text import squashed, words

_LANGUAGES = "ca cs da de el es fi fr he hr hu id it ja ko nb nl pl pt ro ru sk sl sv tr uk zh zh_Hant"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WORD = re.compile(r"[^\W\d_]+(?:['’.][^\W\d_]+)*")


def in_english(text: str) -> Iterator[tuple[str, str]]:
    """For each language that has all of a date's words: the date in English, and am, pm or nothing."""
    used = {squashed(word) for word in _WORD.findall(text)}
    for language in _LANGUAGES.split() if used else ():
        known = _vocabulary(language)
        if used <= known.keys():
            half_day = "".join(known[word] for word in used if known[word] in ("am", "pm"))
            yield _with_english_month(text, known), half_day


def _with_english_month(text: str, known: dict[str, str]) -> str:
    def translate(word: re.Match[str]) -> str:
        english = known[squashed(word[0])]
        return f" {english} " if english in _MONTHS else " "

    return re.sub(r"(?<!\w)[-.]|[-.](?!\w)", " ", _WORD.sub(translate, text))


@cache
def _vocabulary(language: str) -> dict[str, str]:
    """From a word to an English month, am or pm. Weekdays, and words such as `de`, give nothing."""
    from babel import Locale

    locale = Locale.parse(language)
    patterns = (*locale.date_formats.values(), *locale.time_formats.values())
    quoted = [text for pattern in patterns for text in re.findall("'([^']+)'", pattern.pattern)]
    known = dict.fromkeys(words(" ".join([*quoted, "a as um uhr om kl klo"])), "")
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            known |= dict.fromkeys(words(" ".join(locale.days[context][width].values())), "")
    for half_day in ("am", "pm"):
        known[squashed(locale.day_periods["format"]["abbreviated"].get(half_day, half_day))] = half_day
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            known |= {words(name)[-1]: _MONTHS[n - 1] for n, name in locale.months[context][width].items()}
    return known
