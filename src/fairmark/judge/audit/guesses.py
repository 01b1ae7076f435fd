"""Finding the comparisons that a student could pass without solving anything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from fairmark.checks.cells.key import CellKey, Comparison
from fairmark.checks.values.compare import difference, numeric
from fairmark.checks.values.show import show

_OBVIOUS: list[Any] = [None, 0, 1, True, False, "", []]
_TOO_FEW = "Add a comparison that it would fail."
_TOO_SMALL = "The right value is nearer to 0 than `atol`. If it is more than rounding error, pass `atol=0`."


def guesses(key: CellKey) -> list[str]:
    """One sentence for each part of the cell's points that a single guess would earn."""
    parts: dict[str, list[Comparison]] = defaultdict(list)
    for comparison in key.comparisons:
        parts[comparison.site if comparison.points else ""].append(comparison)
    found = []
    for site, part in parts.items():
        free = bool(site) or len(parts) == 1
        if key.points and free and (guess := next(_passing(key, part), "")):
            lines = sorted({comparison.line for comparison in part})
            which = f"line {lines[0]}" if len(lines) == 1 else f"lines {', '.join(map(str, lines))}"
            advice = _TOO_SMALL if any(map(_is_lost_in_tolerance, part)) else _TOO_FEW
            found.append(f"A guess passes {which}: {guess}. {advice}")
    return found


def _is_lost_in_tolerance(comparison: Comparison) -> bool:
    array = numeric(comparison.value)
    return array is not None and bool(array.any() and (abs(array) <= comparison.tolerance.atol).all())


def _passing(key: CellKey, part: list[Comparison]) -> Iterator[str]:
    def passes(guessed: list[Any]) -> bool:
        pairs = zip(guessed, part, strict=True)
        return not any(each.raises or difference(guess, each.value, each.tolerance) for guess, each in pairs)

    own = [comparison.value for comparison in part[:1] if isinstance(comparison.value, bool | np.bool_)]
    for guess in (*own, *_OBVIOUS):
        if passes([guess] * len(part)):
            yield f"always `{show(guess)}`"
    arrays = [numeric(comparison.value) for comparison in part]
    if all(array is not None for array in arrays) and passes([np.zeros_like(array) for array in arrays]):
        yield "all zeros"
    calls = [call.case for call in key.calls if call.compared and call.tree]
    if len(calls) == len(part) == len(key.comparisons):
        if all(call.args for call in calls) and passes([call.args[0] for call in calls]):
            yield "giving back the first argument unchanged"
        if len(part) > 1 and passes([part[0].value] * len(part)):
            yield f"always `{show(part[0].value)}`"
    public = [comparison.value for comparison in key.comparisons if not comparison.hidden]
    if all(any(not difference(value, c.value, c.tolerance) for value in public[:50]) for c in part[:50]):
        yield "copying the right value from the self-check, which shows what a public line expects"
