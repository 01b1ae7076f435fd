"""One code cell of the instructor's notebook, as it was written."""

from __future__ import annotations

from dataclasses import dataclass

from fairmark.checks.cells.options import is_judged


@dataclass
class SolutionCell:
    role: str  # answer, test or given
    name: str  # the grade id, if it has one
    source: str
    public: str  # its text without hidden tests
    points: float = 0

    @property
    def judged(self) -> bool:
        return self.role == "test" and is_judged(self.source)
