"""Starting and ending the process in which one notebook's solution runs."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairmark.basics.files import Files, remove_tree, write_files
from fairmark.judge.cells.solution_cell import SolutionCell

_BOOT = str(Path(__file__).with_name("boot.py"))
_THREAD_LIMITS = (
    "OMP",
    "OPENBLAS",
    "MKL",
    "BLIS",
    "NUMEXPR",
    "NUMBA",
)  # a fork does not survive their threads


@dataclass
class Setting:
    """Where and how the solution runs."""

    root: Path  # the course, or a copy of what grading needs of it
    folder: str  # the notebook's, relative to `root`
    files: Files  # beside the notebook
    data: list[str]  # the allowed paths, relative to `root`
    seed: int
    seconds: float
    memory_mb: int


class SolutionProcess:
    """It works in a copy of the notebook's folder, so that nothing that it writes reaches the course."""

    def __init__(
        self,
        setting: Setting,
        python: str,
        environment: dict[str, str],
        cells: list[SolutionCell],
        listeners: Sequence[str],
        **more: Any,
    ) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="fairmark-solution-")).resolve()
        self.log = self._scratch / "log"
        self.controls: dict[str, socket.socket] = {}
        try:
            folder = self._lay_out(setting)
            with ExitStack() as theirs:
                descriptors = {}
                for name in listeners:
                    self.controls[name], other = socket.socketpair()
                    descriptors[name] = theirs.enter_context(other).fileno()
                self._process = subprocess.Popen(
                    [python, _BOOT],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=theirs.enter_context(self.log.open("ab")),
                    pass_fds=list(descriptors.values()),
                    cwd=folder,
                    env=self._environment(environment),
                    start_new_session=True,
                )
        except BaseException:
            remove_tree(self._scratch)
            raise
        told = {name: getattr(setting, name) for name in ("seed", "seconds", "memory_mb")}
        told |= {"cells": list(map(asdict, cells)), "controls": descriptors, "scratch": str(self._scratch)}
        told |= {"graders": str(setting.root / "graders"), "with_public": False, **more}
        told["readable"] = [str(self._scratch / "course"), *(str(setting.root / n) for n in setting.data)]
        assert self._process.stdin
        with suppress(OSError):  # if it has died, the first request says why
            self._process.stdin.write(json.dumps(told).encode() + b"\n")
            self._process.stdin.flush()

    def close(self) -> None:
        for control in self.controls.values():
            control.close()
        if self._process.returncode is None:
            with suppress(OSError):
                os.killpg(self._process.pid, 9)
        with suppress(OSError):
            self._process.communicate()
        remove_tree(self._scratch)

    def _lay_out(self, setting: Setting) -> Path:
        root = self._scratch / "course"
        folder = root / setting.folder
        folder.mkdir(parents=True, exist_ok=True)
        write_files(folder, setting.files)
        for name in ("graders", *setting.data):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(root / name):
                (root / name).symlink_to(setting.root / name)
        return folder

    def _environment(self, kernels_own: dict[str, str]) -> dict[str, str]:
        return {
            **os.environ,
            **{f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS},
            "VECLIB_MAXIMUM_THREADS": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "PYTHONOPTIMIZE": "",
            "IPYTHONDIR": str(self._scratch / "ipython"),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "NBGRADER_EXECUTION": "autograde",
            **kernels_own,
        }


def last_words(log: Path) -> str:
    with suppress(OSError):
        return (log.read_text(errors="replace").strip().splitlines() or [""])[-1][:300]
    return ""
