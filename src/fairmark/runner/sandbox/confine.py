"""Confining the calling process, for good, before any student's code runs in it."""

from __future__ import annotations

import os
import resource
import signal
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ..policy import MIB, Policy
from . import landlock, libc, mounts, seccomp
from .separate_user import SeparateUser

OWN_TMP = ".tmp"  # in the scratch folder: what a notebook sees as /tmp
# So that `pip install` reports at once what is there already, and does not wait for a network.
_OFFLINE_PIP = {
    "PIP_NO_INDEX": "1",
    "PIP_CONFIG_FILE": os.devnull,  # the machine's own is out of reach
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_ROOT_USER_ACTION": "ignore",
}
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
    """The strongest that this machine offers: prepared once, and entered by each student's process."""

    def __init__(self, policy: Policy) -> None:
        if sys.platform != "linux":
            raise OSError("the sandbox needs Linux")
        self._policy = policy
        self._user: SeparateUser | None = None
        try:
            self._prepare_landlock()
        except OSError as error:
            if os.geteuid() != 0:
                raise
            try:
                self._user = SeparateUser(policy)
            except OSError as other:
                raise OSError(f"{error}, and {other}") from other
            self.private_devices = True  # file permissions keep its shared memory from other users
        self.brokered = self._user is None

    @property
    def description(self) -> str:
        if self._user:
            return f"Sandbox: {', '.join(self._user.describe())}."
        protections = [
            "files confined (Landlock)",
            "network ALLOWED" if self._policy.network else "no network",
            "no signals to other processes (seccomp)",
            "clean environment",
        ]
        if self.private_devices:
            return f"Sandbox: {', '.join(protections)}, private /tmp and shared memory."
        return (
            f"Sandbox: {', '.join(protections)}.\nThere are no user namespaces here, so notebooks can use "
            "neither /tmp nor shared memory. A test that fails on such a refusal is flagged for a person."
        )

    def enter(self, scratch: str, broker_pid: int) -> int | None:
        """Returns the broker's descriptor, if there is a broker. The caller must pass it on and close it."""
        if not self._policy.network:
            os.environ.update(_OFFLINE_PIP)
        if self._user:
            self._user.enter(scratch)
            return None
        writable = [scratch, *landlock.DEVICES]
        if self.private_devices:
            self._mount(scratch)
            writable += ["/tmp", "/dev/shm", "/dev/pts", "/dev/ptmx", "/dev/tty"]
        with suppress(OSError):  # needed only where Yama restricts who may read a process's memory
            libc.prctl(libc.PR_SET_PTRACER, broker_pid)
        libc.call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        landlock.restrict(self._readable, writable)
        return seccomp.install(self._filter)

    def _prepare_landlock(self) -> None:
        try:
            abi = landlock.version()
        except OSError as error:
            raise OSError(f"this kernel offers no Landlock ({error.strerror})") from error
        policy = self._policy
        self._readable = landlock.readable_paths(policy.readable, policy.secret, policy.private)
        self._visible = [
            *self._readable,
            *_other_names([sys.prefix, *sys.path, *policy.readable], self._readable),
        ]
        self._filter = seccomp.program(policy.network, abi)
        with tempfile.TemporaryDirectory(prefix="fairmark-") as folder:
            trial = os.path.realpath(folder)
            self.private_devices = libc.works(lambda: self._mount(trial))
            if not libc.works(lambda: self.enter(trial, os.getppid())):
                raise OSError("Landlock or seccomp is refused here")

    def _mount(self, scratch: str) -> None:
        own_tmp = Path(scratch, OWN_TMP)
        if own_tmp.is_symlink() or own_tmp.is_file():  # an earlier notebook may have left one
            own_tmp.unlink()
        own_tmp.mkdir(exist_ok=True)
        mounts.enter_namespace()
        mounts.private_devices(self._policy.disk_mb)
        mounts.cover(os.path.realpath("/tmp"), str(own_tmp), [scratch], self._visible)
        # Moving a file fails between two mounts, so the working folder must be on the new one too.
        os.chdir(os.getcwd() if os.getcwd().startswith(scratch) else "/")


def _other_names(names: list[str], readable: list[str]) -> list[str]:
    """Those names that reach a readable path by way of a link, which covering /tmp could hide."""
    allowed = set(map(Path, readable))

    def within(path: Path, folders: set[Path]) -> bool:
        return not folders.isdisjoint((path, *path.parents))

    paths = (Path(os.path.abspath(name)) for name in names if name)
    linked = {path for path in paths if within(path.resolve(), allowed) and not within(path, allowed)}
    return [str(path) for path in linked if not within(path.parent, linked)]
