"""One notebook's run. A cell that kills its process costs that cell: the others are replayed in a new one."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from fairmark.checks.proxy import Link, Stopped
from fairmark.runner.channel import Message
from fairmark.runner.launcher import Launcher
from fairmark.runner.outputs import Budget, CellOutputs, Output
from fairmark.runner.policy import MIB
from fairmark.runner.process import Lost, StudentProcess
from fairmark.runner.resource_monitor import memory_fault
from fairmark.runner.workspace import Workspace


@dataclass
class CellRun:
    outputs: list[Output] = field(default_factory=list)
    stopped: str = ""  # why the grader stopped it
    raised: str = ""
    text: str = ""
    unknown_name: str = ""

    @property
    def completed(self) -> bool:
        return not self.stopped and not self.raised


class Session:
    def __init__(self, launcher: Launcher, workspace: Workspace) -> None:
        self._launcher, self._workspace = launcher, workspace
        self._policy = launcher.policy
        self._budget = Budget(self._policy.output_mb * MIB)
        self._process: StudentProcess | None = None
        self._history: list[Message] = []
        self.stopped_checks = 0
        self._began = time.monotonic()
        self._timeout = f"it ran for more than the {self._policy.cell_seconds:g} seconds allowed."

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._discard()

    @property
    def overdue(self) -> bool:
        return time.monotonic() - self._began > self._policy.notebook_seconds

    def run(self, source: str, *, secret: bool = False) -> CellRun:
        """`secret` marks a test, whose text is to be forgotten once it has run."""
        request = {"source": source, "secret": secret}
        run = self._run(self._living(), request, CellOutputs(self._budget))
        # An interrupted cell may have defined things that later ones use. An interrupted test has not.
        if self._process and not (run.stopped and secret):
            self._history.append(request)
        return run

    def connect(self, answer_sources: list[str]) -> Link:
        """A link for one attempt by the judge, which has the time of one cell."""
        process = self._living()
        deadline = self._deadline()
        stopped = ""

        def link(request: Message, on_call: Callable[[Message], Message]) -> Message:
            nonlocal stopped
            finishing = request["op"] == "finish"
            if self._process is not process or (stopped and not finishing):
                raise Stopped(stopped)
            try:
                reply = process.ask(request, self._deadline() if finishing else deadline, _unread(), on_call)
                if reply.get("raised") in _MEMORY_ERRORS:
                    raise Lost(memory_fault(self._policy))
                if finishing and (fault := process.lasting_fault()):
                    raise Lost(fault)
            except Lost as lost:
                self._discard()
                stopped = self._timeout if process.timed_out else str(lost)
            if process.timed_out or self._process is not process:
                stopped = stopped or self._timeout
                self.stopped_checks += 1
                raise Stopped(stopped)
            return reply

        with suppress(Stopped):  # the first request reports it
            link({"op": "begin", "judge": answer_sources}, lambda _: {})
        return link

    def _run(self, process: StudentProcess, request: Message, outputs: CellOutputs) -> CellRun:
        run = CellRun()
        try:
            error = process.ask(request, self._deadline(), outputs).get("error")
            if isinstance(error, dict) and error:
                run.raised = _text(error.get("raised")) or "Error"
                run.text, run.unknown_name = _text(error.get("text")), _text(error.get("unknown_name"))
            # What is used up would stay so for every later cell.
            if run.raised in _MEMORY_ERRORS:
                raise Lost(memory_fault(self._policy))
            if fault := process.lasting_fault():
                raise Lost(fault)
        except Lost as lost:
            run.stopped = str(lost)
            self._discard()
        if process.timed_out:
            run.stopped = self._timeout
        if run.stopped:
            name = "CellTimeoutError" if process.timed_out else "CellStopped"
            outputs.error(name, f"This cell was stopped: {run.stopped}")
        elif run.raised and not outputs.has_error(run.raised):
            outputs.error(run.raised, run.text)
        run.outputs = outputs.finish()
        return run

    def _living(self) -> StudentProcess:
        while self._process is None:
            self._workspace.reset()
            self._process = process = StudentProcess(self._launcher, self._workspace)
            for position, request in enumerate(self._history):
                self._run(process, request, _unread())
                if self._process is None:
                    # Past its time, a notebook that keeps dying in replay loses the rest at once.
                    del self._history[position : None if self.overdue else position + 1]
                    break
        return self._process

    def _deadline(self) -> float:
        return time.monotonic() + self._policy.cell_seconds

    def _discard(self) -> None:
        if self._process:
            self._process.close()
        self._process = None


_MEMORY_ERRORS = ("MemoryError", "_ArrayMemoryError")


def _unread() -> CellOutputs:
    return CellOutputs(Budget(0))


def _text(value: object) -> str:
    return value[:1000].encode(errors="replace").decode() if isinstance(value, str) else ""
