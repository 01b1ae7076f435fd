"""What runs on a Dask worker. The scheduler imports this too, so the slow imports are put off."""

from __future__ import annotations

import asyncio
import pickle
import threading
from typing import TYPE_CHECKING, Any

import distributed

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import remove_tree
from fairmark.batch.versions import installed_versions
from fairmark.nbcompat.quick_import import import_nbgrader

if TYPE_CHECKING:
    from fairmark.grading.bundle import Bundle
    from fairmark.grading.notebook_runner import NotebookRunner
    from fairmark.runner.launcher import ForkServers


class Assignment(distributed.WorkerPlugin):
    """Dask sends this once to each worker, present or future. It keeps a warm fork server there."""

    def __init__(self, bundle: Bundle, versions: dict[str, str]) -> None:
        self._bundle = pickle.dumps(bundle.detached())  # so that it is read only after the versions' check
        self._versions = versions

    def setup(self, worker: Any) -> None:
        self._address = worker.address
        self._lock = threading.Lock()
        self._servers: ForkServers | None = None
        self._runner: NotebookRunner | None = None

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(self._close)

    def runner(self) -> NotebookRunner:
        with self._lock:
            try:
                self._runner = self._runner or self._start()
            except FairmarkError as error:
                raise FairmarkError(f"On the worker {self._address}: {error}") from None
            return self._runner

    def sandbox(self) -> str:
        self.runner()
        return self._servers.sandbox if self._servers else ""

    def _start(self) -> NotebookRunner:
        _require_same(self._versions, installed_versions(list(self._versions)))
        import_nbgrader()
        from fairmark.grading.notebook_runner import NotebookRunner
        from fairmark.grading.sharing import proved
        from fairmark.runner.launcher import new_scratch

        scratch = new_scratch()
        try:
            bundle = pickle.loads(self._bundle).laid_out(scratch / "course")
            self._servers = bundle.start_fork_servers(scratch)
            return NotebookRunner(bundle, *proved(bundle, self._servers.ready()))
        except BaseException:
            if self._servers:
                self._servers.close()
                self._servers = None
            remove_tree(scratch)
            raise

    def _close(self) -> None:
        with self._lock:
            if self._runner:
                self._runner.close()
            if self._servers:
                self._servers.close()


def _require_same(ours: dict[str, str], theirs: dict[str, Any]) -> None:
    if other := [
        f"{name} {theirs.get(name) or 'missing'}, not {v}"
        for name, v in ours.items()
        if theirs.get(name) != v
    ]:
        raise FairmarkError(
            f"it has other package versions ({'; '.join(other)}). Install the same ones there."
        )


def run_task(plugin: str, packed: bytes) -> Any:
    """The task comes packed by the coordinator, or Dask would search all of it for references to others."""
    assignment: Any = distributed.get_worker().plugins[plugin]
    runner = assignment.runner()
    task, argument = pickle.loads(packed)
    return task(runner, argument)


async def warm(plugin: str, dask_worker: Any) -> str | FairmarkError:
    try:
        return await asyncio.to_thread(dask_worker.plugins[plugin].sandbox)
    except FairmarkError as error:
        return error
