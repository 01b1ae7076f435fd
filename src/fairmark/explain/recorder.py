"""Notes the arguments with which a test calls the solution.

The file's text is sent to a copy of the solution's process, which may be running Python 3.10.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fairmark.checks.values import wire

_MOST_RECORDED = 1000  # calls
_MOST_CHARACTERS = 8_000_000  # of all their arguments, as JSON


class Recorder:
    """Called with a request as JSON, it returns the reply as JSON."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._calls: list[list[Any]] = []
        self._room = _MOST_CHARACTERS
        self._in_recorded_call = False

    def __call__(self, text: str) -> str:
        request = json.loads(text)
        operation = getattr(self, f"_{request.pop('op')}")  # `_record` or `_recorded`
        return json.dumps(operation(**request))

    def _record(self, names: list[str]) -> None:
        """From now on, note the arguments with which these functions are called from outside."""
        for name in names:
            function = self._namespace.get(name)
            # A function in a class's place would break `isinstance`, and the class's own attributes.
            if callable(function) and not isinstance(function, type):
                self._namespace[name] = self._recording(name, function)

    def _recorded(self) -> list[list[Any]]:
        """Each call since the last such request, as the function's name and its encoded arguments."""
        calls, self._calls = self._calls, []
        return calls

    def _recording(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def recording(*args: Any, **kwargs: Any) -> Any:
            if self._in_recorded_call:
                return function(*args, **kwargs)
            if len(self._calls) < _MOST_RECORDED:
                with suppress(wire.WireError):
                    arguments = wire.encode([args, kwargs])
                    size = len(json.dumps(arguments))
                    if size <= self._room:
                        self._room -= size
                        self._calls.append([name, arguments])
            self._in_recorded_call = True
            try:
                return function(*args, **kwargs)
            finally:
                self._in_recorded_call = False

        return recording
