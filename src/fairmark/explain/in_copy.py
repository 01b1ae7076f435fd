"""Tries edits by the thousand inside a throwaway copy of a student's process.

A copy for each edit would cost a hundred times more. One edit can disturb the next here, so this only
screens them, and a survivor is verified in a copy of its own. It is told the inputs, and never the right
results. The file's text is sent to the copy, which may be running Python 3.10.

A `load` request gives `Trials` its probes. A `try` request gives it a cell's text and some edits. For each
edit it runs the edited text in the notebook's namespace, runs the probes, and puts the namespace back.
`_Watched` stops code after a number of steps, a timer stops what takes no steps, and `_bounded` limits the
memory. Each distinct outcome is given a number and is sent once, so a trial is reported as a few numbers.

This code is hot. A Python function of ours that is called under `_Watched.run` counts as a library call,
and so towards the length of the search.
"""

from __future__ import annotations

import ast
import gc
import json
import mmap
import pickle
import re
import resource
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from types import CodeType, FrameType
from typing import Any

from fairmark.checks.observe.sequences import MARK, find
from fairmark.checks.observe.time_limit import Alarm, OutOfTime
from fairmark.checks.values import wire

_CELL = "<edited cell>"
_TEST = "<test>"
_SPARE_MEMORY = 48 * 2**20
_MOST_MEMORY = 8 * 2**30
_STEPS_OF_A_CELL = 10_000
_LARGEST_TABLE = 50_000  # bytes of a global that is copied for each trial
_MOST_COMPILED = 2000  # texts whose code is kept from one request to the next
_LONGEST_PRINTED = 10_000


class _Stop(BaseException):
    """It has run too many steps. Not an Exception, which the student's code might catch."""


