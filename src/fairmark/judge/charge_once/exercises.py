"""Judging one exercise, so that a mistake is charged once: not twice, and not never."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from fairmark.checks.exercises.marker import ExerciseMarker, Marked, StandIns, clash, listed
from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.requests import Link
from fairmark.checks.remote.student import Student
from fairmark.checks.values.wire import WireError
from fairmark.judge.deadline import with_deadline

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
    explain: bool = True,
) -> tuple[Verdict, str]:
    """The verdict, and a sentence on the earlier answers if they had a part in it.

    `connect` gives a link to a new copy of the student's process, with a fresh allowance of time.
    `causes` is added to: pass the same one for all of a notebook's exercises.
    """
    with warnings.catch_warnings(action="ignore"), ExerciseMarker(lambda: Student(connect())) as attempts:
        own = attempts.mark(key)
        if isinstance(key, FunctionKey) and explain and not own.verdict.passed:
            try_examples(key, own.student, own.verdict)
        blame = _Blame(exercise, key, attempts, {} if causes is None else causes)
        final, remark = blame.settle(own)
        if explain and not blame.explained:
            attempts.explain(key, final)
    final.verdict.fails_selfcheck = own.verdict.fails_selfcheck
    if cell:
        # The cell's error may have come from an earlier answer, which a stand-in has since replaced.
        add_hints(final.verdict, cell if final is own else AnswerCell(cell.source))
    return final.verdict, remark


@dataclass
class _Blame:
    """Works out whether an answer that failed is itself at fault, or an earlier one that it uses."""

    exercise: Graded
    key: FunctionKey | QuestionKey
    attempts: ExerciseMarker
    causes: Causes
    explained: bool = False
    _calls: dict[str, list[Case]] = field(default_factory=dict)  # what each stand-in was asked, and answered

    def settle(self, own: Marked) -> tuple[Marked, str]:
        """The attempt that counts, and the sentence that says why."""
        causes = self.causes[self.key.name] = set() if own.verdict.passed else {self.key.name}
        earlier = {used.name: used for used in self.exercise._earlier()} if causes else {}
        functions = {name: used for name, used in earlier.items() if isinstance(used, Exercise)}
        questions = [q for q in earlier.values() if isinstance(q, Question) and self._causes_of(q)]
        stand_ins = StandIns(
            {name: self._stand_in(used) for name, used in functions.items()},
            {name: value for question in questions for name, value in question._right_values().items()},
            # A value was computed when its cell ran. So was a function whose cell failed before defining it.
            rerun=isinstance(self.key, QuestionKey) or own.verdict.unknown_name == self.key.name,
        )
        if not stand_ins.functions and not stand_ins.values:
            return own, ""
        helped = self.attempts.mark(self.key, stand_ins)
        called = [functions[name] for name in sorted(helped.student.stood_in)]
        if helped.verdict.score < own.verdict.score or not (called or stand_ins.values):
            return own, ""
        if helped.verdict.score == own.verdict.score:
            # Seen apart from the earlier fault, the answer's own is clearer.
            named_alone = own.verdict.attempted and own.verdict.mistakes and not helped.verdict.mistakes
            if named_alone or stand_ins.values:
                return own, ""
            faulty = listed(set().union(*map(self._causes_of, called))) if helped.verdict.attempted else ""
            return (
                helped,
                faulty
                and f"It was tried with a correct {faulty} in place of yours, so this fault is its own.",
            )

        wrong = [used for used in called if self._causes_of(used)]
        charged: set[str] = set().union(*map(self._causes_of, wrong), *map(self._causes_of, questions))
        if helped.verdict.passed:
            causes.clear()
        causes |= charged
        remark = _charged_once(charged) if charged else ""
        right = [used for used in called if used not in wrong]
        for used in right:
            replay = self._replay(used)
            if any(trial.fault for trial in replay):
                excused = {each.name: stand_ins.functions[each.name] for each in wrong}
                final = (
                    self.attempts.mark(self.key, replace(stand_ins, functions=excused)) if charged else own
                )
                if final.verdict.score < helped.verdict.score:
                    self._charge(self._discreet(final).verdict, helped.verdict, used, replay)
                    self.causes[used.name] = {used.name}
                    causes.add(used.name)
                    return final, remark
        if not charged:
            marked = {used.name: self.attempts.mark(self._key_of(used)).verdict for used in right}
            remark = (
                f"{clash(self.key.name, own.verdict, helped.verdict, marked)} No marks were lost for that."
            )
        return self._discreet(helped), remark

    def _key_of(self, used: Graded) -> Any:
        return used._cached_key(self.key.seed)

    def _causes_of(self, used: Graded) -> set[str]:
        if used.name not in self.causes:
            key = self._key_of(used)
            own = self.attempts.mark(key)
            if isinstance(used, Question):  # its cell is not at hand, so it cannot be tried with stand-ins
                self.causes[used.name] = set() if own.verdict.passed else {used.name}
            else:
                _Blame(used, key, self.attempts, self.causes).settle(own)
        return self.causes[used.name]

    def _stand_in(self, used: Exercise) -> Callable[..., Any]:
        reference = with_deadline(used._reference, _STAND_IN_SECONDS)
        calls = self._calls.setdefault(used.name, [])

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            given = None
            with suppress(WireError):  # an object of the student's own cannot be kept for another copy
                given = as_sent((args, kwargs)) if len(calls) < _CALLS_REPLAYED else None
            result = reference(*args, **kwargs)
            if given:
                calls.append(Case(given[0], given[1], as_sent(result)))
            return result

        return stand_in

    def _replay(self, used: Exercise) -> list[Trial]:
        """The student's own earlier answer, on what the later one gave its stand-in."""
        student, trials = self.attempts.fresh(), []
        for case in list(self._calls[used.name]):
            try:
                outcome = student.call(used.name, case.args, case.kwargs, as_data=True)
            except Stopped as stopped:
                outcome = outcome_when(stopped)
            trials.append(judged(case, outcome, used._tolerance))
            if outcome.raised == STOPPED:
                break
        return trials

    def _charge(self, verdict: Verdict, helped: Verdict, used: Exercise, replay: list[Trial]) -> None:
        """Say that the marks were lost to `used`, and show its fault in place of the later answer's."""
        if helped.passed:
            self.explained, verdict.unknown_name = True, ""
            verdict.details, verdict.where = [], None
            verdict.mistakes = [m for m in verdict.mistakes if m.id in getattr(self.key, "costs", ())]
        verdict.details.append(
            f"Your `{used.name}` passes its own checks, but is wrong on what `{self.key.name}` gives it. "
            "That cost it no marks, so it is charged here, once."
        )
        if helped.passed:
            key = self._key_of(used)
            subject = Subject(
                used.name,
                lambda: closely(self.attempts.fresh(), used.name),
                key.reference,
                key.tolerance,
                key.parameters,
            )
            scored = [case for group in key.groups for case in group.cases]
            verdict.add(explain_failure(subject, replay, untried=scored))

    def _discreet(self, attempt: Marked) -> Marked:
        """A copy that was given right values could repeat them, so nothing that it returned is shown."""
        if attempt.stand_ins and attempt.stand_ins.values:
            self.explained, verdict = True, attempt.verdict
            lost = [check.title for check in verdict.checks if check.score < check.max_score]
            verdict.details = [f"Even so, this is not right: {title}." for title in lost]
            verdict.mistakes = [mistake for mistake in verdict.mistakes if not lost]
        return attempt


def _charged_once(wrong: set[str]) -> str:
    names = listed(wrong)
    return (
        f"This answer depends on your {names}, which lets it down. A mistake is charged only once, "
        f"so it was marked with a correct {names} in place of yours."
    )
