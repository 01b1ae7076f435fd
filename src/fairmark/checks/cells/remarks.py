"""A judged cell's messages in the instructor's own words: `### IF WRONG: ...`, `### IF RIGHT: ...`."""

from __future__ import annotations

import re

from ..exercises.verdict import Verdict

_REMARK = re.compile(r"\s*### IF (WRONG|RIGHT):(.*)")


def add_remarks(verdict: Verdict, cell: str) -> None:
    """From the cell's own text, as a key has no comments. A fault of no line gets the first message."""
    verdict.praise = [text for _, text in _remarks(cell, "RIGHT") if text]
    advice = _remarks(cell, "WRONG")
    if verdict.details and advice:
        above = [text for line, text in advice if line <= (verdict.failed_line or advice[0][0])]
        verdict.details += filter(None, above[-1:])


def _remarks(cell: str, kind: str) -> list[tuple[int, str]]:
    lines = enumerate(cell.split("\n"), start=1) if "### IF " in cell else ()
    found = [(number, _REMARK.match(line)) for number, line in lines]
    return [(number, each[2].strip()) for number, each in found if each and each[1] == kind]
