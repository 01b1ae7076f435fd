"""A time limit for code that runs in this very process, with no other process to enforce one.

In the main thread a timer sends a signal, whose handler raises `OutOfTime`. Elsewhere, and on Windows, a
second thread raises it in this one. Either way it is repeated, since a bare `except:` in a loop can swallow
it. An import is never interrupted: a large library takes seconds, and half of one may not work again. One
long call into compiled code is stopped only when it returns.
"""

from __future__ import annotations

import ctypes
import functools
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from .outcome import Stopped
from .where import stopped_at

_REPEAT_SECONDS = 0.05


class OutOfTime(KeyboardInterrupt):
    """Not an Exception, so that `except Exception` lets it pass."""


@contextmanager
def interrupted_after(seconds: float, *, on_a_core: bool = False) -> Iterator[None]:
    """Raise `OutOfTime` in a block that takes too long.

    With `on_a_core` only the processor's time counts, so that a busy machine cannot make right code fail.
    """
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        with Alarm(on_a_core) as alarm:
            alarm.set(seconds)
            yield
    else:
        with _watchdog(seconds, on_a_core):
            yield


@contextmanager
def time_limit(seconds: float, names: dict[str, Any] | None = None) -> Iterator[None]:
    """For a student's code in their own notebook, whose globals are `names`.

    It raises `Stopped`, with the line that was running, if the block takes too long or they interrupt it.
    """
    try:
        with interrupted_after(seconds):
            yield
    except OutOfTime as interruption:
        raise Stopped(f"it was still running after {seconds:g} s.", stopped_at(interruption, names)) from None
    except KeyboardInterrupt as interruption:
        raise Stopped("you interrupted it.", stopped_at(interruption, names)) from None


def with_deadline(function: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    """For the instructor's code, when it gets a student's arguments or is mutated. It raises TimeoutError."""

    @functools.wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        try:
            with interrupted_after(seconds, on_a_core=True):
                return function(*args, **kwargs)
        except OutOfTime:
            raise TimeoutError from None

    return bounded


class Alarm:
    """The signal's way, for the main thread. Inside its block, `set` may be called again and again."""

    def __init__(self, on_a_core: bool) -> None:
        self._timer = signal.ITIMER_VIRTUAL if on_a_core else signal.ITIMER_REAL
        self._signal = signal.SIGVTALRM if on_a_core else signal.SIGALRM
        self._seconds = 0.0
        self._has_rung = False

    def __enter__(self) -> Alarm:
        self._earlier_tracer = sys.gettrace()
        self._earlier_timer = signal.setitimer(self._timer, 0)
        self._earlier_handler = signal.signal(self._signal, self._ring)
        return self

    def __exit__(self, *_: object) -> None:
        self.set(0)
        signal.signal(self._signal, self._earlier_handler or signal.SIG_DFL)
        signal.setitimer(self._timer, *self._earlier_timer)
        if sys.gettrace() is not self._earlier_tracer:
            sys.settrace(self._earlier_tracer)

    def set(self, seconds: float) -> None:
        """Count from now. 0 switches it off."""
        self._seconds = seconds
        self._has_rung = False
        signal.setitimer(self._timer, seconds, _REPEAT_SECONDS)

    def _ring(self, _: int, frame: FrameType | None) -> None:
        if not self._seconds or _is_leaving(frame):
            return
        if _is_importing(frame):
            self.set(self._seconds)
            return
        if self._has_rung and frame:
            # It was swallowed. Raise on the next line too: that is the `except:`, and so leaves the loop.
            sys.settrace(lambda *_: None)
            frame.f_trace = _raise_at_next_line
        self._has_rung = True
        raise OutOfTime


def _raise_at_next_line(_frame: FrameType, event: str, _arg: Any) -> None:
    if event == "line":
        raise OutOfTime


def _is_leaving(frame: FrameType | None) -> bool:
    """Whether this may be the code that ends the limit. Were that interrupted, the limit would never end."""
    return frame is not None and frame.f_globals.get("__name__") in (__name__, "contextlib")


def _is_importing(frame: FrameType | None) -> bool:
    if frame is None:
        return False
    return any(outer.f_code.co_name == "_load_unlocked" for outer, _ in traceback.walk_stack(frame))


@contextmanager
def _watchdog(seconds: float, on_a_core: bool) -> Iterator[None]:
    """The other thread's way. Unlike a signal, it cannot wake a call that sleeps."""
    target = threading.get_ident()
    clock: Callable[[], float] = time.monotonic
    if on_a_core and hasattr(time, "pthread_getcpuclockid"):
        clock = functools.partial(time.clock_gettime, time.pthread_getcpuclockid(target))
    done = threading.Event()
    is_over = False

    def watch(deadline: float) -> None:
        while not done.wait(max(deadline - clock(), _REPEAT_SECONDS)):
            is_late = clock() >= deadline
            frame = sys._current_frames().get(target)
            if is_late and _is_importing(frame):
                deadline = clock() + seconds
            elif is_late and not (is_over or _is_leaving(frame)):
                _raise_in_thread(target)

    watcher = threading.Thread(target=watch, args=[clock() + seconds], daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over = True  # first, as `done.set` is not safe from an interruption
        done.set()
        watcher.join()


def _raise_in_thread(target: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(target), ctypes.py_object(OutOfTime))
