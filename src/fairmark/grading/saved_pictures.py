"""Pictures that a notebook saves and that its text then embeds, which the marker must be able to see."""

from __future__ import annotations

import os
import re
import stat
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from nbformat import NotebookNode

from fairmark.runner.policy import MIB

MOST = 50
LARGEST = 4 * MIB
_EMBEDDED = re.compile(
    r"""(?:\]\(<?|src=["']?)\s*([^()<>"'\n:]{1,200}\.(?:png|jpe?g|gif|svg|webp))""", re.IGNORECASE
)


def embedded_in(notebook: NotebookNode) -> list[str]:
    """Their paths, relative to the notebook."""
    paths = []
    for cell in notebook.cells:
        if cell.cell_type != "markdown":
            continue
        for name in _EMBEDDED.findall(cell.source):
            path = PurePosixPath(unquote(name))
            if not path.is_absolute() and ".." not in path.parts:
                paths.append(str(path))
    return list(dict.fromkeys(paths))[:MOST]


def read_saved(root: Path, folder: Path, names: list[str]) -> dict[str, bytes]:
    """Those that exist in `folder`. A student could put a link anywhere below `root`, so none is followed."""
    pictures = {}
    for name in names:
        with suppress(OSError, ValueError), ExitStack() as opened:
            descriptor = None
            for part in (str(root), *(folder / name).relative_to(root).parts):
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                opened.callback(os.close, descriptor)
            assert descriptor is not None
            info = os.fstat(descriptor)
            if stat.S_ISREG(info.st_mode) and info.st_size <= LARGEST:
                pictures[name] = os.read(descriptor, LARGEST)
    return pictures
