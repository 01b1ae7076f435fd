"""Forking a student's process, so that what is done in the fork can be thrown away."""

from __future__ import annotations

import asyncio
import os
import random
import socket
import stat
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ..channel import Message
from . import randomness
from .connection import GraderConnection
from .shared_mappings import SharedMemoryFinder, Span, unshare
from .threads import any_needed, thread_ids

_MEMORY_DEVICES = 1  # the major number of /dev/null, /dev/urandom and their like


class Copier:
    """Made before any cell runs: the threads and descriptors that exist by then are our own."""

    def __init__(self) -> None:
        self._own_threads, self._own_descriptors = thread_ids(), set(open_descriptors())
        self._shared_memory = SharedMemoryFinder()
        self.spans: list[Span] = []  # the shared memory that `obstacle` last found

    def obstacle(self, descriptors: dict[int, os.stat_result]) -> str:
        """What the process holds that a fork would lack, or would share with it. It completes "It ..."."""
        if sys.platform != "linux":
            return "runs where forking is unsafe"
        if any_needed(thread_ids() - self._own_threads):
            return "leaves a thread running"
        for descriptor, info in descriptors.items():
            named_file = stat.S_ISREG(info.st_mode) and info.st_nlink
            plain_device = stat.S_ISCHR(info.st_mode) and os.major(info.st_rdev) == _MEMORY_DEVICES
            harmless = named_file or plain_device or stat.S_ISDIR(info.st_mode)
            if not harmless and descriptor not in self._own_descriptors:
                return "leaves a pipe, a socket or a temporary file open"
        if (spans := self._shared_memory.spans()) is None:
            return "keeps memory that is shared between processes"
        self.spans = spans
        return ""

    def fork(
        self, grader: GraderConnection, request: Message, serve: Callable[[GraderConnection], object]
    ) -> None:
        """Calls `serve` in the fork. Here, it returns once the grader has ended the fork."""
        descriptors = open_descriptors()
        obstacle = self.obstacle(descriptors)
        grader.reply({"done": request["id"], "obstacle": obstacle})
        if obstacle:
            return
        passed = socket.recv_fds(grader.channel.socket, 1, 3)[1]
        # A fork shares its place in each open file with its parent.
        files = [number for number, info in descriptors.items() if stat.S_ISREG(info.st_mode)]
        places = {}
        for number in files:
            with suppress(OSError):
                places[number] = os.lseek(number, 0, os.SEEK_CUR)
        if (pid := fork_unnoticed()) == 0:
            _become_copy(grader, passed, self.spans, serve)
        for descriptor in passed:
            os.close(descriptor)
        code = 0
        with suppress(ChildProcessError):  # the student has asked not to hear of children
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        for number, place in places.items():
            with suppress(OSError):  # closed meanwhile, as garbage
                os.lseek(number, place, os.SEEK_SET)
        grader.reply({"done": request["id"], "code": code})


def fork_unnoticed() -> int:
    """Like os.fork, but the child keeps the random numbers and the event loop that Python would reset."""
    state, loop = random.getstate(), asyncio._get_running_loop()
    with randomness.same_in_child():
        pid = os.fork()
    if pid == 0:
        random.setstate(state)
        if loop:
            asyncio.set_event_loop(loop)
            asyncio._set_running_loop(loop)
    return pid


def open_descriptors() -> dict[int, os.stat_result]:
    found = {}
    for name in os.listdir("/dev/fd"):
        with suppress(OSError):  # that of the listing itself
            found[int(name)] = os.fstat(int(name))
    return found


def _become_copy(
    grader: GraderConnection,
    passed: list[int],
    spans: list[Span],
    serve: Callable[[GraderConnection], object],
) -> NoReturn:
    try:
        channel, *streams = passed
        grader.channel.socket.close()
        for target, source in enumerate(streams, 1):
            os.dup2(source, target)
            os.close(source)
        os.setpgid(0, 0)
        unshare(spans)
        connection = GraderConnection(socket.socket(fileno=channel), grader.largest_output)
        connection.reply({"done": 0, "pid": os.getpid()})
        serve(connection)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
