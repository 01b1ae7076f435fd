"""Which lines must run again, for some names to get the values that they would have had.

Going down the notebook, a line is *affected* if it is new, or reads what an affected line wrote. Going up
again, `wanted` has the names whose values matter at that point. A line that writes one of them runs if it is
affected. If it is not, its result is still there from the first run, and it is skipped, however slow it was.
That fails only if the name was written again further down. Such a name is in `spoilt`, and its line runs too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from .lines import Line


def choose(lines: Sequence[Line], names: Iterable[str], outputs: Collection[Line], end: int) -> set[Line]:
    """For `names` as they are after the first `end` lines. The `outputs` must print and draw again."""
    touched = affected(lines)
    written_below = {name for line in lines[end:] for name in line.writes}
    wanted = set(names)
    spoilt = wanted & written_below
    chosen = set()
    for line in reversed(lines[:end]):
        written_below |= line.writes
        runs = line in outputs or line.writes & spoilt or (line in touched and line.writes & wanted)
        wanted -= line.replaces
        spoilt -= line.replaces
        if runs:
            chosen.add(line)
            wanted |= line.reads
            spoilt |= line.reads & written_below
    return chosen


def leading_to(lines: Sequence[Line], names: Iterable[str]) -> list[Line]:
    """Every line that had a part in these names' values."""
    wanted, found = set(names), []
    for line in reversed(lines):
        if line.writes & wanted:
            found.append(line)
            wanted = (wanted - line.replaces) | line.reads
    return found


def affected(lines: Sequence[Line]) -> set[Line]:
    found = set()
    differing: set[str] = set()
    for line in lines:
        if line.is_new or (line.reads & differing and not line.is_giving):
            found.add(line)
            differing |= line.writes
        else:
            differing -= line.replaces
    return found
