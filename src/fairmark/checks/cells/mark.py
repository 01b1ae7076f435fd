"""From an attempt at a judged cell to its verdict."""

from __future__ import annotations

import numbers
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..compare import difference
from ..diagnosis import Trial, label
from ..explanation import STOPPED, Subject, calls_to, explain_failure, judged
from ..key import Case, Mistake
from ..kinds import kind_of_result
from ..proxy import Link, Outcome, Stopped, outcome_of
from ..results import Check
from ..side_conditions import LIBRARY_CALL
from ..verdict import NOT_ATTEMPTED, Verdict
from .attempt import Attempt
from .failure import Failure
from .key import CellKey
from .wording import missing_name, sentences

_MOST_FAULTS = 3  # told of in one cell

# From a function's name to the solution's function of that name, if that may be called.
References = Callable[[str], Callable[..., Any] | None]


def verdict_of(attempt: Attempt, *, secret: bool = False) -> Verdict:
    """With `secret`, all is worded as if it were hidden, and no line of the student's is pointed to."""
    key, stopped = attempt.key, attempt.link.stopped
    failures = [replace(f, hidden=f.hidden or secret) for f in attempt.failures if not f.follows]
    verdict = Verdict(_checks(attempt, attempt.failures), other_forms=sorted(attempt.other_forms))
    if failures and all(_unwritten(failure) for failure in failures) and not attempt.passed:
        verdict.kept = 0.0
        message = "Not attempted: the check reached a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return verdict
    for failure in _worth_telling(key, failures):
        title = key.comparisons[failure.comparison].title if failure.comparison is not None else ""
        first, *rest = sentences(attempt, failure)
        verdict.details += [f"{title}: {first}" if title else first, *rest, *_kind(key, failure)]
        outcome = _outcome(failure)
        verdict.where = verdict.where or (None if secret else outcome.where)
        missing = missing_name(attempt, failure)
        verdict.unknown_name = verdict.unknown_name or (missing if missing in key.students else "")
        verdict.unknown_name = verdict.unknown_name or ("" if failure.hidden else outcome.unknown_name)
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
    for name, where in list(attempt.student.forbidden_used.items())[:1]:
        verdict.kept = 0.0
        verdict.mistakes.append(Mistake(LIBRARY_CALL, _FORBIDDEN.format(name)))
        verdict.where = None if secret else where or verdict.where
    verdict.fails_selfcheck = any(not failure.hidden for failure in failures) or bool(
        stopped and not attempt.hidden
    )
    return verdict


_FORBIDDEN = "Your answer uses `{}`, which this exercise forbids. Write that part yourself."


def _outcome(failure: Failure) -> Outcome:
    return (outcome_of(failure.error) if failure.error else None) or Outcome()


def _unwritten(failure: Failure) -> bool:
    return _outcome(failure).raised == "NotImplementedError"


def _worth_telling(key: CellKey, failures: list[Failure]) -> list[Failure]:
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


def _checks(attempt: Attempt, failures: list[Failure]) -> list[Check]:
    key = attempt.key
    parts: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, comparison in enumerate(key.comparisons):
        if comparison.points is not None:
            parts[comparison.site, "" if key.points_by_line else comparison.title].append(position)
    pointed = {position for positions in parts.values() for position in positions}
    checks = [_part(attempt, positions, number) for number, positions in enumerate(parts.values(), start=1)]
    rest_passed = (
        not attempt.link.stopped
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


def _part(attempt: Attempt, positions: list[int], number: int) -> Check:
    comparisons = [attempt.key.comparisons[position] for position in positions]
    worth = [comparison.points or 0.0 for comparison in comparisons]
    earned = [points for points, position in zip(worth, positions, strict=True) if position in attempt.passed]
    title = comparisons[0].title or f"Check {number}"
    if attempt.key.points_by_line:
        return Check(title, worth[0] if len(earned) == len(worth) else 0.0, worth[0])
    return Check(title, float(sum(earned)), float(sum(worth)))


def _score(value: Any, points: float) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool | np.bool_)
    return float(value) if is_number and 0 <= value <= points else 0.0


def finish(attempt: Attempt) -> None:
    with suppress(Stopped):
        attempt.student.finish()


def solution_cases(key: CellKey, name: str) -> list[tuple[tuple[str, int], Case]]:
    """The cell's calls to a function, with the solution's results: each by its place, and its count there."""
    counts: Counter[str] = Counter()
    cases = []
    for call in key.calls:
        if call.name == name and call.value:
            cases.append(((call.site, counts[call.site]), Case(tuple(call.value[0]), *call.value[1:])))
        counts[call.site] += 1
    return cases


def add_example(
    verdict: Verdict, attempt: Attempt, connect: Callable[[], Link], references: References
) -> None:
    """If a call to one of the student's functions went wrong, show a small input on which it does."""
    key, stopped = attempt.key, attempt.link.stopped
    if stopped and attempt.calls and attempt.calls[-1].outcome.raised == STOPPED:
        attempt.calls[-1].wrong = True
        attempt.calls[-1].outcome.text = str(stopped)
    made = {(called.site, called.count): called for called in attempt.calls}
    sites = {call.site: call for call in key.calls}
    wrong = next((sites[c.site] for c in attempt.calls if c.wrong and c.site in sites), None)
    cases = solution_cases(key, wrong.name) if wrong and verdict.attempted else []

    def differs(got: Any, expected: Any) -> str:
        return difference(got, expected, key.tolerance)

    trials = [
        judged(case, made[at].outcome, differs) if made[at].wrong else Trial(case, made[at].outcome, "", 0)
        for at, case in cases
        if at in made
    ]
    if not (wrong and any(trial.fault for trial in trials)):
        return
    verdict.trials = trials
    subject = Subject(
        wrong.name,
        calls_to(wrong.name, connect),
        references(wrong.name),
        differs,
    )
    unscored = [case for at, case in cases if not sites[at[0]].hidden]
    found = explain_failure(
        subject, trials, unscored=unscored, untried=[c for at, c in cases if at not in made]
    )
    only_fault = len(_worth_telling(key, attempt.failures)) + bool(stopped) == 1
    if found.example and only_fault and not wrong.hidden and wrong.compared:
        # It says the same, with the arguments' values where the test may have only their names.
        verdict.details = []
    if not found.example:
        del found.lines[0]  # that it fails on a hidden input, which has been said
    verdict.where = None if found.where and found.example else verdict.where
    verdict.add(found)
