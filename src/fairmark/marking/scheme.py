"""A mark scheme as its author typed it, and the rubric that its list suggests."""

from __future__ import annotations

import hashlib
import re
import textwrap

from fairmark.gradebook.rubrics import Item, Rubric

_WORDS = {"half": 0.5, "½": 0.5, "1/2": 0.5, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_DIGITS = r"(?:1/2|½|\d+(?:[.,]\d+)?|\.\d+)"
_NUMBER = rf"(?P<sign>[-+−–])?(?P<number>{_DIGITS}|half(?= )|one|two|three|four|five)"
_UNIT = r"(?: a)? ?(?:points?|pts?|marks?|p)\b\.?(?P<off> off\b)?"
_VERB = r"(?:(?P<verb>deduct|subtract|minus|lose|take off|award|give|add) )?"
# In order of trust. A bare number counts only with a sign, in brackets, or before a colon.
_POINTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\A[*_]*[(\[]?{_VERB}{_NUMBER}{_UNIT}[)\]]?:?(?:\*\*|__)?:?\s*(?:[-–—,] |for (?!each))?",
        rf"\A[*_]*[(\[]{_NUMBER}[)\]](?:\*\*|__)?:?\s+",
        rf"\A[*_]*(?=[-+−–]\d|{_DIGITS}\**(?::| for )|deduct|subtract)"
        rf"{_VERB}{_NUMBER}\**(?::\**|\s)\s*(?:for )?",
        rf"(?:\s*[:,–—]\s*|\s+-\s+|(?<=\.)\s+|\s*(?=[*_]*[(\[]))[*_]*[(\[]?{_VERB}{_NUMBER}{_UNIT}[)\]]?[*_]*\.?\Z",
        rf"\s+[(\[]{_NUMBER}[)\]]\.?\Z",
    )
]
_BULLET = re.compile(r"(?:[-*+•]|\(?(?:\d+|[a-z])[.)]) +")
_TOTAL = re.compile(r"\W*(total|max|maximum|out of|worth)\b", re.IGNORECASE)


def split_scheme(source: str, begin: str, end: str, *, code: bool) -> tuple[str, str]:
    """A cell's text without its mark scheme, and the mark scheme as Markdown."""
    parts: tuple[list[str], list[str]] = ([], [])
    inside = False
    for line in source.split("\n"):
        if begin in line or end in line:
            inside = begin in line
        else:
            parts[inside].append(re.sub(r"^\s*#+ ?", "", line) if inside and code else line)
    return "\n".join(parts[0]), textwrap.dedent("\n".join(parts[1])).strip()


def suggested_rubric(scheme: str, worth: float) -> Rubric:
    """An item for each entry of the list, and for each other line that states its points.

    Entries that state no points share equally whatever the others leave.
    """
    entries = [(listed, *_without_points(text)) for listed, text in _entries(scheme)]
    found = [
        (text, points)
        for listed, text, points in entries
        if text and (listed or points is not None) and not _TOTAL.match(text)
    ]
    unstated = sum(points is None for _, points in found)
    left = max(0.0, worth - sum(max(0.0, points or 0) for _, points in found))
    items = tuple(
        Item(_id(index, text), text.removesuffix("."), left / unstated if points is None else points)
        for index, (text, points) in enumerate(found)
    )
    only_deducts = any(item.points < 0 for item in items) and not any(item.points > 0 for item in items)
    return Rubric("full" if only_deducts else "zero", items)


def _entries(scheme: str) -> list[tuple[bool, str]]:
    """Whether each is an entry of a list, and its text. A nested list stays with its entry."""
    entries: list[tuple[bool, str]] = []
    continues = False
    for line in scheme.split("\n"):
        text, indented = line.strip(), line.startswith(("  ", "\t"))
        bullet = _BULLET.match(text)
        if not text:
            continues = False
        elif entries and entries[-1][0] and (indented or (continues and not bullet and not _opens(text))):
            entries[-1] = (True, f"{entries[-1][1]} {text}")
        else:
            entries.append((bool(bullet), text[bullet.end() :] if bullet else text))
            continues = True
    return entries


def _opens(text: str) -> bool:
    return any(pattern.match(text) for pattern in _POINTS[:3])


def _without_points(text: str) -> tuple[str, float | None]:
    for pattern in _POINTS:
        if match := pattern.search(text):
            parts = {name: (value or "").lower() for name, value in match.groupdict().items()}
            points = float(_WORDS.get(parts["number"]) or parts["number"].replace(",", "."))
            adds = parts["sign"] in ("", "+") and parts.get("verb", "") in ("", "award", "give", "add")
            rest = (text[: match.start()] + text[match.end() :]).strip()
            return rest, points if adds and not parts.get("off") else -points
    return text, None


def _id(index: int, text: str) -> str:
    """The same on every start, as the rubric is not stored until it is first used."""
    return hashlib.sha256(f"{index} {text}".encode(errors="replace")).hexdigest()[:8]
