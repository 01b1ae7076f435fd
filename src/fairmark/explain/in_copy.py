"""Tries edits by the thousand inside a throwaway copy of a student's process.

A copy for each edit would cost a hundred times more. One edit can disturb the next here, so this only
screens them, and a survivor is verified in a copy of its own. It is told the inputs, and never the right
results. The file's text is sent to the copy, which may be running Python 3.10.
"""

from __future__ import annotations

import ast
import gc
import json
import mmap
import pickle
import re
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from types import CodeType, FrameType
from typing import Any

from fairmark.checks.values import wire

_CELL, _TEST = "<edited cell>", "<test>"
_SPARE_MEMORY, _MOST_MEMORY = 48 * 2**20, 8 * 2**30
_STEPS_OF_A_CELL = 10_000
_LARGEST_TABLE = 50_000  # bytes of a global that is copied for each trial


class _Stop(BaseException):
    """Not an Exception, which the student's code might catch."""


def _stop(_: int, frame: FrameType | None) -> None:
    # An import is slow only once, and half of one would spoil every later trial.
    if not any("importlib" in each.f_code.co_filename for each, _ in traceback.walk_stack(frame)):
        raise _Stop


class Trials:
    """Called with a request as JSON, it returns the reply as JSON."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._probes: list[dict[str, Any]] = []
        self._numbers: dict[object, int] = {}  # of the outcomes that have been reported
        self._new: list[dict[str, Any]] = []
        self._compiled: dict[str, CodeType | None] = {}
        self._library_calls = 0  # in the present trial

    def __call__(self, text: str) -> str:
        request = json.loads(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return json.dumps(getattr(self, f"_{request.pop('op')}")(**request))

    def _load(self, probes: list[dict[str, Any]]) -> None:
        self._probes, self._numbers = probes, {}
        for probe in probes:
            if probe["kind"] == "call":
                # Made and loaded in this process alone, as the quickest way to copy the arguments.
                probe["inputs"] = pickle.dumps(wire.decode(probe["arguments"]))
                probe["unchanged"] = _identity(pickle.loads(probe["inputs"]))
            elif probe["kind"] == "test":
                probe["text"] = probe["name"]
                statements = ast.parse(probe["text"]).body
                probe["code"] = [compile(ast.Module([each], []), _TEST, "exec") for each in statements]

    def _try(
        self, text: str, edits: list[list[Any]], limits: list[list[int]], seconds: float, detail: bool
    ) -> dict[str, Any]:
        """Each edit of the text on each probe, given in `limits` by its number with its most steps."""
        namespace, before = self._namespace, dict(self._namespace)
        only_calls = all(self._probes[number]["kind"] == "call" for number, _ in limits)
        functions = _function_spans(text) if only_calls else []
        if len(self._compiled) > 2000:
            self._compiled.clear()
        trials = []
        tests = (self._probes[number].get("text", "") for number, _ in limits)
        words = set(re.findall(r"\w+", " ".join([text, *tests])))
        with _bounded(any(new or end for _, end, new in edits)):
            namespace.update(_loaded(_tables(namespace, words)))
            with suppress(BaseException):
                self._run(text if functions else "", [], seconds)
            defined, tables = dict(namespace), _tables(namespace, words)
            for start, end, new in edits:
                # Compiling is most of the cost, so compile only the function that changed.
                first, last = next((f for f in functions if f[0] < start <= end <= f[1]), (0, len(text)))
                edited = "\n" * text.count("\n", 0, first) + text[first:start] + new + text[end:last]
                namespace.update(_loaded(tables))
                self._library_calls = 0
                try:
                    outcomes, steps, lines = self._run(edited, limits, seconds)
                except _Stop:  # the timer can go off between two probes
                    outcomes, steps, lines = [], [], []
                trials.append([outcomes, steps, self._library_calls, *([lines] if detail else [])])
                namespace.clear()
                namespace.update(defined)
        namespace.clear()
        namespace.update(before)
        new_outcomes, self._new = self._new, []
        return {"trials": trials, "outcomes": new_outcomes}

    def _run(
        self, text: str, limits: list[list[int]], seconds: float
    ) -> tuple[list[int], list[int], list[list[int]]]:
        """For each probe until one is stopped: its outcome's number, its steps, and the lines that ran.

        Those lines begin with the one that ran last.
        """
        if text not in self._compiled:
            try:
                self._compiled[text] = compile(text, _CELL, "exec", dont_inherit=True)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                self._compiled[text] = None
        outcomes: list[int] = []
        steps: list[int] = []
        lines: list[list[int]] = []
        if (code := self._compiled[text]) is None:
            return outcomes, steps, lines
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
        try:
            cell = _Watched(self._namespace, max([_STEPS_OF_A_CELL, *(most for _, most in limits)]))
            cell.run(exec, code, self._namespace)
            for number, most in limits:
                signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)  # each probe has the whole time
                watched = _Watched(self._namespace, most)
                watched.stopped = cell.stopped and self._probes[number]["kind"] != "call"
                outcomes.append(self._probe(self._probes[number], watched, cell))
                steps.append(watched.steps + (0 if steps else cell.steps))
                self._library_calls += watched.library_calls
                lines.append([watched.last_line, *(watched.lines | cell.lines)])
                if watched.stopped:
                    break
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return outcomes, steps, lines

    def _probe(self, probe: dict[str, Any], watched: _Watched, cell: _Watched) -> int:
        namespace, outcome = self._namespace, dict[str, Any]()
        if watched.stopped:
            pass
        elif probe["kind"] == "test":
            passed = [watched.run(exec, code, namespace) for code in probe["code"]]
            # An edit may not get round an assert, as by emptying the list that a test loops over.
            outcome["passed"] = [*passed, watched.test_lines.issuperset(probe["arguments"])]
        elif probe["name"] not in namespace:
            outcome = {"raised": ["NameError"], "reached": len(cell.lines)}
        elif probe["kind"] == "read":
            outcome["value"] = namespace[probe["name"]]
        else:
            args, kwargs = inputs = pickle.loads(probe["inputs"])
            if watched.run(lambda: outcome.update(value=namespace[probe["name"]](*args, **kwargs))):
                outcome |= {"changed": inputs} if _identity(inputs) != probe["unchanged"] else {}
                outcome |= (
                    {"printed": watched.printed} if watched.printed and outcome["value"] is None else {}
                )
            else:
                outcome = {"raised": watched.raised, "reached": len(watched.lines)}
        return self._number({"stopped": True} if watched.stopped else outcome, probe["largest"])

    def _number(self, outcome: dict[str, Any], largest: int) -> int:
        """Most edits give an outcome that has been seen before, so each is reported once."""
        identity = _identity(outcome)
        if identity not in self._numbers:
            try:
                encoded = {k: wire.encode(v) for k, v in outcome.items()} if len(identity) <= largest else {}
            except Exception:
                encoded = {}
            self._new.append(encoded)
            self._numbers[identity] = len(self._numbers)
        return self._numbers[identity]


class _Watched:
    """Runs the notebook's code for a number of steps, which unlike seconds is the same in every run."""

    def __init__(self, namespace: dict[str, Any], most: int) -> None:
        self._namespace, self._most = namespace, most
        self.steps, self.stopped, self.printed = 0, False, ""
        self.library_calls = 0
        self.raised: list[str] = []  # the exception's classes
        self.lines: set[int] = set()
        self.last_line = 0  # if the last line to run was the edited cell's
        self.test_lines: set[int] = set()

    def run(self, function: Callable[..., object], *args: object) -> bool:
        with redirect_stdout(StringIO()) as printed:
            sys.settrace(self._enter)
            try:
                function(*args)
            except (_Stop, MemoryError):
                self.stopped = True
            except KeyboardInterrupt:  # the grader's own time limit
                raise
            except BaseException as error:
                self.raised = [kind.__name__ for kind in type(error).__mro__]
            else:
                self.printed = printed.getvalue()[:10_000]
                return True
            finally:
                sys.settrace(None)
        return False

    def _enter(self, frame: FrameType, *_: object) -> Any:
        if frame.f_globals is not self._namespace:
            self.library_calls += 1
            return None
        file = frame.f_code.co_filename
        lines = self.lines if file == _CELL else self.test_lines if file == _TEST else set()

        def step(frame: FrameType, event: str, _: object) -> Any:
            self.steps += 1
            if self.steps > self._most:
                raise _Stop
            if event == "line":
                lines.add(frame.f_lineno)
                self.last_line = frame.f_lineno if file == _CELL else 0
            return step

        return step


