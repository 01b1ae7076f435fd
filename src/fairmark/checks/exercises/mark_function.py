"""Marking a student's function against a key, and then explaining what went wrong."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import zip_longest

from ..examples.allowed import Allowed
from ..examples.case import MOST_STEPS, STOPPED, Case, Trial, judged
from ..examples.search import Explanation, Search, Subject, closely, outcome_when
from ..examples.wording import why_wrong
from ..observe.outcome import Outcome, Stopped
from ..remote.handles import Handle
from ..remote.student import Student
from ..results import Check
from ..values.compare import has_nan
from ..values.show import describe
from ..values.wording import form_sentences
from . import side_conditions
from .diagnosis import behaviour, diagnose, label, outcome_of, shows_mistake
from .key import FunctionKey, Mistake, in_order_of_showing
from .solve_constant import diagnose_constants
from .verdict import NOT_ATTEMPTED, InOtherForm, Verdict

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
        verdict.behaviour = label(str(stopped))
        verdict.stopped = True
        verdict.fails_selfcheck = True
    return verdict


def try_examples(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    """Learn whether an answer that lost marks also failed the student's own self-check."""
    if verdict.fails_selfcheck:
        return
    try:
        for case in key.examples:
            trial = _try(key, student, case)
            verdict.public_trials.append(trial)
            if trial.fault:
                verdict.fails_selfcheck = True
                return
    except Stopped:
        verdict.fails_selfcheck = True


def explain_function(
    key: FunctionKey, verdict: Verdict, fresh: Callable[[], Student], current: Student | None = None
) -> None:
    """Give each fault its own example. `current` is the student that was marked, if it can still be asked."""
    if not any(trial.fault for trial in verdict.trials):
        return
    if not verdict.attempted:
        return
    subject = Subject(
        key.name, lambda: closely(fresh(), key.name), key.reference, key.tolerance, key.parameters
    )
    if current and not verdict.stopped:
        subject.run = closely(current, key.name, find_nan=False)
    search = _search(key, verdict, subject)

    named = [mistake for mistake in verdict.mistakes if mistake.id not in key.costs]
    for mistake in named[:_MOST_EXAMPLES]:
        shows = partial(shows_mistake, key, mistake)
        foreseen = partial(_is_foreseen, key, mistake)
        verdict.add(search.explain(shows, kind=False, foreseen=foreseen), mistake.id)

    def is_unnamed(trial: Trial) -> bool:
        return not any(shows_mistake(key, mistake, trial) for mistake in named)

    verdict.add(search.explain(is_unnamed))


def _search(key: FunctionKey, verdict: Verdict, subject: Subject) -> Search:
    if key.reference is None:  # the self-check, whose cases are all public
        examples, *draws = (group.cases for group in key.groups)
        return Search(subject, verdict.trials, in_order_of_showing(examples, draws))
    scored = [case for group in key.groups for case in group.cases]
    search = Search(subject, verdict.trials, _showable(key, verdict.trials), scored, allowed=_allowed(key))
    search.learn(verdict.public_trials)
    return search


def _is_foreseen(key: FunctionKey, mistake: Mistake, trial: Trial) -> bool:
    """Whether the mistake's own code is wrong here in the same words. An error or a NaN needs its line."""
    if trial.outcome.raised or has_nan(trial.outcome.value):
        return False
    for function, variant in zip(key.wrong, key.mistakes, strict=False):
        if variant != mistake:
            continue
        mistaken = judged(trial.case, outcome_of(function, trial.case), key.tolerance)
        if mistaken.fault and why_wrong(mistaken) == why_wrong(trial):
            return True
    return False


def _showable(key: FunctionKey, trials: list[Trial]) -> list[Case]:
    """The public examples, which a student may have met already, then inputs like the ones that failed."""
    failed_groups = dict.fromkeys(trial.group for trial in trials if trial.fault)
    spares = [key.groups[number].spares for number in failed_groups]
    cases = list(key.examples)
    for one_of_each in zip_longest(*spares):
        cases += [case for case in one_of_each if case is not None]
    return cases


def _allowed(key: FunctionKey) -> Allowed:
    if key.allowed is None:
        cases = list(key.examples)
        for group in key.groups:
            cases += [*group.cases, *group.spares]
        key.allowed = Allowed([case for case in cases if not case.raises])
    return key.allowed


