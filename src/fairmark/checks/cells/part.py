"""One stretch of a judged cell, with all that a process needs in order to run it, and no expected value."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Part:
    cell: str  # the grade id
    source: str  # Python, with each line at its number in the cell
    start: int = 0  # the top-level statements to run, as in a slice
    stop: int | None = None

    # Names.
    answers: list[str] = field(default_factory=list)  # the student's, whose calls are noted
    borrowed: list[str] = field(default_factory=list)  # set by an earlier judged cell
    setup: list[str] = field(default_factory=list)  # statements from above, to run again first
    own: list[str] = field(default_factory=list)  # the test's, even if the student has one so named
    lasting: list[str] = field(default_factory=list)  # not put back, since ordinary cells below use them
    puts_back: bool = True  # False if the notebook works only when all that a test does stays done

    forbid: list[str] = field(default_factory=list)
    may_use_forbidden: list[str] = field(default_factory=list)  # functions that students were given

    rerun: dict[str, Any] = field(default_factory=dict)  # a `RerunPlan`, if the part calls `rerun`

    # Learnt from the solution.
    is_learning: bool = False  # this is the solution, so the report says more
    chance: dict[str, Any] = field(default_factory=dict)  # the states from which the shared generators start
    is_steady: bool = False  # the cell compares, so the answer's draws must not move its inputs
    drawing_turns: list[int] | None = None  # the uses of the answer in which the solution drew
    goes_on: bool = False  # after a statement has failed, as others carry points of their own
    tells_changes: bool = False  # the report says whether the notebook's variables and files are untouched
    compares_prints: bool = False
    records: dict[str, list[str]] = field(default_factory=dict)  # the fields of the solution's dataclasses
