"""Marking a student's function against a key, and then explaining what went wrong."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ..examples.allowed import Allowed
from ..examples.case import MOST_STEPS, STOPPED, Case, Trial, judged
from ..examples.search import Explanation, Search, Subject, closely, outcome_when
from ..examples.wording import why_wrong
from ..observe.outcome import Stopped
from ..remote.handles import Handle
from ..remote.student import Student
from ..results import Check
from ..values.compare import has_nan
from ..values.show import describe
from . import side_conditions
from .diagnosis import behaviour, diagnose, label, outcome_of, shows_mistake
from .key import FunctionKey, Mistake, in_order_of_showing
from .solve_constant import diagnose_constants
from .verdict import NOT_ATTEMPTED, Verdict

# The large input is 60 longer than the small one, so any loop over it adds far more lines than this.
_LOOP_SLACK = 25
_MOST_EXAMPLES = 3


def mark_function(key: FunctionKey, student: Student) -> Verdict:
    """The marks and the mistakes' names. `explain_function` adds the examples."""
    verdict = Verdict([Check(group.title, 0.0, group.points) for group in key.groups])
    try:
        _mark(key, student, verdict)
    except Stopped as stopped:
        verdict.details.append(f"`{key.name}` was stopped: {stopped}")
        verdict.behaviour, verdict.stopped, verdict.fails_selfcheck = label(str(stopped)), True, True
    return verdict