def _mark(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    answer = student.read(key.name)
    if not isinstance(answer.value, Handle):
        _tell_of_no_function(key, answer, verdict)
        return

    _try_groups(key, student, verdict)
    trials = verdict.trials
    if trials and all(map(_is_unwritten, trials)):
        verdict.kept = 0
        verdict.fails_selfcheck = True
        message = f"Not attempted: `{key.name}` is empty, or reaches a `raise NotImplementedError()`."
        verdict.mistakes.append(Mistake(NOT_ATTEMPTED, message))
        return

    _note_other_form(key, verdict)
    has_failed = any(trial.fault for trial in trials)
    if has_failed:
        _name_failures(key, verdict)
    for broken in _broken_conditions(key, student, trials):
        verdict.mistakes.append(broken)
        verdict.kept *= 1 - key.costs[broken.id]
        verdict.fails_selfcheck = True
    if not has_failed:
        where = next(iter(student.forbidden_used.values()), None)
        if where:
            verdict.add(Explanation(where=where), side_conditions.LIBRARY_CALL)


def _tell_of_no_function(key: FunctionKey, answer: Outcome, verdict: Verdict) -> None:
    verdict.unknown_name = answer.unknown_name
    verdict.fails_selfcheck = True
    what = "not defined" if answer.raised else f"{describe(answer.value)}, but should be a function"
    verdict.details.append(f"`{key.name}` is {what}.")
    verdict.behaviour = label(what)


def _try_groups(key: FunctionKey, student: Student, verdict: Verdict) -> None:
    """Fill in the verdict's trials and scores. Each group is all or nothing."""
    trials = verdict.trials
    for number, (group, check) in enumerate(zip(key.groups, verdict.checks, strict=True)):
        for case in group.cases:
            try:
                trials.append(_try(key, student, case, number))
            except Stopped as stopped:
                trials.append(judged(case, outcome_when(stopped), key.tolerance, number))
                raise
        has_failed = any(trial.fault for trial in trials if trial.group == number)
        check.score = 0.0 if has_failed else group.points


def _note_other_form(key: FunctionKey, verdict: Verdict) -> None:
    found = [trial.other_form for trial in verdict.trials if trial.other_form]
    if not found:
        return
    in_doubt = {trial.group for trial in verdict.trials if trial.other_form}
    refused = sum(check.score for number, check in enumerate(verdict.checks) if number not in in_doubt)
    is_scored = key.reference is not None
    lines = form_sentences(found[0], f"The result of `{key.name}`", secret=is_scored)
    verdict.other_form = InOtherForm(found, lines, refused)


def _is_unwritten(trial: Trial) -> bool:
    return trial.outcome.raised == "NotImplementedError"


def _name_failures(key: FunctionKey, verdict: Verdict) -> None:
    """By the mistakes that they show, or else by a label for the answer's behaviour."""
    trials = verdict.trials
    verdict.mistakes = diagnose(key, trials) or diagnose_constants(key, trials)
    for trial in trials:
        if trial.fault and trial.outcome.unknown_name:
            verdict.unknown_name = trial.outcome.unknown_name
            break
    if not verdict.mistakes:
        verdict.behaviour = behaviour(trial.outcome if trial.fault else None for trial in trials)


def _try(key: FunctionKey, student: Student, case: Case, group: int = 0) -> Trial:
    outcome = student.call(key.name, case.args, case.kwargs, as_data=True)
    return judged(case, outcome, key.tolerance, group)


def _broken_conditions(key: FunctionKey, student: Student, trials: list[Trial]) -> Iterator[Mistake]:
    working = [trial for trial in trials if not trial.outcome.raised]
    has_mutated = any(trial.outcome.mutated for trial in trials)
    if key.costs[side_conditions.MUTATES_INPUT] and has_mutated:
        yield side_conditions.mutates_input(key.name)
    if key.growth and working and key.costs[side_conditions.LOOP] and _loops(key, student):
        yield side_conditions.loop(key.name)
    if key.forbid and key.costs[side_conditions.LIBRARY_CALL]:
        used = _forbidden(key, student, working)
        if used:
            yield side_conditions.library_call(key.name, used)


def _forbidden(key: FunctionKey, student: Student, working: list[Trial]) -> str:
    """Something forbidden that the answer uses. It is watched in calls of their own, as that is slow."""
    # A library does the whole job, so shows on any case. A built-in or a method may sit on one branch.
    if not any(map(_is_built_in_or_method, key.forbid)):
        one_for_each_group = {trial.group: trial for trial in working}
        working = list(one_for_each_group.values())
    with suppress(Stopped):  # these calls have finished once, so it was the watching that used up the time
        for trial in working:
            case = trial.case
            outcome = student.call(
                key.name, case.args, case.kwargs, watch=key.forbid, as_data=True, max_steps=MOST_STEPS
            )
            if outcome.library:
                return outcome.library
    return ""


def _is_built_in_or_method(name: str) -> bool:
    return "." in name or hasattr(builtins, name)


def _loops(key: FunctionKey, student: Student) -> bool:
    small, large = key.growth
    with suppress(Stopped):  # an answer that cannot finish the larger input is charged as a loop, and no more
        steps = student.call(key.name, small.args, small.kwargs, as_data=True, watch=[]).steps
        enough = max(steps, 0) + 2 * _LOOP_SLACK
        grown = student.call(key.name, large.args, large.kwargs, as_data=True, watch=[], max_steps=enough)
        # A negative count means a loop in disguise, or that the counter was switched off.
        return grown.raised == STOPPED or grown.steps - steps > _LOOP_SLACK or grown.steps < 0
    return True
