"""A process that keeps one assignment's workers warm, and has them run its public checks.

It is apart from the server because workers are forked, which a process with threads cannot safely do.
"""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.basics.log import save_traceback
from fairmark.batch.local import LocalWorkers, usable_cores
from fairmark.batch.workers import Workers, cluster_workers
from fairmark.grading.bundle import Bundle
from fairmark.grading.notebook_runner import NotebookRunner
from fairmark.grading.public import PublicRun, TooSlow
from fairmark.grading.submission import Work
from fairmark.serving.keeping import read_archive
from fairmark.serving.sandboxed import insisting

Report = dict[str, Any]

NOT_CHECKED = "The public checks could not be run on it. Your work is safe, and will be graded."
_NICENESS = 5  # receipts come first
_BOOT = (
    "from fairmark.nbcompat.quick_import import import_nbgrader; import_nbgrader()\n"
    "from fairmark.serving.checker import main; main()"
)


class Brief(NamedTuple):
    bundle: Bundle  # of the public checks
    jobs: int | None
    scheduler: str | None
    cluster_wait: float


class Request(NamedTuple):
    id: str
    student: str
    own_ids: list[str]
    archive: Path
    budget: float | None  # in seconds of the student's code


class Ready(NamedTuple):
    capacity: int


class Done(NamedTuple):
    id: str
    report: Report | None  # None: it ran past its budget


class Ended(NamedTuple):
    why: str


class Checker:
    """The server's end. `hear` is called from a thread of its own, and last of all with an `Ended`."""

    def __init__(self, brief: Brief, hear: Callable[[Checker, Ready | Done | Ended], None]) -> None:
        self.assignment = brief.bundle.assignment
        self.capacity = 0  # until it is ready
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # it ends when the connection does, however the server ends
            )
        self._connection = Connection(os.dup(self._socket.fileno()))
        threading.Thread(target=self._listen, args=[brief, hear], daemon=True).start()

    def send(self, message: Brief | Request) -> None:
        with suppress(OSError):  # `hear` will be told that it has ended
            self._connection.send(message)

    def stop(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def _listen(self, brief: Brief, hear: Callable[[Checker, Ready | Done | Ended], None]) -> None:
        self.send(brief)
        ended = Ended("Its process was killed, perhaps for lack of memory.")
        with suppress(EOFError, OSError):
            while not isinstance(message := self._connection.recv(), Ended):
                hear(self, message)
            ended = message
        self.stop()
        self._process.wait()
        hear(self, ended)

    def close(self) -> None:
        """Once it has ended, and from the thread that sends."""
        self._connection.close()
        self._socket.close()


def main() -> None:
    os.nice(_NICENESS)
    server = Connection(int(sys.argv[1]))
    # A worker that kept this open would hide from the server that this process has died.
    os.register_at_fork(after_in_child=server.close)
    try:
        with insisting(), closing(_start_workers(server.recv())) as workers:
            server.send(Ready(workers.capacity))
            threading.Thread(target=_pass_on_results, args=[workers, server], daemon=True).start()
            while True:
                request = server.recv()
                task = _Task(request.student, request.own_ids, read_archive(request.archive), request.budget)
                workers.submit(request.id, _check, task)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        _give_up(server, error)


def _start_workers(brief: Brief) -> Workers:
    if brief.scheduler:
        return cluster_workers(brief.scheduler, brief.bundle, brief.cluster_wait, "serve")
    jobs = brief.jobs or usable_cores()
    return LocalWorkers(brief.bundle, jobs + max(jobs // 2, 1))  # the others are for slow work


def _pass_on_results(workers: Workers, server: Connection) -> None:
    try:
        while True:
            server.send(Done(*workers.finished()))
    except Exception as error:
        _give_up(server, error)


def _give_up(server: Connection, error: Exception) -> None:
    why = str(error)
    if not isinstance(error, FairmarkError | OSError):
        why = f"It failed with {type(error).__name__}. {save_traceback(traceback.format_exc())}"
    with suppress(OSError):
        server.send(Ended(why))


@dataclass
class _Task:
    student: str
    own_ids: list[str]
    files: Files
    budget: float | None
    is_second_try: bool = False


def _check(runner: NotebookRunner, task: _Task) -> Report | None:
    try:
        run = PublicRun(runner, Work(task.student, task.files, runner.bundle.place, own_ids=task.own_ids))
        checks = [asdict(check) for check in (*run.checks(task.budget), *run.not_handed_in())]
    except TooSlow:
        return None
    except (FairmarkError, OSError):
        raise
    except Exception:  # one student's work must not stop the others'
        save_traceback(traceback.format_exc())
        return {"notes": [NOT_CHECKED]}
    if run.failure and not task.is_second_try:  # the machine may only have been busy
        return _check(runner, replace(task, is_second_try=True))
    if run.failure:
        return {"notes": [f"{NOT_CHECKED} {run.failure}"]}
    blank = [
        [blueprint.name, cell.name]
        for blueprint in runner.bundle.blueprints
        for cell in blueprint.cells
        if cell.name in run.restored.unanswered.get(blueprint.name, ())
    ]
    return {"checks": checks, "notes": run.restored.result.notes, "errors": run.errors, "blank": blank}
