"""Starting fork servers, and asking them for processes."""

from __future__ import annotations

import json
import os
import re
import select
import site
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import remove_tree
from fairmark.runner.interpreter import Interpreter
from fairmark.runner.opening import Opening
from fairmark.runner.policy import Policy
from fairmark.runner.share_opening import OpeningPlan, share_opening
from fairmark.runner.student_process import Launcher

_BOOT = str(Path(__file__).parent / "inside" / "boot.py")
_START_SECONDS = 300
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
# What a Python needs in order to be the same Python. None of it is the instructor's secret.
_INHERITED = ("HOME", "TZ", "LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class Unconfined(FairmarkError):
    """This machine offers no sandbox."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return (
            f"Submissions cannot be confined on this machine: {self.cause}. Grade on Linux "
            "5.13 or later, or pass --no-sandbox to run students' code with all your rights."
        )


@dataclass
class Launchers:
    scratch: Path
    by_kernel: dict[str, Launcher]
    openings: dict[str, Opening] = field(default_factory=dict)  # by notebook


class ForkServers:
    """Owns a fork server for each kernel, and `scratch`, which is removed even if this process is killed."""

    def __init__(
        self,
        scratch: Path,
        interpreters: dict[str, Interpreter],
        policy: Policy,
        preload: list[str],
        openings: dict[str, OpeningPlan] | None = None,
    ) -> None:
        self._scratch = scratch
        self._policy = replace(policy, private=[*policy.private, *_own_folders()])
        self._preload, self._openings = preload, openings or {}
        self._resources = ExitStack()
        self._servers = {name: self._start(interpreter) for name, interpreter in interpreters.items()}
        self.sandbox = ""  # which one is in force, in words

    def __enter__(self) -> ForkServers:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for server in self._servers.values():
            server.stop()
        self._resources.close()
        remove_tree(self._scratch)

    def ready(self) -> Launchers:
        """Wait for the servers, and run each notebook's opening cells."""
        launchers = Launchers(self._scratch, {})
        for name, server in self._servers.items():
            state = server.state()
            if state is None:
                raise FairmarkError(f"The {name} kernel does not start: {server.last_words()}")
            if "unconfined" in state:
                raise Unconfined(state["unconfined"])
            self.sandbox = state["sandbox"]
            loaded = frozenset(state["loaded"])
            preloaded = loaded.intersection(re.split("[.:]", module)[0] for module in self._preload)
            launchers.by_kernel[name] = Launcher(server.control, self._policy, preloaded, loaded)
        for notebook, plan in self._openings.items():
            interpreter = self._servers[plan.kernel].interpreter
            if sys.platform == "linux" and not interpreter.real_kernel and not interpreter.fresh:
                launcher = launchers.by_kernel[plan.kernel]
                launchers.openings[notebook] = share_opening(plan, launcher, self._scratch, self._resources)
        return launchers

    def _start(self, interpreter: Interpreter) -> _ForkServer:
        policy = replace(self._policy, readable=[*self._policy.readable, *interpreter.installation()])
        brief = {
            "policy": asdict(policy),
            "scratch": str(self._scratch),
            "boot": _BOOT,
            "fresh": interpreter.fresh,
            "kernel": interpreter.spec if interpreter.real_kernel else None,
            "preload": [] if interpreter.fresh else self._preload,
        }
        return _ForkServer(interpreter, brief, _environment(interpreter, policy, self._scratch))


class _ForkServer:
    def __init__(self, interpreter: Interpreter, brief: dict[str, Any], environment: dict[str, str]) -> None:
        self.interpreter = interpreter
        self.control, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._state: dict[str, Any] | None = None
        python = sys.executable if interpreter.real_kernel else interpreter.spec["argv"][0]
        with theirs:
            # A session of its own, so that it is there to clean up after Ctrl-C.
            self._process = subprocess.Popen(
                [python, _BOOT, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                bufsize=0,
                pass_fds=[theirs.fileno()],
                env=environment,
                cwd=brief["scratch"],
                start_new_session=True,
            )
        assert self._process.stdin
        self._input = self._process.stdin
        self._input.write(json.dumps(brief).encode() + b"\n")

    def state(self) -> dict[str, Any] | None:
        waiting = select.poll()
        waiting.register(self.control, select.POLLIN)
        for _ in range(0 if self._state else _START_SECONDS * 10):
            died = self._process.poll() is not None
            if waiting.poll(100):
                self._state = json.loads(self.control.recv(2**16))
            if died or self._state:
                break
        return self._state

    def last_words(self) -> str:
        self._log.seek(0)
        return (self._log.read().decode(errors="replace").strip().splitlines() or ["it said nothing"])[-1]

    def stop(self) -> None:
        if self._state is None:
            self._process.kill()  # still warming up, so it has no children
        self._input.close()
        self._process.wait()
        self.control.close()
        self._log.close()


def new_scratch() -> Path:
    return Path(tempfile.mkdtemp(prefix="fairmark-")).resolve()


def _own_folders() -> list[str]:
    return [str(Path.home()), str(Path.home() / ".local"), tempfile.gettempdir()]


def _environment(interpreter: Interpreter, policy: Policy, scratch: Path) -> dict[str, str]:
    programs = [os.path.dirname(interpreter.spec["argv"][0]), os.path.dirname(sys.executable)]
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS},
        "VECLIB_MAXIMUM_THREADS": "1",
        "PATH": os.pathsep.join(dict.fromkeys([*programs, "/usr/local/bin", "/usr/bin", "/bin"])),
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # or a set of strings would come in another order in each run
        "PYTHONUSERBASE": site.getuserbase(),
        "IPYTHONDIR": tempfile.mkdtemp(dir=scratch),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        **policy.environment,
        **interpreter.spec["env"],
    }
