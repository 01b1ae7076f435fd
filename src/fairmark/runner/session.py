"""One notebook's run. A cell that kills its process costs that cell: the others are replayed in a new one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fairmark.checks.remote.requests import Link
from fairmark.runner import cold_start
from fairmark.runner.cells import CellRun, run_cell
from fairmark.runner.channel import Message, cell_request
from fairmark.runner.clock import Clock, Limit
from fairmark.runner.judge_link import JudgeLink, ReadingLink
from fairmark.runner.opening import Opening, OpeningFollower
from fairmark.runner.outputs import Budget, CellOutputs, unread
from fairmark.runner.policy import MIB, Policy
from fairmark.runner.process import OnCall, Process
from fairmark.runner.student_process import Fork, Launcher, StudentProcess
from fairmark.runner.workspace import Workspace

__all__ = ["CellRun", "Copy", "Session"]


class Session:
    """`seed` decides the notebook's unseeded random numbers. The student can read it.

    For as long as the notebook follows `opening`, its cells are not run again, and no process is started.
    """

    def __init__(
        self, launcher: Launcher, workspace: Workspace, seed: str = "", opening: Opening | None = None
    ) -> None:
        self._launcher, self._workspace, self._seed = launcher, workspace, seed
        self._policy = launcher.policy
        self._budget = Budget(self._policy.output_mb * MIB)
        self._clock = Clock()
        self._uncounted = 0.0
        self._process: StudentProcess | None = None
        self._copy: Copy | None = None
        self._reading: ReadingLink | None = None
        self._history: list[Message] = []
        self._opening = OpeningFollower(opening, workspace)
        own = workspace.own_files(opening.given if opening else set())
        self._cold = cold_start.replaces_library(own, launcher.loaded) or bool(
            launcher.preloaded and any(map(cold_start.sets_variable, workspace.sources(own)))
        )
        self.copies_are_cheap = True  # False if the last one cost the student's process, and so a replay

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def seconds_used(self) -> float:
        """The time charged to the notebook. Waiting for a core is never part of it."""
        return self._clock.read() - self._uncounted

    @property
    def overdue(self) -> bool:
        return self.seconds_used > self._policy.notebook_seconds

    @property
    def starved(self) -> bool:
        """Whether something was stopped before it had had its time, because the machine was too busy."""
        return self._clock.starved

    @property
    def why_afresh(self) -> str:
        """Once the notebook has run: why slow opening cells could not be shared with it, if that is so."""
        return self._opening.why_afresh()

    def hurry(self, seconds: float) -> None:
        """No later cell has more time than this."""
        self._policy = replace(self._policy, cell_seconds=min(seconds, self._policy.cell_seconds))

    def run(self, source: str, **options: Any) -> CellRun:
        """The options are those of a `CellRequest`."""
        request = cell_request(source, **options)
        if not self._cold and (shared := self._opening.take(request)):
            self._history.append(request)
            self._budget.left -= shared.output_bytes
            self._uncounted -= shared.seconds
            return shared.run
        if not self._cold and cold_start.sets_variable(source) and self._imports_lie_ahead():
            self._cold = True
            self._close()
        process = self._living()
        run = run_cell(process, request, CellOutputs(self._budget), self._policy, self._policy.cell_seconds)
        # An interrupted cell may have defined things that later ones use. An interrupted test has not.
        if process.alive and not (run.stopped and request["secret"]):
            self._history.append(request)
        return run

    def ask(self, test: Message, *, lasting: bool = False) -> CellRun:
        """A request about a judged cell. With `lasting`, it is made again whenever the cells are replayed."""
        process, request = self._living(), {"test": test}
        run = run_cell(process, request, unread(), self._policy, self._policy.cell_seconds)
        if lasting and process.alive and not run.stopped:
            self._history.append(request)
        return run

    def link(self) -> Link:
        """A link to the notebook's own process, for a run that is itself thrown away."""
        return JudgeLink(self._living(), [], self._policy, self._policy.cell_seconds, None)

    def connect(self, answer_sources: list[str]) -> Link:
        """A link for one attempt by the judge, which has the time of one cell and leaves no trace."""
        seconds = self._policy.cell_seconds

        def to_copy() -> Link:
            return self._new_copy(seconds).connect(answer_sources, self._end_copy)

        own = JudgeLink(self._living(), [], self._policy, seconds, None)
        self._reading = ReadingLink(own, to_copy)
        return self._reading

    @contextmanager
    def copy(self, seconds: float | None = None) -> Iterator[Copy]:
        """A throwaway copy of the student's process. It ends any earlier one.

        Each cell or link in it has `seconds`, which are not charged to the notebook.
        """
        with self._throwing_away(self._new_copy(seconds or self._policy.cell_seconds)) as copy:
            yield copy

    @contextmanager
    def forked(self) -> Iterator[Copy | None]:
        """Like `copy`, but None where that would cost a replay."""
        fork = self._fork()
        if not fork:
            yield None
            return
        self._copy = Copy(fork, self._policy, self._policy.cell_seconds)
        with self._throwing_away(self._copy) as copy:
            yield copy

    @contextmanager
    def _throwing_away(self, copy: Copy) -> Iterator[Copy]:
        try:
            yield copy
        finally:
            if copy is self._copy:
                self._end_copy()
            self._uncounted += copy.seconds_used

    def restore_files(self) -> None:
        """Before the notebook's files are read: a replay undoes what a copy did to those that were there."""
        self._end_copy()
        if not self.copies_are_cheap:
            self._living()

    def _close(self) -> None:
        self._end_copy()
        if self._process:
            self._process.close()

    def _imports_lie_ahead(self) -> bool:
        """Whether a library was loaded ahead that the notebook itself has not imported yet."""
        earlier = "\n".join(request.get("source", "") for request in self._history)
        imported = re.findall(r"\w+", " ".join(re.findall(r"^(?:import|from) .*", earlier, re.MULTILINE)))
        return not self._launcher.preloaded.issubset(imported)

    def _fork(self) -> Fork | None:
        process = self._living()
        return None if process.has_children else process.fork()

    def _new_copy(self, seconds: float) -> Copy:
        fork = self._fork()
        self.copies_are_cheap = bool(fork)
        # Where a fork will not do, the process itself is thrown away, and a replay takes its place.
        self._copy = Copy(fork or self._living(), self._policy, seconds)
        return self._copy

    def _end_copy(self) -> None:
        if self._copy:
            self._copy.close()
            self.copies_are_cheap = bool(self._process and self._process.alive)
        self._copy = None

    def _living(self) -> StudentProcess:
        if self._reading:
            self._reading.close()
            self._reading = None
        self._end_copy()
        if self._process and self._process.alive:
            return self._process
        began, ours = self._clock.read(), not self._process or not self.copies_are_cheap
        stage, edits = (None, []) if self._cold else self._opening.leave()
        launcher, behind = (stage.launcher, stage.cells) if stage else (self._launcher, 0)
        while not (self._process and self._process.alive):
            self._workspace.reset(stage.changes if stage else [])
            self._process = process = StudentProcess(
                launcher, self._workspace, self._clock, self._seed, cold=self._cold, edits=edits
            )
            for position, request in enumerate(self._history[behind:], behind):
                run_cell(process, request, unread(), self._policy, self._policy.cell_seconds)
                if not process.alive:
                    # Past its time, a notebook that keeps dying in replay loses the rest at once.
                    del self._history[position : None if self.overdue else position + 1]
                    break
        if ours:  # no cell of the student's made this replay necessary
            self._uncounted += self._clock.read() - began
        return self._process


