"""The instructor's notebook, running in an IPython shell that shows nothing."""

from __future__ import annotations

import ast
import hashlib
import os
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ...basics.jupyter_like import KernelToPandas
from ...checks import recording, wire
from ...checks.cells import flow
from ...checks.cells.chance import fix_chance
from ...checks.cells.tools import TOOLS
from ...checks.objects import is_more_than_data
from ...checks.proxy import Stopped
from ...checks.shared_data import is_larger_than
from ...checks.values.kind import NOT_DATA, kind_of
from .forks import cpu_limit
from .generated_code import GeneratedCode
from .solution_cell import SolutionCell

# Drawing from one of these changes it, but does not make it an answer.
_USED_UP = (np.random.Generator, np.random.RandomState, random.Random, Iterator)
_SMALL = 100_000  # items, which are quick to read from each student


@dataclass
class Brief:
    """All that the solution's process is told."""

    cells: list[SolutionCell]
    graders: Path
    seed: int
    seconds: float  # of CPU, for one cell or one check
    memory_mb: int
    readable: list[str]  # the copy of the course, and the data that is linked into it


class _Shell(KernelToPandas, InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass


class Notebook:
    def __init__(self, brief: Brief) -> None:
        config = Config()
        config.HistoryManager.enabled = False
        shell: Any = _Shell.instance(config=config)
        self.shell = shell
        shell.display_formatter.format = lambda *_, **__: ({}, {})  # drawing a figure is slow
        shell.displayhook.write_output_prompt = lambda: None  # or a cell would seem to print "Out[1]:"
        shell.builtin_trap.__enter__()  # libraries find `get_ipython` when a test imports them, too
        shell.set_hook("show_in_pager", lambda *_, **__: None, 99)
        shell.system = self.shell.system_raw
        self.names: dict[str, Any] = self.shell.user_ns
        self.names.update(TOOLS)
        self.generated = GeneratedCode()
        self.errors: list[str] = []  # of the cells that raised
        self.missing_package = ""
        self.seconds = brief.seconds
        self._recorded = {name for cell in brief.cells for name in cell.cells_named}
        sys.path.insert(next((i for i, p in enumerate(sys.path) if p.endswith("-packages")), 0), "")
        sys.path.append(str(brief.graders.parent))
        _replace_selfcheck()
        fix_chance(f"the solution {brief.seed}")

    def run(self, source: str, name: str = "") -> bool:
        """Whether it ran to its end. As in grading, the cells below run even if it did not."""
        error: BaseException | None
        if name in self._recorded:
            recording.start_cell(name)
        try:
            with cpu_limit(self.seconds):
                result = self.shell.run_cell(source, store_history=True)
            error = result.error_before_exec or result.error_in_exec
        except Stopped as stopped:
            error = stopped
        if name in self._recorded:
            recording.end_cell()
        if isinstance(error, ModuleNotFoundError):
            self.missing_package = self.missing_package or error.name or ""
        if error:
            which = f"`{name}`" if name else f"that begins `{source.strip().splitlines()[0][:40]}`"
            self.errors.append(f"the cell {which} raised {type(error).__name__}: {str(error)[:200]}")
        return not error

    def run_answer(self, cell: SolutionCell) -> set[str]:
        """The names that it set, and those whose objects it changed in place."""
        before = dict(self.names)
        digests = {name: self.digest(name) for name in _may_be_changed(cell.source) & before.keys()}
        self.run(cell.source, cell.name)
        rebound = {
            name
            for name, value in self.names.items()
            if (name not in before or value is not before[name]) and not name.startswith("_")
            if not isinstance(value, ModuleType) and not _is_imported(value)
        }
        return rebound | {name for name, digest in digests.items() if self.digest(name) != digest}

    def can_cross(self, name: str) -> bool:
        """Whether a given value could be passed to a student's code, or recognised in what that returns."""
        value = self.names.get(name)
        if isinstance(value, ModuleType) or (callable(value) and not isinstance(value, type)):
            return not (hasattr(value, "fit") or hasattr(value, "execute"))  # a model, or a database
        if isinstance(value, type):
            return value.__module__ != "__main__" and not _is_local(value.__module__)
        try:
            wire.encode(value, keep=is_more_than_data)
        except wire.WireError:
            return False
        return True

    def is_data(self, name: str) -> bool:
        return not callable(self.names.get(name)) and self.can_cross(name)

    def looks_like_data(self, name: str) -> bool:
        """By its type alone, which is quick however large it is. Drawing from a generator changes no data."""
        value = self.names.get(name)
        return name in self.names and kind_of(value) is not NOT_DATA and not isinstance(value, _USED_UP)

    def is_small_data(self, name: str) -> bool:
        return self.looks_like_data(name) and not is_larger_than(self.names[name], _SMALL)

    def is_local(self, name: str) -> bool:
        """Whether it comes from a module beside the notebook, whose code we have not read."""
        value = self.names.get(name)
        return _is_local(
            value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
        )

    def digest(self, name: str) -> bytes:
        value = self.names.get(name)
        if isinstance(value, (ModuleType, type, *_USED_UP)):
            return b""
        with suppress(wire.WireError):
            return hashlib.sha256(repr(wire.encode(value)).encode()).digest()
        with suppress(Exception):  # of the instructor's own object, and never loaded
            return hashlib.sha256(pickle.dumps(value)).digest()
        return b""


def _may_be_changed(source: str) -> set[str]:
    statements = [statement for statement in flow.statements(source) if not statement.is_definition]
    calls = [node for node in flow.nodes(statements) if isinstance(node, ast.Call)]
    owners = {flow.root_name(call.func) for call in calls if isinstance(call.func, ast.Attribute)}
    return owners | {name for statement in statements for name in statement.acts_on}


def _is_imported(value: Any) -> bool:
    """Whether it is a library's function or class, as `from math import *` brings in."""
    return callable(value) and hasattr(value, "__name__") and getattr(value, "__module__", "") != "__main__"


def _is_local(module: str) -> bool:
    path = getattr(sys.modules.get(module), "__file__", None) or os.sep
    return Path(path).resolve().is_relative_to(Path.cwd())


def _replace_selfcheck() -> None:
    """The cells that only check an answer have nothing to do here."""
    module = ModuleType("selfcheck")
    vars(module).update(TOOLS, ready=lambda *_: True)
    vars(module).update(dict.fromkeys(("check", "judge", "summary"), lambda *_: None))
    sys.modules["selfcheck"] = sys.modules["fairmark.selfcheck"] = module
    sys.modules["fairmark"].selfcheck = module  # type: ignore[attr-defined]
