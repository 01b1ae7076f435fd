"""Which files a process may open, enforced by the kernel's Landlock."""

from __future__ import annotations

import glob
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .libc import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = 1 << 6, 1 << 11, 1 << 14, 1 << 15
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_SCOPES = 3  # abstract sockets and signals

# Of /etc, only what programs need: a grader that runs as root owns the password hashes too.
_SYSTEM = """
    /usr /bin /sbin /lib* /nix/store /proc /sys/devices/system /sys/fs/cgroup /var/cache/fontconfig
    /var/lib/texmf /dev/random /dev/urandom
    /etc/ld.so.* /etc/alternatives /etc/passwd /etc/group /etc/nsswitch.conf /etc/localtime /etc/timezone
    /etc/*-release /etc/debian_version
    /etc/locale.alias /etc/mime.types /etc/fonts /etc/hosts /etc/resolv.conf /etc/gai.conf
    /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust /etc/python3* /etc/matplotlibrc
    /etc/R /etc/java* /etc/octave.conf /etc/texmf /etc/bash.bashrc /etc/inputrc /etc/terminfo
"""
DEVICES = ("/dev/null", "/dev/zero", "/dev/full")


def version() -> int:
    return call("syscall", _CREATE_RULESET, None, 0, 1)


def readable_paths(extra: list[str], secret: list[str], private: list[str]) -> list[str]:
    """The system, this Python and `extra`, less the course and the instructor's own files."""
    roots = [path for pattern in _SYSTEM.split() for path in glob.glob(pattern)]
    for prefix in (sys.prefix, sys.base_prefix):
        # Named singly too, for an environment that was made in the course folder itself.
        roots += [prefix, *(os.path.join(prefix, part) for part in ("bin", "lib", "pyvenv.cfg"))]
    for entry in filter(None, sys.path):
        roots.append(entry)
        if entry.endswith("-packages"):  # some installers link each package in from elsewhere
            roots += filter(os.path.islink, glob.glob(os.path.join(glob.escape(entry), "*")))
    for name, module in list(sys.modules.items()):
        if "." not in name:  # an editable install need not be on the path
            folders = getattr(module, "__dict__", {}).get("__path__")
            roots += folders if isinstance(folders, list) else []
    secrets = _real(secret)
    hidden = secrets | _real(private)
    found = {path for root in _real([*roots, *extra]) for path in _carve(root, hidden)}
    allowed = {path for path in found if secrets.isdisjoint(path.parents)}
    return [str(path) for path in allowed if allowed.isdisjoint(path.parents)]


def _real(paths: Iterable[str]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _carve(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow. So where a folder holds a hidden one, allow its other entries."""
    if root in hidden or root.is_symlink():
        return
    if not any(root in path.parents for path in hidden):
        yield root
        return
    with suppress(OSError):
        for entry in root.iterdir():
            yield from _carve(entry, hidden)


def restrict(readable: list[str], writable: list[str]) -> None:
    abi = version()
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    attributes = struct.pack("QQQ", handled, 0, _SCOPES) if abi >= 6 else struct.pack("Q", handled)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    rules = ((readable, _EXECUTE | _READ_FILE | _READ_DIR), (writable, handled & ~_MAKE_CHAR & ~_MAKE_BLOCK))
    for paths, rights in rules:
        for path in paths:
            try:
                target = os.open(path, os.O_PATH)
            except OSError:
                continue
            fitting = rights if stat.S_ISDIR(os.fstat(target).st_mode) else rights & _FILE_RIGHTS
            call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", fitting, target), 0)
            os.close(target)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
