"""Running the chosen lines again, among the notebook's own names."""

from __future__ import annotations

import ast
import copy
import inspect
import linecache
import math
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from itertools import groupby
from types import CodeType
from typing import Any

from ..observe import chance, fingerprints, recording
from ..observe.awaiting import awaited
from ..observe.figures import close_figures, open_figures
from ..observe.outcome import Stopped
from ..observe.unattended import captured
from ..observe.watch import unwatched
from ..observe.where import describe_error
from ..source import flow, magics
from .choose import choose, leading_to
from .given import RerunPlan
from .history import RanCell
from .lines import Line, file_name, typed_text
from .replace import LOAD, Notebook

_QUICK_SECONDS = 0.2


class Replay:
    """For one test. `first` has the notebook's names as its `cells` left them, and each run starts from that.

    A run makes new objects for whatever it changes, so `undo` need only put the names back.
    """

    def __init__(
        self, plan: RerunPlan, cells: Sequence[RanCell], names: dict[str, Any], first: dict[str, Any]
    ) -> None:
        self._plan, self._cells, self._names, self._first = plan, list(cells), names, first
        self._recordings = ExitStack()
        self._recordings.enter_context(recording.forgetting())

    def as_given(self, name: str) -> tuple[Any, str]:
        """A copy of the value before any answer had it, and its fingerprint. It is made again if need be."""
        value = self._first.get(name)
        known = self._plan.inputs[name]
        if known and fingerprints.of_bytes(value, math.inf) == known:
            return _copy_of(value), known
        notebook = Notebook(self._cells, self._first, self._plan.giving)
        for *_, last in notebook.giving_lines(name)[:1]:
            end = notebook.lines.index(last) + 1
            # One more line that writes it, or it would be taken to be as it was.
            lines = [*notebook.lines, Line(last.cell, None, changes={name})]
            now = dict(self._names)
            self._execute(lines[:end], choose(lines, [name], (), end), {})
            value = self._names.get(name)
            self._set_names(now)
        return _copy_of(value), fingerprints.of_bytes(value, math.inf)

    def run(self, values: dict[str, Any], keep: Collection[str] = ()) -> dict[str, Any]:
        """The names in `keep` are the test's own, and stay as they are. It gives what came of the run:

        error         the first that a line raised
        files         those behind the replaced names that the answer reads by itself, and so as they were
        fingerprints  of the data that was made again
        """
        plan = self._plan
        kept = {name: self._names[name] for name in keep if name in self._names}
        notebook = Notebook(self._cells, self._first, plan.giving, values.keys())
        lines = notebook.lines
        outputs = {line for line in lines if line.cell.record in plan.cells and not line.is_giving}
        wanted = notebook.reader.through_calls(plan.wanted)
        chosen = choose(lines, wanted, outputs, len(lines))
        chosen |= {line for line in lines if _is_worth_running(line, plan.is_thorough)}
        error = self._execute(lines, chosen, values)

        remade = {name for line in chosen for name in line.writes} & self._names.keys()
        data = [name for name in remade if fingerprints.sort_of(self._names[name]) == "data"]
        behind = [*outputs, *leading_to(lines, wanted.union(*(line.reads for line in outputs)))]
        read = {name for line in behind if not line.is_giving for name in line.reads}
        outcome = {
            "error": error,
            "files": sorted(map(file_name, notebook.files_of(values.keys()) & read)),
            "fingerprints": {name: fingerprints.of_bytes(self._names[name]) for name in data},
        }
        self._names.update(kept)
        return outcome

    def undo(self, keep: Collection[str] = ()) -> None:
        self._set_names(self._first | {name: self._names[name] for name in keep if name in self._names})
        self._recordings.close()

    def _set_names(self, names: dict[str, Any]) -> None:
        for name in self._names.keys() - names.keys():
            del self._names[name]
        self._names.update(names)

    def _execute(self, lines: Sequence[Line], chosen: set[Line], values: dict[str, Any]) -> Any:
        """A line that raises may have nothing to do with the answer, so the others still run."""
        self._set_names(self._first)
        self._names.update({LOAD.format(name): partial(_copy_of, value) for name, value in values.items()})
        last_binding = {name: line for line in lines for name in line.binds}
        first_error = None
        with _out_of_sight():
            for cell, its_lines in groupby(lines, lambda line: line.cell):
                own = list(its_lines)
                runs = any(line.statement for line in chosen.intersection(own))
                with _as_it_began(cell, self._plan.cells) if runs else nullcontext():
                    for line in own:
                        if line in chosen:
                            error = self._run_line(line, values)
                            first_error = first_error or error
                            continue
                        # Its result is the one from the first run, which a line above may have replaced.
                        for name in line.binds & self._first.keys():
                            if last_binding[name] is line and name in line.replaces:
                                self._names[name] = self._first[name]
        return first_error

    def _run_line(self, line: Line, values: dict[str, Any]) -> dict[str, Any] | None:
        if line.statement is None:
            self._names.update({name: _copy_of(values[name]) for name in line.binds & values.keys()})
            return None
        try:
            code = _compiled(line)
            result = eval(code, self._names)
            if code.co_flags & inspect.CO_COROUTINE:
                awaited(result)
        except (MemoryError, Stopped):
            raise
        except (Exception, SystemExit) as error:
            return describe_error(error, self._names)
        return None


def _is_worth_running(line: Line, is_thorough: bool) -> bool:
    """Whether or not anything was seen to need it. A seed belongs to no variable."""
    if line.statement is None:
        return True
    if is_thorough and line.cell.seconds < _QUICK_SECONDS:
        return not line.is_giving
    node = line.statement.node
    is_a_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_a_call and not line.changes and "seed(" in line.statement.source


def _compiled(line: Line) -> CodeType:
    """Under a name by which the cell's lines can be quoted."""
    assert line.statement
    source = line.cell.source
    filename = f"<cell {hash(source):x}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    code: Any = ast.Module([line.statement.node], [])
    if flow.SHELL in line.statement.reads:
        code = "\n" * (getattr(line.statement.node, "lineno", 1) - 1) + magics.runnable(typed_text(line))
    return compile(code, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)


@contextmanager
def _out_of_sight() -> Iterator[None]:
    """The test's own output, figures and random numbers are as if nothing had run."""
    generators, figures = chance.saved(), open_figures()
    try:
        with unwatched(), captured(recording.Capture(0), sys.stdout):
            yield
    finally:
        close_figures(spare=figures)
        chance.restore(generators)


@contextmanager
def _as_it_began(cell: RanCell, recorded: Collection[str]) -> Iterator[None]:
    """A cell draws the random numbers that it drew before, whichever of the others are skipped."""
    chance.restore(cell.generators)
    figures = open_figures()
    if cell.record in recorded:
        recording.start_cell(cell.record)
    try:
        yield
    finally:
        recording.end_cell()
        close_figures(spare=figures)  # as Jupyter does, so that the next cell draws on a new one


def _copy_of(value: Any) -> Any:
    with suppress(Exception):  # a connection, say
        return copy.deepcopy(value)
    return value
