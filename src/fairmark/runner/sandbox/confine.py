"""Confining the calling process, for good, before any student's code runs in it."""

from __future__ import annotations

import os
import resource
import signal
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..policy import MIB, Policy
from . import landlock, libc, seccomp

_NEW_USER, _NEW_MOUNTS = 0x10000000, 0x20000
_MOUNT_PRIVATE_RECURSIVE, _MOUNT_NO_SETUID = 0x44000, 2
_SPARE_THREADS = 2048


def apply_limits(policy: Policy) -> None:
    """The limits that the kernel can hold by itself. The resource monitor watches the totals."""
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: policy.file_size_mb * MIB}
    if sys.platform == "linux":
        libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
        # On top of the libraries already loaded, which are not the student's doing.
        loaded = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        limits[resource.RLIMIT_DATA] = loaded + policy.memory_mb * MIB
        # This counts all of the user's threads, and none for root: a backstop between our own checks.
        running = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])
        limits[resource.RLIMIT_NPROC] = running + policy.max_processes + _SPARE_THREADS
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
    for kind, value in limits.items():
        hard = resource.getrlimit(kind)[1]
        value = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(kind, (value, value))


class Sandbox:
    """Prepared once in the fork server, and entered by each student's process."""

    def __init__(self, policy: Policy) -> None:
        if sys.platform != "linux":
            raise OSError("the sandbox needs Linux")
        try:
            abi = landlock.version()
        except OSError as error:
            raise OSError(f"this kernel offers no Landlock ({error.strerror})") from error
        self._policy = policy
        self._readable = landlock.readable_paths(policy.readable, policy.secret, policy.private)
        self._filter = seccomp.program(policy.network, landlock_truncates=abi >= 3)
        self.private_devices = _works(self._mount_private_devices)
        if not _works(lambda: self.enter(os.devnull, os.getppid())):
            raise OSError("Landlock or seccomp is refused here")

    def enter(self, scratch: str, broker_pid: int) -> int:
        """Returns the broker's descriptor, which the caller must pass on and close."""
        writable = [scratch, *landlock.DEVICES]
        if self.private_devices:
            self._mount_private_devices()
            writable += ["/dev/shm", "/dev/pts", "/dev/ptmx", "/dev/tty"]
        with suppress(OSError):  # needed only where Yama restricts who may read a process's memory
            libc.prctl(libc.PR_SET_PTRACER, broker_pid)
        libc.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        landlock.restrict(self._readable, writable)
        return seccomp.install(self._filter)

    def _mount_private_devices(self) -> None:
        """Shared memory and terminals of its own, which vanish with the last process."""
        user, group = os.geteuid(), os.getegid()
        libc.call("unshare", _NEW_USER | _NEW_MOUNTS)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        libc.call("mount", None, b"/", None, _MOUNT_PRIVATE_RECURSIVE, None)
        size = f"size={self._policy.disk_mb}m,nr_inodes=10k".encode()
        libc.call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", _MOUNT_NO_SETUID, size)
        libc.call("mount", b"devpts", b"/dev/pts", b"devpts", _MOUNT_NO_SETUID, b"ptmxmode=0666,max=16")


def _works(step: Callable[[], object]) -> bool:
    """Try in a throwaway process a step that cannot be undone."""
    pid = os.fork()
    if pid == 0:
        try:
            step()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(pid, 0)[1] == 0
