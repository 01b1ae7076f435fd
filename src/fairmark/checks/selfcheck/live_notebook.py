"""What the self-check can learn of the notebook around it: which cells have run, and how they ended."""

from __future__ import annotations

import ast
import builtins
import inspect
import json
import linecache
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from ..exercises.hints import AnswerCell
from ..observe.running_shell import running_shell
from ..results import Where
from ..source import flow, magics
from ..source.bytecode import instructions
from ..values.show import shorten

_LARGEST_NOTEBOOK = 20 * 2**20  # bytes
_MOST_NOTEBOOKS = 5  # that are read, of those in the folder
_LONGEST_QUOTE = 60


@dataclass
class _Ran:
    cell_id: str | None  # if the editor tells it
    cell: AnswerCell


_runs: list[_Ran] = []  # since the self-check was imported


def follow_cells(shell: Any) -> None:
    """From now on, note how each cell ends."""

    def note(result: Any = None) -> None:
        info = getattr(result, "info", None)
        if info and info.store_history:
            source = info.raw_cell
            error = result.error_in_exec
            cell = _ended_in(source, error) if error else AnswerCell(source)
            _runs.append(_Ran(getattr(info, "cell_id", None), cell))

    shell.events.register("post_run_cell", note)


def cells_completed() -> list[str]:
    """In the order in which they ran. Those from before the import are taken to have run to their end."""
    failed = {run.cell.source.strip() for run in _runs if run.cell.raised}
    failed -= {run.cell.source.strip() for run in _runs if not run.cell.raised}
    inputs = running_shell().history_manager.input_hist_raw
    return [source for source in inputs if source.strip() not in failed]


def answer_cell(bound: Sequence[str], names: dict[str, Any]) -> AnswerCell:
    """The cell run most lately that defines one of these names, and how it ended. There may be no name."""
    source = _latest_cell_binding(bound, names)
    if not source:
        with suppress(OSError, TypeError, LookupError):  # outside IPython there is no history
            return AnswerCell(inspect.getsource(names[bound[0]]))
        return AnswerCell()
    try:
        ast.parse(source)
    except SyntaxError as error:
        line = error.lineno or 1
        where = Where("", line, "raised", error.text or "")
        return AnswerCell(source, "SyntaxError", error.msg, where)
    run = next((run for run in reversed(_runs) if run.cell.source.strip() == source.strip()), None)
    if run:
        return _as_it_is_now(run, bound)
    # It ran before the import. IPython keeps the last error that any cell ended in.
    ended = _ended_in(source, getattr(sys, "last_value", None))
    return ended if ended.where else AnswerCell(source)


def _as_it_is_now(run: _Ran, bound: Sequence[str]) -> AnswerCell:
    """The same cell may have been run since, with the definition gone."""
    latest = next(each for each in reversed(_runs) if each.cell_id == run.cell_id)
    if not run.cell_id or latest is run or latest.cell.raised:
        return latest.cell if run.cell_id else run.cell
    return AnswerCell(latest.cell.source, "NameError", f"it no longer defines `{bound[0]}`")


def _ended_in(source: str, error: BaseException | None) -> AnswerCell:
    cell = AnswerCell(source, type(error).__name__)
    with suppress(Exception):  # a student's exception can have any __str__
        cell.text = str(error)
    for frame, line in traceback.walk_tb(error.__traceback__ if error else None):
        lines = linecache.getlines(frame.f_code.co_filename)
        if "".join(lines).strip() == source.strip() and 0 < line <= len(lines):
            cell.where = Where("", line, "raised", lines[line - 1])
    return cell


def _latest_cell_binding(bound: Sequence[str], names: dict[str, Any]) -> str:
    for source in reversed(_history(names)):
        if any(_binds(source, name) for name in bound):
            return source
    return ""


def missing_names(frame: FrameType) -> list[str]:
    """The globals that a running statement would read, and that nothing has defined."""
    if frame.f_locals is not frame.f_globals:
        return []
    steps = list(instructions(frame.f_code))
    made = {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}
    read = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
    missing = []
    for name in read:
        is_defined = name in made or name in frame.f_globals or hasattr(builtins, name)
        if not is_defined and not name.startswith("__"):
            missing.append(name)
    return missing


def cell_that_makes(name: str, names: dict[str, Any], above: str = "") -> str:
    """A description of the unrun cell that defines a name, or "". With `above`, only before that name's cell.

    It reads the saved notebook, which Colab does not have.
    """
    for path in _saved_notebooks(names):
        with suppress(OSError, ValueError, LookupError, TypeError):
            for source in _code_cells(path):
                if above and _binding_line(source, above):
                    break
                line = _binding_line(source, name)
                if line and not _has_run(line, names):
                    return f"the cell with the line `{shorten(line, _LONGEST_QUOTE)}`"
    return ""


def _saved_notebooks(names: dict[str, Any]) -> list[Path]:
    """Some of those in the working folder. The running one is first, if the editor says which that is."""
    session = names.get("__session__") or names.get("__vsc_ipynb_file__") or ""
    running = Path(str(session)).name
    paths = sorted(Path.cwd().glob("*.ipynb"), key=lambda path: path.name != running)
    return paths[:_MOST_NOTEBOOKS]


def _code_cells(path: Path) -> Iterator[str]:
    if path.stat().st_size > _LARGEST_NOTEBOOK:
        return
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            yield "".join(cell["source"])


def calls_input(names: dict[str, Any], last: int = 0) -> bool:
    """Whether a cell that has been run calls `input`. With `last`, only that many cells count."""
    for source in _history(names)[-last:]:
        for node in flow.nodes(flow.statements(source)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "input":
                return True
    return False


def _has_run(line: str, names: dict[str, Any]) -> bool:
    return any(line in cell for cell in _history(names))


def _history(names: dict[str, Any]) -> list[str]:
    history = names.get("_ih", names.get("In"))
    if not isinstance(history, list):
        return []
    return [cell for cell in history if isinstance(cell, str)]


def _binds(source: str, name: str) -> bool:
    """By its text if it has a syntax error, since the student must be told of that."""
    if name not in source:
        return False
    if magics.parse(source):
        return bool(_binding_line(source, name))
    return bool(re.search(rf"(?m)^(def {re.escape(name)}\b|{re.escape(name)} *=)", source))


def _binding_line(source: str, name: str) -> str:
    """The first line of the first statement that gives the global `name` a value."""
    for statement in flow.statements(source):
        if name in statement.binds:
            return statement.source.partition("\n")[0].strip()
    return ""
