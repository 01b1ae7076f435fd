"""Running some of a notebook's lines, out of sight, among the notebook's own names."""

from __future__ import annotations

import ast
import inspect
import linecache
import math
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import groupby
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
from .given import RerunPlan
from .history import RanCell
from .lines import Line, typed_text
from .opened import Opened
from .rereading import IF_GIVEN, LOAD

Error = dict[str, Any]  # as `describe_error` gives it
Loaders = dict[str, Callable[[], Any]]  # by replaced name: each call gives a new copy of its other value


class Runner:
    """Each run starts from the names in `first`."""

    def __init__(self, names: dict[str, Any], first: dict[str, Any], plan: RerunPlan) -> None:
        self._names = names
        self._first = first
        self._plan = plan
        self.keeps_asserts = True
        self.files_before: files.Contents = {}  # of those that have been written
        self.files_read: dict[Line, set[str]] = {}

    def set_names(self, names: dict[str, Any]) -> None:
        for name in self._names.keys() - names.keys():
            del self._names[name]
        self._names.update(names)

    def execute(self, lines: Sequence[Line], chosen: set[Line], loaders: Loaders) -> dict[Line, Error]:
        """What was raised, in order. A line that raises may not matter, so the others still run."""
        self.set_names(self._first)
        for name, load in loaders.items():
            self._names[LOAD.format(name)] = load
            self._names[IF_GIVEN.format(name)] = partial(self._if_given, name, load)
        last_binding = {name: line for line in lines for name in line.binds}
        errors = {}
        with out_of_sight():
            for cell, its_lines in groupby(lines, lambda line: line.cell):
                own = list(its_lines)
                runs = any(line.statement for line in chosen.intersection(own))
                with _as_it_began(cell, self._plan.cells) if runs else nullcontext():
                    for line in own:
                        if line not in chosen:
                            self._skip(line, last_binding)
                        elif line.statement is None:
                            self._names.update(
                                {name: loaders[name]() for name in line.binds & loaders.keys()}
                            )
                        elif error := self.run_line(line):
                            errors[line] = error
        return errors

    def _if_given(self, name: str, load: Callable[[], Any], value: Any) -> Any:
        as_given = self._plan.inputs.get(name)
        if not as_given or fingerprints.of_bytes(value, math.inf) != as_given:
            return value
        return load()

    def _skip(self, line: Line, last_binding: dict[str, Line]) -> None:
        """Its result is the one from the first run, which a line above may have replaced."""
        for name in line.replaces & self._first.keys():
            if last_binding[name] is line:
                self._names[name] = self._first[name]

    def run_line(self, line: Line) -> Error | None:
        opened = Opened(self.files_before)
        self.files_read[line] = opened.read
        try:
            code = _compiled(line, self.keeps_asserts)
            with opened.watching():
                result = eval(code, self._names)
                if code.co_flags & inspect.CO_COROUTINE:
                    awaited(result)
        except (MemoryError, Stopped):
            raise
        except (Exception, SystemExit) as error:
            return describe_error(error, self._names)
        return None


def _compiled(line: Line, keeps_asserts: bool) -> CodeType:
    """Under a name by which the cell's lines can be quoted."""
    assert line.statement
    source = line.cell.source
    filename = f"<cell {hash(source):x}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    code: Any = ast.Module([line.statement.node], [])
    if flow.SHELL in line.statement.reads:
        code = "\n" * (getattr(line.statement.node, "lineno", 1) - 1) + magics.runnable(typed_text(line))
    optimize = 0 if keeps_asserts else 1
    return compile(
        code, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True, optimize=optimize
    )


@contextmanager
def out_of_sight() -> Iterator[None]:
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
