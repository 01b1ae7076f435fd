"""Showing where a function goes wrong: a small failing input that is not scored, the line, and the kind.

The search may use scored inputs, but a function can remember those and repeat them in a result or an error.
So what a student is shown comes from one more call, in a fresh copy of their process.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..observe.outcome import Outcome, Stopped
from ..observe.sequences import MARK
from ..remote.requests import Link
from ..remote.student import Student
from ..results import Where
from ..values.compare import has_nan
from ..values.tolerance import Tolerance
from .allowed import Allowed
from .case import MOST_STEPS, STOPPED, Case, Trial, judged
from .pasting import call_text, can_be_pasted
from .patterns import kind_of_input, kind_of_results
from .secrecy import TYPEABLE, Secrecy
from .variations import answered, renamed, smaller, varied
from .wording import in_general, right_result, why_wrong

Run = Callable[[tuple[Any, ...], dict[str, Any]], Outcome]

Picks = Callable[[Trial], bool]

_COST_OF_A_HANG = 6  # in calls, as such a call uses all of its steps
# Large inputs are slow to send and to compare, so this many plain values cost as much as another call.
_VALUES_PER_CALL = 2000
_SHORT = 100  # characters in a call that is not worth shrinking
_MOST_STARTS = 3  # failures to try shrinking
_MOST_DERIVED = 3  # inputs made here that are put forward as the example
_MOST_SAMPLED = 12  # wrong results in which to look for a pattern
_LARGEST_SAMPLED = 10_000  # plain values in the input of such a result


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
        earlier = student.on_print
        student.on_print = prints.append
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
    """One student's failures in one function. `explain` may be called once for each fault.

    It looks first for a failure among the `_unscored` cases. If there is none, or its call is too long to
    type, it shrinks a failing input for as long as that still fails, and then alters it until `_secrecy` lets
    it be shown. `_drawn` holds the trials on the author's inputs, and `_derived` those on inputs made here.
    Each call spends from `_calls_left`, and is made through `_run`, which is None when a fresh copy is due.
    """

    def __init__(
        self,
        subject: Subject,
        trials: Sequence[Trial],
        unscored: Sequence[Case] = (),
        untried: Sequence[Case] = (),
        most_calls: int = 40,
        allowed: Allowed | None = None,
    ) -> None:
        self._subject = subject
        self._unscored = list(unscored)
        self._most_calls = most_calls
        self._calls_left = 0
        self._run = subject.run
        self._lost_a_copy = False

        tried = [trial.case for trial in trials]
        cases = {id(case): case for case in [*tried, *untried, *unscored]}
        if not allowed:
            allowed = Allowed([case for case in cases.values() if not case.raises])
        self._allowed = allowed
        public = set(map(id, unscored))
        self._secret = [case for case in cases.values() if id(case) not in public]
        self._secrecy = Secrecy(allowed, self._secret, self._unscored)

        self._drawn = {id(trial.case): trial for trial in trials}
        self._derived: dict[Any, Trial | None] = {}  # by `Allowed.identity`
        self._may_hang = any(trial.outcome.raised == STOPPED for trial in trials)

    def learn(self, trials: Sequence[Trial]) -> None:
        """Take in calls that were made already on unscored cases."""
        self._drawn.update((id(trial.case), trial) for trial in trials)

    def explain(
        self,
        shows: Picks = lambda _: True,
        *,
        kind: bool = True,
        foreseen: Picks = lambda _: False,
    ) -> Explanation:
        """`shows` picks the failures of one fault. `kind` adds what kind of wrong they are.

        A failure is `foreseen` if the instructor's own code gives its very words. It can then hold no secret,
        which saves trying it again in a fresh copy.
        """
        self._calls_left = self._most_calls
        failures = self._failures(shows)
        if not failures:
            return Explanation()
        examples = self._examples(failures, shows)
        failures = self._failures(shows)  # again, with the unscored cases that the search has now tried
        best = examples[0] if examples else failures[0]
        remarks = self._kinds(failures, best) if kind else []

        is_foreseen = bool(examples) and foreseen(best)
        safe = [best] if is_foreseen else self._confirmed(examples)
        for trial in safe:
            if shows(trial):
                return self._shown(trial, remarks)
        summary = in_general(self._subject.name.removesuffix(MARK), failures[0])
        return Explanation(remarks, where=failures[0].outcome.where, summary=summary)

    def _failures(self, shows: Picks) -> list[Trial]:
        return [trial for trial in self._drawn.values() if trial.fault and shows(trial)]

    def _examples(self, failures: list[Trial], shows: Picks) -> list[Trial]:
        """Failures that may be shown, the best first."""
        unscored = self._first_unscored(shows)
        if unscored and _is_easy_to_type(self._call_text(unscored.case)):
            return [unscored]
        fallback = [unscored] if unscored else []
        starts = [trial for trial in failures if not trial.case.raises]
        starts.sort(key=lambda trial: self._count(trial.case))
        if unscored and not unscored.case.raises:
            starts = [unscored]
        for start in starts[:_MOST_STARTS]:
            if derived := self._derive(start, shows):
                return derived[:_MOST_DERIVED] + fallback
        return fallback

    def _first_unscored(self, shows: Picks) -> Trial | None:
        # Some calls are kept back for shrinking.
        reserve = self._most_calls // 2 if self._subject.reference else 0
        for case in self._unscored:
            trial = self._drawn.get(id(case))
            if not trial and self._calls_left > reserve:
                trial = self._try(case)
            if not trial:
                continue
            self._drawn[id(case)] = trial
            if trial.fault and shows(trial):
                return trial
        return None

    def _derive(self, start: Trial, shows: Picks) -> list[Trial]:
        """Inputs made from this failure that fail like it and may be shown, the last made first."""
        may_show = self._secrecy.may_show

        def first_failure(cases: Iterable[Case], reserve: int = 0) -> Trial | None:
            for case in islice(cases, 10 * self._most_calls):
                if self._calls_left <= reserve:
                    break
                trial = self._try_new(case, start)
                if trial and trial.fault and trial.outcome.raised == start.outcome.raised and shows(trial):
                    return trial
            return None

        hides_an_error = start.outcome.raised and self._secret
        if not self._subject.reference and not hides_an_error:
            return []
        steps = []
        least = start.case
        while step := first_failure(smaller(least, self._allowed), reserve=self._most_calls // 5):
            steps.append(step)
            least = step.case
        if self._count(least) > TYPEABLE:
            return []
        if step := first_failure(filter(may_show, renamed(least, self._allowed))):
            steps.append(step)
        if not any(may_show(step.case) for step in steps):
            rng = random.Random(0)
            others = (varied(least, self._allowed, rng) for _ in range(self._most_calls))
            if step := first_failure(filter(may_show, others)):
                steps.append(step)
        return [step for step in reversed(steps) if may_show(step.case)]

    def _try_new(self, case: Case, origin: Trial) -> Trial | None:
        """Try an input made from `origin`, once only. None if it is not allowed, or cannot be judged."""
        if not self._allowed(case):
            return None
        self._calls_left -= self._count(case) // _VALUES_PER_CALL
        identity = self._allowed.identity(case)
        if identity not in self._derived:
            self._derived[identity] = self._judge_new(case, origin)
        return self._derived[identity]

    def _judge_new(self, case: Case, origin: Trial) -> Trial | None:
        if reference := self._subject.reference:
            return self._try(case) if answered(case, reference, self._allowed) else None
        # With no reference, all that can be known is that the same line fails in the same way.
        trial = self._try(case)
        if trial and trial.outcome.raised and trial.outcome.where == origin.outcome.where:
            return trial
        return None

    def _try(self, case: Case) -> Trial | None:
        self._calls_left -= 1
        try:
            self._run = self._run or self._subject.fresh()
            outcome = self._run(case.args, case.kwargs)
        except Stopped as stopped:
            # It took a whole time limit or its process, so the search cannot afford another such call.
            self._run = None
            self._calls_left = 0
            self._lost_a_copy = True
            outcome = outcome_when(stopped)
        if outcome.raised == STOPPED:
            self._calls_left -= _COST_OF_A_HANG
            if not self._may_hang:  # it may only be slow
                return None
        return judged(case, outcome, self._subject.tolerance)

    def _confirmed(self, examples: list[Trial]) -> Iterator[Trial]:
        """The failures again, from a copy that has seen no secret."""
        if not examples:
            return
        if examples[0].outcome.raised == STOPPED and self._lost_a_copy:
            yield examples[0]  # our own words, with nothing of the student's in them
        self._run = None
        for example in examples:
            trial = self._try(example.case)
            if trial and not trial.fault:
                trial = self._try(example.case)
                if trial:
                    trial.on_second_call = True
            if trial and trial.fault:
                yield trial
        if not self._secret and self._subject.trials_are_exact:
            yield from examples

    def _kinds(self, failures: list[Trial], example: Trial) -> list[str]:
        """At most two sentences: how the results are wrong, and on which inputs."""
        derived = [trial for trial in self._derived.values() if trial]
        how = self._kind_of_results(failures, example)
        if self._subject.name.endswith(MARK):  # its arguments are a list of calls, which no student passed
            return [how] if how else []
        when = kind_of_input(list(self._drawn.values()), derived, self._allowed, self._subject.parameters)
        return [sentence for sentence in (how, when) if sentence]

    def _kind_of_results(self, failures: list[Trial], example: Trial) -> str:
        if example.outcome.raised:
            return ""
        wrong = [trial for trial in [example, *failures] if _has_both_results(trial)]
        small = [trial for trial in wrong if self._count(trial.case) <= _LARGEST_SAMPLED]
        sample = small[:_MOST_SAMPLED] or wrong[:1]
        pairs = [(trial.outcome.value, trial.case.expected) for trial in sample]
        return kind_of_results(pairs, self._subject.tolerance)

    def _shown(self, trial: Trial, remarks: list[str]) -> Explanation:
        case, outcome = trial.case, trial.outcome
        call = self._call_text(case)
        example = call if can_be_pasted(call) else ""
        opening = (
            f"It goes wrong on `{call}`." if example else "It goes wrong on an input too large to print."
        )
        lines = [opening, why_wrong(trial)]
        is_public = any(case is public for public in self._unscored)
        may_show_result = self._subject.reference or is_public
        right = right_result(trial) if may_show_result else ""
        if right:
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
        where = None if is_due_nan else outcome.where
        return Explanation(lines, example, case, where, printed)

    def _count(self, case: Case) -> int:
        return self._allowed.survey(case).count

    def _call_text(self, case: Case) -> str:
        return call_text(self._subject.name, case)


def _has_both_results(trial: Trial) -> bool:
    return not trial.outcome.raised and not trial.case.raises


def _is_easy_to_type(call: str) -> bool:
    return len(call) <= _SHORT and can_be_pasted(call)
