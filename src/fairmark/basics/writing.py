"""Writing a file or a folder whole or not at all, from any number of threads and processes."""

from __future__ import annotations

import ctypes
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock

from fairmark.basics.files import remove_tree

# Python can read the umask only by setting it, which is not safe once there are threads.
os.umask(_UMASK := os.umask(0o077))
_FROM_HERE, _EXCHANGE = -100, 2  # AT_FDCWD and RENAME_EXCHANGE


@contextmanager
def replacing_file(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".fairmark-", suffix=".partial")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, mode & ~_UMASK)  # tempfile makes it private, and colleagues must read it
            yield file
        os.replace(partial, path)
    except BaseException:
        Path(partial).unlink(missing_ok=True)
        raise


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, which takes `folder`'s place if the block succeeds.

    The caller holds the assignment's lock. So the names can be fixed, and each call clears away whatever
    a killed one left.
    """
    new, old = (folder.with_name(f".{folder.name}.{suffix}") for suffix in ("new", "old"))
    for leftover in (new, old):
        remove_tree(leftover)
    os.makedirs(new)
    try:
        yield new
        if os.path.exists(folder):
            os.rename(folder, old)
        os.rename(new, folder)
    except BaseException:
        if old.exists() and not folder.exists():  # interrupted between the two renames
            old.rename(folder)
        remove_tree(new)
        raise
    finally:
        remove_tree(old)


def exchange(one: Path, other: Path) -> None:
    """Give each of two folders the other's name. Where the system can, neither is missing for a moment."""
    at_once = getattr(ctypes.CDLL(None), "renameat2", None)
    if at_once and at_once(_FROM_HERE, bytes(one), _FROM_HERE, bytes(other), _EXCHANGE) == 0:
        return
    aside = other.with_name(f".{other.name}.old")
    remove_tree(aside)
    other.rename(aside)
    one.rename(other)
    aside.rename(one)


def flush_to_disk(*paths: Path) -> None:
    """So that these files, or these folders' lists of names, outlast a loss of power."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def secret_key(path: Path, mode: int = 0o600) -> bytes:
    """The key that is kept in this file. It is made at the first call."""
    with FileLock(f"{path}.lock"):
        if not path.exists() or not path.stat().st_size:
            with replacing_file(path, mode) as file:
                file.write(secrets.token_hex(32).encode())
            path.chmod(mode)
            flush_to_disk(path, path.parent)
        return path.read_bytes()
