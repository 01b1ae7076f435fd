"""A limit on the processor time that one page's Markdown, TeX and code may take to format."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fairmark.checks.observe.time_limit import OutOfTime, interrupted_after

SECONDS_PER_CELL = 1.0
SECONDS_PER_PAGE = 3.0


class RenderBudget:
    """Size alone is no bound: a hundred characters of TeX macros can expand for hours."""

    def __init__(self) -> None:
        self._left = SECONDS_PER_PAGE

    def attempt(self, work: Callable[[], str]) -> str | None:
        """None if the work failed or ran out of time."""
        if self._left <= 0:
            return None
        try:
            with self.charged(), _collector_paused(), interrupted_after(SECONDS_PER_CELL, on_a_core=True):
                return work()
        except (Exception, OutOfTime):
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
