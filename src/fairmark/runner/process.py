"""A student's process, or a fork of it, seen from outside. Whatever it does, each wait for it ends."""

from __future__ import annotations

import codecs
import os
import select
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil

from fairmark.runner.channel import Channel, Garbled, Message, frame
from fairmark.runner.clock import Clock, Limit
from fairmark.runner.outputs import CellOutputs
from fairmark.runner.resource_monitor import ResourceMonitor
from fairmark.runner.sandbox.broker import Broker

OnCall = Callable[[Message], Message]

_LOOK_EVERY = 0.05
# After an interrupt, how long a cell has to give up before its process is killed.
_GRACE_SECONDS = 1.0


class Lost(Exception):
    """The process is gone, or must go. The message completes "It was stopped: ..."."""


class Process:
    """The conversation with one process. Subclasses start and end it."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.pid = 0
        self.monitor: ResourceMonitor | None = None
        self.broker: Broker | None = None
        self.alive = True
        self.timed_out = False
        self._resources = ExitStack()
        self._waiting = select.poll()
        self._unsent = bytearray()
        self._serial = 0
        self._asking = 0
        self._next_look = time.monotonic() + _LOOK_EVERY
        self._ending = ""
        self._grace: Limit

    def close(self) -> str:
        """Kill it and all that it started, wait until they are gone, and say how it ended."""
        if self.alive:
            self.alive = False
            self.clock.read()  # while there is still something to measure
            with self._resources:
                code = self._end()
            if code is not None:
                self._ending = f"exit status {code}" if code >= 0 else signal.strsignal(-code) or "a signal"
        return self._ending

    def ask(
        self, request: Message, limit: Limit, outputs: CellOutputs, on_call: OnCall | None = None
    ) -> Message:
        """Send a request and wait for its reply. Past the limit, interrupt and set `timed_out`.

        `on_call` answers the student's calls to the judge, and may itself ask something.
        """
        self._serial += 1
        self._unsent += frame({**request, "id": self._serial})
        return self.reply(limit, outputs, on_call)

    def reply(self, limit: Limit, outputs: CellOutputs, on_call: OnCall | None = None) -> Message:
        """Wait for a reply to the latest request."""
        if not self._asking:
            self.timed_out = False
        self._asking += 1
        try:
            with self.clock.running():
                return self._wait(self._serial, limit, outputs, on_call)
        except (EOFError, ConnectionError):
            self._drain(outputs)
            raise Lost(f"it ended the interpreter ({self._how_it_ended()}).") from None
        except Garbled:
            raise Lost("it interfered with the connection to the grader.") from None
        finally:
            self._asking -= 1

    def hand_over(self, descriptors: list[int]) -> None:
        """Send descriptors to a process that has just said that it expects them."""
        socket.send_fds(self._channel.socket, [b"+"], descriptors)

    def lasting_fault(self) -> str:
        """A limit that the last request went past too quickly to be caught at it."""
        return self.monitor.quick_fault() if self.monitor else ""

    def _end(self) -> int | None:
        """Returns the exit code, if it is known."""
        raise NotImplementedError

    def _how_it_ended(self) -> str:
        return self.close()

    @contextmanager
    def _connecting(self) -> Iterator[list[int]]:
        """Gives the far ends of the channel, stdout and stderr, which are closed here afterwards."""
        with ExitStack() as theirs:
            ours, other = socket.socketpair()
            self._channel = Channel(self._resources.enter_context(ours))
            passed = [theirs.enter_context(other).fileno()]
            self._streams = {}
            for name in ("stdout", "stderr"):
                read, write = os.pipe()
                self._resources.callback(os.close, read)
                theirs.callback(os.close, write)
                self._streams[read] = (name, codecs.getincrementaldecoder("utf-8")("replace"))
                self._waiting.register(read, select.POLLIN)
                passed.append(write)
            yield passed

    def _serve(self, broker: Broker | None) -> None:
        self.broker = broker
        if broker:
            self._waiting.register(broker.listener, select.POLLIN)

    def _wait(self, serial: int, limit: Limit, outputs: CellOutputs, on_call: OnCall | None) -> Message:
        while True:
            while (message := self._channel.take()) is not None:
                if "done" in message:
                    if message["done"] != serial:
                        raise Garbled
                    self._drain(outputs)
                    return message
                if "stand_in" in message and on_call:
                    answer = on_call(message)
                    if not self.alive:  # it was lost in a request that `on_call` made
                        raise Lost("it ended while the judge was answering it.")
                    self._unsent += frame(answer)
                else:
                    outputs.add(message)
                self._enforce(limit)
            self._enforce(limit)
            self._exchange(outputs)

    def _exchange(self, outputs: CellOutputs) -> None:
        connection = self._channel.socket
        if self._unsent:
            with suppress(BlockingIOError):
                del self._unsent[: connection.send(self._unsent)]
        self._waiting.register(connection, select.POLLIN | (select.POLLOUT if self._unsent else 0))
        began = time.monotonic()
        events = dict(self._waiting.poll(_LOOK_EVERY * 1000))
        self.clock.heard_nothing(time.monotonic() - began)
        if self.broker and events.get(self.broker.listener, 0) & select.POLLIN:
            self.broker.serve()
        # Messages come first: whatever was printed before one has been read already.
        if events.get(connection.fileno(), 0) & ~select.POLLOUT:
            self._channel.fill()
        else:
            self._read_streams(events, outputs)

    def _read_streams(self, events: dict[int, int], outputs: CellOutputs) -> bool:
        ready = [descriptor for descriptor in self._streams if descriptor in events]
        for descriptor in ready:
            name, decoder = self._streams[descriptor]
            if data := os.read(descriptor, 2**16):
                outputs.write(name, decoder.decode(data))
            else:
                self._waiting.unregister(descriptor)
        return bool(ready)

    def _drain(self, outputs: CellOutputs) -> None:
        for _ in range(32):  # bounded, as a process in the background may print without end
            if not self._read_streams(dict(self._waiting.poll(0)), outputs):
                return

    def _enforce(self, limit: Limit) -> None:
        now = time.monotonic()
        if now < self._next_look:
            return
        if self.timed_out:
            if self._grace.passed():
                raise Lost("it ignored an interrupt.")
        elif limit.passed():
            self.timed_out = True
            self._grace = Limit(self.clock, _GRACE_SECONDS)
            if self.pid:
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGINT)
        if self.monitor and (fault := self.monitor.fault()):
            raise Lost(fault)
        # A child of its own may be holding the channel open. Its last reply may still be waiting there.
        if self.pid and not _is_running(self.pid) and not self._has_unread():
            raise EOFError
        # A large tree of files takes long to measure, and should not be measured without pause.
        self._next_look = time.monotonic() + max(_LOOK_EVERY, min(4 * (time.monotonic() - now), 1))

    def _has_unread(self) -> bool:
        self._waiting.register(self._channel.socket, select.POLLIN)
        return self._channel.socket.fileno() in dict(self._waiting.poll(0))


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
