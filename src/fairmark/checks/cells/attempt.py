"""Running a judged cell once, with the student's names in place of the solution's."""

from __future__ import annotations

import ast
import sys
import traceback
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .. import wire
from ..compare import difference
from ..handles import identical
from ..proxy import Handle, Link, Outcome, Stopped, Student, outcome_of
from ..shared_data import is_larger_than
from ..values.text import Printed
from . import flow
from .as_records import with_records
from .chance import fix_chance
from .failure import Called, CellNotRun, Failure, JudgeFault
from .in_step import Console, Guarded, InStep, Settings, Shared, Variables
from .introspection import inspecting, special
from .key import CellKey, Comparison
from .predictions import require_every_row
from .rewrite import FILE, HOOK, Program, Step, compile_earlier
from .surroundings import as_main, quietly
from .tools import TOOLS, judging, path_in

LATEST_CELL = "?"  # under this name, a live notebook records a cell that it cannot tell
_EARLIER_TEST = "<an earlier test>"


class Attempt:
    """`notebook` holds the names that are not the student's. It is not changed, though its values may be."""

    def __init__(
        self,
        key: CellKey,
        program: Program,
        link: Link,
        notebook: dict[str, Any],
        graders: Path | None = None,
        any_mixing: bool = False,
    ) -> None:
        self.key, self.program, self._graders = key, program, graders
        self.link = InStep(link)
        allowed = None if any_mixing else set(key.mixed)
        self.student = Student(
            self.link,
            at_home=True,
            on_print=self._on_print,
            allow_mixed=allowed,
            is_input=self._is_input,
            shares_data=key.shares_data,
            around=self.link.around,
            repeats_warnings=key.mentions("warn|stderr"),
        )
        self.student.check_result = require_every_row if key.mentions("grader_file") else None
        self.student.has_test_figures = key.shares_figures
        self._module = ModuleType("__main__")
        self.names = vars(self._module)
        self.names |= {**TOOLS, **{n: v for n, v in notebook.items() if n not in key.withheld}, HOOK: self}
        self.failures: list[Failure] = []
        self.passed: set[int] = set()
        self.other_forms: set[str] = set()  # variables that agree with the solution's, but are not the same
        self.calls: list[Called] = []
        self.unreadable: dict[str, BaseException] = {}
        self.last_value: Any = None
        self.output: list[str] = []  # what the student's code printed
        self.line, self.hidden = 0, key.hidden_prelude
        self.guessing = False  # whether a cell that could not be told may stand for the one that is asked for
        self._positions = defaultdict(list)
        for position, comparison in enumerate(key.comparisons):
            self._positions[comparison.site].append(position)
        self._counts: Counter[str] = Counter()
        self._left: tuple[Any, ...] = ()
        self._replaying = self._returned_unprinted = False
        self._lost_names: set[str] = set()  # that a failed statement should have set
        self._changed: dict[str, Any] = {}  # the student's values, with which a check is being repeated
        self._settled = self._heard = 0  # how many calls and prints belong to earlier checks

    def run(self, shared: Sequence[Shared] = ()) -> None:
        """A stop is kept in `link.stopped`, and anything else that goes wrong in `failures`."""
        key = self.key
        by_parts = any(comparison.points is not None for comparison in key.comparisons)
        with suppress(Stopped), judging(self), as_main(self._module), quietly():
            self._fetch_names()
            fix_chance(key.name)
            self._guarded = Guarded(key, self.student, self.names)
            self._variables = Variables(key, self.names)
            shared = [*shared, self._variables]
            self.link.begin(self.student, [*shared, Console(self.names), Settings(with_seeds=key.sets_seed)])
            for each in shared:
                each.fetch(self.student)
            self._replay()
            for step in self.program.steps:
                if self.link.stopped or not (self._execute(step) or by_parts):
                    break
        self.link.begin(self.student, [])

    @property
    def may_be_slowed(self) -> bool:
        """Whether to try again without --forbid, since watching for that can make a right answer time out."""
        return bool(self.link.stopped and self.key.forbid and not self.student.forbidden_used)

    def watch_again(self, cells: Sequence[str]) -> None:
        """Run the cells that worked out a variable, which they did before --forbid could watch them."""
        stopped = self.link.stopped
        with suppress(Stopped):
            for source in cells if self.key.forbid else ():
                self.student.run(source)
        self.link.stopped = stopped  # they have run in time once already

    def _is_input(self, function: Any) -> bool:
        """Whether a test or a given cell defines it. The solution's functions are not among our names."""
        if type(function) is not FunctionType:
            return False
        is_given = function.__module__ == "__main__" and self.names.get(function.__name__) is function
        return is_given or function.__code__.co_filename in (FILE, _EARLIER_TEST)

    def _fetch_names(self) -> None:
        if self.key.forbid:
            self.student.forbid(self.key.forbid, given=self.key.may_use_forbidden)
        for name in self.key.students:
            try:
                self.names[name] = self.student.get(name)
            except Stopped:
                raise
            except Exception as error:  # it costs nothing unless the cell goes on to use the name
                self.unreadable[name] = error

    def _replay(self) -> None:
        self._replaying, notebook = True, dict(self.names)
        for source in self.key.prelude:
            try:
                exec(compile_earlier(source, _EARLIER_TEST, self.key.shares_figures), self.names)
            except BaseException as error:
                _require_failure(error)
                unset = (n for each in flow.statements(source) for n in each.binds)
                for name in [n for n in unset if self.names.get(n) is notebook.get(n)]:
                    self.names.pop(name, None)  # or it would keep the value that the solution gave it
                    self.unreadable[name] = error
        self._replaying = False

    def _execute(self, step: Step) -> bool:
        self.line, self._left = step.node.lineno, ()
        self.hidden = self.key.is_hidden(step.node.end_lineno or 0)
        try:
            self.last_value = eval(step.code, self.names)
            self.send_changes()
        except BaseException as error:
            _require_failure(error)
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE
            ]
            self.last_value = None
            self._fail(
                Failure(lines[-1] or 0 if lines else self.line, self.hidden, None, error, None, self._left)
            )
            for name in step.binds:  # or a later comparison would look at an earlier statement's value
                self.names.pop(name, None)
            self._lost_names |= step.binds
            return False
        return True

    def _fail(self, failure: Failure) -> None:
        error = failure.error
        lacks_name = isinstance(error, NameError) and getattr(error, "name", "") in self._lost_names
        failure.follows = lacks_name or isinstance(error, _Ended)
        self.failures.append(failure)
        failure.changed = tuple(self._changed) or (vars(error).get("_changed", ()) if error else ())
        if len(self.calls) > self._settled:
            last = self.calls[-1]
            if failure.error and outcome_of(failure.error):
                last.wrong = last.outcome is outcome_of(failure.error)
            elif failure.comparison is not None:
                last.wrong = failure.got is last.outcome.value
            elif failure.left_side and isinstance(failure.error, AssertionError):
                last.wrong = failure.left_side[0] is last.outcome.value and self._is_equality(failure.line)
        self._settled = len(self.calls)

    def _is_equality(self, line: int) -> bool:
        """Other asserts may allow several results, so that the solution's is not the only right one."""
        node = self.assert_at(line)
        return bool(node and isinstance(node.test, ast.Compare) and isinstance(node.test.ops[0], ast.Eq))

    def assert_at(self, line: int) -> ast.Assert | None:
        nodes = (node for step in self.program.steps for node in ast.walk(step.node))
        asserts = (node for node in nodes if isinstance(node, ast.Assert))
        return next((node for node in asserts if node.lineno <= line <= (node.end_lineno or 0)), None)

    def _on_print(self, text: str) -> None:
        if len(self.output) < 10_000:
            self.output.append(text)
        sys.stdout.write(text)  # for a test that has redirected it

    # The rest is called by the cell's rewritten code, and by the functions in tools.py.

    def compare(self, site: str, evaluate: Callable[[], Any], **options: Any) -> None:
        if self._replaying:
            evaluate()
            return
        if self._changed:  # it is the last comparison over again, which can only fail the answer
            if self._positions[site][self._counts[site] - 1] not in self.passed:
                return
            self._counts[site] -= 1
        # A name's value was computed on an earlier line, and anything printed was printed then.
        heard = self._heard if isinstance(self.program.sites.get(site), ast.Name) else len(self.output)
        got, error, self._returned_unprinted = None, None, False
        try:
            got = evaluate()
            data = self.student.as_data(got)
        except Stopped:
            raise
        except Exception as raised:
            data, error = None, raised
        self._heard = len(self.output)
        self._compared(site, got, data, error, Printed("".join(self.output[heard:])), options)
        self._settled = len(self.calls)

    def _compared(
        self,
        site: str,
        got: Any,
        data: Any,
        error: Exception | None,
        output: Printed,
        options: dict[str, Any],
    ) -> None:
        count = self._counts[site]
        self._counts[site] += 1
        if count >= len(self._positions[site]):
            self._fail(Failure(self.line, self.hidden, extra=True))
            raise _Ended
        position = self._positions[site][count]
        expected = self.key.comparisons[position]
        if expected.prints and not error:
            got = data = output
        agrees = self._agrees(expected, data, error)
        if not (agrees or error or expected.tolerance.exact_type):
            data = with_records(self.student, got, data, expected.value)
            agrees = self._agrees(expected, data, error)
        if agrees:
            self.passed.add(position)
            node = self.program.sites.get(site)
            variable = node.id if isinstance(node, ast.Name) else ""
            if variable in self.key.students and not _is_the_same(data, expected.value):
                self.other_forms.add(variable)
        else:
            self.passed.discard(position)
            self._fail(Failure(expected.line, self.hidden, position, error, got))
            self.failures[-1].got, self.failures[-1].returned_unprinted = data, self._returned_unprinted

    def _agrees(self, expected: Comparison, data: Any, error: Exception | None) -> bool:
        if expected.raises or error:
            outcome = outcome_of(error) if error else None
            unwritten = outcome and outcome.raised == "NotImplementedError" != expected.raises
            return bool(outcome and not unwritten and expected.raises in outcome.bases.split())
        try:
            return not difference(data, expected.value, expected.tolerance)
        except (Stopped, MemoryError):
            raise
        except Exception as fault:
            raise JudgeFault(f"comparing failed with {fault!r}") from fault

    def have_changed(self, *names: str) -> bool:
        self._changed = self._guarded.changed(names)
        return bool(self._changed)

    @contextmanager
    def as_changed(self) -> Iterator[None]:
        """For one check only, or the student's code could choose the values that later ones expect."""
        ours = {name: self.names[name] for name in self._changed}
        self.names.update(self._changed)
        try:
            yield
        except Exception as error:
            vars(error)["_changed"] = tuple(ours)
            raise
        finally:
            self.names.update(ours)
            self._changed = {}

    def send_changes(self) -> None:
        self.student.send_changes()

    identical, special, inspecting = staticmethod(identical), staticmethod(special), staticmethod(inspecting)

    def ready(self, value: Any) -> Callable[[], Any]:
        return lambda: value

    def left_side(self, value: Any) -> Any:
        self._left = (value,)
        return value

    def in_order(self, items: Any) -> Any:
        """Comparisons are matched with the solution's by their order, which a set or a dict does not fix."""
        unordered = isinstance(items, Set | dict) and not isinstance(items, Handle | OrderedDict)
        return sorted(items, key=_sort_key) if unordered else items

    def watched(self, site: str, name: str, function: Any) -> Any:
        watch = isinstance(function, Handle) and not isinstance(function, type) and len(self.calls) < 1000
        return partial(self._call, site, name, function) if watch else function

    def theirs_if_pyplot(self, function: Any) -> Any:
        if type(function) is FunctionType and function.__module__ == "matplotlib.pyplot":
            return lambda *args, **kwargs: self.student.call_library(function, args, kwargs)
        return function

    def _call(self, site: str, name: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        called = Called(site, self._counts[f"call {site}"], Outcome(raised="Stopped"))
        self._counts[f"call {site}"] += 1
        self.calls.append(called)
        try:
            called.outcome = Outcome(function(*args, **kwargs))
        except Exception as error:
            called.outcome = outcome_of(error) or replace(called.outcome, where=getattr(error, "where", None))
            raise
        return called.outcome.value

    def printed(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(self.student.cell_printed, target)
        results = []
        text = self.student.printed(lambda: results.append(target(*args, **kwargs)))
        self._returned_unprinted = results[0] is not None and not text.strip()
        return text

    def plotted(self, target: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(target, str):
            return self._of_cell(self.student.cell_plotted, target)
        return self.student.plotted(target, *args, **kwargs)

    def _of_cell(self, read: Callable[[str], Any], name: str) -> Any:
        for candidate in (name, LATEST_CELL) if self.guessing else (name,):
            with suppress(LookupError):
                return read(candidate)
        raise CellNotRun(name)

    def grader_file(self, name: str) -> Path:
        return path_in(self._graders, name)


class _Ended(Exception):
    """Ends a statement whose failure has been noted already."""


def _require_failure(error: BaseException) -> None:
    """Raise again what is not the answer's failure. That of `pytest.raises` is not an Exception."""
    ordinary = isinstance(error, Exception | SystemExit) or type(error).__name__ == "Failed"
    if isinstance(error, Stopped) or not ordinary:
        raise error


def _is_the_same(value: Any, other: Any) -> bool:
    """In every detail that crosses: order, index, types and last digits. A large value is taken to differ."""
    with suppress(wire.WireError):
        return not is_larger_than(other, 100_000) and repr(wire.encode(value)) == repr(wire.encode(other))
    return False


def _sort_key(item: Any) -> tuple[int, Any]:
    first = item[0] if isinstance(item, tuple) and item else item
    return (0, (first, repr(item))) if isinstance(first, int | float) else (1, (str(first), repr(item)))
