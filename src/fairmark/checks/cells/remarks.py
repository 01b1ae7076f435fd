"""A judged cell's messages in the instructor's own words: `### IF WRONG: ...`, `### IF RIGHT: ...`."""

from __future__ import annotations

import re

_REMARK = re.compile(r"\s*### IF (WRONG|RIGHT):(.*)")


def if_right(source: str) -> list[str]:
    return [text for _, text in _remarks(source, "RIGHT") if text]


def if_wrong(source: str, line: int) -> list[str]:
    """The last one above the line that failed. A fault of no line gets the first."""
    remarks = _remarks(source, "WRONG")
    fitting = [text for number, text in remarks if number <= line] if line else [t for _, t in remarks[:1]]
    return [text for text in fitting[-1:] if text]


def _remarks(source: str, kind: str) -> list[tuple[int, str]]:
    lines = enumerate(source.split("\n"), start=1) if "### IF " in source else ()
    found = [(number, _REMARK.match(line)) for number, line in lines]
    return [(number, each[2].strip()) for number, each in found if each and each[1] == kind]
