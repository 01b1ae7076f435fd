"""Workers on this machine: a process for each core, all served by one warm fork server."""

from __future__ import annotations

import multiprocessing
import os
import queue
import resource
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import remove_tree
from fairmark.grading.bundle import Bundle
from fairmark.grading.judged.notebook import Solutions
from fairmark.grading.notebook_runner import NotebookRunner
from fairmark.grading.sharing import proved
from fairmark.runner.launcher import Launchers, new_scratch
from fairmark.runner.policy import MIB

_DIED = "A grading process was killed, perhaps for lack of memory. Run again, with fewer --jobs if need be."


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalWorkers:
    def __init__(self, bundle: Bundle, capacity: int, *, share: bool = True) -> None:
        self.capacity = capacity
        self._done: queue.SimpleQueue[tuple[str, Future[Any]]] = queue.SimpleQueue()
        with ExitStack() as resources:
            resources.callback(remove_tree, scratch := new_scratch())
            servers = resources.enter_context(bundle.start_fork_servers(scratch, share=share))
            launchers, solutions = proved(bundle, servers.ready())
            self.description = bundle.policy.describe(servers.sandbox)
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            watched, held = context.Pipe(duplex=False)
            arguments = (bundle, launchers, solutions, watched, held)
            self._pool = ProcessPoolExecutor(capacity, context, _begin, arguments)
            resources.callback(self._pool.shutdown, cancel_futures=True)
            resources.enter_context(watched)
            resources.enter_context(held)
            self._pool.submit(int)  # forks the workers now, before a progress bar starts its thread
            self._resources = resources.pop_all()

    def submit(self, student: str, task: Callable[[NotebookRunner, Any], Any], argument: Any) -> None:
        try:
            future = self._pool.submit(_run, task, argument)
        except BrokenProcessPool as error:
            raise FairmarkError(_DIED) from error
        future.add_done_callback(lambda done: self._done.put((student, done)))

    def finished(self) -> tuple[str, Any]:
        student, future = self._done.get()
        try:
            return student, future.result()
        except BrokenProcessPool as error:
            raise FairmarkError(_DIED) from error

    def close(self) -> None:
        self._resources.close()


# A worker process serves one batch.
_arguments: tuple[Bundle, Launchers, Solutions]
_runner: NotebookRunner | None = None


def _begin(
    bundle: Bundle, launchers: Launchers, solutions: Solutions, watched: Connection, held: Connection
) -> None:
    global _arguments
    _arguments = bundle, launchers, solutions
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    held.close()
    threading.Thread(target=_end_with, args=[watched], daemon=True).start()
    if sys.platform == "linux":
        # A stand-in runs the reference here, on arguments that a student chose.
        limit = psutil.Process().memory_info().data + max(2 * bundle.policy.memory_mb, 4096) * MIB
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _end_with(coordinator: Connection) -> None:
    """The pipe closes when the batch ends, however it ends."""
    coordinator.poll(None)
    os._exit(0)


def _run(task: Callable[[NotebookRunner, Any], Any], argument: Any) -> Any:
    global _runner
    _runner = _runner or NotebookRunner(*_arguments)
    return task(_runner, argument)
