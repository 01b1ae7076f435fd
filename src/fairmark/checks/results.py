"""What grading decided about one cell."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Check:
    """One scored part of a judged exercise."""

    title: str
    score: float
    max_score: float


@dataclass
class CellResult:
    """The automatic verdict on one graded cell. It holds nothing that the student may not see."""

    score: float | None  # None: a person must decide
    max_score: float
    mistakes: list[str] = field(default_factory=list)
    message: str = ""  # plain text; `backticks` mark code
    checks: list[Check] = field(default_factory=list)  # judged cells only
    advice: dict[str, str] = field(default_factory=dict)  # each mistake's own share of the message
    behaviour: str = ""  # equal for wrong answers that behave alike
