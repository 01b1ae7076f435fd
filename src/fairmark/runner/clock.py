"""The time that a student is charged: what their code would have taken on an idle machine.

That is the time in which it computed, slept or was blocked, and never the time in which it waited for a
core. Linux reports enough of each thread to tell these apart. Elsewhere, all time is charged.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

# Linux counts CPU time in hundredths of a second, so measuring more often would tell nothing.
_LEAST_INTERVAL = 0.01
# A limit passes in any case once this many times its length has gone by, and a minute more.
_MOST_SLOWDOWN, _SPARE_SECONDS = 50, 60
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
# Positions in /proc/PID/stat, counted from the field after the program's name.
_STATE, _CPU_TIMES, _NICE, _THREADS, _POLICY = 0, slice(11, 15), 16, 17, 38


@dataclass
class Usage:
    """One look at a student's processes."""

    cpu: float = 0  # seconds so far, with those of children that have ended
    waits: dict[str, float] = field(default_factory=dict)  # each thread's seconds of waiting for a core
    running: int = 0  # how many threads would be running now, if the machine were idle


class Clock:
    """It runs only while the grader waits for the student's code. One serves a whole notebook."""

    def __init__(self) -> None:
        self.elapsed = 0.0  # as a clock on the wall would have it
        self.starved = False  # a limit passed only because the machine gave the student too little
        self._charged = 0.0
        self._since: tuple[float, float] | None = None
        self._unsettled = self._idle = self._serving = 0.0
        self.follow(list)

    def follow(self, processes: Callable[[], Iterable[int]]) -> None:
        """From now on, these are the student's processes."""
        self._processes, self._last, self._own_wait = processes, Usage(), _own_wait()

    @contextmanager
    def running(self) -> Iterator[None]:
        outermost = self._since is None
        if outermost:
            self._since = time.monotonic(), time.thread_time()
        try:
            yield
        finally:
            self._advance()
            if outermost:
                self._since = None

    def heard_nothing(self, seconds: float) -> None:
        """Only while the grader has nothing to do can the student be blocked through no fault of ours."""
        self._idle += seconds if self._since else 0

    def read(self) -> float:
        """The seconds charged so far."""
        self._advance()
        if self._unsettled > _LEAST_INTERVAL:
            self._charged += (
                min(self._unsettled, self._owed()) if sys.platform == "linux" else self._unsettled
            )
            self._unsettled = self._idle = self._serving = 0.0
        return self._charged

    def _advance(self) -> None:
        if self._since:
            now = time.monotonic(), time.thread_time()
            self.elapsed += now[0] - self._since[0]
            self._unsettled += now[0] - self._since[0]
            self._serving += now[1] - self._since[1]
            self._since = now

    def _owed(self) -> float:
        last, now, own_wait = self._last, usage_of(self._processes()), _own_wait()
        cpu = max(now.cpu - last.cpu, 0)
        waited = sum(max(wait - last.waits.get(thread, 0), 0) for thread, wait in now.waits.items())
        waited += own_wait - self._own_wait
        self._last, self._own_wait = now, own_wait
        # A wait is reported only once it is over, and not at all for a child that has ended. So time
        # counts as blocked only if no thread wants a core at this moment.
        blocked = 0 if now.running else max(self._idle - waited - cpu, 0)
        return cpu / max(now.running, last.running, 1) + blocked + self._serving


class Limit:
    """So many seconds of a clock, from now."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self.seconds, self._clock = seconds, clock
        self._end = clock.read() + seconds
        self._latest = clock.elapsed + _MOST_SLOWDOWN * seconds + _SPARE_SECONDS

    def passed(self) -> bool:
        if self._clock.read() > self._end:
            return True
        self._clock.starved |= self._clock.elapsed > self._latest
        return self._clock.elapsed > self._latest


def usage_of(processes: Iterable[int]) -> Usage:
    usage, cores, own_nice = Usage(), set(), os.getpriority(os.PRIO_PROCESS, 0)
    for pid in processes:
        with suppress(OSError, IndexError):
            whole = _stat(f"/proc/{pid}")
            usage.cpu += sum(map(int, whole[_CPU_TIMES])) / _TICKS_PER_SECOND
            alone = whole[_THREADS] == b"1"
            for thread in [str(pid)] if alone else os.listdir(f"/proc/{pid}/task"):
                with suppress(OSError, IndexError):
                    folder = f"/proc/{pid}/task/{thread}"
                    fields = whole if alone else _stat(folder)
                    # A thread that has asked to go last waits by its own choice, which earns no time.
                    if int(fields[_NICE]) > own_nice or int(fields[_POLICY]) > _own_policy():
                        continue
                    usage.waits[thread] = _wait(folder)
                    if fields[_STATE] == b"R":
                        usage.running += 1
                        cores |= os.sched_getaffinity(int(thread))
    usage.running = min(usage.running, len(cores))
    return usage


def _own_policy() -> int:
    return max(os.sched_getscheduler(0), os.SCHED_BATCH)


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _wait(folder: str) -> float:
    try:
        return int(_read(f"{folder}/schedstat").split()[1]) / 1e9
    except (OSError, IndexError):  # not every kernel keeps this figure
        return 0


def _own_wait() -> float:
    return _wait("/proc/thread-self")


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)
