"""Watches a submission's totals, which the kernel's limits for a single process cannot hold."""

from __future__ import annotations

import os
import socket
import stat
from contextlib import suppress

import psutil

from fairmark.runner.policy import MIB, Policy
from fairmark.runner.workspace import Workspace

_THREADS_PER_PROCESS_ALLOWED = 16


def memory_fault(policy: Policy) -> str:
    return f"it needed more than the {policy.memory_mb} MiB of memory allowed."


class ResourceMonitor:
    def __init__(self, leader: int, lifeline: socket.socket, workspace: Workspace, policy: Policy) -> None:
        self.groups = {leader}
        self._leader, self._lifeline, self._workspace, self._policy = leader, lifeline, workspace, policy
        self._loaded = psutil.Process(leader).memory_info().rss
        self._newest_seen = _newest_pid()

    def add_group(self, group: int) -> None:
        """The fork server kills every group that it has been told of."""
        self.groups.add(group)
        self._lifeline.sendall(b"%d " % group)

    def find_strays(self) -> None:
        """Without a sandbox there is no broker to report new groups, so look for them."""
        with suppress(psutil.Error):
            for child in psutil.Process(self._leader).children(recursive=True):
                with suppress(OSError):
                    if (group := os.getpgid(child.pid)) not in self.groups:
                        self.add_group(group)

    def quick_fault(self) -> str:
        """Cheap enough to ask after every cell: processes are counted only if the machine has a new one."""
        return self._disk_fault() if _newest_pid() == self._newest_seen else self.fault()

    def _disk_fault(self, unlinked: int = 0) -> str:
        if self._workspace.used() + unlinked > self._policy.disk_mb * MIB:
            return f"it wrote more than the {self._policy.disk_mb} MiB of files allowed."
        return ""

    def fault(self) -> str:
        """The limit that the submission is over, if any."""
        policy = self._policy
        self._newest_seen = _newest_pid()
        pids = self._members()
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

    def _members(self) -> list[int]:
        if not self._policy.sandbox:
            self.find_strays()
        groups = {}
        for pid in psutil.pids():
            with suppress(OSError):
                groups[pid] = os.getpgid(pid)
        members = [pid for pid, group in groups.items() if group in self.groups]
        # A finished group's number may be given to a stranger.
        for group in self.groups - {self._leader, *members, *groups.values()}:
            try:
                os.killpg(group, 0)
            except OSError:
                self.groups.remove(group)
                self._lifeline.sendall(b"%d " % -group)
        return members


def _newest_pid() -> bytes:
    with suppress(OSError), open("/proc/loadavg", "rb", buffering=0) as load:
        return load.read().split()[-1]
    return b""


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
