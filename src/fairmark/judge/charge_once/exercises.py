"""Judging an `Exercise` or a `Question`, which may use earlier ones.

An earlier function is put right by a stand-in: its name calls the reference, here in the judge. An earlier
question is put right by setting its variables. The answer is first marked with all of them in place. That
shows which it really calls, and with what. Those calls are then put to the student's own functions, to see
which of the ones that passed are wrong on them.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from fairmark.authoring.cases import as_sent
from fairmark.authoring.exercise import Exercise
from fairmark.authoring.graded import Graded
from fairmark.authoring.question import Question
from fairmark.checks.examples.case import STOPPED, Case, Trial, judged
from fairmark.checks.examples.search import Subject, closely, explain_failure, outcome_when
from fairmark.checks.exercises.hints import AnswerCell, add_hints
from fairmark.checks.exercises.key import FunctionKey, QuestionKey
from fairmark.checks.exercises.mark_function import try_examples
from fairmark.checks.exercises.marker import ExerciseMarker, Marked, StandIns, clash
from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.observe.time_limit import with_deadline
from fairmark.checks.remote.requests import Link
from fairmark.checks.remote.student import Student
from fairmark.checks.values.wire import WireError
from fairmark.judge.charge_once.blame import Blame, Cause
from fairmark.judge.charge_once.rule import charge_once

_STAND_IN_SECONDS = 10
_CALLS_REPLAYED = 300

# For each of a student's answers judged so far, the answers whose faults make it fail: itself, earlier ones,
# or none. Each of those has cost marks once already.
Causes = dict[str, set[str]]


def decide(
    exercise: Graded,
    key: FunctionKey | QuestionKey,
    connect: Callable[[], Link],
    *,
    cell: AnswerCell | None = None,
    causes: Causes | None = None,
    variant: int = 0,
) -> tuple[Verdict, Blame | None]:
    """The verdict, and the part that earlier answers had in it.

    `connect` gives a link to a new copy of the student's process, with a fresh allowance of time.
    `causes` is added to: pass the same one for all of a notebook's exercises.
    """
    if causes is None:
        causes = {}
    with warnings.catch_warnings(action="ignore"), ExerciseMarker(lambda: Student(connect())) as marker:
        own = marker.mark(key)
        if isinstance(key, FunctionKey) and not own.verdict.is_right:
            try_examples(key, own.student, own.verdict)
        earlier = _Earlier(exercise, key, marker, causes, own, variant)
        final, blame = earlier.settle()
        earlier.explain(final)
    final.verdict.fails_selfcheck = own.verdict.fails_selfcheck
    if cell:
        # The cell's error may have come from an earlier answer, which a stand-in has since replaced.
        add_hints(final.verdict, cell if final is own else AnswerCell(cell.source))
    return final.verdict, blame


class _Earlier:
    """The `rule.Earlier` of one answer. `own` is its mark with nothing put right."""

    def __init__(
        self,
        exercise: Graded,
        key: FunctionKey | QuestionKey,
        marker: ExerciseMarker,
        causes: Causes,
        own: Marked,
        variant: int,
    ) -> None:
        self._key, self._marker, self._causes, self._own = key, marker, causes, own
        self._variant = variant
        self._used = {used.name: used._variant(variant) for used in exercise._earlier()}
        self._calls: dict[str, list[Case]] = {}  # what each stand-in was asked, and what it answered
        self._is_explained = False

    def settle(self) -> tuple[Marked, Blame | None]:
        name = self._key.name
        self._causes[name] = set()
        if self._own.verdict.passed:
            return self._own, None
        self._causes[name].add(name)  # an answer in another form may yet be refused
        if not (self._stand_ins.functions or self._stand_ins.values):
            return self._own, None

        final, blame = charge_once(self._own, self)
        if final.verdict.passed:
            self._causes[name].remove(name)
        if final.verdict.score > self._own.verdict.score:
            self._causes[name].update(self._all_charged())
        return final, blame

    def explain(self, final: Marked) -> None:
        if self._is_explained:
            return
        if final.stand_ins and final.stand_ins.values:
            _keep_secret(final.verdict)
        else:
            self._marker.explain(self._key, final)

    # What the rule asks.

    def charged(self) -> list[str]:
        """A call is seen, but not whether the answer reads a question's variables."""
        return self._causes_behind(self._called)

    def mark_forgiving(self) -> Marked | None:
        forgiven = [used.name for used in self._called if used.name not in self._failed_replays]
        if not (forgiven or self._stand_ins.values):
            return None
        if not self._failed_replays:
            return self._all_put_right
        functions = {name: self._stand_ins.functions[name] for name in forgiven}
        return self._marker.mark(self._key, replace(self._stand_ins, functions=functions))

    def mark_probing(self) -> Marked | None:
        return self._all_put_right if self._failed_replays else None

    def is_clearer(self, helped: Marked, first: Marked) -> bool:
        """Seen apart from an earlier fault, the answer's own is clearer. Unless only the first has a name."""
        if self._stand_ins.values:  # nothing that the helped copy gave could be shown
            return False
        is_named = first.verdict.attempted and bool(first.verdict.mistakes)
        return not is_named or bool(helped.verdict.mistakes)

    def why_forgiven(self) -> Blame:
        if charged := self._all_charged():
            return Blame(Cause.WRONG_ANSWER, charged)
        helpers = {used.name: self._marker.mark(self._key_of(used)).verdict for used in self._called}
        detail = clash(self._key.name, self._own.verdict, self._all_put_right.verdict, helpers)
        return Blame(Cause.CLASH, list(helpers), detail=detail)

    def charge(self, mark: Marked, probed: Marked) -> Blame:
        name, replay = next(iter(self._failed_replays.items()))
        self._causes[name] = {name}
        self._causes[self._key.name].add(name)
        if probed.verdict.passed:
            self._show_helpers_fault(mark.verdict, self._used[name], replay)
        return Blame(Cause.CHARGED_HERE, [name])

    # Finding out.

    @cached_property
    def _wrong_questions(self) -> list[Question]:
        questions = [used for used in self._used.values() if isinstance(used, Question)]
        return [question for question in questions if self._causes_of(question)]

    @cached_property
    def _stand_ins(self) -> StandIns:
        stand_ins = StandIns()
        for name, used in self._used.items():
            if isinstance(used, Exercise):
                stand_ins.functions[name] = self._stand_in(used)
        for question in self._wrong_questions:
            stand_ins.values.update(question._right_values())
        # A value was computed when its cell ran. So was a function whose cell failed before defining it.
        stand_ins.rerun = (
            isinstance(self._key, QuestionKey) or self._own.verdict.unknown_name == self._key.name
        )
        return stand_ins

    @cached_property
    def _all_put_right(self) -> Marked:
        return self._marker.mark(self._key, self._stand_ins)

    @cached_property
    def _called(self) -> list[Any]:
        """The earlier exercises that the answer really calls."""
        return [self._used[name] for name in sorted(self._all_put_right.student.stood_in)]

    @cached_property
    def _failed_replays(self) -> dict[str, list[Trial]]:
        """For each function that passed its own checks, but is wrong on what this answer gives it."""
        if self._all_put_right.verdict.score <= self._own.verdict.score:
            return {}
        failed = {}
        for used in self._called:
            if not self._causes_of(used):
                replay = self._replay(used)
                if any(trial.fault for trial in replay):
                    failed[used.name] = replay
        return failed

    def _all_charged(self) -> list[str]:
        return self._causes_behind([*self._called, *self._wrong_questions])

    def _causes_behind(self, answers: list[Graded]) -> list[str]:
        names: set[str] = set()
        for used in answers:
            names |= self._causes_of(used)
        return sorted(names)

    def _key_of(self, used: Graded) -> Any:
        return used._cached_key(self._key.seed)

    def _causes_of(self, used: Graded) -> set[str]:
        """It is marked now if it has not been yet."""
        if used.name not in self._causes:
            key = self._key_of(used)
            own = self._marker.mark(key)
            if isinstance(used, Question):  # its cell is not at hand, so it cannot be tried with stand-ins
                self._causes[used.name] = set() if own.verdict.passed else {used.name}
            else:
                _Earlier(used, key, self._marker, self._causes, own, self._variant).settle()
        return self._causes[used.name]

    def _stand_in(self, used: Exercise) -> Callable[..., Any]:
        reference = with_deadline(used._reference, _STAND_IN_SECONDS)
        calls = self._calls.setdefault(used.name, [])

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            given = None
            if len(calls) < _CALLS_REPLAYED:
                with suppress(WireError):  # an object of the student's own cannot be kept for another copy
                    given = as_sent((args, kwargs))
            result = reference(*args, **kwargs)
            if given:
                calls.append(Case(given[0], given[1], as_sent(result)))
            return result

        return stand_in

    def _replay(self, used: Exercise) -> list[Trial]:
        """The student's own earlier answer, on what the later one gave its stand-in."""
        student = self._marker.fresh()
        trials = []
        for case in list(self._calls[used.name]):
            try:
                outcome = student.call(used.name, case.args, case.kwargs, as_data=True)
            except Stopped as stopped:
                outcome = outcome_when(stopped)
            trials.append(judged(case, outcome, used._tolerance))
            if outcome.raised == STOPPED:
                break
        return trials

    def _show_helpers_fault(self, verdict: Verdict, used: Graded, replay: list[Trial]) -> None:
        """In place of this answer's, which has none of its own."""
        self._is_explained = True
        side_conditions = getattr(self._key, "costs", ())
        verdict.mistakes = [mistake for mistake in verdict.mistakes if mistake.id in side_conditions]
        verdict.details = [f"The marks were lost in your `{used.name}`."]
        verdict.unknown_name = ""
        verdict.where = None

        key = self._key_of(used)
        subject = Subject(
            used.name,
            lambda: closely(self._marker.fresh(), used.name),
            key.reference,
            key.tolerance,
            key.parameters,
        )
        scored = [case for group in key.groups for case in group.cases]
        verdict.add(explain_failure(subject, replay, untried=scored))


def _keep_secret(verdict: Verdict) -> None:
    """A copy that was given right values could repeat them, so nothing that it returned is shown."""
    lost = [check.title for check in verdict.checks if check.score < check.max_score]
    verdict.details = [f"Even so, this is not right: {title}." for title in lost]
    if lost:
        verdict.mistakes = []
