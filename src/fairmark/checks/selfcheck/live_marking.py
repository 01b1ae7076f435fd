"""Marking answers against public keys inside the student's own kernel, with a time limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from ..examples.case import Trial
from ..examples.search import closely
from ..exercises.key import FunctionKey, PublicKey
from ..exercises.marker import COLUMN, FLAT, NUMBER, ROW, ExerciseMarker, Marked, StandIns, clash, other_forms
from ..exercises.verdict import Verdict
from ..observe.outcome import Stopped
from ..observe.recording import Capture
from ..observe.time_limit import time_limit
from ..remote.requests import Link, Message
from ..remote.responder import in_process
from ..remote.student import Student

SECONDS = 5.0  # for each call. Public examples are small, so this is far more than a right answer needs.
_SHAPES = {FLAT: (-1,), COLUMN: (-1, 1), ROW: (1, -1), NUMBER: ()}


def limited_link(names: dict[str, Any]) -> Link:
    """A link to the notebook's own names, on which a request that runs too long raises `Stopped`."""
    link = in_process(names)

    def limited(request: Message, answer: Callable[[Message], Message]) -> Message:
        # A call that looks closely only shows again what has been seen, so it is not waited for as long.
        seconds = SECONDS / 2 if "find_nan" in request else SECONDS
        with time_limit(seconds, names):
            return link(request, answer)

    return limited


class Hung(NamedTuple):
    """An attempt that did not finish."""

    code: list[Any]  # what the answer and the earlier ones that it uses were at the time
    attempt: Marked

    def is_of(self, code: list[Any]) -> bool:
        return all(old is new for old, new in zip(self.code, code, strict=True))


class LiveMarking:
    """The notebook as it is now, so each answer is marked at most once.

    `_marked` holds each answer's attempt. To learn whose fault a failure is, the answer is marked again with
    `_tidily` around each earlier function that it uses, and `_helped` holds that second attempt.

    `hung` outlives it, and remembers answers that did not finish: every later cell would wait for them again.
    """

    def __init__(self, keys: dict[str, PublicKey], names: dict[str, Any], hung: dict[str, Hung]) -> None:
        self._keys = keys
        self.names = names
        self._hung = hung
        self._marked: dict[str, Marked] = {}
        self._helped: dict[str, Marked] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self._marked:
            code = [self.names.get(answer) for answer in (name, *self._earlier(name))]
            hung = self._hung.get(name)
            if hung and hung.is_of(code):
                attempt = hung.attempt
            else:
                attempt = self._mark(name)
                if attempt.verdict.stopped:
                    self._hung[name] = Hung(code, attempt)
            self._marked[name] = attempt
        return self._marked[name].verdict

    def explained(self, name: str) -> Verdict:
        """The verdict with examples. As in the judge, a clash with an earlier answer is first set aside."""
        attempt = self._marked[name]
        own = attempt.verdict
        if self._may_clash(name) and not self.failing_helpers(name):
            helped = self._with_stand_ins(name)
            is_no_worse = helped.verdict.score >= own.score
            if self._cause(name) and is_no_worse and _faults(helped.verdict) != _faults(own):
                attempt = helped
        with self._attempts() as attempts:
            attempts.explain(self._keys[name].key, attempt)
        if attempt.verdict is not own:
            attempt.verdict.details.append(f"Besides that: {self._cause(name)}")
        return attempt.verdict

    def first_prints(self, name: str) -> str:
        """What a function that passes prints on its first example."""
        with self._attempts() as attempts, suppress(Stopped):
            trials = self.verdict(name).trials
            if trials:
                call = closely(attempts.fresh(), name)
                first = trials[0].case
                return call(first.args, first.kwargs).printed
        return ""

    def failing_helpers(self, name: str) -> list[str]:
        """The earlier answers that this one uses and that do not pass. Of a chain, the ones at its start."""
        failing = [used for used in self._earlier(name) if not self.verdict(used).is_right]
        if failing and self._is_function(name):
            called = self._with_stand_ins(name).student.stood_in
            not_called = set(filter(self._is_function, failing)).difference(called)
            failing = [used for used in failing if used not in not_called]
        elif not self.verdict(name).attempted:
            return []
        roots: list[str] = []
        for used in failing:
            roots += self.failing_helpers(used) or [used]
        return [root for root in dict.fromkeys(roots) if not self.clash(root)]

    def clash(self, name: str) -> str:
        """Why an answer fails with earlier ones that are right, if it passes once those are tidied."""
        if self._may_clash(name) and self._with_stand_ins(name).verdict.passed:
            return self._cause(name)
        return ""

    def _is_function(self, name: str) -> bool:
        return isinstance(self._keys[name].key, FunctionKey)

    def _may_clash(self, name: str) -> bool:
        own = self.verdict(name)
        return bool(own.trials and own.attempted and not own.stopped and list(self._earlier(name)))

    def _cause(self, name: str) -> str:
        helped = self._with_stand_ins(name)
        helpers = {used: self.verdict(used) for used in sorted(helped.student.stood_in)}
        if not helpers:
            return ""
        return clash(name, self.verdict(name), helped.verdict, helpers)

    def _with_stand_ins(self, name: str) -> Marked:
        if name not in self._helped:
            stand_ins = StandIns()
            for used in self._earlier(name):
                if self._is_function(used):
                    stand_ins.functions[used] = partial(_tidily, self.names.get(used), self.verdict(used))
            self._helped[name] = self._mark(name, stand_ins)
        return self._helped[name]

    def _mark(self, name: str, stand_ins: StandIns | None = None) -> Marked:
        with self._attempts() as attempts:
            return attempts.mark(self._keys[name].key, stand_ins)

    def _attempts(self) -> ExerciseMarker:
        return ExerciseMarker(lambda: Student(limited_link(self.names)))

    def _earlier(self, name: str) -> Iterator[str]:
        """The answers that this one uses, directly or not, each after those that it uses itself."""
        for used in self._keys[name].uses:
            if used in self._keys:
                yield from self._earlier(used)
                yield used


def _faults(verdict: Verdict) -> tuple[list[str], list[tuple[bool, str]]]:
    """Equal for two verdicts that name the same mistakes, and fail or raise on the same calls."""
    calls = [(bool(trial.fault), trial.outcome.raised) for trial in verdict.trials]
    return [mistake.id for mistake in verdict.mistakes], calls


def _tidily(helper: Any, verdict: Verdict, /, *args: Any, **kwargs: Any) -> Any:
    """The student's own helper, with its loops not counted and its results in the reference's form.

    This is as near as the self-check can come to the judge's stand-in, since a release has no reference.
    """
    if verdict.stopped:
        raise TimeoutError
    with redirect_stdout(cast(Any, Capture(0))):
        result = helper(*args, **kwargs)
    shapes = {position: _SHAPES[form.usual] for position, form in other_forms(verdict).items()}
    if not shapes:
        return result
    if None not in shapes:  # it gives several results
        parts = []
        for position, part in enumerate(result):
            parts.append(_reshaped(part, shapes[position]) if position in shapes else part)
        return tuple(parts)
    # A function such as `sigmoid` keeps the shape of its argument, whatever that is.
    if all(map(_keeps_shape, verdict.trials)) and args:
        return _reshaped(result, np.shape(args[0]))
    return _reshaped(result, shapes[None])


def _keeps_shape(trial: Trial) -> bool:
    case = trial.case
    return bool(case.args) and np.shape(case.args[0]) == np.shape(case.expected)


def _reshaped(value: Any, shape: tuple[int, ...]) -> Any:
    return np.asarray(value).reshape(shape)[()]  # `[()]` makes a number of an array with no dimensions
