"""Writing a file or a folder whole or not at all, from any number of threads and processes."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fairmark.basics.files import remove_tree

# Python can read the umask only by setting it, which is not safe once there are threads.
os.umask(_UMASK := os.umask(0o077))


@contextmanager
def replacing_file(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".fairmark-", suffix=".partial")
    try:
        with open(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o666 & ~_UMASK)  # tempfile makes it private, and colleagues must read it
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
