"""Our side of a real Python kernel. It is loaded into the kernel's own process."""

from __future__ import annotations

import os
import socket
import sys
from typing import Any

from ..channel import Message
from . import randomness
from .connection import GraderConnection
from .copies import Copier
from .in_shell import InShell
from .serve import serve_requests
from .student_python import adapt

OUTPUTS = ("stream", "display_data", "update_display_data", "execute_result", "error", "clear_output")


class InKernel(InShell):
    """`descriptor` is the channel to the grader, which the kernel uses only while it is asked to."""

    def __init__(self, shell: Any, descriptor: int, largest_output: float) -> None:
        self._shell = shell
        self._grader = GraderConnection(socket.socket(fileno=descriptor), largest_output)

    def start(self, grader: object, shared_memory: bool, seed: str) -> None:
        randomness.seed_all(seed)
        adapt(self._shell, shared_memory)
        self._shell.events.register("pre_run_cell", self._before_cell)
        # Or a thread would be saving cells to a file while a copy is judged.
        self._shell.history_manager.db_cache_size = sys.maxsize
        self._copier = Copier()

    def fork(self, request: Message) -> None:
        self._copier.fork(self._grader, request, self._serve_copy)

    def _before_cell(self, *_: object) -> None:
        randomness.next_cell()

    def _serve_copy(self, grader: GraderConnection) -> None:
        """The kernel's sockets and threads are its parent's, so the copy sends its outputs itself."""
        self._grader = grader
        self._shell.events.unregister("pre_run_cell", self._before_cell)  # `run` does that here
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
