"""Showing where a function goes wrong: a small failing input that is not scored, the line, and the kind.

The search may use scored inputs, but a function can remember those and repeat them in a result or an error.
So what a student is shown comes from one more call, in a fresh copy of their process.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from ..observe.outcome import Outcome, Stopped
from ..remote.requests import Link
from ..remote.student import Student
from ..results import Where
from ..values.compare import difference, has_nan
from ..values.show import show_call
from ..values.tolerance import Tolerance
from .allowed import Allowed
from .case import MOST_STEPS, STOPPED, Case, Trial, judged
from .patterns import kind_of_input, kind_of_results, reshapings
from .variations import answered, renamed, smaller, varied
from .wording import in_general, right_result, why_wrong

Run = Callable[[tuple[Any, ...], dict[str, Any]], Outcome]

_COST_OF_A_HANG = 6  # in calls, as such a call uses all of its steps
_SHORT = 100  # characters in a call that is not worth shrinking
_TYPEABLE = 60  # plain values; an input made from a scored one is not shown if it has more
_TELLTALE = 6  # a part with more plain values than this gives a scored input away by itself


@dataclass
class Subject:
    """The function to explain. `fresh` gives it in a new copy of the student's process, and ends the last."""

    name: str
    fresh: Callable[[], Run]
    reference: Callable[..., Any] | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    parameters: Sequence[str] = ()  # the arguments' names, for sentences
    run: Run | None = None  # the function in a copy that is already open, which saves making one
    trials_are_exact: bool = True  # False if the student's calls may have had other arguments than these


@dataclass
class Explanation:
    lines: list[str] = field(default_factory=list)
    example: str = ""
    case: Case | None = None
    where: Where | None = None
    printed: str = ""  # by the example's call
    summary: str = ""  # in place of an example: how it fails on a hidden input

    @property
    def all_lines(self) -> list[str]:
        return [self.summary, *self.lines] if self.summary else self.lines


@dataclass
class Observed(Outcome):
    printed: str = ""


def calls_to(name: str, connect: Callable[[], Link]) -> Callable[[], Run]:
    """`Subject.fresh` for a function in a student's notebook."""
    return lambda: closely(Student(connect()), name)


def closely(student: Student, name: str, *, find_nan: bool = True) -> Callable[..., Observed]:
    """Calls that cannot loop for ever, and that notice prints and the line that makes a NaN."""

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Observed:
        prints: list[str] = []
        earlier, student.on_print = student.on_print, prints.append
        try:
            outcome = student.call(name, args, kwargs, as_data=True, max_steps=MOST_STEPS, find_nan=find_nan)
        except Stopped as stopped:
            vars(stopped)["printed"] = "".join(prints)
            raise
        finally:
            student.on_print = earlier
        if outcome.raised == STOPPED:
            outcome.text = ""
        return Observed(**vars(outcome), printed="".join(prints))

    return run


def outcome_when(stopped: Stopped) -> Observed:
    """A call that ran out of time or memory, as the outcome of a trial."""
    printed = vars(stopped).get("printed", "")
    return Observed(raised=STOPPED, text=str(stopped), where=stopped.where, printed=printed)


def explain_failure(
    subject: Subject,
    trials: Sequence[Trial],
    *,
    unscored: Sequence[Case] = (),
    untried: Sequence[Case] = (),
    most_calls: int = 40,
    allowed: Allowed | None = None,
) -> Explanation:
    """Explain the failures among `trials`.

    Their inputs, and those of `untried`, stay secret unless they are also in `unscored`, which holds the
    cases that may be shown. All of them teach the search what inputs the exercise allows.
    """
    return Search(subject, trials, unscored, untried, most_calls, allowed).explain()


