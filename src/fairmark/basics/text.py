"""Text as people's programs save it."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Sequence

from bs4 import UnicodeDammit

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # callers report bad bytes themselves

_GROUPING = re.compile("[., ']")
_NUMBER = re.compile(r"(-?(?:\d+|\d{1,3}(?:[., ']\d{3})+(?=[.,])))(?:[.,](\d+))?([eE][+-]?\d\d?)?")


def decode(data: bytes, legacy: str = "windows-1252") -> tuple[str, str]:
    """The text without its byte-order mark, and its encoding."""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", legacy])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def words(text: str) -> list[str]:
    """Runs of letters and digits, without case, accents or apostrophes."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if unicodedata.category(c)[0] != "M")
    return re.findall(r"[^\W_]+", re.sub("['’]", "", text.casefold()))


def squashed(text: str) -> str:
    """Equal for `SIS User ID`, ` sis_user_id ` and `SISUserID`."""
    return "".join(words(text))


def read_number(text: str) -> float | None:
    """A mark with either decimal mark. Of two different marks, as in 1.000,50, the last is the decimal."""
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).strip())
    return float(f"{_GROUPING.sub('', match[1])}.{match[2] or 0}{match[3] or ''}") if match else None


def write_number(value: float, decimal_mark: str = ".") -> str:
    return f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".").replace(".", decimal_mark)


def first_few(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 7 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
