"""One student process, seen from outside. Whatever it does, each wait for it ends."""

from __future__ import annotations

import codecs
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

import psutil

from fairmark.basics.errors import FairmarkError
from fairmark.runner.channel import Channel, Garbled, Message, frame
from fairmark.runner.launcher import Launcher
from fairmark.runner.outputs import Budget, CellOutputs
from fairmark.runner.resource_monitor import ResourceMonitor
from fairmark.runner.sandbox.broker import Broker
from fairmark.runner.workspace import Workspace

_LOOK_EVERY = 0.05
_START_SECONDS = 120
# After an interrupt, how long a cell has to give up before its process is killed.
_GRACE_SECONDS = 1.0


class Lost(Exception):
    """The process is gone, or must go. The message completes "It was stopped: ..."."""


class StudentProcess:
    def __init__(self, launcher: Launcher, workspace: Workspace) -> None:
        self._policy = launcher.policy
        self._resources = ExitStack()
        self._monitor: ResourceMonitor | None = None
        self._broker: Broker | None = None
        self._unsent = bytearray()
        self._serial = 0
        self._ending = ""
        self.timed_out = False

        with ExitStack() as theirs:
            self._lifeline, lifeline = self._socket_pair(theirs)
            connection, channel = self._socket_pair(theirs)
            self._streams = {}
            passed = [lifeline, channel]
            for name in ("stdout", "stderr"):
                read, write = os.pipe()
                self._resources.callback(os.close, read)
                theirs.callback(os.close, write)
                self._streams[read] = (name, codecs.getincrementaldecoder("utf-8")("replace"))
                passed.append(write)
            launcher.request(passed)
        self._channel = Channel(connection)
        self._waiting = select.poll()
        for descriptor in self._streams:
            self._waiting.register(descriptor, select.POLLIN)
        try:
            self._start(workspace)
        except BaseException:
            self.close()
            raise

    def close(self) -> str:
        """Kill every process, wait until they are gone, and say how the first one ended."""
        if self._ending:
            return self._ending
        with self._resources, suppress(OSError):
            if self._monitor and not self._policy.sandbox:
                self._monitor.find_strays()
            self._lifeline.shutdown(socket.SHUT_WR)
            self._lifeline.settimeout(_START_SECONDS)
            if status := self._lifeline.recv(16):
                code = int(status)
                self._ending = f"exit status {code}" if code >= 0 else signal.strsignal(-code) or "a signal"
        return self._ending

    def _tell(self, message: Message) -> None:
        self._unsent += frame(message)

    def ask(
        self,
        request: Message,
        deadline: float,
        outputs: CellOutputs,
        on_call: Callable[[Message], Message] | None = None,
    ) -> Message:
        """Send a request and wait for its reply. Past the deadline, interrupt and set `timed_out`."""
        self._serial += 1
        self._tell({**request, "id": self._serial})
        self.timed_out = False
        try:
            return self._wait(deadline, outputs, on_call)
        except (EOFError, ConnectionError):
            self._drain(outputs)
            if not (ending := self.close()):
                raise FairmarkError("The process that starts notebooks has died. Run again.") from None
            raise Lost(f"it ended the interpreter ({ending}).") from None
        except Garbled:
            raise Lost("it interfered with the connection to the grader.") from None

    def lasting_fault(self) -> str:
        """A limit that the last request went past too quickly to be caught at it."""
        return self._monitor.quick_fault() if self._monitor else ""

    def _socket_pair(self, theirs: ExitStack) -> tuple[socket.socket, int]:
        ours, other = socket.socketpair()
        return self._resources.enter_context(ours), theirs.enter_context(other).fileno()

    def _start(self, workspace: Workspace) -> None:
        home = str(workspace.home)
        places = dict.fromkeys(("HOME", "TMPDIR", "IPYTHONDIR", "MPLCONFIGDIR"), home)
        start = {"folder": str(workspace.folder), "scratch": str(workspace.root), "broker": os.getpid()}
        connection = self._channel.socket
        said = CellOutputs(Budget(2**20))
        try:
            connection.settimeout(_START_SECONDS)
            self._channel.send({**start, "environment": places})
            # This much is trusted: no student's code has run yet.
            pid, listeners, _, _ = socket.recv_fds(connection, 10, 1)
            if not pid:
                raise EOFError
            self._pid = int(pid)
            self._monitor = monitor = ResourceMonitor(self._pid, self._lifeline, workspace, self._policy)
            for listener in listeners:
                self._resources.callback(os.close, listener)
                self._broker = Broker(listener, workspace.root, monitor.groups, monitor.add_group)
                self._waiting.register(listener, select.POLLIN)
            connection.setblocking(False)
            self._next_look = time.monotonic() + _LOOK_EVERY
            self._wait(time.monotonic() + _START_SECONDS, said, None)
        except (EOFError, OSError, Lost, Garbled) as error:
            self._drain(said)
            lines = "".join(output.get("text", "") for output in said.finish()).strip().splitlines()
            cause = lines[-1] if lines else str(error) or "it ended at once"
            raise FairmarkError(
                f"A notebook's process does not start ({cause}). Check the kernel."
            ) from error

    def _wait(
        self, deadline: float, outputs: CellOutputs, on_call: Callable[[Message], Message] | None
    ) -> Message:
        while True:
            while (message := self._channel.take()) is not None:
                if "done" in message:
                    if message["done"] != self._serial:
                        raise Garbled
                    self._drain(outputs)
                    return message
                if "stand_in" in message and on_call:
                    self._tell(on_call(message))
                else:
                    outputs.add(message)
                self._enforce(deadline)
            self._enforce(deadline)
            self._exchange(outputs)

    def _exchange(self, outputs: CellOutputs) -> None:
        connection = self._channel.socket
        if self._unsent:
            with suppress(BlockingIOError):
                del self._unsent[: connection.send(self._unsent)]
        self._waiting.register(connection, select.POLLIN | (select.POLLOUT if self._unsent else 0))
        events = dict(self._waiting.poll(_LOOK_EVERY * 1000))
        if self._broker and events.get(self._broker.listener, 0) & select.POLLIN:
            self._broker.serve()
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

    def _enforce(self, deadline: float) -> None:
        now = time.monotonic()
        if now > deadline and not self.timed_out:
            self.timed_out = True
            self._last_chance = now + _GRACE_SECONDS
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGINT)
        if self.timed_out and now > self._last_chance:
            raise Lost("it ignored an interrupt.")
        if self._monitor and now > self._next_look:
            if fault := self._monitor.fault():
                raise Lost(fault)
            if not _alive(self._pid):  # a child of its own may be holding the channel open
                raise EOFError
            # A large tree of files takes long to measure, and should not be measured without pause.
            self._next_look = time.monotonic() + max(_LOOK_EVERY, 4 * (time.monotonic() - now))


def _alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
