"""What can go wrong in an attempt at a judged cell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..proxy import Outcome


class JudgeFault(BaseException):
    """The judge itself failed, so nothing is known of the answer. No test can catch this."""


@dataclass
class Called:
    """A call that the cell made to one of the student's functions."""

    site: str
    count: int  # of earlier calls from the same place
    outcome: Outcome
    wrong: bool = False


@dataclass
class Failure:
    line: int
    hidden: bool  # a hidden input has been used by now, and the student's code could repeat it
    comparison: int | None = None  # its position in the key
    error: BaseException | None = None
    got: Any = None
    left_side: tuple[Any, ...] = ()  # the left operand, if an `assert` failed at a comparison
    extra: bool = False  # a comparison that ran more often than it did for the solution
    returned_unprinted: bool = False  # `printed` found silence, from a call that returned something
    changed: tuple[str, ...] = ()  # the variables that passed the check until the student's code changed them
    follows: bool = False  # from an earlier failure, so that it tells nothing new


class CellNotRun(LookupError):
    """`printed` or `plotted` named an answer cell of which nothing was recorded."""
