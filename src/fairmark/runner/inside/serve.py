"""A student's process: confine it, then run cells and answer the judge until it is killed."""

from __future__ import annotations

import os
import signal
import socket
import tempfile
from collections.abc import Callable
from typing import Any, NoReturn, Protocol, cast

from fairmark.checks.observe.where import describe_error
from fairmark.checks.remote.responder import Responder

from ..channel import CellRequest, Message
from ..policy import MIB, Policy
from ..sandbox.confine import Sandbox, apply_limits
from .connection import GraderConnection

__all__ = ["Engine", "GraderConnection", "answer_judge", "begin", "serve", "serve_requests"]


class Engine(Protocol):
    """What runs the cells."""

    def prepare(self, shared_memory: bool) -> None:
        """Once, before any fork. `shared_memory`: whether students' processes can use /dev/shm."""

    def start(self, grader: GraderConnection, start: Message) -> None:
        """In a student's process, once it is confined. `start` is the grader's first message."""

    def run(self, cell: CellRequest) -> Message:
        """Run a cell. The reply is empty, or describes the error that ended it."""

    def answer(self, opening: Message) -> None:
        """Answer the judge until it is done. Its `opening` holds the cells that it may ask to run again."""

    def test(self, request: Message) -> None:
        """Carry out a request about a judged cell, and reply to it."""

    def fork(self, request: Message) -> None:
        """Make a throwaway copy, and wait until the grader has ended it."""


def serve(connection: socket.socket, policy: Policy, sandbox: Sandbox | None, engine: Engine) -> NoReturn:
    grader = begin(connection, policy, sandbox, engine)
    grader.reply({"done": 0})
    serve_requests(grader, engine)


def begin(
    connection: socket.socket, policy: Policy, sandbox: Sandbox | None, engine: Engine
) -> GraderConnection:
    """Confine this process, and make it ready for its first cell."""
    grader = GraderConnection(connection, policy.output_mb * MIB)
    start = grader.channel.receive()
    os.chdir(start["folder"])
    os.environ.update(start["environment"])
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, lambda *_: None)
    apply_limits(policy)
    listener = sandbox.enter(start["scratch"], start["broker"]) if sandbox else None
    socket.send_fds(connection, [str(os.getpid()).rjust(10).encode()], [] if listener is None else [listener])
    if listener is not None:
        os.close(listener)
    engine.start(grader, start)
    return grader


def serve_requests(grader: GraderConnection, engine: Engine) -> NoReturn:
    while True:
        request = grader.channel.receive()
        if "judge" in request:
            engine.answer(request)
        elif "test" in request:
            engine.test(request)
        elif "fork" in request:
            engine.fork(request)
        else:
            error = engine.run(cast(CellRequest, request))
            grader.reply({"error": error, "done": request["id"]})


def answer_judge(
    grader: GraderConnection, opening: Message, namespace: dict[str, Any], rerun: Callable[[], object]
) -> None:
    answers = Responder(namespace, rerun)
    grader.reply({"done": opening["id"]})
    while True:
        request = grader.channel.receive()
        try:
            with grader.students_turn():
                reply = answers(request, grader.ask)
        except BaseException as error:
            reply = describe_error(error)
        grader.reply({**reply, "done": request["id"]})
        if request["op"] == "finish":
            return
