"""Running work in the main thread, on behalf of the server's threads.

A few characters of a student's TeX can take hours to convert. pages/render_budget.py stops that with a
signal, and Python delivers signals to the main thread alone.
"""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


class MainThread:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()

    def call(self, work: Callable[[], T]) -> T:
        if threading.current_thread() is threading.main_thread():
            return work()
        future: Future[T] = Future()
        self._jobs.put((work, future))
        return future.result()

    def serve(self) -> NoReturn:
        while True:
            work, future = self._jobs.get()
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)
