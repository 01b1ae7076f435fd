"""What a judged cell expects: all that the solution gave, as data."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..examples.case import Case
from ..values import wire
from ..values.tolerance import Tolerance
from .format_2 import upgraded
from .options import IF_NOT_FOUND
from .part import Part

Call = tuple[str, int]  # a call's site, and how many were made there before it


@dataclass
class Comparison:
    """One `same_as_solution`, each time that it ran for the solution."""

    site: str  # tells its place in the code from every other
    line: int
    tree: Any = None  # the value, on the wire
    raises: str = ""  # the class of exception that the solution raised instead
    prints: bool = False  # the solution returned nothing, so the value is what it printed
    points: float | None = None
    title: str = ""
    tolerance: Tolerance = field(default_factory=Tolerance)
    hidden: bool = False

    @cached_property
    def value(self) -> Any:
        return wire.decode(self.tree)


@dataclass
class SolutionCall:
    """A call that the cell made to one of the solution's functions. It helps to explain, never to score."""

    site: str
    name: str
    tree: Any  # [args, kwargs, result], or None if the call alone would not be a true example
    hidden: bool = False
    compared: bool = False  # its result went straight to `same_as_solution`

    @cached_property
    def case(self) -> Case:
        args, kwargs, result = wire.decode(self.tree)
        return Case(tuple(args), kwargs, result)


@dataclass
class CellKey:
    name: str  # the grade id
    points: float
    source: str  # Python, with each line at its number in the cell
    students: list[str]  # the names that it reads from the student
    parts: list[Part] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    calls: list[SolutionCall] = field(default_factory=list)
    sequences: list[SolutionCall] = field(default_factory=list)  # of calls to an object, for examples
    versions: dict[str, str] = field(default_factory=dict)  # of the libraries with which it was learnt
    left_alone: list[str] = field(default_factory=list)  # given variables that the solution does not change
    ends_in_score: bool = False  # nbgrader's partial credit: the last line's value is the score
    points_by_line: bool = False  # a comparison's points are for all of its runs together

    @property
    def tolerance(self) -> Tolerance:
        """For inputs that we make up: the most lenient of the comparisons'."""
        if not self.comparisons:
            return Tolerance()
        used = [comparison.tolerance for comparison in self.comparisons]
        rtol = max((tolerance.rtol for tolerance in used if tolerance.rtol is not None), default=None)
        atol = max((tolerance.atol for tolerance in used if tolerance.atol is not None), default=None)
        order = False if any(tolerance.any_order for tolerance in used) else None
        exact_type = all(tolerance.exact_type for tolerance in used)
        return Tolerance(rtol, atol, order, exact_type)

    @cached_property
    def calls_by_place(self) -> dict[Call, SolutionCall]:
        places = numbered([call.site for call in self.calls])
        return dict(zip(places, self.calls, strict=True))


def numbered(sites: list[str]) -> list[Call]:
    counts: dict[str, int] = {}
    places = []
    for site in sites:
        earlier = counts.get(site, 0)
        places.append((site, earlier))
        counts[site] = earlier + 1
    return places


def store(key: CellKey) -> dict[str, Any]:
    return asdict(key)


def load(stored: dict[str, Any]) -> CellKey:
    if "parts" not in stored:
        stored = upgraded(stored)
    key = CellKey(**stored)
    key.parts = [Part(**part) for part in stored["parts"]]
    key.calls = [SolutionCall(**call) for call in stored["calls"]]
    key.sequences = [SolutionCall(**call) for call in stored.get("sequences", [])]
    key.comparisons = [_load_comparison(comparison) for comparison in stored["comparisons"]]
    return key


def _load_comparison(stored: dict[str, Any]) -> Comparison:
    # Formats 2 and 3 also say whether the tolerance was a guess, which is now told from the value.
    comparison = Comparison(**{name: value for name, value in stored.items() if name != "is_rough"})
    comparison.tolerance = Tolerance(**stored["tolerance"])
    return comparison


def text_digest(cell: str) -> str:
    """Equal for two copies of a cell that differ only in the white space that editors add and remove."""
    cell = cell.replace(IF_NOT_FOUND, "")
    lines = [" ".join(line.split()) for line in cell.split("\n") if line.strip()]
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]