class Copy:
    """It runs cells and links as a Session does, and nothing of that lasts. Once dead, it stays so."""

    overdue = False

    def __init__(self, process: Process, policy: Policy, seconds: float) -> None:
        self._process, self._policy, self._seconds = process, policy, seconds
        self._began = process.clock.read()
        self._ended: float | None = None

    @property
    def starved(self) -> bool:
        return self._process.clock.starved

    @property
    def alive(self) -> bool:
        return self._process.alive

    @property
    def was_stopped(self) -> bool:
        """In its latest request."""
        return self._process.timed_out or not self.alive

    def hurry(self, seconds: float) -> None:
        self._seconds = min(seconds, self._seconds)

    @property
    def seconds_used(self) -> float:
        return (self._process.clock.read() if self._ended is None else self._ended) - self._began

    def run(self, source: str, **options: Any) -> CellRun:
        return self._run(cell_request(source, **options), CellOutputs(Budget(self._policy.output_mb * MIB)))

    def ask(self, test: Message, *, lasting: bool = False, on_call: OnCall | None = None) -> CellRun:
        return self._run({"test": test}, unread(), on_call)

    def _run(self, request: Message, outputs: CellOutputs, on_call: OnCall | None = None) -> CellRun:
        if not self.alive:
            return CellRun(stopped="an earlier cell had ended its process.")
        return run_cell(self._process, request, outputs, self._policy, self._seconds, on_call)

    def call_back(self, call: Message, on_call: OnCall) -> Message:
        """While a request waits for `on_call`: have the process answer something else first."""
        return self._process.ask(call, Limit(self._process.clock, self._seconds), unread(), on_call)

    def link(self) -> Link:
        return self.connect([])

    def connect(self, answer_sources: list[str], on_end: Callable[[], None] | None = None) -> Link:
        return JudgeLink(self._process, answer_sources, self._policy, self._seconds, on_end)

    def close(self) -> None:
        self._process.close()
        self._ended = self._process.clock.read()
