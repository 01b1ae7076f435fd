"""Scoring every pair of students by what they share, and by how rare that is in their class.

For each of a student's answers, we ask how much closer a classmate comes to it than classmates do on
average. That ratio is 1 for an answer that everyone has, and as large as the class for one that only the
two have. The answers' ratios are multiplied, so that chance would give a product of a million in about
one pair of a million, at most. The score is the product's logarithm.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_KEPT_FOR_EACH = 10  # a student's closest classmates; more would only repeat one large group
# One ratio is worked out for the case that most answers were shared, and one for the case that few were.
_SHARES_OF_ANSWERS = np.array([[0.85], [0.15]], np.float32)
# The class is too small to measure how rare a long passage is, so each rare fingerprint past these adds this.
_RARE_BY_CHANCE, _FOR_EACH_RARE = 20, 0.2


@dataclass
class Fingerprints:
    """One student's."""

    answers: list[np.ndarray]
    wrong_results: list[int]
    cell_ids: list[int]
    spellings: dict[int, int]  # from how an answer is spelt to the fingerprint of its statements


@dataclass
class Match:
    first: int  # positions in the class
    second: int
    score: float


class ClassFingerprints:
    """Who has each fingerprint."""

    def __init__(self, students: list[Fingerprints]) -> None:
        self._students, self.size = students, len(students)
        held = [
            np.unique(
                np.concatenate(
                    [np.array([*s.wrong_results, *s.cell_ids, *s.spellings], np.int64), *s.answers]
                )
            )
            for s in students
        ]
        values = np.concatenate([np.empty(0, np.int64), *held])
        owners = np.repeat(np.arange(self.size, dtype=np.int32), [len(each) for each in held])
        self._owners = owners[np.argsort(values, kind="stable")]
        self._values, self._counts = np.unique(values, return_counts=True)
        self._starts = np.cumsum(self._counts) - self._counts
        # What at most so many students have is rare. It allows for a few friends who share one answer.
        self.rare = min(max(4, self.size // 50), max(2, self.size // 4))
        # Independent students seldom score above this. It grows with the number of pairs that could.
        self.by_chance = max(float(np.log(max(self.size, 1) ** 2 / 15)), 5)

    def usual_limit(self, matches: list[Match]) -> float:
        """The score above which a pair stands out from this class.

        Answers are not quite independent: the strongest students agree on many. That raises the score of
        many students' closest classmate, so a pair must also be a far outlier among those (Tukey's fence).
        """
        best: dict[int, float] = {}
        for match in matches:
            best.setdefault(match.first, match.score)
            best.setdefault(match.second, match.score)
        lower, upper = np.percentile([best.get(student, 0) for student in range(self.size or 1)], [25, 75])
        # Capped, for a class in which a great many have shared their work.
        return float(np.clip(upper + 3 * (upper - lower), self.by_chance, 3 * self.by_chance))

    def holders(self, fingerprint: int) -> np.ndarray:
        at = np.searchsorted(self._values, fingerprint)
        return self._owners[self._starts[at] : self._starts[at] + self._counts[at]]

    def closest(self, team_mates: Callable[[int], list[int]]) -> list[Match]:
        """Each student's closest classmates, strongest first."""
        found: dict[tuple[int, int], float] = {}
        for student in range(self.size if self.size > 1 else 0):
            scores = self._scores(student)
            scores[[student, *team_mates(student)]] = 0
            kept = np.argpartition(-scores, min(_KEPT_FOR_EACH, self.size - 1))[:_KEPT_FOR_EACH]
            for other in kept[scores[kept] > 0].tolist():
                pair = min(student, other), max(student, other)
                found[pair] = max(found.get(pair, 0), round(float(scores[other]), 1))
        return [Match(*pair, found[pair]) for pair in sorted(found, key=lambda pair: (-found[pair], pair))]

    def _scores(self, student: int) -> np.ndarray:
        own = self._students[student]
        logarithms = np.zeros((len(_SHARES_OF_ANSWERS), self.size), np.float32)
        extra = np.zeros(self.size)
        for answer in own.answers:
            ratio, rare = self._compare(student, answer)
            logarithms += np.log(1 - _SHARES_OF_ANSWERS + _SHARES_OF_ANSWERS * ratio)
            extra += _FOR_EACH_RARE * np.maximum(rare - _RARE_BY_CHANCE, 0)
        for holders in map(self.holders, own.wrong_results):
            # Half of its rarity, since equal code explains equal results, and has been counted already.
            extra[holders] += np.log(self.size / len(holders)) / 2 if len(holders) <= self.rare else 0
        for spelling, statements in own.spellings.items():
            # Among those with the same statements, how rare it is to have put them in the same way.
            if len(holders := self.holders(spelling)) > 1:
                extra[holders] += np.log((len(self.holders(statements)) - 1) / (len(holders) - 1))
        same_ids = [holders for holders in map(self.holders, own.cell_ids) if len(holders) <= self.rare]
        extra[np.concatenate([np.empty(0, np.int32), *same_ids])] += 4 * self.by_chance
        return np.maximum(logarithms.max(axis=0) - np.log(len(logarithms)), 0) + extra

    def _compare(self, student: int, answer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each classmate, this answer's ratio, and how many of its rare fingerprints they have."""
        at = np.searchsorted(self._values, answer)
        counts = self._counts[at]
        weights = np.log((self.size + 1) / counts)
        holders = np.concatenate(
            [self._owners[s : s + n] for s, n in zip(self._starts[at], counts, strict=True)]
        )
        closeness = (np.bincount(holders, np.repeat(weights, counts), self.size) / weights.sum()).astype(
            np.float32
        )
        closeness[student] = 0
        # Higher powers count only ever closer likenesses. Without the 0.25, the nearest of many distant
        # classmates would seem close.
        ratio = np.zeros(self.size, np.float32)
        for _ in range(3):
            closeness = np.square(np.square(np.where(closeness > 0.01, closeness, 0)))
            ratio += closeness * (self.size - 1) / (closeness.sum() + 0.25) / 3
        return ratio, np.bincount(holders[np.repeat(counts <= self.rare, counts)], minlength=self.size)
