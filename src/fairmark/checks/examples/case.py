"""One input to a function, and what came of putting it to a student's."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..observe.outcome import Outcome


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
    fault: str  # empty if the result was right
    group: int = 0
