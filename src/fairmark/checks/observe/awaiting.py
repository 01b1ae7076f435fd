"""Running a statement that has `await` at its top level."""

from __future__ import annotations

import asyncio
import threading
from concurrent.futures import Future
from typing import Any


def awaited(coroutine: Any) -> Any:
    """In a thread of its own, since a notebook's event loop is busy running this very cell."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(asyncio.run(coroutine))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join()
    return outcome.result()
