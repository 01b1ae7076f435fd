"""The judge: a process that has run the instructor's notebook, and in which no student's code ever runs.

It remembers the notebook's names as they were above each judged cell. Each student gets a throwaway copy of
it, which runs cells against their process from outside, and calls the solution's functions for examples.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fairmark.checks.cells.key import SolutionCall
from fairmark.checks.cells.part import Part
from fairmark.checks.examples.case import MOST_STEPS
from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.remote.requests import Link, Message
from fairmark.checks.remote.student import Student
from fairmark.checks.values import wire
from fairmark.checks.values.compare import difference
from fairmark.grading.judged.solution import JudgedCell, Solution
from fairmark.grading.judged.stage import NewSession, Place, follow
from fairmark.runner.session import Copy, Session

_MOST_REQUESTS = 5000  # in the solution's repeat. A longer one would cost more than the rest of grading
_CACHED_CHARACTERS = 32 * 2**20
_CALLS_CHECKED = 3  # of a function's calls in the test, before it is trusted for examples


@dataclass
class Outside:
    """What came of running a cell from outside."""

    parts: list[Message] = field(default_factory=list)  # a report for each that was begun
    report: Message = field(default_factory=dict)
    stopped: Stopped | None = None  # the student's code was
    fault: str = ""  # the judge itself failed, so nothing is known of the answer


class _Linked(NamedTuple):
    """A link to the solution's names as they were above one cell."""

    cell: str
    solution: Student


class _Relay:
    """Carries the judge's requests to the student's process, and that process's calls back to the judge."""

    def __init__(self, judge: Copy, student: Link, most_requests: int | None) -> None:
        self._judge = judge
        self._student = student
        self._most_requests = most_requests
        self._requests = 0
        self.stopped: Stopped | None = None  # once it is set, no more is sent

    def to_student(self, message: Message) -> Message:
        self._requests += 1
        if self._most_requests is not None and self._requests > self._most_requests:
            self.stopped = Stopped("it makes too many calls.")
        if not self.stopped:
            try:
                return {"reply": self._student(message["request"], self._to_judge)}
            except Stopped as stopped:
                self.stopped = stopped
        return {"stopped": str(self.stopped)}

    def _to_judge(self, call: Message) -> Message:
        return self._judge.call_back({"call": call}, self.to_student)["answer"]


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
        self._solution = solution
        self._new_session = new_session
        self._session = session
        self._graders = graders
        self._seconds = seconds
        self._resources = ExitStack()  # for the session
        self._in_use = ExitStack()  # for the copy
        self._copy: Copy | None = None
        self._linked: _Linked | None = None
        self._results: dict[str, Any] = {}  # of the solution's functions, by call
        self._is_faithful: dict[tuple[str, str], bool] = {}  # by cell and function
        self._room = _CACHED_CHARACTERS

    def release(self) -> None:
        """Throw away the copy that has met one student."""
        self._in_use.close()
        self._copy = None
        self._linked = None

    def close(self) -> None:
        self.release()
        self._resources.close()

    def run(self, cell: JudgedCell, place: Place, *, learning: bool = False) -> Outside:
        """Run the cell against the student's names in `place`."""
        copy = self._ready()
        link = place.link()
        is_limited = learning and not cell.plan.is_held_out
        relay = _Relay(copy, link, _MOST_REQUESTS if is_limited else None)
        outside = Outside()
        try:
            run = copy.ask(self._request(cell, learning), on_call=relay.to_student)
        except (RecursionError, KeyError):
            self.release()
            outside.fault = "the test and the answer call each other too deeply"
        else:
            outside.report = run.report
            outside.parts = run.report.get("parts", [])
            if run.stopped:
                outside.fault = run.stopped
            elif run.raised:
                outside.fault = f"{run.raised}: {run.text}"
        outside.stopped = relay.stopped
        with suppress(Stopped):
            link({"op": "finish"}, dict)
        if cell.shares_files:  # they must not be there for the next cell
            self.release()
        return outside

    def reference(self, cell: JudgedCell, name: str) -> Callable[..., Any]:
        """The solution's function. It raises if it does not give here what it gave in the test."""
        examples = [call for call in (*cell.key.calls, *cell.key.sequences) if call.tree]
        known = [call for call in examples if call.name == name][:_CALLS_CHECKED]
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
        """A result is kept as JSON: a list of the one value, or an empty list if the call raised."""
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
        linked = self._linked
        if linked and linked.cell == cell.plan.name and not linked.solution.stopped:
            return linked.solution
        copy = self._ready()
        copy.ask({"op": "restore", "cell": cell.plan.name})
        self._linked = _Linked(cell.plan.name, Student(copy.link()))
        return self._linked.solution

    def _ready(self) -> Copy:
        """A live copy of the judge, with no link open."""
        if self._linked:
            with suppress(Stopped):
                self._linked.solution.finish()
            self._linked = None
        if self._copy and self._copy.alive:
            return self._copy
        self.release()
        if self._session is None:
            self._session = self._start()
        written = {name for names in self._solution.written.values() for name in names}
        if written:
            self._session.ask({"op": "drop_files", "names": sorted(written)})
        self._copy = self._in_use.enter_context(self._session.copy(self._seconds))
        return self._copy

    def _start(self) -> Session:
        session = self._resources.enter_context(self._new_session())
        solution = self._solution
        for step in solution.steps:
            if step.judged:
                keep_names(session, solution.cells[step.name])
            follow(session, step, solution)
        return session

    def _request(self, cell: JudgedCell, learning: bool) -> Message:
        plan = cell.plan
        parts = [_from_outside(part) for part in plan.graded_parts]
        forbid = []
        if plan.is_held_out:
            forbid = plan.text.options.forbid
            parts[-1].is_learning = learning
            # The hidden part must be reached even if a public line cannot be repeated.
            if len(parts) > 1:
                parts[0].goes_on = True
        allowed_mixed = None if learning else cell.mixed
        allowed_code = None if learning else sorted(self._solution.generated)
        return {
            "op": "outside",
            "cell": plan.name,
            **vars(plan.outside),
            "parts": [vars(part) for part in parts],
            "graders": self._graders,
            "is_held_out": plan.is_held_out,
            "files": _files(cell, learning),
            "forbid": forbid,
            "may_use_forbidden": parts[0].may_use_forbidden,
            "allowed_mixed": allowed_mixed,
            "allowed_code": allowed_code,
        }


def _files(cell: JudgedCell, learning: bool) -> Message | None:
    if not cell.shares_files:
        return None
    return {
        "names": cell.files,
        "sends": cell.sends_files,
        "is_learning": learning,
        "takes_new": not cell.plan.is_held_out,
    }


def _from_outside(part: Part) -> Part:
    """There, names are laid out beforehand, and the answer's draws cannot reach the test's generators."""
    return replace(part, answers=[], borrowed=[], setup=[], own=[], forbid=[], drawing_turns=None)
