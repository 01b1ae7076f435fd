"""The bars of the distribution of marks."""

from __future__ import annotations

import math
from dataclasses import dataclass

from fairmark.gradebook.marks import StudentMarks

MOST_BARS = 12


@dataclass
class Bar:
    low: float
    high: float
    final: int = 0
    so_far: int = 0

    @property
    def count(self) -> int:
        return self.final + self.so_far


def histogram(students: list[StudentMarks], max_score: float) -> list[Bar]:
    """Bars of a round width, each up to but not including its end. The last includes it."""
    top = max([max_score, *(student.total for student in students)]) or 1  # extra credit may pass the maximum
    scale = 10 ** math.floor(math.log10(top / MOST_BARS))
    width = next(step * scale for step in (1, 2, 3, 5, 10) if top / (step * scale) <= MOST_BARS)
    count = math.ceil(round(top / width, 6))
    bars = [Bar(index * width, (index + 1) * width) for index in range(count)]
    for student in students:
        bar = bars[min(int(round(student.total / width, 6)), count - 1)]
        bar.final += student.final
        bar.so_far += not student.final
    return bars
