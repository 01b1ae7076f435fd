"""One code cell of the instructor's notebook, as it was written."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import zip_longest

from ...checks.cells.options import is_judged

_BY_ID = re.compile(r"""\b(?:printed|plotted)\(\s*["']([\w-]+)["']""")


def cells_named(source: str) -> list[str]:
    """The grade ids that a test gives to `printed` and `plotted`."""
    return _BY_ID.findall(source)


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
