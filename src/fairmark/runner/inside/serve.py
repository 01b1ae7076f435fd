"""A student's process: confine it, then run cells and answer the judge until it is killed."""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, Protocol

from ...checks.answers import Answers, describe_error
from ..channel import Channel, Message, frame
from ..policy import MIB, Policy
from ..sandbox.confine import Sandbox, apply_limits


class GraderConnection:
    """The channel to the grader, safe against interrupts, threads and forks in the student's code."""

    def __init__(self, connection: socket.socket, largest_output: float = 0) -> None:
        connection.set_inheritable(False)
        self.channel = Channel(connection)
        self._largest_output = largest_output
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._interruptible = self._interrupted = False

    def publish(self, output: Message) -> None:
        if os.getpid() != self._owner:
            return
        data = frame(output)
        self._send(data if len(data) <= self._largest_output else frame({"cut": _outline(output)}))

    def reply(self, message: Message) -> None:
        if os.getpid() != self._owner:
            os._exit(0)  # a fork of the student's that ran on to the end of the cell
        self._send(frame(message))

    def ask(self, message: Message) -> Message:
        with self._undisturbed():
            self.channel.send(message)
            return self.channel.receive()

    @contextmanager
    def students_turn(self) -> Iterator[None]:
        """Only here does the grader's interrupt raise KeyboardInterrupt."""
        signal.signal(signal.SIGINT, self._interrupt)
        self._interruptible, self._interrupted = True, False
        try:
            yield
        finally:
            self._interruptible = False

    def _interrupt(self, *_: object) -> None:
        if self._interruptible:
            raise KeyboardInterrupt
        self._interrupted = True

    @contextmanager
    def _undisturbed(self) -> Iterator[None]:
        with self._lock:
            earlier, self._interruptible = self._interruptible, False
            try:
                yield
            finally:
                self._interruptible = earlier
        if earlier and self._interrupted and threading.current_thread() is threading.main_thread():
            self._interrupted = False
            raise KeyboardInterrupt

    def _send(self, data: bytes) -> None:
        with self._undisturbed():
            _let_prints_arrive()
            self.channel.socket.sendall(data)


def _outline(output: Message) -> Message:
    """Enough of an oversized output to score it."""
    text = output.get("data", {}).get("text/plain", "")
    return {"output_type": output.get("output_type"), "data": {"text/plain": str(text)[:200]}}


def _let_prints_arrive() -> None:
    """Prints travel by pipe. Wait until they are read, so that outputs keep their order."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    with suppress(OSError):
        for _ in range(200):
            if not any(any(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))) for pipe in (1, 2)):
                return
            time.sleep(0.0002)


class Engine(Protocol):
    def start(self, grader: GraderConnection, shared_memory: bool) -> None: ...

    def run(self, source: str, secret: bool) -> Message:
        """Run a cell. The reply is empty, or describes the error that ended it."""

    def answer(self, opening: Message) -> None:
        """Answer the judge until it is done. Its `opening` holds the cells that it may ask to run again."""


def serve(connection: socket.socket, policy: Policy, sandbox: Sandbox | None, engine: Engine) -> NoReturn:
    grader = GraderConnection(connection, policy.output_mb * MIB)
    start = grader.channel.receive()
    os.chdir(start["folder"])
    os.environ.update(start["environment"])
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, lambda *_: None)
    apply_limits(policy)
    listener = [sandbox.enter(start["scratch"], start["broker"])] if sandbox else []
    socket.send_fds(connection, [str(os.getpid()).rjust(10).encode()], listener)
    for descriptor in listener:
        os.close(descriptor)
    engine.start(grader, shared_memory=not sandbox or sandbox.private_devices)
    grader.reply({"done": 0})
    while True:
        request = grader.channel.receive()
        if "judge" in request:
            engine.answer(request)
        else:
            grader.reply({"error": engine.run(request["source"], request["secret"]), "done": request["id"]})


def answer_judge(
    grader: GraderConnection, opening: Message, namespace: dict[str, Any], rerun: Callable[[], object]
) -> None:
    answers = Answers(namespace, rerun)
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
