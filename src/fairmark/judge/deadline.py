"""A time limit for trusted code that is given untrusted arguments, or has been mutated."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any


def with_deadline(function: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    """Raise TimeoutError between lines of Python. Unlike an alarm, this works in any thread."""

    @functools.wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        # Time on a core, so that a busy machine cannot make right code fail.
        deadline = time.thread_time() + seconds

        def trace(_frame: FrameType, _event: str, _arg: Any) -> Any:
            if time.thread_time() > deadline:
                raise TimeoutError
            return trace

        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(earlier)

    return bounded
