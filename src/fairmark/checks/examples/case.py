"""One input to a function, and what came of putting it to a student's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..observe.outcome import Outcome
from ..values.compare import OtherForm, difference, judge
from ..values.fault import Fault, Problem
from ..values.tolerance import Tolerance

STOPPED = "Stopped"  # in `Outcome.raised`, for a call that did not finish
MOST_STEPS = 200_000  # lines of the student's Python in one call of the search


@dataclass
class Case:
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    expected: Any = None
    raises: str = ""  # the class of exception that is expected instead
    # By position in the key's mistakes, for those that go wrong on this case.
    mistaken: dict[int, Outcome] = field(default_factory=dict)
    foreseen: bool = False  # whether `mistaken` has been worked out


@dataclass
class Trial:
    """One case, put to a student's function."""

    case: Case
    outcome: Outcome
    fault: Fault | None  # None if the result was right
    group: int = 0
    on_second_call: bool = False  # the same call was right the first time
    other_form: OtherForm | None = None  # of a result that was right


def judged(case: Case, outcome: Outcome, tolerance: Tolerance, group: int = 0) -> Trial:
    found = _compared(case, outcome, tolerance)
    if not isinstance(found, OtherForm):
        return Trial(case, outcome, found, group)
    # The author has refused a form beforehand by naming it as a mistake.
    for mistaken in case.mistaken.values():
        if not mistaken.raised and not difference(outcome.value, mistaken.value, tolerance):
            return Trial(case, outcome, next(iter(found.faults.values())), group)
    return Trial(case, outcome, None, group, other_form=found)


def _compared(case: Case, outcome: Outcome, tolerance: Tolerance) -> Fault | OtherForm | None:
    if outcome.raised == STOPPED:
        return Fault(Problem.CALL)
    if case.raises:
        return None if case.raises in outcome.bases.split() else Fault(Problem.CALL)
    if outcome.raised:
        return Fault(Problem.CALL)
    return judge(outcome.value, case.expected, tolerance)
