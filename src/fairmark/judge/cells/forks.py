"""Work that must leave no trace on the instructor's objects is done in a fork, under limits."""

from __future__ import annotations

import json
import math
import os
import random
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...checks.proxy import Stopped

_MIB = 2**20
_GRACE_SECONDS = 5


def fork(work: Callable[[], object]) -> int:
    state = random.getstate()
    if pid := os.fork():
        return pid
    try:
        random.setstate(state)  # Python seeds it afresh in a child
        work()
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(1)
    os._exit(0)


def result_of(work: Callable[[], Any]) -> Any:
    """What `work` returns in a fork, as JSON. None if the fork died."""
    read, write = os.pipe()

    def report() -> None:
        with os.fdopen(write, "w") as pipe:
            json.dump(work(), pipe)

    pid = fork(report)
    os.close(write)
    with os.fdopen(read) as pipe:
        text = pipe.read()
    return json.loads(text) if os.waitpid(pid, 0)[1] == 0 else None


class _OutOfTime(BaseException):
    pass


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raises Stopped. It counts CPU time, so a busy machine cannot cause that."""

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.2)  # again and again, as a bare `except:` swallows it
    try:
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _OutOfTime:
        raise Stopped(f"checking it took more than {seconds:g} seconds.") from None


def limit_fork(seconds: float, memory_mb: int) -> None:
    """For the rest of this process, whose work on a student's values may be in C, where no handler runs."""
    cpu = math.ceil(time.process_time() + seconds) + _GRACE_SECONDS
    limits = {resource.RLIMIT_CPU: cpu, resource.RLIMIT_CORE: 0}
    limits[resource.RLIMIT_FSIZE] = 1024 * _MIB  # a test may pass an open file for the answer to write to
    with suppress(OSError), open("/proc/self/statm") as sizes:  # Linux alone enforces it
        in_use = int(sizes.read().split()[5]) * resource.getpagesize()
        limits[resource.RLIMIT_DATA] = in_use + max(2 * memory_mb, 4096) * _MIB
    for kind, limit in limits.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))
