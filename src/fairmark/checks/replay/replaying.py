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
from pathlib import Path
from types import CodeType
from typing import Any

from ..observe import chance, files, fingerprints, recording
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
from .opened import Opened
from .replace import LOAD, Notebook

_QUICK_SECONDS = 2


class Replay:
    """For one test. `first` has the notebook's names as its `cells` left them, and each run starts from that.

    A run makes new objects for whatever it changes, so `undo` need only put the names back.
    """

    def __init__(
        self, plan: RerunPlan, cells: Sequence[RanCell], names: dict[str, Any], first: dict[str, Any]
    ) -> None:
        self._plan, self._cells, self._names, self._first = plan, list(cells), names, first
        self._is_numbered: set[str] = set()  # the given tables whose rows are labelled 0, 1, 2
        self._files_before: files.Contents = {}
        self._opened: dict[Line, Opened] = {}
        self._recordings = ExitStack()
        self._recordings.enter_context(recording.forgetting())

    def as_given(self, name: str) -> tuple[Any, str]:
        """A copy of the value before any answer had it, and its fingerprint. It is made again if need be."""
        value, fingerprint = self._as_given(name)
        if hasattr(value, "reset_index") and value.index.equals(value.reset_index(drop=True).index):
            self._is_numbered.add(name)
        return value, fingerprint

    def _as_given(self, name: str) -> tuple[Any, str]:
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
        files         those that the answer uses by itself, and that still hold the first run's data
        fingerprints  of the data that was made again
        """
        plan = self._plan
        values = {name: self._like_given(name, value) for name, value in values.items()}
        kept = {name: self._names[name] for name in keep if name in self._names}
        notebook = Notebook(self._cells, self._first, plan.giving, values.keys())
        lines = notebook.lines
        outputs = {line for line in lines if line.cell.record in plan.cells and not line.is_giving}
        wanted = notebook.reader.through_calls(plan.wanted)
        chosen = choose(lines, wanted, outputs, len(lines))
        chosen |= set(filter(_is_always_run, lines))
        behind = [*outputs, *leading_to(lines, wanted.union(*(line.reads for line in outputs)))]
        loading = _loading_lines(lines)
        if plan.is_thorough:
            chosen |= loading | _might_matter(lines, behind)
        error = self._execute(lines, chosen, values)

        remade = {name for line in chosen for name in line.writes} & self._names.keys()
        data = [name for name in remade if fingerprints.sort_of(self._names[name]) == "data"]
        read = {name for line in behind if not line.is_giving for name in line.reads}
        named = set(map(file_name, notebook.files_of(values.keys()) & read))
        outcome = {
            "error": error,
            "files": sorted(named | self._stale_files(set(behind) - loading, loading)),
            "fingerprints": {name: fingerprints.of_bytes(self._names[name]) for name in data},
        }
        self._names.update(kept)
        return outcome

    def _like_given(self, name: str, value: Any) -> Any:
        """A right answer may rely on rows being labelled by their places, as a sample's are not."""
        is_table = name in self._is_numbered and hasattr(value, "reset_index")
        return value.reset_index(drop=True) if is_table and value.index.dtype.kind == "i" else value

    def _stale_files(self, own: set[Line], loading: set[Line]) -> set[str]:
        given = {name for line in loading & self._opened.keys() for name in self._opened[line].read}
        opened = [self._opened[line] for line in own & self._opened.keys()]
        return {name for each in opened for name in (each.read & given) | each.added_to}

    def undo(self, keep: Collection[str] = ()) -> None:
        self._set_names(self._first | {name: self._names[name] for name in keep if name in self._names})
        self._recordings.close()
        self._put_files_back()

    def _put_files_back(self) -> None:
        """In place, as a connection may have one open."""
        for name, content in self._files_before.items():
            with suppress(OSError):
                if content is None:
                    Path(name).unlink(missing_ok=True)
                elif files.read([name])[name] != content:
                    Path(name).write_bytes(content)
        self._files_before.clear()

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
        opened = self._opened[line] = Opened(self._files_before)
        try:
            code = _compiled(line)
            with opened.watching():
                result = eval(code, self._names)
                if code.co_flags & inspect.CO_COROUTINE:
                    awaited(result)
        except (MemoryError, Stopped):
            raise
        except (Exception, SystemExit) as error:
            return describe_error(error, self._names)
        return None


def _loading_lines(lines: Sequence[Line]) -> set[Line]:
    """Those that gave the replaced names, and those that led to them."""
    loading = set()
    for position, line in enumerate(lines):
        if line.is_giving:
            loading |= {line, *leading_to(lines[:position], line.reads)}
    return loading


def _might_matter(lines: Sequence[Line], behind: list[Line]) -> set[Line]:
    """Every cell but a slow one that never mentions what the answer is made from."""
    made = {name for line in behind if line.statement and not line.is_giving for name in line.writes}
    cells = {line.cell for line in lines if made & (line.reads | line.writes)}
    return {line for line in lines if line.cell in cells or line.cell.seconds < _QUICK_SECONDS}


def _is_always_run(line: Line) -> bool:
    """Whether or not anything was seen to need it. A seed belongs to no variable."""
    if line.statement is None:
        return True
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
