"""A failure on the other data of `rerun` counts only once a run from the top has come to the same values.

If that run comes to others, the test is tried on those, and may pass. In any other case a person decides.
checks/replay/afresh.py says why the first failure cannot be trusted.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fairmark.checks.cells.attempt import Rerun
from fairmark.checks.observe.outcome import safe_text
from fairmark.checks.values.show import quoted
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import Stage
from fairmark.grading.judged.tried import Tried

TryAgain = Callable[[JudgedCell], Tried]  # on the same notebook

_MOST_RUNS_AFRESH = 10  # for one test
_LONGEST_NAME = 60
_GOES_ROUND = (
    "It, or a cell that it builds on, uses {} and not only {}, so it could not be tried on other data."
)
_SOLUTION_GOES_ROUND = "It differs from the solution on other data, but the solution does not use only {}."
_DRAWS_APART = "It differs on other data, perhaps only because it draws random numbers in several cells."
_STOPPED = "When your cells were run again on other data, they were stopped: {} They may only be slow."
_UNCONFIRMED = (
    "It failed when your cells were run again on other data, but a run from the top did not confirm that. "
    "It may depend on a typed-in value or on chance, or on something that its first run left behind."
)


@dataclass
class Afresh:
    """What came of a run from the top. `run_afresh` describes the fields."""

    agrees: bool
    rereads: list[str]
    values: str


def confirmed(tried: Tried, try_again: TryAgain, stage: Stage) -> Tried:
    """The try that counts. It has a `doubt` if a person must decide."""
    attempt = tried.attempt
    if attempt.stopped and attempt.hidden and tried.cell.reruns:
        if attempt.reruns or not attempt.stopped_in:  # one limit had to serve many cells
            tried.doubt = _STOPPED.format(attempt.stopped)
        return tried

    for _ in range(_MOST_RUNS_AFRESH):
        rerun = tried.costly_rerun
        if rerun is None:
            return tried
        afresh = from_the_top(tried.cell, rerun.number, try_again, stage)
        if afresh.values:
            other = try_again(with_values(tried.cell, rerun.number, afresh.values))
            if other.gets_further_than(tried):
                tried = other
                continue
        tried.doubt = _doubt(rerun, tried.cell.reruns[rerun.number], afresh, stage.solution)
        return tried
    tried.doubt = _UNCONFIRMED if tried.costly_rerun else ""
    return tried


def from_the_top(cell: JudgedCell, number: int, try_again: TryAgain, stage: Stage) -> Afresh:
    """On the data of the cell's `rerun` with this number."""
    reruns = try_again(_asking(cell, recipe_of=number)).attempt.reruns
    if number >= len(reruns) or not reruns[number].recipe:
        return Afresh(False, [], "")
    report = stage.afresh(reruns[number].recipe).report
    rereads, values = report.get("rereads"), report.get("values")
    if not isinstance(rereads, list) or not isinstance(values, str):
        return Afresh(False, [], "")
    return Afresh(report.get("agrees") is True, [safe_text(name, _LONGEST_NAME) for name in rereads], values)


def with_values(cell: JudgedCell, number: int, values: str) -> JudgedCell:
    """The cell with these in place of what that `rerun` comes to by itself."""
    assert cell.plan.hidden
    earlier = cell.plan.hidden.rerun["found_afresh"]
    return _asking(cell, found_afresh=earlier | {str(number): values})


def _asking(cell: JudgedCell, **changes: Any) -> JudgedCell:
    """With changes to its `RerunPlan`."""
    hidden = cell.plan.hidden
    assert hidden
    hidden = replace(hidden, rerun=hidden.rerun | changes)
    return replace(cell, plan=replace(cell.plan, hidden=hidden))


def _doubt(theirs: Rerun, ours: Rerun, afresh: Afresh, solution: Solution) -> str:
    """Empty if the failure stands. `ours` is the solution's."""
    replaced = quoted(ours.names)
    origin = {*theirs.files, *afresh.rereads} or set(theirs.variables) - set(ours.variables)
    if origin:
        return _GOES_ROUND.format(_one_to_name(origin, solution), replaced)
    if ours.files or (ours.variables and not ours.is_reached):
        return _SOLUTION_GOES_ROUND.format(replaced)
    # Each cell starts with the generators as they stood the first time, so it matters where cells end.
    if theirs.drawing_cells and ours.drawing_cells and theirs.drawing_cells != ours.drawing_cells:
        return _DRAWS_APART
    return "" if afresh.agrees else _UNCONFIRMED


def _one_to_name(origin: set[str], solution: Solution) -> str:
    """A process that has seen hidden data may have made these up. So only a given word is repeated."""
    given = "\n".join(step.source for step in solution.steps if step.role in ("locked", "plain"))
    words = {*re.findall(r"\w+", given), *re.findall(r"[\w-]+\.\w+", given)}
    known = sorted(origin & words)
    return quoted(known[:1]) or "the source of the given data"
