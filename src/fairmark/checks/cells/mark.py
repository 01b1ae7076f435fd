"""From an attempt at a judged cell to its verdict."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import replace

from ..examples.patterns import kind_of_result
from ..exercises.diagnosis import label
from ..exercises.key import Mistake
from ..exercises.side_conditions import LIBRARY_CALL
from ..exercises.verdict import NOT_ATTEMPTED, InOtherForm, Verdict
from ..observe.outcome import Outcome
from ..results import Check
from ..values.compare import fingerprint
from ..values.forms import Form
from .attempt import CellAttempt, Failure
from .key import CellKey
from .rewrite import compared_at
from .wording import missing_name, sentences, sentences_of_form, sentences_of_rerun

_MOST_FAULTS = 3  # told of in one cell
_FORBIDDEN = "Your answer uses `{}`, which this exercise forbids. Write that part yourself."


def verdict_of(attempt: CellAttempt, *, secret: bool = False) -> Verdict:
    """With `secret`, all is worded as if it were hidden."""
    failures = [failure for failure in attempt.failures if not failure.follows]
    if secret:
        failures = [replace(failure, hidden=True, is_public=not failure.hidden) for failure in failures]
    verdict = Verdict(_checks(attempt, attempt.passed), inexact=sorted(attempt.inexact))
    if failures and all(map(_is_unwritten, failures)) and not attempt.passed:
        verdict.kept = 0.0
        message = "Not attempted: the check reached a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return verdict

    for failure in worth_telling(attempt.key, failures):
        _tell_of(failure, attempt.key, verdict)
    if rerun := attempt.failed_rerun:
        verdict.details = sentences_of_rerun(attempt, rerun, verdict.details)
        verdict.where = (rerun.error and rerun.error.where) or verdict.where
    verdict.incomplete = bool(verdict.unknown_name)
    if attempt.stopped:
        verdict.details.append(f"Your code was stopped: {attempt.stopped}")
        verdict.where = attempt.stopped.where or verdict.where
    elif not failures:
        verdict.details += _shortfall(attempt, verdict)
    if attempt.other_forms and not (verdict.details and not verdict.score):
        verdict.other_form = _in_other_form(attempt, secret)
    if verdict.details:
        verdict.behaviour = _behaviour(attempt, failures)
        verdict.failed_line = failures[0].line if failures else 0
    if attempt.forbidden:
        name, where = next(iter(attempt.forbidden.items()))
        verdict.kept = 0.0
        verdict.mistakes.append(Mistake(LIBRARY_CALL, _FORBIDDEN.format(name)))
        verdict.where = where or verdict.where
    verdict.fails_selfcheck = _fails_in_public(attempt, failures)
    return verdict


def _in_other_form(attempt: CellAttempt, secret: bool) -> InOtherForm:
    refused = _checks(attempt, attempt.passed - attempt.other_forms.keys())
    in_other_form = InOtherForm([], [], sum(check.score for check in refused))
    told: set[tuple[str, Form]] = set()
    subjects = _answers_by_site(attempt.key)
    for position, (other, event) in attempt.other_forms.items():
        if len(set(subjects.values())) > 1:
            other.about = subjects.get(attempt.key.comparisons[position].site, "")
        forms = {(other.about, form) for form in other.faults}
        if not told >= forms:
            told |= forms
            in_other_form.found.append(other)
            event = replace(event, hidden=event.hidden or secret)
            in_other_form.lines += sentences_of_form(attempt.key, other, event)
    return in_other_form


def _answers_by_site(key: CellKey) -> dict[str, str]:
    """The student's answers that each comparison names."""
    answers = {name for part in key.parts for name in part.answers}
    subjects = {}
    for site, node in compared_at(key.source).items():
        named = answers.intersection(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
        subjects[site] = ",".join(sorted(named))
    return subjects


def worth_telling(key: CellKey, failures: list[Failure]) -> list[Failure]:
    """The first, and the first of each other part that carries points."""
    first: dict[str | None, Failure] = {}
    for failure in failures:
        if not failure.follows:
            first.setdefault(_site_with_points(key, failure), failure)
    return list(first.values())[:_MOST_FAULTS]


def _site_with_points(key: CellKey, failure: Failure) -> str | None:
    if failure.comparison is None:
        return None
    comparison = key.comparisons[failure.comparison]
    return None if comparison.points is None else comparison.site


def _their_error(failure: Failure) -> Outcome:
    """What the student's own code raised. The outcome is empty if it raised nothing."""
    if failure.is_theirs and failure.error:
        return failure.error
    return Outcome()


def _is_unwritten(failure: Failure) -> bool:
    return _their_error(failure).raised == "NotImplementedError"


def _tell_of(failure: Failure, key: CellKey, verdict: Verdict) -> None:
    """Add its sentences. The verdict's line and unknown name come from the first failure that has one."""
    first, *rest = sentences(key, failure)
    if failure.comparison is not None:
        title = key.comparisons[failure.comparison].title
        if title:
            first = f"{title}: {first}"
    verdict.details += [first, *rest]
    if kind := _kind(key, failure):
        verdict.details.append(kind)

    error = _their_error(failure)
    verdict.where = verdict.where or error.where
    unknown = missing_name(key, failure)
    if not unknown and not failure.hidden:
        unknown = error.unknown_name
    verdict.unknown_name = verdict.unknown_name or unknown


def _kind(key: CellKey, failure: Failure) -> str:
    """That a hidden value is the student's own, doubled or reversed, would give it away."""
    if failure.comparison is None or failure.error or failure.hidden:
        return ""
    expected = key.comparisons[failure.comparison]
    if expected.raises:
        return ""
    return kind_of_result(failure.got, expected.value)


def _shortfall(attempt: CellAttempt, verdict: Verdict) -> list[str]:
    """What is still amiss with an attempt in which nothing failed."""
    if len(attempt.passed) < len(attempt.key.comparisons):
        return ["The check met fewer items in your answer than there should be."]
    if verdict.score < verdict.max_score:
        return ["This test gave partial credit." if verdict.score else "This test gave no credit."]
    return []


def _behaviour(attempt: CellAttempt, failures: list[Failure]) -> str:
    """A marker may give one mark to all who share this, so they must have given the same wrong values."""
    faults = []
    for failure in failures:
        gave = _their_error(failure).raised, failure.left_side, fingerprint(failure.got)
        faults.append((failure.line, failure.comparison, gave))
    return label([str(attempt.stopped), faults])


def _fails_in_public(attempt: CellAttempt, failures: list[Failure]) -> bool:
    if attempt.stopped and not attempt.hidden:
        return True
    return any(not failure.hidden for failure in failures)


def _checks(attempt: CellAttempt, passed: set[int]) -> list[Check]:
    """One for each part that has points of its own. The rest of the cell is all or nothing."""
    key = attempt.key
    parts = _parts_with_points(key)
    with_points = {position for positions in parts for position in positions}
    rest_passed = _rest_passed(attempt, passed, with_points)
    if not parts:
        score = _whole_score(attempt) if rest_passed else 0.0
        return [Check("Every check in the cell", score, key.points)]

    checks = [
        _check_of_part(key, passed, positions, number) for number, positions in enumerate(parts, start=1)
    ]
    rest = round(key.points - sum(check.max_score for check in checks), 6)
    if rest > 0:
        checks.append(Check("The cell's other checks", rest if rest_passed else 0.0, rest))
    elif not rest_passed and with_points <= passed:
        # The check that failed has no points of its own, but a wrong answer must not get full marks.
        cheapest = min(checks, key=lambda check: check.max_score or key.points)
        cheapest.score = 0.0
    return checks


def _parts_with_points(key: CellKey) -> list[list[int]]:
    """The positions of the comparisons that carry points, grouped by the check that they are scored in."""
    parts: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, comparison in enumerate(key.comparisons):
        if comparison.points is not None:
            title = "" if key.points_by_line else comparison.title
            parts[comparison.site, title].append(position)
    return list(parts.values())


def _rest_passed(attempt: CellAttempt, passed: set[int], with_points: set[int]) -> bool:
    """Whether all went right, apart from the comparisons at these positions."""
    if attempt.stopped:
        return False
    if any(failure.comparison not in with_points for failure in attempt.failures):
        return False
    others = set(range(len(attempt.key.comparisons))) - with_points
    return others <= passed


def _check_of_part(key: CellKey, passed: set[int], positions: list[int], number: int) -> Check:
    comparisons = key.comparisons
    title = comparisons[positions[0]].title or f"Check {number}"
    worth = []
    earned = []
    for position in positions:
        points = comparisons[position].points or 0.0
        worth.append(points)
        if position in passed:
            earned.append(points)
    if key.points_by_line:
        score = worth[0] if len(earned) == len(worth) else 0.0
        return Check(title, score, worth[0])
    return Check(title, float(sum(earned)), float(sum(worth)))


def _whole_score(attempt: CellAttempt) -> float:
    """For a cell that passed, and in which no comparison has points of its own."""
    key = attempt.key
    if not key.ends_in_score:
        return key.points
    if attempt.last_value is not None and 0 <= attempt.last_value <= key.points:
        return attempt.last_value
    return 0.0
