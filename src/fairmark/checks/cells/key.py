"""A judged cell reduced to data: its code, whose names it reads, and what the solution gave."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field, fields, replace
from typing import Any

from .. import wire
from ..compare import Tolerance
from . import flow
from .rewrite import Program, prepare


@dataclass
class Comparison:
    """One `same_as_solution`, each time that it ran for the solution."""

    site: str  # tells its place in the code from every other
    line: int
    value: Any = None
    raises: str = ""  # the class of exception that the solution raised instead
    prints: bool = False  # the solution returned nothing, so `value` is what it printed
    points: float | None = None
    title: str = ""
    tolerance: Tolerance = field(default_factory=Tolerance)
    hidden: bool = False


@dataclass
class SolutionCall:
    """A call that the cell made to one of the solution's functions. It helps to explain, never to score."""

    site: str
    name: str
    value: Any  # [args, kwargs, result], or None if that is large or is not data
    hidden: bool = False
    compared: bool = False  # its result went straight to `same_as_solution`


@dataclass
class CellKey:
    name: str  # the grade id
    points: float
    source: str  # Python, with each line at its number in the cell
    hidden_from: int = 0  # the first hidden line, if there is one
    forbid: list[str] = field(default_factory=list)
    may_use_forbidden: list[str] = field(default_factory=list)  # functions that students were given
    students: list[str] = field(default_factory=list)  # the names that are read from the student
    withheld: list[str] = field(default_factory=list)  # names that must not come from the judge's notebook
    prelude: list[str] = field(default_factory=list)  # earlier statements that this cell builds on
    hidden_prelude: bool = False
    exports: list[str] = field(default_factory=list)  # its statements that later, ordinary cells need
    pulled: list[str] = field(default_factory=list)  # the student's variables that a call may change
    pushed: list[str] = field(default_factory=list)  # names that the cell sets for the student's code to find
    # For each check that variables are as they were before a call: its place, and their names.
    guards: dict[str, list[str]] = field(default_factory=dict)
    shares_data: bool = False  # it looks for values that share their contents, which copies would hide
    shares_figures: bool = False  # it passes or looks at a figure, so its calls to pyplot go to the student's
    given: list[str] = field(default_factory=list)  # the other names that it reads from the notebook
    inputs: dict[str, Any] = field(default_factory=dict)  # given data, for the self-check, on the wire

    comparisons: list[Comparison] = field(default_factory=list)
    calls: list[SolutionCall] = field(default_factory=list)
    mixed: list[str] = field(default_factory=list)  # the solution's operations between objects and plain data
    ends_in_score: bool = False  # nbgrader's partial credit: the last line's value is the score
    points_by_line: bool = False  # a comparison's points are for all of its runs together

    @property
    def tolerance(self) -> Tolerance:
        """For inputs that we make up: the most lenient of the comparisons'."""
        used = [comparison.tolerance for comparison in self.comparisons] or [Tolerance()]
        rtol, atol = max(each.rtol for each in used), max(each.atol for each in used)
        return Tolerance(rtol, atol, all(each.order for each in used), all(each.exact_type for each in used))

    @property
    def sets_seed(self) -> bool:
        return self.mentions(r"\.seed\(")

    @property
    def sets_surroundings(self) -> bool:
        """Whether it sets or reads something besides arguments and results, such as a global or a seed."""
        sets_more = self.sets_seed or self.mentions(r"\binput\b|errstate|seterr")
        return bool(self.pushed or self.pulled or self.shares_data or self.shares_figures or sets_more)

    @property
    def guarded(self) -> set[str]:
        return {name for names in self.guards.values() for name in names}

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, code) for code in (self.source, *self.prelude))

    def statements(self) -> list[flow.Statement]:
        """Those of the prelude, and then the cell's own."""
        return [each for code in (*self.prelude, self.source) for each in flow.statements(code)]

    def program(self) -> Program:
        return prepare(self.source, self.students, self.shares_data, self.guards, self.shares_figures)

    def is_hidden(self, line: int) -> bool:
        return self.hidden_prelude or 0 < self.hidden_from <= line


def store(key: CellKey) -> dict[str, Any]:
    def plain(record: Any) -> dict[str, Any]:
        return {each.name: getattr(record, each.name) for each in fields(record)}

    return {
        **plain(key),
        "comparisons": [
            {**plain(each), "value": wire.encode(each.value), "tolerance": plain(each.tolerance)}
            for each in key.comparisons
        ],
        "calls": [{**plain(call), "value": wire.encode(call.value)} for call in key.calls],
    }


def load(stored: dict[str, Any]) -> CellKey:
    return replace(
        CellKey(**stored),
        comparisons=[
            Comparison(**{**c, "value": wire.decode(c["value"]), "tolerance": Tolerance(**c["tolerance"])})
            for c in stored["comparisons"]
        ],
        calls=[SolutionCall(**{**call, "value": wire.decode(call["value"])}) for call in stored["calls"]],
    )


def text_digest(cell: str) -> str:
    """Equal for two copies of a cell that differ only in the white space that editors add and remove."""
    lines = [" ".join(line.split()) for line in cell.split("\n") if line.strip()]
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]
