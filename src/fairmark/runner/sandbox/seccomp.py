"""A system call filter for what Landlock leaves open: sockets, signals, file modes and kernel objects."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import socket
import struct

from . import syscalls
from .libc import call

# Those whose first argument is a process, with 0 for the caller.
ON_A_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
RENAMES = ("rename", "renameat", "renameat2")
_BROKERED = "chmod fchmod fchmodat utimensat connect setsid setpgid"
# Root's `tar` and `cp -p` restore owners, and stop if they cannot. These succeed, and change nothing.
_IGNORED = "chown fchown lchown fchownat"
_REFUSED = {
    errno.EPERM: """
        utime utimes futimesat file_setattr ptrace process_vm_readv
        process_vm_writev pidfd_getfd unshare setns add_key request_key keyctl bpf perf_event_open
        userfaultfd syslog setpriority ioprio_set inotify_add_watch mq_open mq_unlink
        shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
    """,
    # Callers then fall back on older calls, which the filter can judge.
    errno.ENOSYS: "clone3 openat2 fchmodat2 pidfd_send_signal io_uring_setup memfd_create memfd_secret",
    errno.EOPNOTSUPP: """
        fallocate setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat
    """,
}
_NEW_NAMESPACE_OR_PARENT = 0x7E028000
_SET_OWNER = (8, 15)  # fcntl's ways to have a signal sent to another process
_FORBIDDEN_IOCTLS = (0x8901, 0x8902, 0x40086602, 0x401C5820)  # the same, and a file's attributes

_ALLOW, _ASK_BROKER, _ERRNO, _KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_DENY = _ERRNO | errno.EPERM

Program = list[tuple[int, int, int, int]]


def _result(action: int) -> Program:
    return [(_RETURN, 0, 0, action)]


def _when(argument: int, values: tuple[int, ...], action: int, mask: int = 0xFFFFFFFF) -> Program:
    tests = [step for value in values for step in [(_IF_EQUAL, 0, 1, value), *_result(action)]]
    return [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask), *tests]


def _rules(network: bool, landlock_abi: int) -> dict[str, Program]:
    rules = {name: _result(_ERRNO | code) for code, names in _REFUSED.items() for name in names.split()}
    rules |= dict.fromkeys(_IGNORED.split(), _result(_ERRNO))
    rules |= dict.fromkeys(_BROKERED.split(), _result(_ASK_BROKER))
    rules |= dict.fromkeys(ON_A_PROCESS, _when(0, (0,), _ALLOW) + _result(_ASK_BROKER))
    rules["clone"] = _when(0, (0,), _ALLOW, _NEW_NAMESPACE_OR_PARENT) + _result(_DENY)
    rules["fcntl"] = _when(1, _SET_OWNER, _DENY) + _result(_ALLOW)
    rules["ioctl"] = _when(1, _FORBIDDEN_IOCTLS, _DENY) + _result(_ALLOW)
    # A local stream reaches only what `connect` allows. A datagram could be sent anywhere without it.
    local_stream = [
        *_when(0, (socket.AF_NETLINK,), _ERRNO | errno.EOPNOTSUPP),  # on any other error, ZeroMQ aborts
        (_IF_EQUAL, 1, 0, socket.AF_UNIX),
        *_result(_DENY),
        *_when(1, (socket.SOCK_STREAM,), _ALLOW, 0xF),
        *_result(_DENY),
    ]
    rules["socket"] = rules["socketpair"] = local_stream
    if network:
        del rules["socket"], rules["connect"]
    if landlock_abi < 2:  # it refuses every move from one folder to another
        rules |= dict.fromkeys(RENAMES, _result(_ASK_BROKER))
    if landlock_abi < 3:  # it would let any file be truncated
        rules["truncate"] = _result(_ASK_BROKER)
        for name, flags in (("open", 1), ("openat", 2)):
            rules[name] = _when(flags, (os.O_TRUNC,), _DENY, os.O_TRUNC | os.O_ACCMODE) + _result(_ALLOW)
    return rules


@functools.cache
def program(network: bool, landlock_abi: int) -> bytes:
    return _assemble(_rules(network, landlock_abi))


def program_without_broker(network: bool) -> bytes:
    """For a process that is a user of its own, and so cannot touch others' files and processes."""
    rules = {name: body for name, body in _rules(network, 3).items() if _result(_ASK_BROKER)[0] not in body}
    # No broker records new process groups, so every process stays in the one that will be killed.
    return _assemble(rules | dict.fromkeys(("setsid", "setpgid"), _result(_ERRNO)))


def _assemble(rules: dict[str, Program]) -> bytes:
    machine = os.uname().machine
    numbers = syscalls.numbers(machine)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, syscalls.ARCHITECTURES[machine]), *_result(_KILL)]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, 0x40000000), *_result(_KILL)]  # the x32 numbers
    for name, body in rules.items():
        if name in numbers:
            steps += [(_IF_EQUAL, 0, len(body), numbers[name]), *body]
    return b"".join(struct.pack("HBBI", *step) for step in steps + _result(_ALLOW))


def install(code: bytes, listener: bool = True) -> int:
    """Filter this process and its descendants. Returns the descriptor that the broker listens on."""
    buffer = ctypes.create_string_buffer(code, len(code))
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    set_filter, with_listener = 1, 8 * listener
    return call("syscall", syscalls.numbers(os.uname().machine)["seccomp"], set_filter, with_listener, header)
