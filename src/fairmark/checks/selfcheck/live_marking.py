"""Marking answers against public keys inside the student's own kernel, with a time limit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from functools import partial
from typing import Any, cast

import numpy as np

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
        with time_limit(SECONDS / 2 if "find_nan" in request else SECONDS, names):
            return link(request, answer)

    return limited


class LiveMarking:
    """The notebook as it is now, so each answer is marked at most once.

    `hung` outlives it, and remembers answers that did not finish: every later cell would wait for them again.
    """

    def __init__(self, keys: dict[str, PublicKey], names: dict[str, Any], hung: dict[str, Any]) -> None:
        self._keys, self.names, self._hung = keys, names, hung
        self._marked: dict[str, Marked] = {}
        self._helped: dict[str, Marked] = {}

    def verdict(self, name: str) -> Verdict:
        if name not in self._marked:
            code = [self.names.get(each) for each in (name, *self._earlier(name))]
            earlier_code, attempt = self._hung.get(name, ([], None))
            if not attempt or any(old is not new for old, new in zip(earlier_code, code, strict=True)):
                attempt = self._mark(name)
                if attempt.verdict.stopped:
                    self._hung[name] = code, attempt
            self._marked[name] = attempt
        return self._marked[name].verdict

    def explained(self, name: str) -> Verdict:
        """The verdict with examples. As in the judge, a clash with an earlier answer is first set aside."""
        attempt, own = self._marked[name], self.verdict(name)
        if self._may_clash(name) and not self.failing_helpers(name):
            helped = self._with_stand_ins(name)
            if (
                self._cause(name)
                and helped.verdict.score >= own.score
                and _faults(helped.verdict) != _faults(own)
            ):
                attempt = helped
        with self._attempts() as attempts:
            attempts.explain(self._keys[name].key, attempt)
        if attempt.verdict is not own:
            attempt.verdict.details.append(f"Besides that: {self._cause(name)}")
        return attempt.verdict

    def first_prints(self, name: str) -> str:
        """What a function that passes prints on its first example."""
        with self._attempts() as attempts, suppress(Stopped):
            for trial in self.verdict(name).trials[:1]:
                return closely(attempts.fresh(), name)(trial.case.args, trial.case.kwargs).printed
        return ""

    def failing_helpers(self, name: str) -> list[str]:
        """The earlier answers that this one uses and that do not pass. Of a chain, the ones at its start."""
        failing = [used for used in self._earlier(name) if not self.verdict(used).passed]
        if failing and isinstance(self._keys[name].key, FunctionKey):
            called = self._with_stand_ins(name).student.stood_in
            failing = [u for u in failing if u in called or not isinstance(self._keys[u].key, FunctionKey)]
        elif not self.verdict(name).attempted:
            return []
        roots = [root for used in failing for root in self.failing_helpers(used) or [used]]
        return [root for root in dict.fromkeys(roots) if not self.clash(root)]

    def clash(self, name: str) -> str:
        """Why an answer fails with earlier ones that are right, if it passes once those are tidied."""
        return (
            self._cause(name) if self._may_clash(name) and self._with_stand_ins(name).verdict.passed else ""
        )

    def _may_clash(self, name: str) -> bool:
        own = self.verdict(name)
        return bool(own.trials and own.attempted and not own.stopped and list(self._earlier(name)))

    def _cause(self, name: str) -> str:
        helped = self._with_stand_ins(name)
        helpers = {used: self.verdict(used) for used in sorted(helped.student.stood_in)}
        return clash(name, self.verdict(name), helped.verdict, helpers) if helpers else ""

    def _with_stand_ins(self, name: str) -> Marked:
        if name not in self._helped:
            functions = [
                used for used in self._earlier(name) if isinstance(self._keys[used].key, FunctionKey)
            ]
            stand_ins = {
                used: partial(_tidily, self.names.get(used), self.verdict(used)) for used in functions
            }
            self._helped[name] = self._mark(name, StandIns(dict(stand_ins)))
        return self._helped[name]

    def _mark(self, name: str, stand_ins: StandIns | None = None) -> Marked:
        with self._attempts() as attempts:
            return attempts.mark(self._keys[name].key, stand_ins)

    def _attempts(self) -> ExerciseMarker:
        return ExerciseMarker(lambda: Student(limited_link(self.names)))

    def _earlier(self, name: str) -> Iterator[str]:
        for used in self._keys[name].uses:
            if used in self._keys:
                yield from self._earlier(used)
                yield used


def _faults(verdict: Verdict) -> tuple[list[str], list[tuple[bool, str]]]:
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
    forms = {position: _SHAPES[usual] for position, (_, usual) in other_forms(verdict).items()}
    if forms and None not in forms:
        return tuple(_reshaped(part, forms[i]) if i in forms else part for i, part in enumerate(result))
    if not forms:
        return result
    # A function such as `sigmoid` keeps the shape of its argument, whatever that is.
    keeps_shape = all(
        t.case.args and np.shape(t.case.args[0]) == np.shape(t.case.expected) for t in verdict.trials
    )
    return _reshaped(result, np.shape(args[0]) if keeps_shape and args else forms[None])


def _reshaped(value: Any, shape: tuple[int, ...]) -> Any:
    return np.asarray(value).reshape(shape)[()]
