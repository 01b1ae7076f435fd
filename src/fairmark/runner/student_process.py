"""Starting and ending a student's process, and throwaway forks of it."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from fairmark.basics.errors import FairmarkError
from fairmark.runner.channel import Garbled, Message
from fairmark.runner.clock import Clock, Limit
from fairmark.runner.file_snapshot import FileSnapshot
from fairmark.runner.outputs import Budget, CellOutputs, unread
from fairmark.runner.policy import Policy
from fairmark.runner.process import Lost, Process
from fairmark.runner.resource_monitor import ResourceMonitor
from fairmark.runner.sandbox.broker import Broker
from fairmark.runner.workspace import Workspace

log = logging.getLogger(__name__)

_START_SECONDS = 120
_FORK_SECONDS = 10


@dataclass
class Launcher:
    """Asks one fork server for processes. Worker processes and threads may share it."""

    control: socket.socket
    policy: Policy
    preloaded: frozenset[str] = frozenset()  # the packages that were loaded for the notebook's sake
    loaded: frozenset[str] = frozenset()  # those, with all that they and the shell brought along

    def request(self, descriptors: list[int], cold: bool) -> None:
        try:
            socket.send_fds(self.control, [b"c" if cold else b"+"], descriptors)
        except OSError as error:
            raise FairmarkError(
                "The process that starts notebooks has died. Run the command again."
            ) from error


class StudentProcess(Process):
    """`seed` decides its unseeded random numbers. With `cold`, no library is loaded ahead of it.

    `edits` are the student's versions of opening cells that the launcher has behind it. With `server`,
    it runs opening cells, and leaves a fork server that listens on that descriptor.
    """

    monitor: ResourceMonitor

    def __init__(
        self,
        launcher: Launcher,
        workspace: Workspace,
        clock: Clock,
        seed: str,
        *,
        cold: bool = False,
        edits: Sequence[Message] = (),
        server: int | None = None,
    ) -> None:
        super().__init__(Clock())  # starting is not the student's time
        self.policy, self.workspace = launcher.policy, workspace
        try:
            self._lifeline, lifeline = socket.socketpair()
            self._resources.enter_context(self._lifeline)
            with lifeline, self._connecting() as passed:
                launcher.request([lifeline.fileno(), *passed, *([] if server is None else [server])], cold)
            self._start({"seed": seed, "edits": edits})
            if server is not None:
                self.monitor.add_group(self.pid)  # it is a child of the one that the fork server knows
        except BaseException:
            self.close()
            raise
        self._own_processes = len(self.monitor.living())  # two, with a real kernel
        self.clock = clock
        clock.follow(self.monitor.members)

    def fork(self) -> Fork | None:
        """None if a fork would not behave as this process does. It may be lost in the attempt."""
        try:
            reply = self.ask({"fork": True}, Limit(self.clock, _FORK_SECONDS), unread())
            if obstacle := reply.get("obstacle"):
                log.debug("A student's process cannot be forked. It %.200s.", obstacle)
                return None
            return Fork(self)
        except (Lost, OSError) as error:
            log.debug("A student's process was lost in forking: %s", error)
            self.close()
            return None

    @property
    def folders(self) -> list[str]:
        """Those that it alone can write to."""
        return [str(self.workspace.root), *_own_shared_memory(self.pid)]

    @property
    def has_children(self) -> bool:
        return len(self.monitor.living()) > self._own_processes

    def _end(self) -> int | None:
        with suppress(OSError):
            if self.monitor:
                self.monitor.find_strays()
            self._lifeline.shutdown(socket.SHUT_WR)
            self._lifeline.settimeout(_START_SECONDS)
            if status := self._lifeline.recv(16):
                return int(status)
        return None

    def _how_it_ended(self) -> str:
        if not (ending := self.close()):
            raise FairmarkError("The process that starts notebooks has died. Run again.")
        return ending

    def _start(self, student: Message) -> None:
        workspace, connection = self.workspace, self._channel.socket
        places = dict.fromkeys(("HOME", "TMPDIR", "IPYTHONDIR", "MPLCONFIGDIR"), str(workspace.home))
        start = {"folder": str(workspace.folder), "scratch": str(workspace.root), "broker": os.getpid()}
        said = CellOutputs(Budget(2**20))
        try:
            connection.settimeout(_START_SECONDS)
            self._channel.send({**start, **student, "environment": places})
            # This much is trusted: no student's code has run yet.
            pid, listeners, _, _ = socket.recv_fds(connection, 10, 1)
            if not pid:
                raise EOFError
            self.pid = int(pid)
            self.monitor = ResourceMonitor(self.pid, self._lifeline, workspace, self.policy, bool(listeners))
            for listener in listeners:
                self._resources.callback(os.close, listener)
                self._serve(Broker(listener, workspace.root, self.monitor.groups, self.monitor.add_group))
            connection.setblocking(False)
            with self.clock.running():
                self._wait(0, Limit(self.clock, _START_SECONDS), said, None)
        except (EOFError, OSError, Lost, Garbled) as error:
            self._drain(said)
            lines = "".join(output.get("text", "") for output in said.finish()).strip().splitlines()
            cause = lines[-1] if lines else str(error) or "it ended at once"
            raise FairmarkError(
                f"A notebook's process does not start ({cause}). Check the kernel."
            ) from error


class Fork(Process):
    """A fork of a student's process, which waits meanwhile. Closing it undoes all that it did.

    What cannot be undone, such as a change to a file that was there before, ends the parent too.
    """

    def __init__(self, parent: StudentProcess) -> None:
        super().__init__(parent.clock)
        self._parent, self.monitor = parent, parent.monitor
        self._earlier_groups = set(parent.monitor.groups)
        self._files = FileSnapshot(parent.folders)
        self._serve(parent.broker)
        try:
            with self._connecting() as passed:
                parent.hand_over(passed)
            self._channel.socket.setblocking(False)
            pid = self.reply(Limit(self.clock, _FORK_SECONDS), unread()).get("pid")
            if type(pid) is not int or pid in self._earlier_groups or not parent.monitor.adopt(pid):
                raise Lost("it named a process that is not its fork.")
            self.pid = pid
        except BaseException:
            parent.close()
            self.close()
            raise

    def _end(self) -> int | None:
        parent = self._parent
        if not parent.alive:
            return None
        monitor = parent.monitor
        monitor.find_strays()
        groups = monitor.groups - self._earlier_groups
        monitor.kill(groups)
        try:
            code = parent.reply(Limit(self.clock, _FORK_SECONDS), unread()).get("code")
        except Lost as lost:
            log.debug("A student's process was lost while its fork ran: %s", lost)
            code = None
        if code is None or not monitor.forget(groups) or parent.has_children or not self._files.restore():
            parent.close()
        return code if type(code) is int and abs(code) < 256 else None

    def _how_it_ended(self) -> str:
        return self.close() or "it was killed"


def _own_shared_memory(pid: int) -> list[str]:
    """The process's /dev/shm, if it has one of its own."""
    with suppress(OSError):
        if not os.path.samefile(folder := f"/proc/{pid}/root/dev/shm", "/dev/shm"):
            return [folder]
    return []
