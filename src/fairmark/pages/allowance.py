"""A limit on the processor time that one page's Markdown, TeX and code may take to format."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_PER_CELL = 1.0
SECONDS_PER_PAGE = 3.0


class _OutOfTime(BaseException):
    """Not an Exception, so that no parser catches it."""


def _interrupt(*_: object) -> None:
    raise _OutOfTime


class Allowance:
    """Size alone is no bound: a hundred characters of TeX macros can expand for hours."""

    def __init__(self) -> None:
        self._left = SECONDS_PER_PAGE

    def attempt(self, work: Callable[[], str]) -> str | None:
        """None if the work failed or ran out of time."""
        if self._left <= 0:
            return None
        try:
            with self.charged(), _alarm():
                return work()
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
def _alarm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # no other receives signals
        yield
        return
    signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_PER_CELL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
