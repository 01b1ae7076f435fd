"""Makes a fork server smaller, and cheaper to fork."""

from __future__ import annotations

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

from ..sandbox import libc

_COLLAPSE = 25  # madvise's request, from Linux 6.1 on
_HUGE_PAGE = 2**21


def give_back_free_memory() -> None:
    """Loading data frees much that the C library would otherwise keep."""
    with suppress(AttributeError):  # only glibc has it
        libc.call("malloc_trim", 0)


def use_huge_pages() -> None:
    """Most of a fork's time goes to listing its pages, and one huge page stands for 512 ordinary ones."""
    for line in Path("/proc/self/maps").read_bytes().splitlines() if sys.platform == "linux" else []:
        span, mode, _, _, _, *name = line.split()
        start, end = (int(address, 16) for address in span.split(b"-"))
        if mode == b"rw-p" and name in ([], [b"[heap]"]) and end - start >= _HUGE_PAGE:
            with suppress(OSError):
                libc.call("madvise", ctypes.c_void_p(start), end - start, _COLLAPSE)
