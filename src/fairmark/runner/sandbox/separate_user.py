"""The second sandbox, for root where Landlock is missing: each notebook runs as a user of its own.

File permissions then keep it from writing outside its folder, and from signalling other processes.
"""

from __future__ import annotations

import os
import pwd
import signal
import stat
from pathlib import Path

from ..policy import Policy
from . import landlock, libc, mounts, seccomp

# Containers map only the first 65,536 ids, and systems give out the lowest and the highest.
_FIRST_USER, _USERS = 20_000, 40_000


class SeparateUser:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._readable = landlock.readable_paths(policy.readable, policy.secret, policy.private)
        self._secret = [Path(os.path.realpath(path)) for path in policy.secret]
        self._filter = seccomp.program_without_broker(policy.network)
        self._filtered = libc.works(self._install_filter)
        self.has_mounts = libc.works(self._enter_namespace)
        if not self.has_mounts:
            os.chmod(os.curdir, 0o711)  # the batch's own scratch folder, in which this process was started
            self._require_reachable()
            self._close_secrets()
        if not libc.works(lambda: _become(_FIRST_USER)):
            raise OSError("root cannot become another user here")

    def describe(self) -> list[str]:
        blocked = self._filtered and not self._policy.network
        return [
            "a separate user for each notebook (no Landlock here)",
            "the course is hidden"
            if self.has_mounts
            else "the course was closed to other users (chmod o-rwx)",
            "other files that ANY USER may read or write are open",
            "no network" if blocked else "network ALLOWED" if self._policy.network else "network NOT BLOCKED",
            "clean environment",
            *([] if self._filtered else ["a process that detaches itself may outlive its notebook"]),
        ]

    def enter(self, scratch: str) -> None:
        user = _unused_id()
        for folder, folders, files in os.walk(scratch):
            for name in ("", *folders, *files):
                os.lchown(os.path.join(folder, name), user, user)
        os.chmod(scratch, 0o700)
        if self.has_mounts:
            self._hide(scratch)
        else:
            Path(scratch).parent.chmod(0o711)
        _become(user)
        if self._filtered:
            self._install_filter()

    def _enter_namespace(self) -> None:
        mounts.enter_namespace(as_root=True)
        mounts.private_devices(self._policy.disk_mb)

    def _hide(self, scratch: str) -> None:
        """Cover the secrets, and each closed folder that lies on the way to something that is needed."""
        self._enter_namespace()
        needed = [scratch, *self._readable]
        covered = {*self._private(), *self._secret, *(_closed_above(path) for path in needed)} - {None}
        umask = os.umask(0o022)
        for path in sorted(filter(None, covered)):
            if path.is_dir():
                mounts.cover(str(path), None, needed)
            elif path.exists():
                libc.call("mount", b"/dev/null", os.fsencode(path), None, 0x1000, None)
        os.umask(umask)
        os.chdir(os.getcwd())

    def _private(self) -> list[Path]:
        """The course and the home folder, but not a folder such as /tmp that is meant for everyone."""
        paths = [Path(os.path.realpath(path)) for path in self._policy.private if os.path.isdir(path)]
        return [path for path in paths if path.parents and not path.stat().st_mode & stat.S_ISVTX]

    def _require_reachable(self) -> None:
        for path in self._readable:
            if closed := _closed_above(path):
                raise OSError(
                    f"notebooks need {path}, but {closed} is closed to other users "
                    f"(`chmod o+x {closed}` opens it)"
                )

    def _close_secrets(self) -> None:
        if self._policy.results:  # it is filled while notebooks run, so it must be closed from the start
            os.makedirs(self._policy.results, exist_ok=True)
        for path in filter(Path.exists, self._secret):
            path.chmod(path.stat().st_mode & ~stat.S_IRWXO)

    def _install_filter(self) -> None:
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        seccomp.install(self._filter, listener=False)


def _closed_above(path: str) -> Path | None:
    """The outermost folder above `path` that other users may not pass through."""
    closed = (folder for folder in reversed(Path(path).parents) if os.path.exists(folder))
    return next((folder for folder in closed if not folder.stat().st_mode & stat.S_IXOTH), None)


def _unused_id() -> int:
    """It follows the process id, so notebooks that run at the same time get different ones."""
    user = _FIRST_USER + os.getpid() % _USERS
    taken = {entry.pw_uid for entry in pwd.getpwall()}
    while user in taken:
        user += 1
    return user


def _become(user: int) -> None:
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    os.environ["USER"] = os.environ["LOGNAME"] = "student"  # the id has no name for libraries to look up
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    # Changing user clears these two.
    libc.prctl(libc.PR_SET_DUMPABLE, 1)
    libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
