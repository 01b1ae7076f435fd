"""Files held by value or by path, and removing them. It uses the standard library alone."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

# By relative path: a file's content, or where to copy it from.
Files = dict[str, "bytes | Path"]


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content) if isinstance(content, bytes) else shutil.copyfile(content, path)
        path.chmod(0o755)


def remove_tree(path: str | Path) -> None:
    if not os.path.lexists(path):
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        # Folders closed to their owner, or nested deeper than Python can recurse.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, os.fspath(path)], stderr=subprocess.DEVNULL, check=False)


def by_value(files: Files) -> Files:
    return {name: c.read_bytes() if isinstance(c, Path) else c for name, c in files.items()}
