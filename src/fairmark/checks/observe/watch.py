"""Watches a student's code as it runs: how many lines, which lines, and where a NaN first appears."""

from __future__ import annotations

import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from ..values.compare import has_nan
from .forbidden import Forbidden
from .where import TEST_FILE, quote

_INSTALLED = (sysconfig.get_path("stdlib"), "<frozen")
_OURS = __name__.rpartition(".")[0].split(".")[0]
# NumPy's helpers that call a function once per element or row.
_HIDDEN_LOOPS = {"_vectorize_call", "apply_along_axis"}
# Looking for a NaN reads every variable after every line, so it gives up in a long run.
_MOST_NAN_STEPS = 5000
_MOST_NAN_ITEMS = 1000  # and it skips a longer collection
# Tracing makes a long loop many times slower. Past this, what is forbidden is noticed only when it is called.
_MOST_INSPECTED_STEPS = 100_000
_MOST_INSPECTED_CALLS = 400_000


def is_installed(path: str) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    return path.startswith(_INSTALLED) or "-packages" in path


class OutOfSteps(BaseException):
    """Ends a call that has run too many lines."""

    def __init__(self, watch: Watch) -> None:
        super().__init__("it ran for too long")
        self._watch = watch

    def __del__(self) -> None:
        # Python stops tracing when a tracer raises. If a bare `except:` has swallowed this, start again.
        self._watch.resume(sys._getframe().f_back)


