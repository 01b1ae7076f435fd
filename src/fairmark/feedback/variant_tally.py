"""Whether one variant was harder than the others.

Among many variants and questions, some will look hard by chance. So the class is dealt out to the variants
at random many times, and a gap counts only if few of those deals have any as wide.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.feedback.tally import has_marks
from fairmark.gradebook.marks import ClassMarks, StudentMarks

_DEALS = 1000
_BY_CHANCE = 0.05


@dataclass
class VariantMean:
    number: int
    students: int
    mean: float


@dataclass
class Harder:
    number: int
    cell: str
    mean: float
    mean_of_others: float


@dataclass
class VariantTally:
    """For one notebook. A score that is yet to be given counts as its question's mean. A team counts once."""

    notebook: str
    out_of: float
    means: list[VariantMean]
    harder: list[Harder]


def tally_variants(course: Course, marks: ClassMarks) -> list[VariantTally]:
    names = [blueprint.name for blueprint in marks.blueprints if blueprint.variants]
    found: dict[str, list[tuple[StudentMarks, int]]] = {name: [] for name in names}
    for student in marks.students if names else ():
        if has_marks(student) and student.work_of == student.id:
            result = read_result(course.autograded(student.id, marks.assignment))
            for name, variant in result.variants.items() if result else ():
                if variant.is_own and name in found and name in student.notebooks:
                    found[name].append((student, variant.number))
    return [_tally(name, students, marks) for name, students in found.items() if students]


def _tally(name: str, students: list[tuple[StudentMarks, int]], marks: ClassMarks) -> VariantTally:
    cells = [cell for notebook, cell in marks.points if notebook == name]
    # A score that is yet to be given is NaN.
    scores = np.array(
        [[each.notebooks[name].scores.get(cell) for cell in cells] for each, _ in students], float
    )
    numbers = np.array([number for _, number in students])
    begun = ~np.isnan(scores).all(axis=0)
    marked = scores[:, begun]
    totals = np.where(np.isnan(marked), np.nanmean(marked, axis=0), marked).sum(axis=1)
    means = [
        VariantMean(int(number), int(size), float(totals[numbers == number].mean()))
        for number, size in zip(*np.unique(numbers, return_counts=True), strict=True)
    ]
    harder = []
    for number, column in _harder(scores, numbers):
        own, others = scores[numbers == number, column], scores[numbers != number, column]
        harder.append(Harder(number, cells[column], float(np.nanmean(own)), float(np.nanmean(others))))
    out_of = sum(marks.points[name, cell] for cell, counts in zip(cells, begun, strict=True) if counts)
    return VariantTally(name, out_of, means, harder)


def _harder(scores: np.ndarray, numbers: np.ndarray) -> list[tuple[int, int]]:
    """Each a variant and a column. `scores` has a row for each student."""
    variants = np.unique(numbers)
    members = (numbers == variants[:, None]).astype(float)
    masked = np.ma.masked_invalid(scores)
    standard = ((masked - masked.mean(axis=0)) / masked.std(axis=0)).filled(0)
    weights = members / np.sqrt(members.sum(axis=1, keepdims=True))
    gaps = weights @ standard
    rng = np.random.default_rng(0)
    widest = [(weights @ rng.permutation(standard)).min(initial=0) for _ in range(_DEALS)]
    limit = np.quantile(widest, _BY_CHANCE) - 1e-9
    return [(int(variants[row]), int(column)) for row, column in np.argwhere(gaps < limit)]
