"""Running one part of a judged cell as plain Python, and writing down what came of it.

The run knows no expected value, so it decides nothing. It makes a report, which is JSON:

    events     in order, each comparison's value and each statement that raised
    calls      the site of each call that the test made to the answer
    last       the last statement's value, if that is a number
    forbidden  [name, line, text] of each forbidden thing that was used
    doubts     the forbidden names that may have been used unseen
    reruns     what came of each `rerun`, as `Replay.run` gives it
    inputs     the fingerprints of the given values from which those were made
    truths     the given lines that were run on those other values too

In grading, the report comes from a student's process. So `attempt.py`, which reads it, trusts none of it.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import numbers
import sys
import traceback
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..observe import recording
from ..observe.awaiting import awaited
from ..observe.chance import Chance
from ..observe.figures import start_drawing
from ..observe.outcome import Stopped
from ..observe.recording import Capture
from ..observe.unattended import captured, unattended
from ..observe.watch import Watch
from ..observe.where import describe_error
from ..remote.requests import Message
from ..replay import history
from ..replay.given import AS_GIVEN, RerunPlan, use_as_given
from ..replay.replaying import Replay
from ..source import flow
from ..source.bytecode import codes_of
from ..values import wire
from ..values.handlers.printed import Printed
from ..values.kind import kind_of
from ..values.show import show
from .encoder import ReportEncoder
from .part import Part
from .rewrite import HOOK, Step, prepare
from .tools import path_in

LATEST_CELL = "?"  # under this name, a live notebook records a cell that it cannot tell
MOST_EVENTS = 200_000
_MOST_CALLS = 1000  # that are noted, and kept steady
_LONGEST_OUTPUT = 100_000  # characters kept to show to the student
_SCORE_LIMIT = 1e9  # a last value that is this far from 0 is not reported


class CellNotRun(LookupError):
    """`printed` or `plotted` named an answer cell of which nothing was recorded."""


class JudgeFault(BaseException):
    """The judge itself failed, so nothing is known of the answer. No test can catch this."""


class _Prepared(NamedTuple):
    position: int  # among the cell's top-level statements
    line: int
    step: Step


class Run:
    """Executes a part's statements one by one. Their rewritten code calls back, to `compare` and the like.

    Those calls leave notes, from which an event is made when a comparison or an exception comes. `_result`
    holds what the latest call to the answer gave or raised, and `_left` the left side of an `assert`. Each is
    a list of at most one item, as None is a value too. `_in_methods` says that a method of the student's is
    running, so that an error is theirs.

    `renamed` gives the test's names that go by another in this notebook.
    """

    graders: Path | None = None
    is_live = False  # whether a person is at this notebook

    def __init__(self, part: Part, names: dict[str, Any], chance: Chance, renamed: dict[str, str]) -> None:
        self.part = part
        self.names = names
        self.chance = chance
        self._renamed = renamed
        self.report: Message = {"events": [], "calls": [], "reruns": []}
        self.output = ""  # what was printed
        self.bound: set[str] = set()  # the names that the test has set
        self.last_error: BaseException | None = None
        # For `rerun`. `notebook` has the names as they were before the test, which has laid out `laid_out`.
        self.cells = history.cells
        self.notebook = names
        self.laid_out: set[str] = set()
        self._replay: Replay | None = None

        self._stdout = sys.stdout
        self._capture = Capture()
        self._watch: Watch | None = None
        self.is_running = False
        self._turns = 0  # uses of the answer so far
        self._statement = 0  # the position of the one that is running
        self._line = 0  # on which that begins
        self._left: list[Any] = []  # the left side of the `assert` that is being worked out
        self._result: list[Any] = []  # of the latest call to the answer, or what that raised
        self._in_methods: list[ExitStack] = []  # the calls on the student's objects that have not returned
        self._returned_unprinted = False

    def execute(self) -> None:
        """An interrupt is passed on. The report then holds what had been done until that."""
        statements = self._prepared()
        self._codes = {code for statement in statements for code in codes_of(statement.step.code)}
        setattr(builtins, HOOK, self)
        self.is_running = True
        try:
            with unattended(), self._captured(self._capture), self._replaying(), self._watching():
                for statement in statements:
                    self._statement = statement.position
                    self._line = statement.line
                    succeeded = self._execute(statement.step)
                    if not succeeded and not self.part.goes_on:
                        break
        finally:
            self.is_running = False
            self._left = []
            self._result = []
            self._take_prints()

    def _prepared(self) -> list[_Prepared]:
        part = self.part
        test = ast.parse(part.source)
        if part.rerun:
            use_as_given(test, part.rerun["inputs"])
        numbered = list(enumerate(test.body))
        theirs = _made_from_answers(part)
        return [
            _Prepared(position, node.lineno, prepare(node, part.answers, self._renamed, theirs))
            for position, node in numbered[part.start : part.stop]
        ]

    def _execute(self, step: Step) -> bool:
        """Whether the statement ran without an error."""
        self._left = []
        self.report["last"] = None
        self.bound |= step.binds
        try:
            value = eval(step.code, self.names)
            if step.code.co_flags & inspect.CO_COROUTINE:
                value = awaited(value)
        except BaseException as error:
            self._add(self._failure(error))
            if self.part.goes_on:  # or a later comparison would look at an earlier statement's value
                for name in step.binds:
                    self.names.pop(name, None)
            return False
        while self._in_methods:  # they raised, and the test caught that
            self._in_methods.pop().close()
        if issubclass(type(value), numbers.Real) and type(value) is not bool:
            self.report["last"] = float(value) if abs(value) < _SCORE_LIMIT else None
        return True

    def _failure(self, error: BaseException) -> Message:
        if isinstance(error, KeyboardInterrupt | MemoryError | Stopped | JudgeFault):
            raise error
        self.last_error = error
        places = list(traceback.walk_tb(error.__traceback__))
        lines_of_test = [line for frame, line in places if frame.f_code in self._codes]
        line = lines_of_test[-1] if lines_of_test else self._line
        event: Message = {"line": line, "error": self.describe(error)}
        while self._in_methods:
            event["error"]["is_theirs"] = True
            self._in_methods.pop().close()
        if self._result and self._result[0] is error:
            event["is_of_call"] = True
        elif self._left and isinstance(error, AssertionError):
            event["left"] = self._shown(self._left[0])
            if self._result and self._result[0] is self._left[0]:
                event |= {"is_of_call": True, **self._as_value(self._left[0])}
        return event

    def _add(self, event: Message) -> None:
        events = self.report["events"]
        if len(events) >= MOST_EVENTS:
            raise Stopped(f"the check made more than {MOST_EVENTS:,} comparisons.")
        event |= {"statement": self._statement, "calls": len(self.report["calls"])}
        event["reruns"] = len(self.report["reruns"])
        events.append({"line": self._line, **event})

    def _as_value(self, value: Any) -> Message:
        try:
            return {"value": self.encode(value)}
        except wire.WireError as error:
            return {"unsendable": str(error)}

    def _shown(self, value: Any) -> str:
        try:
            return show(value)
        except Exception:  # the student's own class may do anything
            return ""

    def _captured(self, capture: Capture) -> AbstractContextManager[None]:
        return captured(capture, self._stdout, shows_pictures=self.is_live)

    def _take_prints(self) -> str:
        text = self._capture.take(renew=True)
        self.output += text[: _LONGEST_OUTPUT - len(self.output)]
        return text

    @contextmanager
    def _watching(self) -> Iterator[None]:
        part = self.part
        if not part.forbid:
            yield
            return
        self._watch = Watch(self.names, forbid=part.forbid, given=part.may_use_forbidden, is_brief=True)
        try:
            with self._watch:
                yield
        finally:
            self.report |= self._watch.findings(self.names.get(name) for name in part.answers)

    @contextmanager
    def _replaying(self) -> Iterator[None]:
        if not self.part.rerun:
            yield
            return
        plan = self.own_plan(RerunPlan(**self.part.rerun))
        replay = self._replay = Replay(plan, self.cells, self.names, self.notebook)
        try:
            self.report["truths"] = plan.truths
            self.report["inputs"] = {}
            for name in plan.inputs:
                self.bound.add(AS_GIVEN.format(name))
                self.names[AS_GIVEN.format(name)], self.report["inputs"][name] = replay.as_given(name)
            yield
        finally:
            replay.undo(keep=self._own_names())

    def _own_names(self) -> set[str]:
        return (self.bound | self.laid_out).difference(self.part.answers)

    def _turn(self) -> AbstractContextManager[None]:
        """Around each use of the answer."""
        self._turns += 1
        if not (self.part.is_steady and self.chance.start and self._turns <= _MOST_CALLS):
            return nullcontext()
        if self.part.drawing_turns is None:
            return self.chance.learning(self._turns, self.report.setdefault("drawing_turns", []))
        return self.chance.steady(self._turns, self.part.drawing_turns)

    # These differ where the answer is in another process.

    def own_plan(self, plan: RerunPlan) -> RerunPlan:
        return plan

    def run_again(self, values: dict[str, Any]) -> Any:
        assert self._replay
        return self._replay.run(values, keep=self._own_names() - values.keys())

    def encode(self, value: Any) -> Any:
        return ReportEncoder(self.part.records).one(value)

    def describe(self, error: BaseException) -> Message:
        described = describe_error(error, self.names)
        is_of_call = bool(self._result) and self._result[0] is error
        described["is_theirs"] = is_of_call or "trace" in described
        if isinstance(error, AttributeError) and isinstance(error.name, str):
            described["lacks"] = [kind_of(error.obj).noun(error.obj), error.name]
        return described

    def drawn_by(self, call: Callable[[], object]) -> Any:
        drawing = start_drawing()
        try:
            call()
        finally:
            plot = drawing.finish(close=True)
        return plot

    def recorded(self, name: str, what: Any) -> Any:
        output = recording.recorded(name, what)
        if output is None and self.is_live:
            return recording.recorded(LATEST_CELL, what)
        return output

    # The rest is called by the cell's rewritten code, and by the functions in tools.py. A function that the
    # test defines may call them long after the test has ended.

    def compare(self, site: str, evaluate: Callable[[], Any], is_variable: bool, **options: Any) -> None:
        if not self.is_running:
            evaluate()
            return
        earlier_prints = self._take_prints()
        self._returned_unprinted = False
        value = None
        try:
            with self._turn():
                value = evaluate()
            event = self._as_value(value)
            event["is_of_call"] = bool(self._result) and self._result[0] is value
        except (Exception, SystemExit) as error:
            event = self._failure(error)
        # A variable was computed on an earlier line, and anything printed was printed then.
        prints = earlier_prints if is_variable else self._take_prints()
        if self.part.compares_prints or self.part.is_learning:
            event["printed"] = prints
        event |= {"site": site, "returned_unprinted": self._returned_unprinted}
        self._add(event | self.more_about(value, options))

    def more_about(self, value: Any, options: dict[str, Any]) -> Message:
        return {}

    def watched(self, site: str, name: str, function: Any) -> Any:
        if not self.is_running or len(self.report["calls"]) >= _MOST_CALLS:
            return function
        if self._watch and self._watch.forbidden:
            self._watch.forbidden.on_answer(function)
        return partial(self.call, site, name, function)

    def call(self, site: str, name: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.report["calls"].append(site)
        self.report["is_calling"] = True
        self._result = []
        try:
            with self._turn():
                result = function(*args, **kwargs)
        except (Exception, SystemExit) as error:
            self.report["is_calling"] = False
            self._result = [error]
            raise
        self.report["is_calling"] = False
        self._result = [result]
        return result

    def begin_method(self) -> dict[str, Any]:
        """This and `end_method` add no frame to the call, which may read its caller's names."""
        turn = ExitStack()
        self._in_methods.append(turn)
        if self.is_running:
            turn.enter_context(self._turn())
        return {}

    def end_method(self, result: Any) -> Any:
        if self._in_methods:
            self._in_methods.pop().close()
        return result

    def ready(self, value: Any) -> Callable[[], Any]:
        return lambda: value

    def left_side(self, value: Any) -> Any:
        self._left = [value] if self.is_running else []
        return value

    def in_order(self, items: Any) -> Iterable[Any]:
        """Comparisons are matched with the solution's by their order, which a set or a dict does not fix."""
        is_unordered = issubclass(type(items), Set | dict) and not isinstance(items, OrderedDict)
        return sorted(items, key=_sort_key) if is_unordered else items

    def printed(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(target, "printed")
        capture = Capture()
        with self._captured(capture):
            result = target(*args, **kwargs)
        text = Printed(capture.take())
        self._returned_unprinted = result is not None and not text.strip()
        return text

    def plotted(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(target, "plotted")
        return self.drawn_by(partial(target, *args, **kwargs))

    def _of_cell(self, name: str, what: str) -> Any:
        output = self.recorded(name, what)
        if output is None:
            raise CellNotRun(name)
        return output

    def rerun(self, values: dict[str, Any]) -> None:
        if not self._replay or not values.keys() <= self.part.rerun["giving"].keys():
            raise RuntimeError("`rerun(name=value)` must be written out in the hidden part of its own cell")
        values = {name: self._replay.like_given(name, value) for name, value in values.items()}
        try:
            self.report["reruns"].append(self.run_again(values))
        except (MemoryError, Stopped):
            raise
        except Exception as error:  # what the notebook's lines raise is caught there, so this is ours
            raise JudgeFault(f"`rerun` raised {type(error).__name__}") from error

    def grader_file(self, name: str) -> Path:
        return path_in(self.graders, name)


def _made_from_answers(part: Part) -> set[str]:
    """The names that may hold the student's objects, but not those that the test defines or imports."""
    written = [statement for source in (*part.setup, part.source) for statement in flow.statements(source)]
    names = flow.made_from(written, [*part.answers, *part.borrowed])
    for statement in written:
        if statement.is_code:
            names -= statement.binds
    return names


def _sort_key(item: Any) -> tuple[int, Any]:
    """Numbers by size, then all else as text. A tuple goes by its first item."""
    first = item
    if isinstance(item, tuple) and item:
        first = item[0]
    if isinstance(first, int | float):
        return 0, (first, repr(item))
    return 1, (str(first), repr(item))
