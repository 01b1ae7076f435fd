"""Recognising a line that was meant to begin or end a secret region, however it was spelt."""

from __future__ import annotations

import re
from itertools import product

from rapidfuzz import fuzz, process

# A short comment or heading, made of words and decoration alone.
_COMMENT = re.compile(
    r"(?:#|==|^[ \t]*+(?:[%*]|//|/\*|<!--))[ \t#=%/*-]*+([A-Za-z][A-Za-z _-]{6,34})[ #=*>/:.-]*+\r?$",
    re.MULTILINE,
)
_BLANK = re.compile(r"##[ \t]*BLANK\b.{0,40}|(?<=\S) +###[ \t]*[Bb]lank[ \t\r]*$", re.MULTILINE)
_VERBS = ("begin", "end", "start", "stop", "finish", "beginning")
_KINDS = ("solution", "hiddentest", "markscheme", "markingscheme")
_SPELLINGS = [
    spelling
    for verb, kind, plural in product(_VERBS, _KINDS, ("", "s"))
    for spelling in (f"{verb}{kind}{plural}", f"{kind}{plural}{verb}", f"{verb}of{kind}{plural}")
]
_CLOSE = 90  # in percent: about one wrong letter in a marker


def find_marker(text: str) -> str:
    """The first such line, or else nothing."""
    for comment in _COMMENT.finditer(text):
        letters = re.sub("[^a-z]", "", comment[1].lower())
        # One letter makes prose of it, as in "Find solutions", so a slip is assumed only in capitals.
        if letters in _SPELLINGS or (
            comment[1].isupper()
            and process.extractOne(letters, _SPELLINGS, scorer=fuzz.ratio, score_cutoff=_CLOSE)
        ):
            return comment[0].strip()
    blank = _BLANK.search(text) if "##" in text else None
    return blank[0].strip() if blank else ""
