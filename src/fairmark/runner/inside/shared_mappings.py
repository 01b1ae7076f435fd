"""Memory that stays shared after a fork, such as the lock that tqdm keeps, and giving a fork its own."""

from __future__ import annotations

import ctypes
import mmap

Span = tuple[int, int]  # an address and a length

_MOST_BYTES = 2**20
_AT_THIS_ADDRESS = 0x10  # MAP_FIXED
_map = ctypes.CDLL(None).mmap
_map.restype = ctypes.c_void_p
_map.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]


class SharedMemoryFinder:
    """Listing a process's mappings is slow, so it is repeated only once their total size has changed."""

    def __init__(self) -> None:
        self._pages_with_none = -1

    def spans(self) -> list[Span] | None:
        """None if some cannot be replaced by a copy: they are large, or can be reached in a second way."""
        with open("/proc/self/statm", "rb", buffering=0) as file:
            sizes = file.read().split()
        pages = int(sizes[0]) - int(sizes[5])  # all that is mapped, less what is private and writable
        found = [] if pages == self._pages_with_none else _shared_spans()
        if found == []:
            self._pages_with_none = pages
        return found


def _shared_spans() -> list[Span] | None:
    with open("/proc/self/maps", "rb", buffering=0) as file:
        maps = file.read()
    lines = [line.split() for line in maps.splitlines() if b" rw-s " in line] if b" rw-s " in maps else []
    bounds = [[int(address, 16) for address in line[0].split(b"-")] for line in lines]
    spans = [(start, end - start) for start, end in bounds]
    nameless = all(line[-1] == b"(deleted)" for line in lines)
    distinct = len({(line[3], line[4]) for line in lines}) == len(lines)  # by device and inode
    return spans if nameless and distinct and sum(size for _, size in spans) <= _MOST_BYTES else None


def unshare(spans: list[Span]) -> None:
    """The new memory has the same content and address, and is shared with this process's children alone."""
    for address, size in spans:
        content = ctypes.string_at(address, size)
        flags = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS | _AT_THIS_ADDRESS
        if _map(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0) != address:
            raise OSError("shared memory could not be replaced")
        ctypes.memmove(address, content, size)