class Watch:
    """A context manager. `namespaces` are the globals of the student's own code.

    With `count`, `steps` is the number of lines run outside libraries, or -1 if a loop was hidden. With
    `cover`, `lines` holds (filename, line) of the student's lines. `nan` is a [line, text] or None.
    With `is_brief`, all watching ends after a while, so that it cannot make a right answer run out of time.

    Python's tracer calls `_on_call` for each new frame, which decides whether `_on_line` follows it. If
    anything is forbidden, the profiler also reports each call to `forbidden`. `_gave_up` says that a brief
    watch ended early, and `_was_switched_off` that the student's code removed either hook: `findings` reports
    what either leaves in doubt. The hooks run for every line or call, so keep them cheap.
    """

    def __init__(
        self,
        *namespaces: dict[str, Any],
        count: bool = False,
        max_steps: int = 0,
        cover: bool = False,
        find_nan: bool = False,
        forbid: Sequence[str] = (),
        given: Sequence[str] = (),
        is_brief: bool = False,
    ) -> None:
        self.steps = 0
        self.lines: set[tuple[str, int]] = set()
        self.nan: list[Any] | None = None
        self.forbidden = Forbidden(forbid, namespaces, given) if forbid else None
        self._namespaces = namespaces
        self._own = set(map(id, namespaces))
        self._count = count
        self._max_steps = max_steps
        self._cover = cover
        self._find_nan = find_nan
        self._is_brief = is_brief
        self._replaces_map = count and "map" not in forbid
        self._needs_every_line = count or max_steps or cover

        self._active = False
        self._calls = 0
        self._hidden_loop = False
        self._gave_up = False
        self._was_switched_off = False
        self._last_line: dict[FrameType, int] = {}  # in each open frame, the line to blame for a new NaN

    def __enter__(self) -> Watch:
        self._earlier_tracer = sys.gettrace()
        self._earlier_profiler = sys.getprofile()
        self._earlier_thread_profiler = threading.getprofile()
        if self._replaces_map:
            for names in self._namespaces:
                names.setdefault("map", self._map)
        self._active = True
        if self.forbidden:
            self._profiler = self._on_any_call if self._is_brief else self.forbidden.on_call
            sys.setprofile(self._profiler)
            threading.setprofile(self._profiler)
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        switched_off = sys.gettrace() != self._on_call
        self._active = False
        if self.forbidden and not self._gave_up and sys.exc_info()[0] is None:
            self._was_switched_off |= switched_off or sys.getprofile() != self._profiler
        sys.settrace(self._earlier_tracer)
        if self.forbidden:
            sys.setprofile(self._earlier_profiler)
            threading.setprofile(self._earlier_thread_profiler)
        if self._hidden_loop or switched_off:
            self.steps = -1
        self._last_line.clear()
        if self._replaces_map:
            for names in self._namespaces:
                if getattr(names.get("map"), "__self__", None) is self:
                    del names["map"]

    def findings(self, answers: Iterable[Any]) -> dict[str, Any]:
        """Afterwards: what forbidden things were used, and which may have been. `answers` are the functions
        and classes that were tested.
        """
        assert self.forbidden
        doubts = self.forbidden.mentioned_unseen(answers) if self._gave_up else []
        if self._was_switched_off:
            doubts = self.forbidden.names
        used = [[name, *place] for name, place in self.forbidden.used.items()]
        return {"forbidden": used, "doubts": doubts}

    def _on_any_call(self, frame: FrameType, event: str, callee: Any) -> None:
        assert self.forbidden
        self._calls += 1
        if self._calls > _MOST_INSPECTED_CALLS or self._gave_up:
            self._give_up()
            return
        if callee is sys.settrace or callee is sys.setprofile:
            self._was_switched_off |= self.forbidden.is_students(frame)
        self.forbidden.on_call(frame, event, callee)

    def _give_up(self) -> None:
        sys.settrace(None)
        if self._is_brief:
            self._gave_up = True
            sys.setprofile(None)

    def resume(self, frame: FrameType | None) -> None:
        if self._active:
            sys.settrace(self._on_call)
            while frame:
                if id(frame.f_globals) in self._own:
                    frame.f_trace = self._on_line
                frame = frame.f_back

    def _map(self, *args: Any, **options: Any) -> Iterator[Any]:
        """The built-in, counted: over a compiled function it would loop without a line of Python."""
        for item in map(*args, **options):
            self.steps += 1
            yield item

    def _on_call(self, frame: FrameType, _event: str, _arg: Any) -> Any:
        if frame.f_code.co_filename == TEST_FILE:
            return None
        if id(frame.f_globals) in self._own:
            if self._find_nan and not self._last_line and _holds_nan(frame):
                self._find_nan = False  # it came in with the arguments
            return self._on_line
        if not self._count:
            return None
        module = str(frame.f_globals.get("__name__"))
        if module.startswith("numpy.") and frame.f_code.co_name in _HIDDEN_LOOPS:
            self._hidden_loop = True
        # Libraries' own lines are left out: printing an array runs Python for each element.
        if module.split(".")[0] == _OURS or is_installed(frame.f_code.co_filename):
            return None
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, result: Any) -> Any:
        if event == "line":
            self.steps += 1
        if id(frame.f_globals) not in self._own or event == "exception":
            return self._on_line
        if event == "line":
            if 0 < self._max_steps < self.steps:
                raise OutOfSteps(self)
            if self._cover:
                self.lines.add((frame.f_code.co_filename, frame.f_lineno))
            elif self.steps > _MOST_INSPECTED_STEPS and not self._needs_every_line:
                self._give_up()
        if self.forbidden:
            self.forbidden.on_line(frame, event)
        if self._find_nan and self.steps < _MOST_NAN_STEPS:
            self._look_for_nan(frame, event, result)
        return self._on_line

    def _look_for_nan(self, frame: FrameType, event: str, result: Any) -> None:
        if frame in self._last_line and _holds_nan(frame, result):
            self.nan = quote(frame.f_code.co_filename, self._last_line[frame])
            self._find_nan = False
        elif event == "line":
            self._last_line[frame] = frame.f_lineno
        else:
            self._last_line.pop(frame, None)


def _holds_nan(frame: FrameType, result: Any = None) -> bool:
    names = frame.f_locals
    values: Iterable[Any]
    if names is frame.f_globals:
        # A cell's variables are the whole notebook's, so look only at those that it mentions.
        values = [names.get(name) for name in frame.f_code.co_names]
    else:
        values = names.values()
    for value in (result, *values):
        with suppress(Exception):  # a list that holds itself, for one
            is_long = type(value) in (list, tuple, dict, range) and len(value) > _MOST_NAN_ITEMS
            if not is_long and has_nan(value):
                return True
    return False


@contextmanager
def unwatched() -> Iterator[None]:
    """For the judge's own work, when it shares the student's process."""
    tracer = sys.gettrace()
    profiler = sys.getprofile()
    is_watched = isinstance(getattr(tracer, "__self__", None), Watch)
    if is_watched:
        sys.settrace(None)
        sys.setprofile(None)
    try:
        yield
    finally:
        if is_watched:
            sys.setprofile(profiler)
            sys.settrace(tracer)
