"""Which of a process's threads a fork would miss. A fork has none but the one that made it."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

# Threads that libraries keep for housekeeping, which nothing waits for.
_IDLE_CLASSES = ("TMonitor",)  # tqdm's
_IDLE_NAMES = ("jemalloc_bg_thd",)  # Arrow's
# It leaves a pool of threads after reading a Parquet file, and makes a new one in a fork.
_FORK_SAFE_LIBRARY = b"/libarrow."
_STACK_BYTES = 512


def thread_ids() -> set[int]:
    return set(map(int, os.listdir("/proc/self/task"))) if sys.platform == "linux" else set()


def any_needed(threads: set[int]) -> bool:
    classes = {thread.native_id: type(thread).__name__ for thread in threading.enumerate()}
    for thread in threads:
        if thread in classes:
            if classes[thread] not in _IDLE_CLASSES:
                return True
            continue
        with suppress(FileNotFoundError):  # it has just ended
            name = Path(f"/proc/self/task/{thread}/comm").read_text().strip()
            if name not in _IDLE_NAMES and not _waits_in_safe_library(thread):
                return True
    return False


def _waits_in_safe_library(thread: int) -> bool:
    """Such threads have no name, so we look for the library's code among the thread's latest calls."""
    try:
        stack_top = int(Path(f"/proc/self/task/{thread}/syscall").read_text().split()[-2], 16)
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            words = memoryview(os.pread(memory.fileno(), _STACK_BYTES, stack_top)).cast("P")
    except (OSError, IndexError, TypeError):  # it is running, or we may not look
        return False
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if _FORK_SAFE_LIBRARY in line and b" r-xp " in line:
            start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
            return any(start <= word < end for word in words)
    return False