class Search:
    """One student's failures in one function. `explain` may be called once for each fault."""

    def __init__(
        self,
        subject: Subject,
        trials: Sequence[Trial],
        unscored: Sequence[Case] = (),
        untried: Sequence[Case] = (),
        most_calls: int = 40,
        allowed: Allowed | None = None,
    ) -> None:
        self._subject, self._unscored, self._most_calls = subject, list(unscored), most_calls
        self._run, self._calls_left, self._lost_a_copy = subject.run, 0, False
        cases = {id(case): case for case in [*(trial.case for trial in trials), *untried, *unscored]}
        self._allowed = allowed or Allowed([case for case in cases.values() if not case.raises])
        public = set(map(id, unscored))
        self._others = [case for number, case in cases.items() if number not in public]
        self._drawn = {id(trial.case): trial for trial in trials}  # on the author's inputs
        self._derived: dict[Any, Trial | None] = {}  # on inputs made here, by identity
        self._may_hang = any(trial.outcome.raised == STOPPED for trial in trials)

    def learn(self, trials: Sequence[Trial]) -> None:
        """Take in calls that were made already on unscored cases."""
        self._drawn.update((id(trial.case), trial) for trial in trials)

    def explain(
        self,
        shows: Callable[[Trial], bool] = lambda _: True,
        *,
        kind: bool = True,
        foreseen: Callable[[Trial], bool] = lambda _: False,
    ) -> Explanation:
        """`shows` picks the failures of one fault. `kind` adds what kind of wrong they are.

        A failure is `foreseen` if the instructor's own code gives its very words. It can then hold no secret,
        which saves trying it again in a fresh copy.
        """
        self._calls_left = self._most_calls
        failures = [trial for trial in self._drawn.values() if trial.fault and shows(trial)]
        if not failures:
            return Explanation()
        found = self._examples(failures, shows)
        # Again, with the unscored cases that the search has now tried.
        failures = [t for t in self._drawn.values() if t.fault and shows(t)]
        remarks = self._kinds(failures, found[0] if found else failures[0]) if kind else []
        for trial in found[:1] if found and foreseen(found[0]) else self._confirmed(found):
            if shows(trial):
                return self._shown(trial, remarks)
        summary = in_general(self._subject.name, failures[0])
        return Explanation(remarks, where=failures[0].outcome.where, summary=summary)

    def _examples(self, failures: list[Trial], shows: Callable[[Trial], bool]) -> list[Trial]:
        """Failures that may be shown, the best first."""
        drawn = self._first_unscored(shows)
        if drawn and len(self._call_text(drawn.case)) <= _SHORT and _is_typeable(self._call_text(drawn.case)):
            return [drawn]
        starts = sorted((t for t in failures if not t.case.raises), key=lambda t: self._count(t.case))
        for start in ([drawn] if drawn and not drawn.case.raises else starts)[:3]:
            if found := self._derive(start, shows):
                return [*found[:3], *filter(None, [drawn])]
        return [drawn] if drawn else []

    def _first_unscored(self, shows: Callable[[Trial], bool]) -> Trial | None:
        # Some calls are kept back for shrinking.
        reserve = self._most_calls // 2 if self._subject.reference else 0
        for case in self._unscored:
            if id(case) not in self._drawn and self._calls_left > reserve and (trial := self._try(case)):
                self._drawn[id(case)] = trial
            if (trial := self._drawn.get(id(case))) and trial.fault and shows(trial):
                return trial
        return None

    def _derive(self, start: Trial, shows: Callable[[Trial], bool]) -> list[Trial]:
        def first_failure(cases: Iterable[Case], reserve: int = 0) -> Trial | None:
            for case in islice(cases, 10 * self._most_calls):
                if self._calls_left <= reserve:
                    break
                trial = self._try_new(case, start)
                if trial and trial.fault and trial.outcome.raised == start.outcome.raised and shows(trial):
                    return trial
            return None

        if not (self._subject.reference or (start.outcome.raised and self._others)):
            return []
        steps = [start]
        while step := first_failure(smaller(steps[-1].case, self._allowed), reserve=self._most_calls // 5):
            steps.append(step)
        least = steps[-1].case
        if self._count(least) > _TYPEABLE:
            return []
        if step := first_failure(filter(self._may_show, renamed(least, self._allowed))):
            steps.append(step)
        if not any(self._may_show(step.case) for step in steps[1:]):
            rng = random.Random(0)
            others = (varied(least, self._allowed, rng) for _ in range(self._most_calls))
            steps += filter(None, [first_failure(filter(self._may_show, others))])
        return [step for step in reversed(steps[1:]) if self._may_show(step.case)]

    def _try_new(self, case: Case, origin: Trial) -> Trial | None:
        if not self._allowed(case):
            return None
        # Large inputs are slow to send and to compare, so they use up the calls sooner.
        self._calls_left -= self._count(case) // 2000
        name = self._allowed.identity(case)
        if name not in self._derived:
            reference = self._subject.reference
            trial = self._try(case) if not reference or answered(case, reference, self._allowed) else None
            # With no reference, all that can be known is that the same line fails in the same way.
            if trial and not reference and trial.outcome.where != origin.outcome.where:
                trial = None
            self._derived[name] = trial if trial and (reference or trial.outcome.raised) else None
        return self._derived[name]

    def _try(self, case: Case) -> Trial | None:
        self._calls_left -= 1
        try:
            self._run = self._run or self._subject.fresh()
            outcome = self._run(case.args, case.kwargs)
        except Stopped as stopped:
            # It took a whole time limit or its process, so the search cannot afford another such call.
            self._run, self._calls_left, self._lost_a_copy = None, 0, True
            outcome = outcome_when(stopped)
        if outcome.raised == STOPPED:
            self._calls_left -= _COST_OF_A_HANG
            if not self._may_hang:  # it may only be slow
                return None
        return judged(case, outcome, self._subject.tolerance)

    def _confirmed(self, found: list[Trial]) -> Iterator[Trial]:
        """The failures again, from a copy that has seen no secret."""
        if found and found[0].outcome.raised == STOPPED and self._lost_a_copy:
            yield found[0]  # our own words, with nothing of the student's in them
        self._run = None if found else self._run
        for earlier in found:
            if (trial := self._try(earlier.case)) and not trial.fault:
                trial = self._try(earlier.case)
                if trial:
                    trial.on_second_call = True
            if trial and trial.fault:
                yield trial
        if not self._others and self._subject.trials_are_exact:
            yield from found

    def _kinds(self, failures: list[Trial], example: Trial) -> list[str]:
        subject = self._subject
        derived = [trial for trial in self._derived.values() if trial]
        wrong = [t for t in [example, *failures] if not t.outcome.raised and not t.case.raises]
        sample = [t for t in wrong if self._count(t.case) <= 10_000][:12] or wrong[:1]
        pairs = [(t.outcome.value, t.case.expected) for t in sample]
        result = "" if example.outcome.raised else kind_of_results(pairs, subject.tolerance)
        when = kind_of_input(list(self._drawn.values()), derived, self._allowed, subject.parameters)
        return list(filter(None, [result or self._reshaped(failures, example), when]))

    def _reshaped(self, failures: list[Trial], example: Trial) -> str:
        """Whether the answer is right once its arrays are laid out another way."""
        if example.outcome.raised == STOPPED or example.case.raises:
            return ""
        alike = [t.case for t in failures if t.outcome.raised == example.outcome.raised and not t.case.raises]
        # The larger of the small ones, since a tiny input can be right by luck.
        checks = sorted((case for case in alike if self._count(case) <= 1000), key=self._count)[-2:]

        def right(case: Case, transposed: bool) -> bool:
            if not (trial := self._try(case)) or trial.outcome.raised:
                return False
            turned = getattr(trial.outcome.value, "T", None) if transposed else None
            return not trial.fault or (
                turned is not None and not difference(turned, case.expected, self._subject.tolerance)
            )

        for reshaping in islice(reshapings(example.case, self._subject.parameters), 8):
            cases = map(reshaping.apply, [example.case, *checks])
            if all(right(case, reshaping.transposes) for case in cases):
                return reshaping.sentence
        return ""

    def _shown(self, trial: Trial, remarks: list[str]) -> Explanation:
        case, outcome = trial.case, trial.outcome
        example = self._call_text(case)
        lines = [f"It goes wrong on `{example}`.", why_wrong(trial)]
        is_public = any(case is public for public in self._unscored)
        if (self._subject.reference or is_public) and (right := right_result(trial)):
            lines.append(right)

        printed = getattr(outcome, "printed", "")
        if printed and outcome.value is None and not outcome.raised:
            remarks = [
                "It prints, but printing is not returning: only `return` hands a result to the caller."
            ]
        if not trial.on_second_call:
            lines += remarks
        # The line that made a NaN is no fault where the right result has one too.
        is_due_nan = not outcome.raised and has_nan(case.expected)
        return Explanation(lines, example, case, None if is_due_nan else outcome.where, printed)

    def _may_show(self, case: Case) -> bool:
        if self._count(case) > _TYPEABLE:
            return False
        name = self._allowed.identity(case)
        secrets, telltales = self._secrets
        return name not in secrets and telltales.isdisjoint(_large_parts(name))

    @cached_property
    def _secrets(self) -> tuple[set[Any], set[Any]]:
        """The scored inputs that are small enough to be shown by accident, and their larger parts."""
        allowed = self._allowed
        public = {allowed.identity(case) for case in self._unscored if self._count(case) <= _TYPEABLE}
        secrets = {allowed.identity(case) for case in self._others if self._count(case) <= 20 * _TYPEABLE}
        secrets -= public
        large = {part for name in secrets for part in _large_parts(name)}
        return secrets, large - {part for name in public for part in _large_parts(name)}

    def _count(self, case: Case) -> int:
        return self._allowed.survey(case).count

    def _call_text(self, case: Case) -> str:
        return show_call(self._subject.name, case.args, case.kwargs)


def _large_parts(name: Any) -> Iterator[Any]:
    """Of an input's identity: each argument, record or text in it that would give it away."""
    for part in name if isinstance(name, tuple | frozenset) else ():
        if _leaves(part) > _TELLTALE:
            yield part
            yield from _large_parts(part)


def _leaves(name: Any) -> int:
    if isinstance(name, tuple | frozenset):
        return sum(map(_leaves, name))
    return max(1, len(name) // 2) if isinstance(name, str) else 1


def _is_typeable(call: str) -> bool:
    return not any(mark in call for mark in ("<", "...", "…"))
