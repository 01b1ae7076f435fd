"""A limit on the processor time that one page's Markdown, TeX and code may take to format."""

from __future__ import annotations

import gc
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_PER_CELL = 1.0
SECONDS_PER_PAGE = 3.0
# A finaliser or a bare `except` can swallow an interruption, so it is repeated.
_REPEAT_SECONDS = 0.05


class _OutOfTime(BaseException):
    """Not an Exception, so that no parser catches it."""


class RenderBudget:
    """Size alone is no bound: a hundred characters of TeX macros can expand for hours."""

    def __init__(self) -> None:
        self._left = SECONDS_PER_PAGE

    def attempt(self, work: Callable[[], str]) -> str | None:
        """None if the work failed or ran out of time."""
        if self._left <= 0:
            return None
        try:
            with self.charged(), _collector_paused():
                return _within_limit(work)
        except (Exception, _OutOfTime):
            return None

    @contextmanager
    def charged(self) -> Iterator[None]:
        """Count work that cannot be interrupted."""
        started = time.process_time()
        try:
            yield
        finally:
            self._left -= time.process_time() - started


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Collecting the whole program's garbage is not a cell's work, and must not be interrupted."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _within_limit(work: Callable[[], str]) -> str:
    if threading.current_thread() is not threading.main_thread():  # no other receives signals
        return work()
    working = True

    def interrupt(*_: object) -> None:
        if working:
            raise _OutOfTime

    signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_CELL, _REPEAT_SECONDS)
        return work()
    finally:
        working = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
