"""Watches a submission's totals, which the kernel's limits for a single process cannot hold."""

from __future__ import annotations

import os
import signal
import socket
import stat
import time
from contextlib import suppress

import psutil

from fairmark.runner.policy import MIB, Policy
from fairmark.runner.workspace import Workspace

_THREADS_PER_PROCESS_ALLOWED = 16
_SEARCH_EVERY = 1.0
_FEW_PIDS = 200


def memory_fault(policy: Policy) -> str:
    return f"it needed more than the {policy.memory_mb} MiB of memory allowed."


class ResourceMonitor:
    """`brokered`: the sandbox reports each new process group. Otherwise they must be looked for."""

    def __init__(
        self, leader: int, lifeline: socket.socket, workspace: Workspace, policy: Policy, brokered: bool
    ) -> None:
        self.groups = {leader}
        self._leader, self._lifeline, self._workspace, self._policy = leader, lifeline, workspace, policy
        self._brokered = brokered
        self._loaded = psutil.Process(leader).memory_info().rss
        self._members = {leader}
        self._newest_seen = _newest_pid()
        self._searched = time.monotonic()

    def add_group(self, group: int) -> None:
        """The fork server kills every group that it has been told of."""
        self.groups.add(group)
        self._lifeline.sendall(b"%d " % group)

    def adopt(self, pid: int) -> bool:
        """Take in a throwaway copy. False if that process is not one of the submission's, leading a group."""
        self.find_strays()
        if pid not in self.groups or _group_of(pid) != pid:
            return False
        self._members.add(pid)
        return True

    def kill(self, groups: set[int]) -> None:
        # Twice: during the first pass, a process can move into a group that we have already killed.
        for group in [*groups, *groups]:
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)

    def forget(self, groups: set[int]) -> bool:
        """Wait until killed groups are gone. False if they are not within a few seconds."""
        for _ in range(1000):
            if not any(_exists(group) for group in groups) or not any(
                _group_of(pid) in groups for pid in self.living()
            ):
                for group in groups & self.groups:
                    self._drop(group)
                self._members = {pid for pid in self._members if _group_of(pid) in self.groups}
                return True
            time.sleep(0.005)
        return False

    def find_strays(self) -> None:
        """Look for new process groups, unless a broker reports them."""
        with suppress(psutil.Error):
            for child in [] if self._brokered else psutil.Process(self._leader).children(recursive=True):
                if (group := _group_of(child.pid)) and group not in self.groups:
                    self.add_group(group)

    def members(self) -> set[int]:
        """The submission's processes, with those that have ended and not yet been collected."""
        if self._has_grown() or time.monotonic() > self._searched + _SEARCH_EVERY:
            self._search()
        return self._members

    def living(self) -> list[int]:
        members = self.members()
        return list(members) if len(members) == 1 else [pid for pid in members if _is_alive(pid)]

    def quick_fault(self) -> str:
        """Cheap enough to ask after every cell: processes are counted only if there is a new one."""
        if not self._has_grown():
            return self._disk_fault()
        self._search()
        return self.fault()

    def _disk_fault(self, unlinked: int = 0) -> str:
        if self._workspace.used() + unlinked > self._policy.disk_mb * MIB:
            return f"it wrote more than the {self._policy.disk_mb} MiB of files allowed."
        return ""

    def fault(self) -> str:
        """The limit that the submission is over, if any."""
        policy = self._policy
        pids = list(self.members())
        alive, threads, resident = [], 0, 0
        for pid in pids[: 2 * policy.max_processes + 1]:
            with suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
                if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                    threads += process.num_threads()
                    resident += process.memory_info().rss
                    alive.append(process)
        crowded = len(alive) > policy.max_processes or len(pids) > 16 * policy.max_processes
        if crowded or threads > _THREADS_PER_PROCESS_ALLOWED * policy.max_processes:
            return f"it started more than the {policy.max_processes} processes allowed, or too many threads."
        allowed = self._loaded + policy.memory_mb * MIB
        # The quick figure counts shared pages once for each fork, so it only decides whether to measure.
        if resident > allowed and sum(map(_own_share, alive)) > allowed:
            return memory_fault(policy)
        return self._disk_fault(sum(_unlinked_bytes(process.pid) for process in alive))

    def _has_grown(self) -> bool:
        """Process ids are given out in order, so only the machine's newest need be looked at."""
        earlier, self._newest_seen = self._newest_seen, _newest_pid()
        new = range(earlier + 1, self._newest_seen + 1)
        if not earlier or not 0 <= self._newest_seen - earlier < _FEW_PIDS:
            return True
        if not self._brokered:
            return bool(new)
        return any(pid not in self._members and _group_of(pid) in self.groups for pid in new)

    def _search(self) -> None:
        self.find_strays()
        groups = {pid: _group_of(pid) for pid in psutil.pids()}
        self._members = {pid for pid, group in groups.items() if group in self.groups}
        self._searched = time.monotonic()
        # A finished group's number may be given to a stranger.
        for group in self.groups - {self._leader, *self._members, *groups.values()}:
            if not _exists(group):
                self._drop(group)

    def _drop(self, group: int) -> None:
        self.groups.remove(group)
        self._lifeline.sendall(b"%d " % -group)


def _group_of(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return 0


def _exists(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    return True


def _is_alive(pid: int) -> bool:
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def _newest_pid() -> int:
    with suppress(OSError), open("/proc/loadavg", "rb", buffering=0) as load:
        return int(load.read().split()[-1])
    return 0


def _own_share(process: psutil.Process) -> int:
    try:
        memory = process.memory_full_info()
        return getattr(memory, "pss", memory.uss)
    except psutil.AccessDenied:
        with suppress(psutil.Error):
            return process.memory_info().rss
    except psutil.Error:
        pass
    return 0


def _unlinked_bytes(pid: int) -> int:
    """Files that are deleted but still open fill the disk too."""
    total = 0
    with suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                info = os.stat(f"/proc/{pid}/fd/{descriptor}")
                total += info.st_size if stat.S_ISREG(info.st_mode) and not info.st_nlink else 0
    return total
