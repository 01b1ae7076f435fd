"""Where judged cells run in a notebook's process: among its own names, which are put back afterwards.

A cell runs in one or more parts. Until it is closed, the test's names lie in the notebook like any others, so
that the answer sees them as it would in Jupyter. Then each gets its old value again, and the test's value is
kept here, for a later test to borrow.

One thing differs from Jupyter. A student cannot know what a hidden test calls its variables, and a test
cannot know that a student has a number named `sum`. So a name of the student's that the instructor's notebook
lacks is set aside during the test. If the student's own functions need it, the test uses another name.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..observe.chance import Chance
from ..observe.figures import close_figures, open_figures
from ..source import flow
from ..source.bytecode import instructions
from .learning_run import LearningRun
from .part import Part
from .rewrite import prepare
from .run import Run
from .tools import TOOLS


class Bench:
    """`is_live` says that a person is at this notebook."""

    def __init__(self, names: dict[str, Any], is_live: bool = False) -> None:
        self.names = names
        self._is_live = is_live
        self.kept: dict[str, Any] = {}  # what earlier tests set

        # Of the cell that is open.
        self._first: Part | None = None
        self._before: dict[str, Any] = {}
        self._ready: set[str] = set()  # the names that have the test's values
        self._aside: set[str] = set()  # those that had to be made free for it
        self._renamed: dict[str, str] = {}  # the test's names that go by another in this notebook

    @contextmanager
    def running(self, part: Part, kind: type[Run] | None = None) -> Iterator[Run]:
        """A run that is ready to execute. Any other cell that is still open is closed first."""
        continues_open_cell = part.start and self._first and self._first.cell == part.cell
        if not continues_open_cell:
            self.close()
            self._open(part)
        self._lay_out(part)
        if kind is None:
            kind = LearningRun if part.is_learning else Run
        run = kind(part, self.names, self._chance, dict(self._renamed))
        run.is_live = self._is_live
        run.notebook, run.laid_out = self._before, self._ready
        try:
            yield run
        finally:
            self._ready |= run.bound

    def lacking(self, parts: list[Part]) -> list[str]:
        """The variables that these parts would borrow, and that no test has set yet."""
        available = self.kept.keys() | self.names.keys()
        for part in parts:
            for source in part.setup:
                available |= flow.statements(source)[0].binds
        borrowed = [name for part in parts for name in part.borrowed]
        return [name for name in borrowed if name not in available]

    def _open(self, part: Part) -> None:
        self._first = part
        self._before = dict(self.names)
        self._ready = set()
        self._aside = set()
        self._renamed = {}
        self._chance = Chance(part.cell, part.chance)
        self._figures = open_figures()
        for name, tool in TOOLS.items():
            if name not in self.names:
                self._put(name, tool)

    def _lay_out(self, part: Part) -> None:
        for name in part.own:
            is_taken = name in self._before and not _is_tool(name, self._before[name])
            if is_taken and self._alias(name) not in self._ready | self._aside:
                self._make_room_for(name)
        for name in part.borrowed:
            if name in self.kept and self._alias(name) not in self._ready:
                self._put(name, self.kept[name])
        for source in part.setup:
            statement = ast.parse(source).body[0]
            step = prepare(statement, part.answers, self._renamed)
            is_already_defined = flow.statements(source)[0].is_code and step.binds <= self._ready
            if not is_already_defined:
                self._ready |= step.binds
                with suppress(Exception):  # the line that needs it will fail, and say why
                    exec(step.code, self.names)

    def _make_room_for(self, name: str) -> None:
        if _is_read_by_functions(name, self._before):
            self._renamed[name] = f"{name}__of_the_test"
        else:
            self.names.pop(name, None)
        self._aside.add(self._alias(name))
        if name in TOOLS:
            self._put(name, TOOLS[name])
        elif name in self._renamed and hasattr(builtins, name):
            self._put(name, getattr(builtins, name))

    def _alias(self, name: str) -> str:
        """What one of the test's names is called in this notebook."""
        return self._renamed.get(name, name)

    def _put(self, name: str, value: Any) -> None:
        self.names[self._alias(name)] = value
        self._ready.add(self._alias(name))

    def close(self) -> None:
        """End the open cell, if there is one."""
        part = self._first
        self._first = None
        if not part:
            return
        self._chance.end(put_back=part.puts_back)
        if not self._is_live:  # there, Jupyter shows them
            close_figures(spare=self._figures)
        own_names = {alias: name for name, alias in self._renamed.items()}
        for name in self._ready | self._aside:
            if name in self.names:
                self.kept[own_names.get(name, name)] = self.names[name]
            is_temporary = part.puts_back and name not in part.lasting
            if is_temporary or name in self._aside:
                self._put_back(name)
        self._before = {}

    def _put_back(self, name: str) -> None:
        if name in self._before:
            self.names[name] = self._before[name]
        else:
            self.names.pop(name, None)


def _is_tool(name: str, value: Any) -> bool:
    return name in TOOLS and value is TOOLS[name]


def _is_read_by_functions(name: str, names: dict[str, Any]) -> bool:
    """Whether any function or class that the notebook defines uses this global."""
    definitions = [value for value in names.values() if _is_function_or_class(value)]
    own = [value for value in definitions if getattr(value, "__module__", None) == names.get("__name__")]
    for definition in own:
        for instruction in instructions(definition):
            if instruction.argval == name and "GLOBAL" in instruction.opname:
                return True
    return False


def _is_function_or_class(value: Any) -> bool:
    return issubclass(type(value), type) or hasattr(type(value), "__get__")
