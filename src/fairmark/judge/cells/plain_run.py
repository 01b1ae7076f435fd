"""Running a judged cell as Jupyter would, to find comparisons that see something else in the judge.

The judge records what it sees of the solution. If it sees the same of every answer, they would all pass.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...checks import wire
from ...checks.cells.chance import fix_chance
from ...checks.cells.key import CellKey
from ...checks.cells.rewrite import FILE
from ...checks.cells.surroundings import quietly
from ...checks.cells.tools import path_in
from ...checks.compare import difference

_MOST_OF_A_LINE = 5


def can_be_compared(key: CellKey) -> bool:
    """Random values differ by design, and `printed` and `plotted` need the judge."""
    return bool(key.comparisons) and not key.mentions(r"random|\b(printed|plotted)\(")


def lines_that_differ(key: CellKey, names: dict[str, Any], graders: Path) -> list[int]:
    """It changes `names`, so call it in a fork."""
    recorded = defaultdict(list)
    seen: dict[int, list[bool]] = defaultdict(list)
    for each in key.comparisons:
        recorded[each.line].append(each)

    def compare(value: Any, **_: Any) -> None:
        caller = sys._getframe(1)
        expected, results = recorded[caller.f_lineno], seen[caller.f_lineno]
        if caller.f_code.co_filename == FILE and expected and len(results) < _MOST_OF_A_LINE:
            with suppress(wire.WireError):
                data = wire.decode(wire.encode(value, convert=True))
                # Against any, since the judge goes through a set in an order of its own.
                results.append(any(c.prints or not difference(data, c.value, c.tolerance) for c in expected))

    names.update(same_as_solution=compare, grader_file=lambda name: path_in(graders, name))
    fix_chance(key.name)
    with quietly(), suppress(Exception, SystemExit):
        for source in key.prelude:
            exec(source, names)
        exec(compile(key.source, FILE, "exec", dont_inherit=True), names)
    return sorted(line for line, results in seen.items() if not all(results))
