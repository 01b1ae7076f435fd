"""A time limit for a student's code in their own notebook, where there is no other process to enforce one."""

from __future__ import annotations

import ctypes
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .outcome import Stopped
from .where import stopped_at

# The interruption is repeated, as a bare `except:` in the student's loop can swallow it.
_REPEAT_SECONDS = 0.2


class _OutOfTime(KeyboardInterrupt):
    """Not an Exception, so that `except Exception` lets it pass."""


@contextmanager
def time_limit(seconds: float, names: dict[str, Any] | None = None) -> Iterator[None]:
    """Raise `Stopped`, with the line that was running, if the block takes too long or the user interrupts it.

    `names` are the notebook's globals. One long call into compiled code is stopped only when it returns.
    """
    has_alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    try:
        cancel = _alarm(seconds) if has_alarm else _watchdog(seconds)
        try:
            yield
        finally:
            cancel()
    except KeyboardInterrupt as interruption:
        timed = isinstance(interruption, _OutOfTime)
        stopped = Stopped(f"it was still running after {seconds:g} s." if timed else "you interrupted it.")
        stopped.where = stopped_at(interruption, names)
        raise stopped from None


def _is_importing(frame: FrameType | None) -> bool:
    """A large library can take seconds to import, and one that is interrupted may not work again."""
    stack = traceback.walk_stack(frame) if frame else []
    return any(each.f_code.co_name == "_load_unlocked" for each, _ in stack)


def _alarm(seconds: float) -> Callable[[], None]:
    """Where there are signals: unlike a watchdog, one also wakes a call that sleeps."""
    tracer = sys.gettrace()

    def interrupt(*_: object) -> None:
        raise _OutOfTime

    def insist(_: int, frame: FrameType | None) -> None:
        # Raise on the next line as well. That is the `except:` itself, so this one leaves the loop.
        if frame:
            sys.settrace(lambda *_: None)
            frame.f_trace = lambda _frame, event, _arg: interrupt() if event == "line" else None
        interrupt()

    def first(_: int, frame: FrameType | None) -> None:
        if _is_importing(frame):
            signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
            return
        signal.signal(signal.SIGALRM, insist)
        interrupt()

    def cancel() -> None:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        sys.settrace(tracer)

    handler = signal.signal(signal.SIGALRM, first)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    return cancel


def _watchdog(seconds: float) -> Callable[[], None]:
    """On Windows, and outside the main thread: another thread raises the exception in this one."""
    target, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            if not _is_importing(sys._current_frames().get(target.value)):
                raise_in_thread(target, ctypes.py_object(_OutOfTime))
                wait = _REPEAT_SECONDS

    def cancel() -> None:
        done.set()
        watcher.join()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    return cancel
