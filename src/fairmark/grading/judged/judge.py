"""The judge: a process that has run the instructor's notebook, and in which no student's code ever runs.

It remembers the notebook's names as they were above each judged cell. Each student gets a throwaway copy of
it, which runs cells against their process from outside, and calls the solution's functions for examples.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from fairmark.checks.cells.key import SolutionCall
from fairmark.checks.cells.part import Part
from fairmark.checks.examples.case import MOST_STEPS
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.requests import Message
from fairmark.checks.remote.student import Student
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import NewSession, Place, follow
from fairmark.runner.session import Copy, Session

_MOST_REQUESTS = 5000  # in the solution's repeat. A longer one would cost more than the rest of grading
_CACHED_CHARACTERS = 32 * 2**20


@dataclass
class Outside:
    """What came of running a cell from outside."""

    parts: list[Message] = field(default_factory=list)  # a report for each that was begun
    report: Message = field(default_factory=dict)
    stopped: Stopped | None = None  # the student's code was
    fault: str = ""  # the judge itself failed, so nothing is known of the answer


def keep_names(session: Session, cell: JudgedCell) -> None:
    """Just above a judged cell, in a process that is to be a judge."""
    request = {"cell": cell.plan.name, "names": cell.names, "is_held_out": cell.plan.is_held_out}
    session.ask({"op": "keep", **request}, lasting=True)


class Judge:
    """One thread's. It runs the notebook when it is first needed, unless it is given a `session` that has."""

    def __init__(
        self,
        solution: Solution,
        new_session: NewSession,
        graders: str,
        seconds: float,
        session: Session | None = None,
    ) -> None:
        self._solution, self._new_session, self._session = solution, new_session, session
        self._graders, self._seconds = graders, seconds
        self._resources, self._in_use = ExitStack(), ExitStack()
        self._copy: Copy | None = None
        self._linked: tuple[str, Student] | None = None
        self._results: dict[str, Any] = {}  # of the solution's functions, by call
        self._is_faithful: dict[tuple[str, str], bool] = {}  # by cell and function
        self._room = _CACHED_CHARACTERS

    def release(self) -> None:
        """Throw away the copy that has met one student."""
        self._in_use.close()
        self._copy = self._linked = None

    def close(self) -> None:
        self.release()
        self._resources.close()

    def run(self, cell: JudgedCell, place: Place, *, learning: bool = False) -> Outside:
        """Run the cell against the student's names in `place`."""
        copy, link, outside = self._ready(), place.link(), Outside()
        requests = 0

        def relay(message: Message) -> Message:
            nonlocal requests
            requests += 1
            if learning and not cell.plan.is_held_out and requests > _MOST_REQUESTS:
                outside.stopped = Stopped("it makes too many calls.")
            try:
                if not outside.stopped:
                    return {"reply": link(message["request"], call_back)}
            except Stopped as stopped:
                outside.stopped = stopped
            return {"stopped": str(outside.stopped)}

        def call_back(call: Message) -> Message:
            return copy.call_back({"call": call}, relay)["answer"]

        try:
            run = copy.ask(self._request(cell, learning), on_call=relay)
        except (RecursionError, KeyError):
            self.release()
            outside.fault = "the test and the answer call each other too deeply"
        else:
            outside.report, outside.parts = run.report, run.report.get("parts", [])
            outside.fault = run.stopped or (run.raised and f"{run.raised}: {run.text}")
        with suppress(Stopped):
            link({"op": "finish"}, dict)
        if cell.shares_files:  # they must not be there for the next cell
            self.release()
        return outside

    def reference(self, cell: JudgedCell, name: str) -> Callable[..., Any]:
        """The solution's function. It raises if it does not give here what it gave in the test."""
        known = [call for call in cell.key.calls if call.name == name and call.tree][:3]
        which = cell.plan.name, name

        def function(*args: Any, **kwargs: Any) -> Any:
            if which not in self._is_faithful:
                self._is_faithful[which] = all(self._repeats(cell, call) for call in known)
            if not self._is_faithful[which]:
                raise LookupError
            return self._call(cell, name, args, kwargs)

        return function

    def _repeats(self, cell: JudgedCell, call: SolutionCall) -> bool:
        result = self._call(cell, call.name, call.case.args, call.case.kwargs)
        return not difference(result, call.case.expected, cell.key.tolerance)

    def _call(self, cell: JudgedCell, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        call = json.dumps([cell.plan.name, name, wire.encode([args, kwargs])])
        result = self._results.get(call)
        if result is None:
            outcome = self._solution_at(cell).call(name, args, kwargs, as_data=True, max_steps=MOST_STEPS)
            result = json.dumps([] if outcome.raised else [wire.encode(outcome.value)])
            self._room -= len(call) + len(result)
            if self._room > 0:
                self._results[call] = result
        (tree,) = json.loads(result)  # a ValueError says that the solution does not take this input
        return wire.decode(tree)

    def _solution_at(self, cell: JudgedCell) -> Student:
        if not (self._linked and self._linked[0] == cell.plan.name and not self._linked[1].stopped):
            copy = self._ready()
            copy.ask({"op": "restore", "cell": cell.plan.name})
            self._linked = cell.plan.name, Student(copy.link())
        return self._linked[1]

    def _ready(self) -> Copy:
        if self._linked:
            with suppress(Stopped):
                self._linked[1].finish()
            self._linked = None
        if not (self._copy and self._copy.alive):
            self.release()
            self._session = self._session or self._start()
            if written := sorted(set().union(*self._solution.written.values())):
                self._session.ask({"op": "drop_files", "names": written})
            self._copy = self._in_use.enter_context(self._session.copy(self._seconds))
        return self._copy

    def _start(self) -> Session:
        session, solution = self._resources.enter_context(self._new_session()), self._solution
        for step in solution.steps:
            if step.judged:
                keep_names(session, solution.cells[step.name])
            follow(session, step, solution)
        return session

    def _request(self, cell: JudgedCell, learning: bool) -> Message:
        plan = cell.plan
        parts = [_from_outside(part) for part in plan.graded_parts]
        if plan.is_held_out:
            parts[-1].is_learning = learning
            # The hidden part must be reached even if a public line cannot be repeated.
            parts[0].goes_on |= len(parts) > 1
        return {
            "op": "outside",
            "cell": plan.name,
            **vars(plan.outside),
            "parts": [vars(part) for part in parts],
            "graders": self._graders,
            "is_held_out": plan.is_held_out,
            "files": _files(cell, learning),
            "forbid": plan.text.options.forbid if plan.is_held_out else [],
            "may_use_forbidden": parts[0].may_use_forbidden,
            "allowed_mixed": None if learning else cell.mixed,
            "allowed_code": None if learning else sorted(self._solution.generated),
        }


def _files(cell: JudgedCell, learning: bool) -> Message | None:
    shared = {"names": cell.files, "sends": cell.sends_files, "is_learning": learning}
    return {**shared, "takes_new": not cell.plan.is_held_out} if cell.shares_files else None


def _from_outside(part: Part) -> Part:
    """There, names are laid out beforehand, and the answer's draws cannot reach the test's generators."""
    return replace(part, answers=[], borrowed=[], setup=[], own=[], forbid=[], drawing_turns=None)