def _identity(value: object) -> bytes:
    """Equal bytes mean equal values. They never leave this process."""
    try:
        return pickle.dumps(value)
    except Exception:
        return b""


def _tables(namespace: dict[str, Any], names: set[str]) -> dict[str, bytes]:
    """The small globals of these names that code could change in place. Each trial gets its own."""
    values = {name: namespace[name] for name in names if name in namespace}
    kept = {
        name: _identity(value)
        for name, value in values.items()
        if (isinstance(value, list | dict | set) or hasattr(type(value), "shape"))
        and sys.getsizeof(value) <= _LARGEST_TABLE
    }
    return {name: data for name, data in kept.items() if 0 < len(data) <= _LARGEST_TABLE}


def _loaded(tables: dict[str, bytes]) -> dict[str, Any]:
    loaded = {}
    for name, data in tables.items():
        with suppress(Exception):  # it holds an object whose class an edit has broken
            loaded[name] = pickle.loads(data)
    return loaded


def _function_spans(text: str) -> list[tuple[int, int]]:
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError):
        return []
    starts = [0]
    for line in text.split("\n"):
        starts.append(starts[-1] + len(line) + 1)
    return [
        (starts[each.lineno - 1], starts[each.end_lineno or each.lineno] - 1)
        for each in statements
        if isinstance(each, ast.FunctionDef) and not each.decorator_list
    ]


@contextmanager
def _bounded(tight_memory: bool) -> Iterator[None]:
    """An edit such as `items += items` fills the memory within thirty steps. Make it fail early."""
    handler = signal.signal(signal.SIGVTALRM, _stop)
    sleep, time.sleep = time.sleep, lambda _: None  # no timer of ours would see a sleep
    callbacks, gc.callbacks[:] = gc.callbacks[:], []  # one of them would swallow a `_Stop`
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    if tight_memory:
        with suppress(OSError, ValueError):
            _leave_little_memory(*limits)
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)
        signal.signal(signal.SIGVTALRM, handler)
        time.sleep, gc.callbacks[:] = sleep, callbacks


def _leave_little_memory(soft: int, hard: int) -> None:
    """A copy may not read /proc, so learn what is free from the largest mapping that the limit allows."""
    ceiling = soft if 0 <= soft < _MOST_MEMORY else _MOST_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling, hard))
    free, step = 0, _MOST_MEMORY // 2
    while step > _SPARE_MEMORY // 8:
        with suppress(OSError):
            mmap.mmap(-1, free + step, mmap.MAP_PRIVATE).close()  # never touched, so it costs nothing
            free += step
        step //= 2
    resource.setrlimit(resource.RLIMIT_DATA, (min(ceiling, ceiling - free + _SPARE_MEMORY), hard))
