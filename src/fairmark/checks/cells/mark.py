"""From an attempt at a judged cell to its verdict."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from ..examples.patterns import kind_of_result
from ..exercises.diagnosis import label
from ..exercises.key import Mistake
from ..exercises.side_conditions import LIBRARY_CALL
from ..exercises.verdict import NOT_ATTEMPTED, Verdict
from ..observe.outcome import Outcome
from ..results import Check
from .attempt import CellAttempt, Failure
from .key import CellKey
from .wording import missing_name, sentences

_MOST_FAULTS = 3  # told of in one cell


def verdict_of(attempt: CellAttempt, *, secret: bool = False) -> Verdict:
    """With `secret`, all is worded as if it were hidden, and no line of the student's is pointed to."""
    key, stopped = attempt.key, attempt.stopped
    failures = [replace(f, hidden=f.hidden or secret) for f in attempt.failures if not f.follows]
    verdict = Verdict(_checks(attempt, attempt.failures), other_forms=sorted(attempt.other_forms))
    if failures and all(_unwritten(failure) for failure in failures) and not attempt.passed:
        verdict.kept = 0.0
        message = "Not attempted: the check reached a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return verdict
    for failure in worth_telling(key, failures):
        title = key.comparisons[failure.comparison].title if failure.comparison is not None else ""
        first, *rest = sentences(key, failure)
        verdict.details += [f"{title}: {first}" if title else first, *rest, *_kind(key, failure)]
        outcome = _outcome(failure)
        verdict.where = verdict.where or (None if secret else outcome.where)
        unknown = missing_name(key, failure) or ("" if failure.hidden else outcome.unknown_name)
        verdict.unknown_name = verdict.unknown_name or unknown
    verdict.incomplete = bool(verdict.unknown_name)
    if stopped:
        verdict.details.append(f"Your code was stopped: {stopped}")
        verdict.where = None if secret else stopped.where or verdict.where
    elif not failures and len(attempt.passed) < len(key.comparisons):
        verdict.details.append("The check met fewer items in your answer than there should be.")
    elif not failures and verdict.score < verdict.max_score:
        verdict.details.append(
            "This test gave partial credit." if verdict.score else "This test gave no credit."
        )
    if verdict.details:
        verdict.behaviour = label(
            [str(stopped), [(f.line, f.comparison, _outcome(f).raised) for f in failures]]
        )
    for name, where in list(attempt.forbidden.items())[:1]:
        verdict.kept = 0.0
        verdict.mistakes.append(Mistake(LIBRARY_CALL, _FORBIDDEN.format(name)))
        verdict.where = None if secret else where or verdict.where
    verdict.fails_selfcheck = any(not failure.hidden for failure in failures) or bool(
        stopped and not attempt.hidden
    )
    return verdict


_FORBIDDEN = "Your answer uses `{}`, which this exercise forbids. Write that part yourself."


def _outcome(failure: Failure) -> Outcome:
    return (failure.is_theirs and failure.error) or Outcome()


def _unwritten(failure: Failure) -> bool:
    return _outcome(failure).raised == "NotImplementedError"


def worth_telling(key: CellKey, failures: list[Failure]) -> list[Failure]:
    """The first, and the first of each other part that carries points."""
    first: dict[object, Failure] = {}
    for failure in (failure for failure in failures if not failure.follows):
        comparison = key.comparisons[failure.comparison] if failure.comparison is not None else None
        first.setdefault(comparison.site if comparison and comparison.points is not None else None, failure)
    return list(first.values())[:_MOST_FAULTS]


def _kind(key: CellKey, failure: Failure) -> list[str]:
    """That a hidden value is the student's own, doubled or reversed, would give it away."""
    if failure.comparison is None or failure.error or failure.hidden:
        return []
    expected = key.comparisons[failure.comparison]
    return [] if expected.raises else list(filter(None, [kind_of_result(failure.got, expected.value)]))


def _checks(attempt: CellAttempt, failures: list[Failure]) -> list[Check]:
    key = attempt.key
    parts: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, comparison in enumerate(key.comparisons):
        if comparison.points is not None:
            parts[comparison.site, "" if key.points_by_line else comparison.title].append(position)
    pointed = {position for positions in parts.values() for position in positions}
    checks = [_part(attempt, positions, number) for number, positions in enumerate(parts.values(), start=1)]
    rest_passed = (
        not attempt.stopped
        and all(failure.comparison in pointed for failure in failures)
        and all(position in attempt.passed or position in pointed for position in range(len(key.comparisons)))
    )
    rest = round(key.points - sum(check.max_score for check in checks), 6)
    if not checks:
        score = _score(attempt.last_value, key.points) if key.ends_in_score else key.points
        return [Check("Every check in the cell", score if rest_passed else 0.0, key.points)]
    if rest > 0:
        return [*checks, Check("The cell's other checks", rest if rest_passed else 0.0, rest)]
    if not rest_passed and len(attempt.passed & pointed) == len(pointed):
        # The check that failed has no points of its own, but a wrong answer must not get full marks.
        min(checks, key=lambda check: check.max_score or key.points).score = 0.0
    return checks


def _part(attempt: CellAttempt, positions: list[int], number: int) -> Check:
    comparisons = [attempt.key.comparisons[position] for position in positions]
    worth = [comparison.points or 0.0 for comparison in comparisons]
    earned = [points for points, position in zip(worth, positions, strict=True) if position in attempt.passed]
    title = comparisons[0].title or f"Check {number}"
    if attempt.key.points_by_line:
        return Check(title, worth[0] if len(earned) == len(worth) else 0.0, worth[0])
    return Check(title, float(sum(earned)), float(sum(worth)))


def _score(value: float | None, points: float) -> float:
    return value if value is not None and 0 <= value <= points else 0.0
