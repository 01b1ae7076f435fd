"""The solution's process. It runs the instructor's notebook once, and leaves a fork at each judged cell.

Each of those waits for a socket from a worker, and forks again to serve it. So a test finds the
instructor's objects exactly as they were at that point, whatever it did to them for an earlier student.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import shutil
import signal
import socket
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from .forks import fork
from .judging import CellJudge
from .notebook import Brief
from .prepare import Prepared, Walkthrough
from .solution_cell import SolutionCell
from .survivors import survivors


def main() -> None:
    # Standard input stays open as long as the process that started us lives. The notebook must not read it.
    with os.fdopen(os.dup(0)) as lifeline:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        told = json.loads(lifeline.readline())
        worker = fork(lambda: _work(told))
        for descriptor in told["controls"].values():
            os.close(descriptor)
        lifeline.read()
    with suppress(OSError):
        os.kill(worker, signal.SIGKILL)
    shutil.rmtree(told["scratch"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _work(told: dict[str, Any]) -> None:
    cells = [SolutionCell(**cell) for cell in told["cells"]]
    brief = Brief(
        cells, Path(told["graders"]), told["seed"], told["seconds"], told["memory_mb"], told["readable"]
    )
    controls = {name: socket.socket(fileno=descriptor) for name, descriptor in told["controls"].items()}
    for control in controls.values():
        control.set_inheritable(False)
    walkthrough = Walkthrough(brief, Path(told["scratch"]), told["with_public"])
    if "mutate" in told:
        with controls[""].makefile("w") as report:
            json.dump(list(survivors(walkthrough, **told["mutate"])), report)
        return
    for prepared in walkthrough.judged_cells():
        with controls.pop(prepared.cell.name) as control:
            fork(lambda: _wait(walkthrough, prepared, control, list(controls.values())))  # noqa: B023


def _wait(
    walkthrough: Walkthrough, prepared: Prepared, control: socket.socket, others: list[socket.socket]
) -> None:
    for other in others:
        other.close()
    judge = CellJudge(walkthrough, prepared)
    for module in prepared.modules:  # or each student would pay for them
        with suppress(Exception):
            importlib.import_module(module)
    gc.freeze()  # collecting would write to every page, which a fork must then copy
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        fork(lambda: _serve(judge, descriptors[0], control))
        os.close(descriptors[0])
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _serve(judge: CellJudge, descriptor: int, control: socket.socket) -> None:
    control.close()
    judge.converse(Connection(descriptor))
