"""Runs a command with a system call refused, as a container or an old kernel would refuse it."""

import ctypes
import errno
import os
import struct
import sys

from fairmark.runner.sandbox import libc, syscalls

name, *command = sys.argv[1:]
machine = os.uname().machine
setuid, prctl = {"x86_64": (105, 157), "aarch64": (146, 167)}[machine]
number = {**syscalls.numbers(machine), "landlock": 444, "setuid": setuid, "subreaper": prctl}[name]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, 0x50000 | errno.EPERM), (6, 0, 0, 0x7FFF0000)]
if name == "subreaper":  # only this use of prctl, by its first argument
    steps[1:2] = [(0x15, 0, 3, number), (0x20, 0, 0, 16), (0x15, 0, 1, libc.PR_SET_CHILD_SUBREAPER)]
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
libc.call("prctl", 22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)
os.execvp(command[0], command)
