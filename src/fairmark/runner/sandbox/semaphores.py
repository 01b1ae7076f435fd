"""multiprocessing without /dev/shm, which is closed where it cannot be made private."""

from __future__ import annotations

import ctypes
import mmap
from typing import Any

from .libc import call

_SEMAPHORE_BYTES = 64


def use_unnamed_semaphores() -> None:
    """Keep locks in anonymous shared memory. Forked workers inherit them; spawned ones cannot."""
    import _multiprocessing
    import multiprocessing.heap

    named: Any = _multiprocessing.SemLock
    kept = []

    class Unnamed(named):
        def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
            memory = (ctypes.c_char * _SEMAPHORE_BYTES).from_buffer(mmap.mmap(-1, _SEMAPHORE_BYTES))
            kept.append(memory)
            call("sem_init", memory, 1, value)
            return named._rebuild(ctypes.addressof(memory), kind, maxvalue, None)

    _multiprocessing.SemLock = Unnamed
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    multiprocessing.set_start_method("fork", force=True)
