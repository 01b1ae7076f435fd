"""One code cell of the instructor's notebook, as it was written."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest

from fairmark.checks.cells.options import cells_named, is_judged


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

    @property
    def cells_named(self) -> list[str]:
        return cells_named(self.source) if self.judged else []

    @property
    def hidden_from(self) -> int:
        """The first line that students do not see, or 0."""
        pairs = zip_longest(self.source.split("\n"), self.public.split("\n"))
        return next((number for number, (line, seen) in enumerate(pairs, start=1) if line != seen), 0)
