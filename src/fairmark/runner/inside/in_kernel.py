"""Our side of a real Python kernel. It is loaded into the kernel's own process."""

from __future__ import annotations

import os
import socket
import sys
from typing import Any

from fairmark.checks.observe import recording
from fairmark.checks.observe.where import describe_error

from ..channel import Message
from . import randomness
from .assert_watch import AssertWatch
from .connection import GraderConnection
from .copies import Copier
from .in_shell import InShell
from .serve import serve_requests

OUTPUTS = ("stream", "display_data", "update_display_data", "execute_result", "error", "clear_output")


class InKernel(InShell):
    """`descriptor` is the channel to the grader, which the kernel uses only while it is asked to."""

    def __init__(self, shell: Any, descriptor: int, largest_output: float) -> None:
        self._shell = shell
        self._grader = GraderConnection(socket.socket(fileno=descriptor), largest_output)
        self.for_next_cell("", [])
        self._watch = AssertWatch(shell, [])
        self.last_error: Message = {}

    def start(self, grader: object, start: Message) -> None:
        randomness.seed_all(start["seed"])
        self._shell.events.register("pre_run_cell", self._before_cell)
        self._shell.events.register("post_run_cell", self._after_cell)
        # Or a thread would be saving cells to a file while a copy is judged.
        self._shell.history_manager.db_cache_size = sys.maxsize
        self._copier = Copier()

    def fork(self, request: Message) -> None:
        self._copier.fork(self._grader, request, self._serve_copy)

    def for_next_cell(self, record: str, watch: list[str]) -> None:
        self._record, self._subjects = record, watch

    def _before_cell(self, *_: object) -> None:
        randomness.next_cell()
        if self._record:
            recording.start_cell(self._record)
        self._watch = AssertWatch(self._shell, self._subjects)
        self.for_next_cell("", [])

    def _after_cell(self, result: Any) -> None:
        recording.end_cell()
        error = result and (
            result.error_before_exec if result.error_in_exec is None else result.error_in_exec
        )
        self.last_error = {}
        if isinstance(error, BaseException):
            self.last_error = {**describe_error(error, self._shell.user_ns), "seen": self._watch.seen()}
        self._watch.end()

    def _serve_copy(self, grader: GraderConnection) -> None:
        """The kernel's sockets and threads are its parent's, so the copy sends its outputs itself."""
        self._grader = grader
        self._shell.events.unregister("pre_run_cell", self._before_cell)  # `run` does all that here
        self._shell.events.unregister("post_run_cell", self._after_cell)
        for number, stream in enumerate((sys.stdout, sys.stderr), 1):
            plain = os.fdopen(number, "w", 1, errors="replace", closefd=False)
            stream.write, stream.flush = plain.write, plain.flush  # type: ignore[method-assign]
        self._shell.kernel.session.send = self._send
        serve_requests(grader, self)

    def _send(self, _: object, message: Any, content: Any = None, *__: object, **___: object) -> None:
        if isinstance(message, dict):
            message, content = message["header"]["msg_type"], message["content"]
        if message in OUTPUTS:
            self._grader.publish(as_output(message, content))


def as_output(kind: str, content: Message) -> Message:
    return {**content, **(content.get("transient") or {}), "output_type": kind}
