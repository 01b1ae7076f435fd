"""Decides, outside the sandbox, the system calls that a filter cannot judge from their numbers.

Where an argument is a pointer, the caller could change what it points to after the check.
So the broker opens the file, checks what it opened, and makes the call itself.
"""

from __future__ import annotations

import errno
import fcntl
import os
import socket
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import syscalls
from .libc import call
from .seccomp import ON_A_PROCESS

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_CONTINUE = 1
_CURRENT_FOLDER = -100
_MAX_PATH = 4096


def _int(register: int) -> int:
    return (register + 2**31) % 2**32 - 2**31


class Broker:
    """`groups` holds the submission's process groups, and `on_group` is told of each new one."""

    def __init__(
        self, listener: int, scratch: Path, groups: set[int], on_group: Callable[[int], None]
    ) -> None:
        self.listener = listener
        self._scratch = f"{scratch}/"
        self._groups, self._on_group = groups, on_group
        self._names = {number: name for name, number in syscalls.numbers(os.uname().machine).items()}

    def serve(self) -> None:
        """Answer one waiting call."""
        with suppress(OSError):  # the caller was interrupted or has died
            notice = bytearray(80)
            fcntl.ioctl(self.listener, _RECEIVE, notice)
            id, pid, _, number, _, _, *args = struct.unpack("QIIiIQ6Q", notice)
            error, flags = 0, 0
            try:
                flags = self._decide(self._names[number], id, pid, args)
            except (OSError, OverflowError, ValueError) as refusal:
                error = getattr(refusal, "errno", None) or errno.EINVAL
            fcntl.ioctl(self.listener, _SEND, bytearray(struct.pack("QqiI", id, 0, -error, flags)))

    def _decide(self, name: str, id: int, pid: int, args: list[int]) -> int:
        first, second = _int(args[0]), _int(args[1])
        if name in ON_A_PROCESS:
            self._require((-first if first < 0 else os.getpgid(first)) in self._groups)
            return _CONTINUE
        if name in ("setsid", "setpgid"):
            group = (name == "setpgid" and (second or first)) or _process_of(pid)
            if group not in self._groups:
                self._require(os.getpgid(group) in self._groups)
                self._on_group(group)
            return _CONTINUE
        if name == "connect":
            self._connect(id, pid, first, _read(pid, args[1], min(args[2], 128)))
        elif name == "utimensat":
            with self._inside(pid, first, _read_path(pid, args[1])) as target:
                times = _read(pid, args[2], 32).ljust(32, b"\0") if args[2] else None
                call("utimensat", _CURRENT_FOLDER, target.encode(), times, 0)
        else:
            folder, path, mode = {
                "chmod": (_CURRENT_FOLDER, args[0], args[1]),
                "fchmod": (first, 0, args[1]),
                "fchmodat": (first, args[1], args[2]),
            }[name]
            with self._inside(pid, folder, _read_path(pid, path)) as target:
                # Folders stay open to their owner, so that they can be measured and removed.
                os.chmod(target, mode & 0o777 | (stat.S_IRWXU if os.path.isdir(target) else 0))
        return 0

    def _connect(self, id: int, pid: int, descriptor: int, address: bytes) -> None:
        path = address[2:].split(b"\0")[0]
        self._require(address[:2] == struct.pack("H", socket.AF_UNIX) and bool(path))
        state = Path(f"/proc/{pid}/fdinfo/{descriptor}").read_text().split()
        flags = int(state[state.index("flags:") + 1], 8)
        with self._inside(pid, _CURRENT_FOLDER, path) as target, socket.socket(socket.AF_UNIX) as connection:
            connection.setblocking(False)
            connection.connect(target)
            connection.setblocking(not flags & os.O_NONBLOCK)
            replace = struct.pack("QIIII", id, 1, connection.fileno(), descriptor, flags & os.O_CLOEXEC)
            fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, bytearray(replace))

    @contextmanager
    def _inside(self, pid: int, folder: int, path: bytes) -> Iterator[str]:
        """A name for the file that the caller means, which must be in its scratch folder."""
        base = f"/proc/{pid}/cwd" if folder == _CURRENT_FOLDER else f"/proc/{pid}/fd/{folder}"
        name = os.fsdecode(path).replace("/proc/self/", f"/proc/{pid}/")
        opened = os.open(os.path.join(base, name) if name else base, os.O_PATH)
        try:
            target = f"/proc/self/fd/{opened}"
            self._require(os.readlink(target).startswith(self._scratch))
            yield target
        finally:
            os.close(opened)

    @staticmethod
    def _require(allowed: bool) -> None:
        if not allowed:
            raise PermissionError(errno.EPERM, "outside the sandbox")


def _process_of(thread: int) -> int:
    fields = Path(f"/proc/{thread}/status").read_bytes().split(b"\nTgid:")
    return int(fields[1].split()[0])


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _read_path(pid: int, address: int) -> bytes:
    return _read(pid, address, _MAX_PATH).split(b"\0")[0] if address else b""