def try_examples(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    """Learn whether an answer that lost marks also failed the student's own self-check."""
    try:
        for case in [] if verdict.fails_selfcheck else key.examples:
            verdict.public_trials.append(trial := _try(key, student, case))
            if trial.fault:
                verdict.fails_selfcheck = True
                return
    except Stopped:
        verdict.fails_selfcheck = True


def explain_function(
    key: FunctionKey, verdict: Verdict, fresh: Callable[[], Student], current: Student | None = None
) -> None:
    """Give each fault its own example. `current` is the student that was marked, if it can still be asked."""
    failures = [trial for trial in verdict.trials if trial.fault]
    if not failures or not verdict.attempted:
        return
    if verdict.stopped:
        current = None
    subject = Subject(
        key.name,
        lambda: closely(fresh(), key.name),
        key.reference,
        key.tolerance,
        key.parameters,
        closely(current, key.name, find_nan=False) if current else None,
    )
    scored = [case for group in key.groups for case in group.cases]
    if key.reference is None:  # the self-check, whose cases are all public
        examples, *draws = (group.cases for group in key.groups)
        search = Search(subject, verdict.trials, in_order_of_showing(examples, draws))
    else:
        search = Search(subject, verdict.trials, _showable(key, failures), scored, allowed=_allowed(key))
        search.learn(verdict.public_trials)

    named = [mistake for mistake in verdict.mistakes if mistake.id not in key.costs]
    for mistake in named[:_MOST_EXAMPLES]:
        shows, foreseen = partial(shows_mistake, key, mistake), partial(_is_foreseen, key, mistake)
        verdict.add(search.explain(shows, kind=False, foreseen=foreseen), mistake.id)
    rest = search.explain(lambda trial: not any(shows_mistake(key, mistake, trial) for mistake in named))
    verdict.add(rest)


def _is_foreseen(key: FunctionKey, mistake: Mistake, trial: Trial) -> bool:
    """Whether the mistake's own code is wrong here in the same words. An error or a NaN needs its line."""
    if trial.outcome.raised or has_nan(trial.outcome.value):
        return False
    variants = (wrong for wrong, each in zip(key.wrong, key.mistakes, strict=False) if each == mistake)
    mistaken = (judged(trial.case, outcome_of(wrong, trial.case), key.tolerance) for wrong in variants)
    return any(each.fault and why_wrong(each) == why_wrong(trial) for each in mistaken)


def _showable(key: FunctionKey, failures: list[Trial]) -> list[Case]:
    """The public examples, which a student may have met already, then inputs like the ones that failed."""
    failed = dict.fromkeys(trial.group for trial in failures)
    spares = [key.groups[number].spares for number in failed]
    in_turn = [each[i] for i in range(max(map(len, spares))) for each in spares if i < len(each)]
    return [*key.examples, *in_turn]


def _allowed(key: FunctionKey) -> Allowed:
    if key.allowed is None:
        cases = [*key.examples, *(case for group in key.groups for case in [*group.cases, *group.spares])]
        key.allowed = Allowed([case for case in cases if not case.raises])
    return key.allowed


def _mark(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    found = student.read(key.name)
    if not isinstance(found.value, Handle):
        verdict.unknown_name, verdict.fails_selfcheck = found.unknown_name, True
        what = "not defined" if found.raised else f"{describe(found.value)}, but should be a function"
        verdict.details.append(f"`{key.name}` is {what}.")
        verdict.behaviour = label(what)
        return

    trials = verdict.trials
    for number, (group, check) in enumerate(zip(key.groups, verdict.checks, strict=True)):
        for case in group.cases:
            try:
                trials.append(_try(key, student, case, number))
            except Stopped as stopped:
                trials.append(judged(case, outcome_when(stopped), key.tolerance, number))
                raise
        check.score = 0.0 if any(trial.fault for trial in trials if trial.group == number) else group.points
    if trials and all(trial.outcome.raised == "NotImplementedError" for trial in trials):
        verdict.kept, verdict.fails_selfcheck = 0, True
        message = f"Not attempted: `{key.name}` is empty, or reaches a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return

    if failures := [trial for trial in trials if trial.fault]:
        verdict.mistakes = diagnose(key, trials) or diagnose_constants(key, trials)
        verdict.unknown_name = next((t.outcome.unknown_name for t in failures if t.outcome.unknown_name), "")
        if not verdict.mistakes:
            verdict.behaviour = behaviour(trial.outcome if trial.fault else None for trial in trials)
    for broken in _broken_conditions(key, student, trials):
        verdict.mistakes.append(broken)
        verdict.kept *= 1 - key.costs[broken.id]
        verdict.fails_selfcheck = True
    if not failures and (where := next(iter(student.forbidden_used.values()), None)):
        verdict.add(Explanation(where=where), side_conditions.LIBRARY_CALL)


def _try(key: FunctionKey, student: Student, case: Case, group: int = 0) -> Trial:
    return judged(case, student.call(key.name, case.args, case.kwargs, as_data=True), key.tolerance, group)


def _broken_conditions(key: FunctionKey, student: Student, trials: list[Trial]) -> Iterator[Mistake]:
    working = [trial for trial in trials if not trial.outcome.raised]
    if key.costs[side_conditions.MUTATES_INPUT] and any(trial.outcome.mutated for trial in trials):
        yield side_conditions.mutates_input(key.name)
    if key.growth and working and key.costs[side_conditions.LOOP] and _loops(key, student):
        yield side_conditions.loop(key.name)
    if key.forbid and key.costs[side_conditions.LIBRARY_CALL] and (used := _forbidden(key, student, working)):
        yield side_conditions.library_call(key.name, used)


def _forbidden(key: FunctionKey, student: Student, working: list[Trial]) -> str:
    """Something forbidden that the answer uses. It is watched in calls of their own, as that is slow."""
    # A library does the whole job, so shows on any case. A built-in or a method may sit on one branch.
    if not any("." in name or hasattr(builtins, name) for name in key.forbid):
        working = list({trial.group: trial for trial in working}.values())
    with suppress(Stopped):  # these calls have finished once, so it was the watching that used up the time
        for case in (trial.case for trial in working):
            options = {"as_data": True, "max_steps": MOST_STEPS}
            if used := student.call(key.name, case.args, case.kwargs, watch=key.forbid, **options).library:
                return used
    return ""


def _loops(key: FunctionKey, student: Student) -> bool:
    small, large = key.growth
    with suppress(Stopped):  # an answer that cannot finish the larger input is charged as a loop, and no more
        steps = student.call(key.name, small.args, small.kwargs, as_data=True, watch=[]).steps
        enough = max(steps, 0) + 2 * _LOOP_SLACK
        grown = student.call(key.name, large.args, large.kwargs, as_data=True, watch=[], max_steps=enough)
        # A negative count means a loop in disguise, or that the counter was switched off.
        return grown.raised == STOPPED or grown.steps - steps > _LOOP_SLACK or grown.steps < 0
    return True
