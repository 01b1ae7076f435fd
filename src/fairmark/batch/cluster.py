"""Workers on a Dask cluster, which shares no file system with the instructor."""

from __future__ import annotations

import asyncio
import hashlib
import logging
import pickle
import queue
import socket
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import distributed
from distributed.comm.core import CommClosedError
from distributed.versions import VersionMismatchWarning

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import by_value
from fairmark.batch.cluster_worker import Assignment, run_task, warm
from fairmark.batch.versions import installed_versions
from fairmark.grading.bundle import Bundle
from fairmark.grading.notebook_runner import NotebookRunner

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
_TRIES = 3  # each of which is itself several workers' deaths, by Dask's own count
_LOST_SCHEDULER = (OSError, CommClosedError, asyncio.CancelledError, distributed.CancelledError)


class ClusterWorkers:
    def __init__(self, address: str, bundle: Bundle, wait: float, purpose: str) -> None:
        if bundle.policy.network:
            raise FairmarkError(
                "With c.Fairmark.allow_network, students' code could reach the scheduler. "
                "Turn it off, or grade without --scheduler."
            )
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.simplefilter("ignore", VersionMismatchWarning)  # those that matter are checked below
        self._address, self._wait = address, wait
        self._pending: dict[distributed.Future, tuple[str, bytes, int]] = {}
        self._done: queue.Queue[distributed.Future] = queue.Queue()
        # The same name for the same assignment, so that a run replaces what a killed one left behind.
        identity = f"{socket.gethostname()} {bundle.root} {bundle.assignment} {purpose}"
        self._name = f"fairmark-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
        try:
            self._client = distributed.Client(
                address, timeout=min(max(wait, 1), _CONNECT_SECONDS), set_as_default=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise FairmarkError(
                f"No Dask scheduler answers at {address}. Check the address, and that it is running."
            ) from error
        try:
            self._send(bundle)
        except BaseException:
            self.close()
            raise

    def submit(self, student: str, task: Callable[[NotebookRunner, Any], Any], argument: Any) -> None:
        packed = pickle.dumps((task, replace(argument, files=by_value(argument.files))))
        self._submit(student, packed, _TRIES)

    def _submit(self, student: str, packed: bytes, tries: int) -> None:
        try:
            future = self._client.submit(run_task, self._name, packed, pure=False)
        except Exception as error:
            raise self._lost() from error
        self._pending[future] = student, packed, tries
        future.add_done_callback(self._done.put)

    def finished(self) -> tuple[str, Any]:
        while True:
            try:
                future = self._done.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                self._count_workers()
                continue
            student, packed, tries = self._pending.pop(future)
            try:
                return student, future.result(self._wait)
            except (distributed.KilledWorker, TimeoutError, FairmarkError) as error:
                # A worker that is shutting down fails its jobs in our own words, so those get a retry too.
                if tries > 1:
                    self._submit(student, packed, tries - 1)
                elif isinstance(error, FairmarkError):
                    raise
                else:
                    raise FairmarkError(
                        f"Workers keep dying on {student}'s work. Look at their logs, then run again."
                    ) from error
            except distributed.CancelledError as error:
                raise self._lost() from error

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):
                self._client.cancel(list(self._pending))
                self._client.unregister_worker_plugin(self._name)
        with suppress(Exception):
            self._client.close(timeout=_POLL_SECONDS)

    def _send(self, bundle: Bundle) -> None:
        self._count_workers()
        versions = installed_versions(["python", "fairmark", "numpy", "IPython", *bundle.preload])
        # Asked in Dask's own terms first, as a worker without fairmark could not even load our request.
        cluster: Any = self._client.get_versions(packages=["fairmark"])
        for address, reported in cluster["workers"].items():
            if not reported["packages"].get("fairmark"):
                raise FairmarkError(f"The worker {address} has no fairmark. Install fairmark[dask] there.")
        self._client.register_plugin(Assignment(bundle, versions), name=self._name)
        states = self._client.run(warm, self._name, on_error="ignore").values()
        if problem := next((state for state in states if isinstance(state, FairmarkError)), None):
            raise problem
        self.description = bundle.policy.describe("\n".join(sorted(set(states))))

    def _count_workers(self) -> None:
        deadline = time.monotonic() + self._wait
        while True:
            try:
                if self._client.status != "running":
                    raise OSError(self._client.status)
                self.capacity = sum(self._client.nthreads().values())
            except _LOST_SCHEDULER as error:
                raise self._lost() from error
            if self.capacity:
                return
            if time.monotonic() > deadline:
                raise FairmarkError(
                    f"The scheduler at {self._address} has had no worker for {self._wait:g} seconds. "
                    "Start one with `dask worker`, or raise c.Fairmark.cluster_wait."
                )
            time.sleep(0.2)

    def _lost(self) -> FairmarkError:
        return FairmarkError(f"The scheduler at {self._address} stopped answering. Run again to carry on.")
