"""A failure on the other data of `rerun` counts only once a run from the top has come to the same.

The test is tried on any values in which that run differs, and may pass. In any other case a person decides.
checks/replay/afresh.py says why the first failure cannot be trusted.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from fairmark.checks.cells.attempt import Rerun, names_listed
from fairmark.checks.values.show import quoted
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import Stage
from fairmark.grading.judged.tried import Tried

TryAgain = Callable[[JudgedCell], Tried]  # on the same notebook

_MOST_RUNS_AFRESH = 10  # for one test
_GOES_ROUND = (
    "It, or a cell that it builds on, uses {} and not only {}, so it could not be tried on other data."
)
_SOLUTION_GOES_ROUND = (
    "It differs from the solution on other data, but the solution is not worked out from {} alone."
)
_DRAWS_APART = "It differs on other data, perhaps only because it draws random numbers in several cells."
_STOPPED = "When your cells were run again on other data, they were stopped: {} They may only be slow."
_UNCONFIRMED = (
    "It failed when your cells were run again on other data, but a run from the top did not confirm that. "
    "It may depend on a typed-in value or on chance, or on something that its first run left behind."
)


@dataclass
class Afresh:
    """What came of a run from the top. `run_afresh` describes the fields."""

    values: str = ""
    is_whole: bool = False
    has_its_error: bool = False
    rereads: list[str] = field(default_factory=list)


def confirmed(tried: Tried, try_again: TryAgain, stage: Stage) -> Tried:
    """The try that counts. It has a `doubt` if a person must decide."""
    attempt = tried.attempt
    if attempt.stopped and attempt.hidden and tried.cell.reruns:
        if attempt.reruns or not attempt.stopped_in:  # one limit had to serve many cells
            tried.doubt = _STOPPED.format(attempt.stopped)
        return tried

    settled: set[int] = set()
    for _ in range(_MOST_RUNS_AFRESH):
        waiting = tried.costly_reruns.keys() - settled
        if not waiting or tried.doubt:
            return tried
        rerun = tried.costly_reruns[min(waiting)]
        first = tried
        tried = _confirm_one(first, rerun, try_again, stage)
        settled.add(rerun.number)
        if tried is first:  # the replay was faithful, and so it is whenever the same names are replaced
            settled |= {other.number for other in tried.cell.reruns if other.names == rerun.names}
    if tried.costly_reruns.keys() - settled:
        tried.doubt = tried.doubt or _UNCONFIRMED
    return tried


def _confirm_one(tried: Tried, rerun: Rerun, try_again: TryAgain, stage: Stage) -> Tried:
    afresh = from_the_top(tried.cell, rerun.number, try_again, stage)
    is_confirmed = afresh.is_whole
    if afresh.values:
        other = try_again(with_values(tried.cell, rerun.number, afresh.values))
        # After an error the replay goes on with old values, so the two cannot be expected to agree.
        is_confirmed &= other.fails_as(tried) or (afresh.has_its_error and other.has_ended)
        if other.is_better_than(tried, at=rerun):
            tried = other
    if rerun.number in tried.costly_reruns:
        tried.doubt = _why_untried(rerun, tried.cell.reruns[rerun.number], afresh, stage.solution)
        if not tried.doubt and not is_confirmed:
            tried.doubt = _UNCONFIRMED
    return tried


def from_the_top(cell: JudgedCell, number: int, try_again: TryAgain, stage: Stage) -> Afresh:
    """On the data of the cell's `rerun` with this number."""
    reruns = try_again(_asking(cell, recipe_of=number)).attempt.reruns
    if number >= len(reruns) or not reruns[number].recipe:
        return Afresh()
    report = stage.afresh(reruns[number].recipe).report
    values = report.get("values")
    if not isinstance(values, str):
        return Afresh()
    rereads = names_listed(report.get("rereads"))
    return Afresh(values, report.get("is_whole") is True, report.get("has_its_error") is True, rereads)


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


def _why_untried(theirs: Rerun, ours: Rerun, afresh: Afresh, solution: Solution) -> str:
    """Why the other data was no fair trial of this answer, if so. `ours` is the solution's."""
    replaced = quoted(ours.names)
    files = {*theirs.files, *afresh.rereads}
    for origin in (files, _variables_gone_round_by(theirs, ours)):
        if origin:
            return _GOES_ROUND.format(_one_to_name(origin, solution), replaced)
    if ours.files or not ours.is_reached:
        return _SOLUTION_GOES_ROUND.format(replaced)
    # Each cell starts with the generators as they stood the first time, so it matters where cells end.
    if theirs.drawing_cells > max(ours.drawing_cells, 1):
        return _DRAWS_APART
    return ""


def _variables_gone_round_by(theirs: Rerun, ours: Rerun) -> set[str]:
    """An answer may use what the solution does, such as a size or the labels, beside the replaced names."""
    if not theirs.is_reached:
        return set(theirs.variables)
    return set(theirs.variables).difference(ours.variables).union(theirs.holders)


def _one_to_name(origin: set[str], solution: Solution) -> str:
    """A process that has seen hidden data may have made these up. So only a given word is repeated."""
    given = "\n".join(step.source for step in solution.steps if step.role in ("locked", "plain"))
    words = {*re.findall(r"\w+", given), *re.findall(r"[\w-]+\.\w+", given)}
    known = sorted(origin & words)
    return quoted(known[:1]) or "the source of the given data"
