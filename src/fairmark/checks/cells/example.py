"""If a call to one of the student's functions went wrong, showing a small input on which it does."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from ..examples.case import STOPPED, Trial, judged
from ..examples.search import Subject, calls_to, explain_failure
from ..exercises.verdict import Verdict
from ..observe.outcome import Outcome
from ..remote.requests import Link
from .attempt import CellAttempt, Failure
from .key import Call
from .mark import worth_telling
from .wording import assert_at

# From a function's name to the solution's function of that name, if that may be called.
References = Callable[[str], Callable[..., Any] | None]


def add_example(
    verdict: Verdict, attempt: CellAttempt, connect: Callable[[], Link], references: References
) -> None:
    key, known = attempt.key, attempt.key.calls_by_place
    wrong = {at: outcome for at, outcome in _wrong_calls(attempt).items() if at in known and known[at].tree}
    if not (wrong and verdict.attempted):
        return
    first = known[next(iter(wrong))]
    cases = {at: call.case for at, call in known.items() if call.name == first.name and call.tree}

    # Only what was compared has come out, so a call that led to no failure is taken to be right.
    made = attempt.calls[: attempt.calls.index(list(wrong)[-1]) + 1]
    trials = []
    for at in (at for at in made if at in cases):
        case = cases[at]
        trials.append(
            judged(case, wrong[at], key.tolerance)
            if at in wrong
            else Trial(case, Outcome(case.expected), None)
        )
    if not any(trial.fault for trial in trials):
        return
    verdict.trials = trials

    subject = Subject(first.name, calls_to(first.name, connect), references(first.name), key.tolerance)
    subject.trials_are_exact = False
    unscored = [case for at, case in cases.items() if not known[at].hidden]
    untried = [case for at, case in cases.items() if at not in made]
    found = explain_failure(subject, trials, unscored=unscored, untried=untried)

    is_only_fault = len(worth_telling(key, attempt.failures)) + bool(attempt.stopped) == 1
    if found.example and is_only_fault and first.compared and not first.hidden:
        # It says the same, with the arguments' values where the test may have only their names.
        verdict.details = []
    found.summary = ""  # that it fails on a hidden input has been said
    if found.where and found.example:
        verdict.where = None
    verdict.add(found)


def _wrong_calls(attempt: CellAttempt) -> dict[Call, Outcome]:
    wrong = {}
    for failure in attempt.failures:
        if failure.call and failure.is_theirs and failure.error:
            wrong[failure.call] = failure.error
        elif failure.call and _has_one_right_result(attempt, failure):
            wrong[failure.call] = Outcome(failure.got)
    if attempt.stopped and attempt.stopped_in:
        stopped = attempt.stopped
        wrong[attempt.stopped_in] = Outcome(raised=STOPPED, text=str(stopped), where=stopped.where)
    return wrong


def _has_one_right_result(attempt: CellAttempt, failure: Failure) -> bool:
    """An assert other than `==` may allow several, so that the solution's is not the only right one."""
    if failure.comparison is not None:
        return True
    node = assert_at(attempt.key.source, failure.line)
    return bool(node and isinstance(node.test, ast.Compare) and isinstance(node.test.ops[0], ast.Eq))
