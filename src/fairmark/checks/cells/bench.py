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
        self.names, self._is_live = names, is_live
        self.kept: dict[str, Any] = {}  # what earlier tests set

        # Of the cell that is open.
        self._first: Part | None = None
        self._before: dict[str, Any] = {}
        self._ready: set[str] = set()  # the names that have the test's values
        self._aside: set[str] = set()  # those that had to be made free for it
        self._renamed: dict[str, str] = {}

    @contextmanager
    def running(self, part: Part, kind: type[Run] | None = None) -> Iterator[Run]:
        """A run that is ready to execute. Any other cell that is still open is closed first."""
        if not (part.start and self._first and self._first.cell == part.cell):
            self.close()
            self._open(part)
        self._lay_out(part)
        kind = kind or (LearningRun if part.is_learning else Run)
        run = kind(part, self.names, self._chance, dict(self._renamed))
        run.is_live = self._is_live
        try:
            yield run
        finally:
            self._ready |= run.bound

    def lacking(self, parts: list[Part]) -> list[str]:
        """The variables that these parts would borrow, and that no test has set yet."""
        remade = {name for part in parts for code in part.setup for name in flow.statements(code)[0].binds}
        wanted = [name for part in parts for name in part.borrowed if name not in remade]
        return [name for name in wanted if name not in self.kept and name not in self.names]

    def _open(self, part: Part) -> None:
        self._first, self._before = part, dict(self.names)
        self._ready, self._aside, self._renamed = set(), set(), {}
        self._chance = Chance(part.cell, part.chance)
        self._figures = open_figures()
        for name, tool in TOOLS.items():
            if name not in self.names:
                self._put(name, tool)

    def _lay_out(self, part: Part) -> None:
        for name in part.own:
            is_taken = name in self._before and not _is_tool(name, self._before[name])
            if is_taken and self._as(name) not in self._ready | self._aside:
                self._make_room_for(name)
        for name in part.borrowed:
            if name in self.kept and self._as(name) not in self._ready:
                self._put(name, self.kept[name])
        for source in part.setup:
            statement = ast.parse(source).body[0]
            step = prepare(statement, part.answers, self._renamed)
            if not (flow.statements(source)[0].is_code and step.binds <= self._ready):
                self._ready |= step.binds
                with suppress(Exception):  # the line that needs it will fail, and say why
                    exec(step.code, self.names)

    def _make_room_for(self, name: str) -> None:
        if _is_read_by_functions(name, self._before):
            self._renamed[name] = f"{name}__of_the_test"
        else:
            self.names.pop(name, None)
        self._aside.add(self._as(name))
        if name in TOOLS:
            self._put(name, TOOLS[name])
        elif name in self._renamed and hasattr(builtins, name):
            self._put(name, getattr(builtins, name))

    def _as(self, name: str) -> str:
        return self._renamed.get(name, name)

    def _put(self, name: str, value: Any) -> None:
        self.names[self._as(name)] = value
        self._ready.add(self._as(name))

    def close(self) -> None:
        """End the open cell, if there is one."""
        part, self._first = self._first, None
        if not part:
            return
        self._chance.end(put_back=part.puts_back)
        if not self._is_live:  # there, Jupyter shows them
            close_figures(spare=self._figures)
        own_names = {other: name for name, other in self._renamed.items()}
        for name in self._ready | self._aside:
            if name in self.names:
                self.kept[own_names.get(name, name)] = self.names[name]
            if name in self._aside or (part.puts_back and name not in part.lasting):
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
    defined = [
        value for value in names.values() if issubclass(type(value), type) or hasattr(type(value), "__get__")
    ]
    own = [value for value in defined if getattr(value, "__module__", None) == names.get("__name__")]
    steps = (step for value in own for step in instructions(value))
    return any(step.argval == name and "GLOBAL" in step.opname for step in steps)
