"""What Python's audit events say about files."""

from __future__ import annotations

import os
from types import FrameType
from typing import Any

EVENTS = {
    **dict.fromkeys(("open", "sqlite3.connect"), "read"),
    **dict.fromkeys(("os.listdir", "os.scandir"), "listed"),
    **dict.fromkeys(("os.mkdir", "os.remove", "os.rmdir", "os.rename", "shutil.rmtree"), "changed"),
}


def touched(event: str, args: tuple[Any, ...], caller: FrameType) -> tuple[str, list[str]]:
    """For one of EVENTS: whether it is about paths that are read, listed or changed, and which."""
    how, paths = EVENTS[event], args[: 2 if event == "os.rename" else 1]
    module = str(caller.f_globals.get("__name__"))
    # In `rmtree`, a path starts from an open folder, which is the last argument.
    starts_elsewhere = how == "changed" and isinstance(args[-1], int) and args[-1] >= 0
    if starts_elsewhere or "importlib" in module or module == "tokenize":  # an import, or a traceback
        return how, []
    if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        how = "changed"
    named = (path or "." for path in paths if not isinstance(path, int))
    return how, [os.fsdecode(path) for path in named]
