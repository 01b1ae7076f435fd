"""A student's process's end of its channel to the grader."""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..channel import Channel, Message, frame


class GraderConnection:
    """The channel to the grader, safe against interrupts, threads and forks in the student's code."""

    def __init__(self, connection: socket.socket, largest_output: float = 0) -> None:
        connection.set_inheritable(False)
        self.channel = Channel(connection)
        self.largest_output = largest_output
        self._owner = os.getpid()
        self._lock = threading.RLock()
        self._interruptible = self._interrupted = False

    def publish(self, output: Message) -> None:
        if os.getpid() != self._owner:
            return
        data = frame(output)
        self._send(data if len(data) <= self.largest_output else frame({"cut": _outline(output)}))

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
