"""One attempt by the judge on a student's process, under a time limit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from fairmark.checks.observe.outcome import Stopped
from fairmark.checks.observe.where import read_trace
from fairmark.checks.remote.requests import Link
from fairmark.runner.cells import MEMORY_ERRORS, too_slow
from fairmark.runner.channel import Message
from fairmark.runner.clock import Limit
from fairmark.runner.outputs import unread
from fairmark.runner.policy import Policy
from fairmark.runner.process import Lost, OnCall, Process
from fairmark.runner.resource_monitor import memory_fault

_OVER = "its check was over."


class JudgeLink:
    """The judge's `Link` to a process. All of its requests together have `seconds`.

    `on_end`, if given, throws the process away once the judge is done with it.
    """

    def __init__(
        self,
        process: Process,
        answer_sources: list[str],
        policy: Policy,
        seconds: float,
        on_end: Callable[[], None] | None,
    ) -> None:
        self._process, self._policy, self._on_end = process, policy, on_end
        self._limit = Limit(process.clock, seconds)
        self._opening: Message | None = {"op": "begin", "judge": answer_sources}
        self._ended: Stopped | None = None

    def __call__(self, request: Message, on_call: OnCall) -> Message:
        if self._opening:
            opening, self._opening = self._opening, None
            self(opening, on_call)
        if self._ended or not self._process.alive:
            raise self._ended or Stopped(_OVER)
        process, finishing = self._process, request["op"] == "finish"
        reply: Message = {}
        stopped = ""
        try:
            if not (finishing and self._on_end):  # a process that is thrown away need not be tidied
                limit = Limit(process.clock, self._limit.seconds) if finishing else self._limit
                reply = process.ask(request, limit, unread(), on_call)
            if reply.get("raised") in MEMORY_ERRORS:
                raise Lost(memory_fault(self._policy))
            if finishing and (fault := process.lasting_fault()):
                raise Lost(fault)
        except Lost as lost:
            stopped = str(lost)
        if process.timed_out:
            stopped = too_slow(self._limit.seconds)
        if self._ended:  # in a request that `on_call` made
            raise self._ended
        if stopped or finishing:
            self._ended = Stopped(stopped or _OVER, next(iter(read_trace(reply, "stopped")), None))
            if stopped:
                process.close()
            if self._on_end:
                self._on_end()
            if stopped:
                raise self._ended
        return reply


class ReadingLink:
    """Reading a variable tells the process no secret and changes nothing in it, so it needs no copy.

    Such requests go to `own`, a link to the notebook's own process. At the first other one, `to_copy` gives a
    link to a copy, which takes over.
    """

    def __init__(self, own: Link, to_copy: Callable[[], Link]) -> None:
        self._link, self._to_copy = own, to_copy
        self._reads: list[Message] = []
        self._in_own_process = True

    def __call__(self, request: Message, on_call: OnCall) -> Message:
        if self._in_own_process:
            reads = request["op"] == "recorded" or (request["op"] == "read" and request["owner"] is None)
            if reads:
                self._reads.append(request)
            elif request["op"] != "finish":
                self._move_to_copy(on_call)
        return self._link(request, on_call)

    def close(self) -> None:
        """Leave the notebook's own process ready for its next cell."""
        with suppress(Stopped):
            self._leave_own_process()

    def _leave_own_process(self) -> None:
        if self._in_own_process:
            own, self._link, self._in_own_process = self._link, _over, False
            if self._reads:
                own({"op": "finish"}, dict)

    def _move_to_copy(self, on_call: OnCall) -> None:
        self._leave_own_process()
        self._link = self._to_copy()
        for request in self._reads:  # so that each object has the number by which the judge knows it
            self._link(request, on_call)


def _over(*_: object) -> Message:
    raise Stopped(_OVER)
