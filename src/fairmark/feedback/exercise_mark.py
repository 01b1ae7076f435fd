"""How a student stands on one exercise or one notebook."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fairmark.checks.exercises.verdict import NOT_ATTEMPTED
from fairmark.checks.results import CellResult
from fairmark.notebook.blueprint import InstructorCell

# From best to worst, as the report stacks them.
LABELS = {
    "full": "Full marks",
    "part": "Part marks",
    "zero": "No marks",
    "blank": "Not attempted",
    "pending": "Pending",
}


@dataclass(frozen=True)
class ExerciseMark:
    score: float  # so far
    worth: float
    pending: float  # the points that have no score yet
    state: str  # a key of LABELS
    scored: bool  # at least in part

    @property
    def label(self) -> str:
        return LABELS[self.state]


def exercise_mark(
    originals: Iterable[InstructorCell],
    scores: Mapping[str, float | None],
    verdicts: Mapping[str, CellResult],
) -> ExerciseMark:
    points = {original.name: original.points or 0 for original in originals}
    waiting = [name for name in points if scores.get(name) is None]
    score, worth = sum(scores.get(name) or 0 for name in points), sum(points.values())
    if waiting:
        state = "pending"
    elif score >= worth - 1e-9:
        state = "full"
    elif score > 0:
        state = "part"
    elif all(name in verdicts and NOT_ATTEMPTED in verdicts[name].mistakes for name in points):
        state = "blank"
    else:
        state = "zero"
    return ExerciseMark(
        score, worth, sum(points[name] for name in waiting), state, len(waiting) < len(points)
    )