class Trials:
    """Called with a request as JSON, it returns the reply as JSON."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._alarm = Alarm(on_a_core=True)
        self._probes: list[dict[str, Any]] = []
        self._numbers: dict[object, int] = {}  # of the outcomes that have been reported
        self._new: list[dict[str, Any]] = []  # the outcomes that the next reply will report
        self._compiled: dict[str, CodeType | None] = {}  # None for a text that does not compile
        self._library_calls = 0  # in the present trial

    def __call__(self, text: str) -> str:
        request = json.loads(text)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            operation = getattr(self, f"_{request.pop('op')}")  # `_load` or `_try`
            return json.dumps(operation(**request))

    def _load(self, probes: list[dict[str, Any]]) -> None:
        self._probes = probes
        self._numbers = {}
        for probe in probes:
            if probe["kind"] == "call":
                # Made and loaded in this process alone, as the quickest way to copy the arguments.
                probe["inputs"] = pickle.dumps(wire.decode(probe["arguments"]))
                probe["unchanged"] = _identity(pickle.loads(probe["inputs"]))
            elif probe["kind"] == "test":
                probe["text"] = probe["name"]
                statements = ast.parse(probe["text"]).body
                probe["code"] = [compile(ast.Module([node], []), _TEST, "exec") for node in statements]

    def _try(
        self, text: str, edits: list[list[Any]], limits: list[list[int]], seconds: float, detail: bool
    ) -> dict[str, Any]:
        """Each edit of the text on each probe, given in `limits` by its number with its most steps.

        An edit is [start, end, new text], and its trial is [outcomes, steps, library calls], and with
        `detail` the lines that ran. They are bare lists, as thousands cross as JSON. The notebook's names go
        back to `defined` after each trial, and to `before` at the end.
        """
        namespace = self._namespace
        before = dict(namespace)
        probes = [self._probes[number] for number, _ in limits]
        only_calls = all(probe["kind"] == "call" for probe in probes)
        functions = _function_spans(text) if only_calls else []
        if len(self._compiled) > _MOST_COMPILED:
            self._compiled.clear()
        tests = [probe.get("text", "") for probe in probes]
        words = set(re.findall(r"\w+", " ".join([text, *tests])))
        is_edited = any((end, new) != (0, "") for _, end, new in edits)
        trials = []
        with self._alarm, _bounded(tight_memory=is_edited):
            namespace.update(_loaded(_tables(namespace, words)))
            # Where a trial will run only one function, the rest of the cell must have run already.
            with suppress(BaseException):
                self._run(text if functions else "", [], seconds)
            defined = dict(namespace)
            tables = _tables(namespace, words)
            for start, end, new in edits:
                edited = _edited(text, start, end, new, functions)
                namespace.update(_loaded(tables))
                self._library_calls = 0
                try:
                    outcomes, steps, lines = self._run(edited, limits, seconds)
                except OutOfTime:  # the timer can go off between two probes
                    outcomes, steps, lines = [], [], []
                trial = [outcomes, steps, self._library_calls]
                if detail:
                    trial.append(lines)
                trials.append(trial)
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
        code = self._compiled[text]
        if code is None:
            return outcomes, steps, lines
        self._alarm.set(seconds)
        try:
            most_for_cell = max([_STEPS_OF_A_CELL, *(most for _, most in limits)])
            cell = _Watched(self._namespace, most_for_cell)
            cell.run(exec, code, self._namespace)
            for number, most in limits:
                self._alarm.set(seconds)  # each probe has the whole time
                probe = self._probes[number]
                watched = _Watched(self._namespace, most)
                # A cell that was stopped may still have defined the function that a call needs.
                watched.stopped = cell.stopped and probe["kind"] != "call"
                outcomes.append(self._probe(probe, watched, cell))
                if steps:
                    steps.append(watched.steps)
                else:  # the first probe bears the cell's own steps
                    steps.append(watched.steps + cell.steps)
                self._library_calls += watched.library_calls
                lines.append([watched.last_line, *(watched.lines | cell.lines)])
                if watched.stopped:
                    break
        finally:
            self._alarm.set(0)
        return outcomes, steps, lines

    def _probe(self, probe: dict[str, Any], watched: _Watched, cell: _Watched) -> int:
        """Run one probe, and give the number of its outcome."""
        namespace = self._namespace
        outcome: dict[str, Any] = {}
        if watched.stopped:
            pass  # with the cell, so there is nothing to run
        elif probe["kind"] == "test":
            passed = [watched.run(exec, code, namespace) for code in probe["code"]]
            # An edit may not get round an assert, as by emptying the list that a test loops over.
            outcome["passed"] = [*passed, watched.test_lines.issuperset(probe["arguments"])]
        elif probe["name"].removesuffix(MARK) not in namespace:
            outcome = {"raised": ["NameError"], "reached": len(cell.lines)}
        elif probe["kind"] == "read":
            outcome["value"] = namespace[probe["name"]]
        else:
            inputs = pickle.loads(probe["inputs"])
            args, kwargs = inputs
            function = find(namespace, probe["name"])
            returned = watched.run(lambda: outcome.update(value=function(*args, **kwargs)))
            if returned:
                if _identity(inputs) != probe["unchanged"]:
                    outcome["changed"] = inputs
                if watched.printed and outcome["value"] is None:
                    outcome["printed"] = watched.printed
            else:
                outcome = {"raised": watched.raised, "reached": len(watched.lines)}
        if watched.stopped:
            outcome = {"stopped": True}
        return self._number(outcome, probe["largest"])

    def _number(self, outcome: dict[str, Any], largest: int) -> int:
        """Most edits give an outcome that has been seen before, so each is reported once."""
        identity = _identity(outcome)
        if identity not in self._numbers:
            if len(identity) > largest:
                encoded = {}
            else:
                try:
                    encoded = {part: wire.encode(value) for part, value in outcome.items()}
                except Exception:  # it is not data
                    encoded = {}
            self._new.append(encoded)
            self._numbers[identity] = len(self._numbers)
        return self._numbers[identity]


class _Watched:
    """Runs the notebook's code for a number of steps, which unlike seconds is the same in every run."""

    def __init__(self, namespace: dict[str, Any], most: int) -> None:
        self._namespace = namespace
        self._most = most
        self.steps = 0
        self.stopped = False
        self.printed = ""
        self.library_calls = 0
        self.raised: list[str] = []  # the exception's classes
        self.lines: set[int] = set()
        self.last_line = 0  # if the last line to run was the edited cell's
        self.test_lines: set[int] = set()

    def run(self, function: Callable[..., object], *args: object) -> bool:
        """Whether the function returned."""
        with redirect_stdout(StringIO()) as printed:
            sys.settrace(self._enter)
            try:
                function(*args)
            except (_Stop, OutOfTime, MemoryError):
                self.stopped = True
            except KeyboardInterrupt:  # the grader's own time limit
                raise
            except BaseException as error:
                self.raised = [kind.__name__ for kind in type(error).__mro__]
                frames = traceback.walk_tb(error.__traceback__)
                if all(frame.f_code.co_filename != _CELL for frame, _ in frames):
                    self.last_line = 0  # that line had ended well
            else:
                self.printed = printed.getvalue()[:_LONGEST_PRINTED]
                return True
            finally:
                sys.settrace(None)
        return False

    def _enter(self, frame: FrameType, *_: object) -> Any:
        if frame.f_globals is not self._namespace:
            self.library_calls += 1
            return None
        file = frame.f_code.co_filename
        if file == _CELL:
            lines = self.lines
        elif file == _TEST:
            lines = self.test_lines
        else:  # another cell's code, whose steps count but whose lines do not
            lines = set()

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
    tables = {}
    for name, value in values.items():
        is_table = isinstance(value, list | dict | set) or hasattr(type(value), "shape")
        if is_table and sys.getsizeof(value) <= _LARGEST_TABLE:
            data = _identity(value)
            if 0 < len(data) <= _LARGEST_TABLE:
                tables[name] = data
    return tables


