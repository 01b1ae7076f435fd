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

MOST, LARGEST = 50, 4 * MIB
_EMBEDDED = re.compile(
    r"""(?:\]\(<?|src=["']?)\s*([^()<>"'\n:]{1,200}\.(?:png|jpe?g|gif|svg|webp))""", re.IGNORECASE
)


def embedded_in(notebook: NotebookNode) -> list[str]:
    """Their paths, relative to the notebook."""
    texts = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    paths = (PurePosixPath(unquote(name)) for text in texts for name in _EMBEDDED.findall(text))
    return list(dict.fromkeys(str(p) for p in paths if not p.is_absolute() and ".." not in p.parts))[:MOST]


def read_saved(root: Path, folder: Path, names: list[str]) -> dict[str, bytes]:
    """Those that exist in `folder`. A student could put a link anywhere below `root`, so none is followed."""
    found = {}
    for name in names:
        with suppress(OSError, ValueError), ExitStack() as opened:
            descriptor = None
            for part in (str(root), *(folder / name).relative_to(root).parts):
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                opened.callback(os.close, descriptor)
            assert descriptor is not None
            if stat.S_ISREG((info := os.fstat(descriptor)).st_mode) and info.st_size <= LARGEST:
                found[name] = os.read(descriptor, LARGEST)
    return found
