"""The outcome of marking one exercise, as it is built up."""

from __future__ import annotations

from dataclasses import dataclass, field

from .key import Mistake
from .results import CellResult, Check

NOT_ATTEMPTED = "not-attempted"


@dataclass
class Verdict:
    checks: list[Check]
    mistakes: list[Mistake] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    kept: float = 1.0  # the share of the marks left by broken side conditions
    behaviour: str = ""
    unknown_name: str = ""  # lets the caller point to the cell that should have defined it

    @property
    def score(self) -> float:
        return round(self.kept * sum(check.score for check in self.checks), 6)

    @property
    def max_score(self) -> float:
        return round(sum(check.max_score for check in self.checks), 6)

    @property
    def passed(self) -> bool:
        return not self.mistakes and not self.details

    @property
    def attempted(self) -> bool:
        return all(mistake.id != NOT_ATTEMPTED for mistake in self.mistakes)

    @property
    def lines(self) -> list[str]:
        return list(dict.fromkeys([*(mistake.message for mistake in self.mistakes), *self.details]))

    def result(self, remark: str = "") -> CellResult:
        advice = {mistake.id: mistake.message for mistake in self.mistakes}
        message = "\n".join(filter(None, [*(self.lines or ["Right on every check."]), remark]))
        return CellResult(
            self.score, self.max_score, list(advice), message, self.checks, advice, self.behaviour
        )