def _loaded(tables: dict[str, bytes]) -> dict[str, Any]:
    loaded = {}
    for name, data in tables.items():
        with suppress(Exception):  # it holds an object whose class an edit has broken
            loaded[name] = pickle.loads(data)
    return loaded


def _edited(text: str, start: int, end: int, new: str, functions: list[tuple[int, int]]) -> str:
    """Compiling is most of the cost, so give only the function that changed, at its own line numbers."""
    for first, last in functions:
        if first < start <= end <= last:
            return "\n" * text.count("\n", 0, first) + text[first:start] + new + text[end:last]
    return text[:start] + new + text[end:]


def _function_spans(text: str) -> list[tuple[int, int]]:
    """Where each top-level function without a decorator starts and ends in the text."""
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError):
        return []
    starts = [0]
    for line in text.split("\n"):
        starts.append(starts[-1] + len(line) + 1)
    spans = []
    for node in statements:
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            last_line = node.end_lineno or node.lineno
            spans.append((starts[node.lineno - 1], starts[last_line] - 1))
    return spans


@contextmanager
def _bounded(tight_memory: bool) -> Iterator[None]:
    """An edit such as `items += items` fills the memory within thirty steps. Make it fail early."""
    sleep = time.sleep
    time.sleep = lambda _: None  # no timer of ours would see a sleep
    callbacks = gc.callbacks[:]
    gc.callbacks.clear()  # one of them would swallow an interruption
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    if tight_memory:
        with suppress(OSError, ValueError):
            _leave_little_memory(*limits)
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)
        time.sleep = sleep
        gc.callbacks[:] = callbacks


def _leave_little_memory(soft: int, hard: int) -> None:
    """A copy may not read /proc, so learn what is free from the largest mapping that the limit allows."""
    ceiling = soft if 0 <= soft < _MOST_MEMORY else _MOST_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling, hard))
    free = 0
    step = _MOST_MEMORY // 2
    while step > _SPARE_MEMORY // 8:
        with suppress(OSError):
            mmap.mmap(-1, free + step, mmap.MAP_PRIVATE).close()  # never touched, so it costs nothing
            free += step
        step //= 2
    resource.setrlimit(resource.RLIMIT_DATA, (min(ceiling, ceiling - free + _SPARE_MEMORY), hard))
