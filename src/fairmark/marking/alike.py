"""Which answers can be marked as one, and which are merely similar."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fairmark.gradebook.hand_marks import HandMark
from fairmark.marking.answers import Summary

_TOKEN = re.compile(r"\w+|[^\w\s]")
_BUCKETS = 2**16


@dataclass
class Group:
    kind: str  # blank, fix, behaviour, identical or single
    students: list[str]
    fix: str = ""


def group_answers(
    summaries: Mapping[str, Summary], marks: Mapping[str, HandMark], fixes: Mapping[str, str]
) -> list[Group]:
    """Each student of `marks` in one group: blanks first, then the largest.

    Answers that have different marks are never grouped, so that marking a group hides no disagreement.
    """
    likenesses: dict[str, Callable[[str], Hashable]] = {
        "blank": lambda student: summaries[student].blank,
        "fix": fixes.get,
        "behaviour": lambda student: summaries[student].behaviour,
        "identical": lambda student: summaries[student].whole,
    }
    # By digest, so that the order says nothing of who a student is.
    rest = sorted(marks, key=lambda student: (summaries[student].whole, student))
    groups = []
    for kind, likeness in likenesses.items():
        found: dict[Hashable, list[str]] = defaultdict(list)
        for student in rest:
            if like := likeness(student):
                mark = marks[student]
                same_mark = (mark.score, mark.comment, mark.ticked, mark.adjustment, mark.look_again)
                found[like, same_mark, mark.automatic or 0].append(student)
        together = [students for students in found.values() if len(students) > 1 or kind == "blank"]
        groups += [Group(kind, each, fixes[each[0]] if kind == "fix" else "") for each in together]
        taken = {student for students in together for student in students}
        rest = [student for student in rest if student not in taken]
    groups.sort(key=lambda group: (group.kind != "blank", -len(group.students)))
    return groups + [Group("single", [student]) for student in rest]


class Similarity:
    """The cosine between answers' sets of words and pairs of words, in which rarer ones weigh more."""

    def __init__(self, summaries: Mapping[str, Summary], earlier: Similarity | None = None) -> None:
        known = earlier._features if earlier else {}
        texts = {summary.digest: summary.text for summary in summaries.values()}
        self._features: dict[str, np.ndarray] = {
            digest: known[digest] if digest in known else _features(text) for digest, text in texts.items()
        }
        self._ids = np.concatenate([np.empty(0, np.uint16), *self._features.values()])
        self._rows = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, self._features.values())))
        counts = np.bincount(self._ids, minlength=_BUCKETS)
        self._weights = (np.log((1 + len(texts)) / (1 + counts)) + 1).astype(np.float32) ** 2
        self._lengths = np.sqrt(np.bincount(self._rows, self._weights[self._ids], len(texts)))

    def covers(self, summaries: Mapping[str, Summary]) -> bool:
        return all(summary.digest in self._features for summary in summaries.values())

    def to(self, digest: str) -> dict[str, float]:
        """From 0 to 1, by the other answer's digest."""
        ids = self._features[digest]
        weights = np.zeros(_BUCKETS, np.float32)
        weights[ids] = self._weights[ids]
        shared = np.bincount(self._rows, weights[self._ids], len(self._features))
        cosines = shared / np.maximum(self._lengths * np.sqrt(weights.sum()), 1e-9)
        return dict(zip(self._features, cosines.tolist(), strict=True))


def _features(text: str) -> np.ndarray:
    tokens = _TOKEN.findall(text.casefold())
    terms = {*tokens, *map(" ".join, pairwise(tokens))}
    return np.fromiter({zlib.crc32(term.encode(errors="replace")) % _BUCKETS for term in terms}, np.uint16)
