"""If a call to one of the student's functions went wrong, showing a small input on which it does."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from ..examples.case import STOPPED, Case, Trial, judged
from ..examples.search import Subject, calls_to, explain_failure
from ..exercises.verdict import Verdict
from ..observe.outcome import Outcome
from ..remote.requests import Link
from .attempt import CellAttempt, Failure
from .key import Call, CellKey
from .mark import worth_telling
from .quoting import assert_at

# From a function's name to the solution's function of that name, if that may be called.
References = Callable[[str], Callable[..., Any] | None]


def add_example(
    verdict: Verdict, attempt: CellAttempt, connect: Callable[[], Link], references: References
) -> None:
    key = attempt.key
    known = key.calls_by_place
    wrong = {place: outcome for place, outcome in _wrong_calls(attempt).items() if _has_case(key, place)}
    if not verdict.attempted:
        return
    if key.sequences:
        _add_sequence(verdict, attempt, connect, references)
    if verdict.example or not wrong:
        return
    wrong_places = list(wrong)
    first = known[wrong_places[0]]
    cases = _cases_of(key, first.name)
    made = attempt.calls[: attempt.calls.index(wrong_places[-1]) + 1]
    trials = [_trial(key, cases[place], wrong.get(place)) for place in made if place in cases]
    if not any(trial.fault for trial in trials):
        return
    verdict.trials = trials

    subject = Subject(first.name, calls_to(first.name, connect), references(first.name), key.tolerance)
    subject.trials_are_exact = False
    unscored = [case for place, case in cases.items() if not known[place].hidden]
    untried = [case for place, case in cases.items() if place not in made]
    explanation = explain_failure(subject, trials, unscored=unscored, untried=untried)

    if not explanation.example and not first.hidden:  # the test's own line has said it, and can be pasted
        explanation.lines = explanation.lines if not verdict.details else []
    if explanation.example and _has_one_fault(attempt) and first.compared and not first.hidden:
        # It says the same, with the arguments' values where the test may have only their names.
        verdict.details = []
    explanation.summary = ""  # that it fails on a hidden input has been said
    if explanation.where and explanation.example:
        verdict.where = None
    verdict.add(explanation)


def _add_sequence(
    verdict: Verdict, attempt: CellAttempt, connect: Callable[[], Link], references: References
) -> None:
    """Nothing has come out of the calls to an object, so the solution's sequences are tried on it now."""
    key = attempt.key
    if attempt.stopped or not attempt.failures:
        return
    for name in dict.fromkeys(call.name for call in key.sequences):
        known = [call for call in key.sequences if call.name == name]
        subject = Subject(name, calls_to(name, connect), references(name), key.tolerance)
        subject.trials_are_exact = False
        subject.run = subject.fresh()
        trials = [judged(call.case, subject.run(call.case.args, {}), key.tolerance) for call in known]
        unscored = [call.case for call in known if not call.hidden]
        explanation = explain_failure(subject, trials, unscored=unscored)
        if explanation.example:
            if _has_one_fault(attempt) and not attempt.hidden:  # it says the same, in a form that can be run
                verdict.details = []
            if explanation.where:
                verdict.where = None
            verdict.add(explanation)
            return


def _has_case(key: CellKey, place: Call) -> bool:
    """Whether the solution's arguments and result were kept for this call."""
    return place in key.calls_by_place and bool(key.calls_by_place[place].tree)


def _cases_of(key: CellKey, function: str) -> dict[Call, Case]:
    cases = {}
    for place, call in key.calls_by_place.items():
        if call.name == function and call.tree:
            cases[place] = call.case
    return cases


def _trial(key: CellKey, case: Case, wrong: Outcome | None) -> Trial:
    """Only what was compared has come out, so a call that led to no failure is taken to be right."""
    if wrong is None:
        return Trial(case, Outcome(case.expected), None)
    return judged(case, wrong, key.tolerance)


def _has_one_fault(attempt: CellAttempt) -> bool:
    """Being stopped counts as one."""
    told = worth_telling(attempt.key, attempt.failures)
    if attempt.stopped:
        return not told
    return len(told) == 1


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
    return node is not None and isinstance(node.test, ast.Compare) and isinstance(node.test.ops[0], ast.Eq)
