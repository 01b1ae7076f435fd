"""Changing what the calling process sees at a path. It must have a mount namespace of its own."""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from pathlib import Path

from . import libc

_NEW_USER, _NEW_MOUNTS = 0x10000000, 0x20000
_NO_SETUID, _BIND, _RECURSIVE, _PRIVATE = 2, 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _AT_CURRENT_FOLDER, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1


def enter_namespace(*, as_root: bool = False) -> None:
    """Root needs no user namespace, and could not become another user inside one."""
    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _NEW_MOUNTS if as_root else _NEW_USER | _NEW_MOUNTS)
    if not as_root:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    libc.call("mount", None, b"/", None, _PRIVATE | _RECURSIVE, None)


def private_devices(megabytes: int) -> None:
    """Shared memory and terminals of its own, which vanish with the last process."""
    libc.call("mount", b"tmpfs", b"/dev/shm", b"tmpfs", _NO_SETUID, b"size=%dm,nr_inodes=10k" % megabytes)
    libc.call("mount", b"devpts", b"/dev/pts", b"devpts", _NO_SETUID, b"ptmxmode=0666,max=16")


def cover(folder: str, source: str | None, keep: Sequence[str], read_only: Sequence[str] = ()) -> None:
    """Show `source`, or else an empty folder, in place of `folder`.

    The paths in `keep` and `read_only` that lie inside `folder` stay visible under their old names.
    """
    inside = [path for path in (*keep, *read_only) if path.startswith(f"{folder}/") and os.path.exists(path)]
    held = {path: os.open(path, os.O_PATH) for path in inside}
    if source is None:
        _mount_empty(folder)
    else:
        _bind(source, folder)
    # Leave to write in `folder` extends to all below it. So what is to be read-only is put in empty
    # folders of its own, which are then locked together with it.
    locked = {
        os.path.join(folder, Path(path).relative_to(folder).parts[0]) for path in inside if path not in keep
    }
    for top in locked - held.keys():
        _make_mount_point(Path(folder), Path(top), is_folder=True)
        _mount_empty(top)
    for path, descriptor in held.items():
        original = f"/proc/self/fd/{descriptor}"
        _make_mount_point(Path(folder), Path(path), os.path.isdir(original))
        _bind(original, path)
        if path not in keep:
            _make_read_only(path, _AT_RECURSIVE)
        os.close(descriptor)
    for top in locked:
        _make_read_only(top, 0)


def _mount_empty(folder: str) -> None:
    libc.call("mount", b"tmpfs", os.fsencode(folder), b"tmpfs", _NO_SETUID, b"size=1m,mode=755")


def _make_read_only(path: str, flags: int) -> None:
    change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    libc.call("syscall", _MOUNT_SETATTR, _AT_CURRENT_FOLDER, os.fsencode(path), flags, change, len(change))


def _make_mount_point(folder: Path, path: Path, is_folder: bool) -> None:
    for part in path.relative_to(folder).parts:
        folder /= part
        if folder.is_symlink():  # an earlier notebook of the same student may have left one
            folder.unlink()
        if folder != path or is_folder:
            folder.mkdir(exist_ok=True)
        else:
            folder.touch()


def _bind(source: str, target: str) -> None:
    libc.call("mount", os.fsencode(source), os.fsencode(target), None, _BIND | _RECURSIVE, None)
