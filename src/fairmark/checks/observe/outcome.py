"""What came of a request to a student's process."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..results import Where
from ..values.show import shorten


class Stopped(Exception):
    """The student's code ran out of time or memory, or its process died. The message says which."""

    def __init__(self, message: str = "", where: Where | None = None) -> None:
        super().__init__(message)
        self.where = where


class Wrong(Exception):
    """Raise this in a property check to fail the answer.

    Parameters
    ----------
    message : str
        What the student is told.
    mistake : str, optional
        An id, under which the class report counts the answers that fail in this way.

    Examples
    --------
    >>> @question.holds(points=1)
    ... def positive(rate):
    ...     if rate <= 0:
    ...         raise Wrong("A learning rate must be positive.", mistake="not-positive")
    """

    where: Where | None = None

    def __init__(self, message: str, mistake: str = "") -> None:
        super().__init__(message)
        self.mistake = mistake


@dataclass
class Outcome:
    """What came of reading a name or calling a function."""

    value: Any = None
    raised: str = ""  # the exception's class, or "Stopped" past `max_steps`
    text: str = ""
    unknown_name: str = ""  # a name that was needed and is not defined
    mutated: bool = False
    library: str = ""  # something forbidden that was used
    steps: int = 0  # lines of Python run, when counted
    bases: str = ""  # the exception's classes, with spaces between
    where: Where | None = None  # the line that raised, was stopped, or made a NaN
    trace: list[Where] = field(default_factory=list)  # the student's own frames, innermost first
    lines: list[Where] = field(default_factory=list)  # the student's lines that ran, when asked for
    no_return: bool = False  # it gave None by running off its end

    @property
    def error(self) -> str:
        return f"{self.raised}: {self.text}" if self.text else self.raised


def outcome_of(error: BaseException) -> Outcome | None:
    """For an exception in the judge that repeats one of the student's: what came of that call."""
    return vars(error).get("_outcome")


def safe_text(value: Any, longest: int) -> str:
    """Part of a reply as text that can be stored and shown, whatever it really is."""
    if not isinstance(value, str):
        return ""
    return shorten(value, longest).encode(errors="replace").decode()
