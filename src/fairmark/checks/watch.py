"""Watches one call: how many lines of the student's Python run, and which libraries do the work."""

from __future__ import annotations

import dis
import functools
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

_INSTALLED = (sysconfig.get_path("stdlib"), "<frozen")
_OURS = __name__.rsplit(".", 2)[0]
# NumPy's helpers that call a function once per element or row.
_HIDDEN_LOOPS = {"_vectorize_call", "apply_along_axis"}
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")


class Watch:
    def __init__(self, forbid: list[str]) -> None:
        self.steps = 0
        self.library = ""
        self._forbid = [name for name in forbid if name in sys.modules]
        self._hidden_loop = False
        self._lines: dict[CodeType, set[int]] = defaultdict(set)
        self._returned: set[CodeType] = set()

    def run(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        self._inspect(function)
        trace, earlier = self._enter, sys.gettrace()
        names = getattr(function, "__globals__", {})
        names.setdefault("map", counted := self._map)
        sys.settrace(trace)
        try:
            return function(*args, **kwargs)
        finally:
            if self._hidden_loop or sys.gettrace() is not trace:
                self.steps = -1
            sys.settrace(earlier)
            if names.get("map") is counted:
                del names["map"]

    def _map(self, *args: Any, **options: Any) -> Iterator[Any]:
        """The built-in, counted: over a compiled function it would loop without a line of Python."""
        for item in map(*args, **options):
            self.steps += 1
            yield item

    def _enter(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        code = frame.f_code
        module = str(frame.f_globals.get("__name__"))
        if library := self._forbidden(module):
            if code.co_name not in ("__getattr__", "<module>"):  # importing is not using
                self.library = library
            return None
        if module.startswith("numpy.") and code.co_name in _HIDDEN_LOOPS:
            self._hidden_loop = True
        # Libraries' own lines are left out: printing an array runs Python for each element.
        path = code.co_filename
        if module.split(".")[0] == _OURS or path.startswith(_INSTALLED) or "-packages" in path:
            return None
        return self._line

    def _line(self, frame: FrameType, event: str, _arg: Any) -> Any:
        code = frame.f_code
        if event == "line":
            self.steps += 1
            if self._forbid and frame.f_lineno not in self._lines[code]:
                self._lines[code].add(frame.f_lineno)
                self._inspect_lines(frame, [frame.f_lineno])
        elif event == "return" and self._forbid and code not in self._returned:
            self._returned.add(code)  # a line may use a name that it has only just imported
            self._inspect_lines(frame, self._lines[code])
        return self._line

    def _inspect_lines(self, frame: FrameType, lines: Iterable[int]) -> None:
        scope = {**frame.f_globals, **frame.f_locals}
        for line in lines:
            for name, *attributes in _names_by_line(frame.f_code)[line]:
                value = scope.get(name)
                for attribute in attributes:
                    if isinstance(value, ModuleType):
                        value = vars(value).get(attribute)
                self._inspect(value)

    def _inspect(self, value: Any) -> None:
        """A compiled function such as scipy.special.expit makes no frame, so look for it by identity."""
        if isinstance(value, functools.partial):
            value = value.func
        if type(value).__name__ != "ufunc" or value is vars(sys.modules["numpy"]).get(value.__name__):
            return
        for name, module in list(sys.modules.items()):
            if (library := self._forbidden(name)) and vars(module).get(value.__name__) is value:
                self.library = library

    def _forbidden(self, module: str) -> str:
        return next((name for name in self._forbid if f"{module}.".startswith(f"{name}.")), "")


@functools.lru_cache(maxsize=256)
def _names_by_line(code: CodeType) -> dict[int, list[list[str]]]:
    """The dotted names that each line reads."""
    names = defaultdict(list)
    chain: list[str] = []
    lines = {offset: line for start, end, line in code.co_lines() for offset in range(start, end, 2)}
    for instruction in dis.get_instructions(code):
        if instruction.opname in _ATTRIBUTES:
            chain.append(instruction.argval)
        elif instruction.opname.startswith(_VARIABLES):
            # Newer Pythons load two variables with one instruction.
            for name in instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]:
                chain = [name]
                names[lines.get(instruction.offset) or 0].append(chain)
        else:
            chain = []
    return names
