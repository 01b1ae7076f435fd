"""Decides, outside the sandbox, the system calls that a filter cannot judge from their numbers.

Where an argument is a pointer, the caller could change what it points to after the check.
So the broker opens the file, checks what it opened, and makes the call itself.
"""

from __future__ import annotations

import errno
import fcntl
import os
import resource
import socket
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from . import syscalls
from .confine import OWN_TMP
from .libc import call
from .seccomp import ON_A_PROCESS, RENAMES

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
        elif name in RENAMES:
            self._rename(pid, name, args)
        elif name == "truncate":
            if args[1] > resource.prlimit(pid, resource.RLIMIT_FSIZE)[0] % 2**64:
                raise OSError(errno.EFBIG, "larger than allowed")
            with self._inside(pid, _CURRENT_FOLDER, _read_path(pid, args[0])) as target:
                os.truncate(target, args[1])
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

    def _rename(self, pid: int, name: str, args: list[int]) -> None:
        places = [_CURRENT_FOLDER, args[0], _CURRENT_FOLDER, args[1]] if name == "rename" else args[:4]
        with ExitStack() as opened:
            ends: list[int | bytes] = []
            for folder, address in (places[:2], places[2:]):
                parent, last = os.path.split(_read_path(pid, address).rstrip(b"/"))
                target = opened.enter_context(self._inside(pid, _int(folder), parent))
                ends += [_CURRENT_FOLDER, os.path.join(target.encode(), last)]
            call("renameat2", *ends, args[4] if name == "renameat2" else 0)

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
        name = os.fsdecode(path)
        if name.startswith("/proc/self/"):
            name = name.replace("self", str(pid), 1)
        elif name.startswith("/"):  # as the caller sees it, since its /tmp is not ours
            name = f"/proc/{pid}/root{name}"
        opened = os.open(os.path.join(base, name) if name else base, os.O_PATH)
        try:
            target = f"/proc/self/fd/{opened}"
            self._require(os.readlink(target).startswith(self._scratch) or self._in_own_tmp(pid, opened))
            yield target
        finally:
            os.close(opened)

    def _in_own_tmp(self, pid: int, descriptor: int) -> bool:
        """Told by the mount and not by the name, as a link could lead to the same name in our own /tmp."""
        tmp = os.open(f"/proc/{pid}/root/tmp", os.O_PATH)
        try:
            is_own = os.path.samestat(os.fstat(tmp), os.lstat(self._scratch + OWN_TMP))
            return is_own and _mount_of(tmp) == _mount_of(descriptor)
        finally:
            os.close(tmp)

    @staticmethod
    def _require(allowed: bool) -> None:
        if not allowed:
            raise PermissionError(errno.EPERM, "outside the sandbox")


def _mount_of(descriptor: int) -> str:
    state = Path(f"/proc/self/fdinfo/{descriptor}").read_text().split()
    return state[state.index("mnt_id:") + 1]


def _process_of(thread: int) -> int:
    fields = Path(f"/proc/{thread}/status").read_bytes().split(b"\nTgid:")
    return int(fields[1].split()[0])


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _read_path(pid: int, address: int) -> bytes:
    return _read(pid, address, _MAX_PATH).split(b"\0")[0] if address else b""
