"""The solution's answers, kept as each is tested, to stand in for a student's wrong ones."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...checks.cells import flow
from .names import Names
from .notebook import Notebook
from .origin import Answer
from .solution_cell import SolutionCell


@dataclass
class Right:
    """An answer's right value. What is not data has its `source` instead."""

    value: Any = None
    source: str = ""
    sets: set[str] = field(default_factory=set)  # the names that `source` binds
    reads: set[str] = field(default_factory=set)  # and those that it needs


class RightAnswers:
    def __init__(self, cells: Sequence[SolutionCell], notebook: Notebook, names: Names) -> None:
        self._cells, self._notebook, self._names = cells, notebook, names
        self._of_subjects: dict[Answer, Right] = {}
        self._of_steps: dict[Answer, Right] = {}
        self.subjects: dict[str, list[Answer]] = {}  # of each test so far, judged or not
        # For each test, the names from which its subjects were made in their own cell, and that later
        # cells use too. A mistake in one of these shows in that test.
        self.steps: dict[str, list[Answer]] = {}

    def get(self, answer: Answer) -> Right | None:
        return self._of_subjects.get(answer) or self._of_steps.get(answer)

    def needs(self) -> list[tuple[str, str, list[str]]]:
        """Each answer that is rebuilt from source, with the names that this reads."""
        kept = self._of_steps | self._of_subjects
        return [(*answer, sorted(right.reads)) for answer, right in kept.items() if right.reads]

    def keep(self, test: SolutionCell, subjects: set[Answer], returning_data: set[str] | None) -> None:
        """`returning_data` has the functions that gave only data, if the test was watched."""
        self.subjects[test.name] = sorted(subjects)
        present = [answer for answer in subjects if answer[1] in self._notebook.names]
        for answer in present:
            if answer not in self._of_subjects or returning_data:
                self._of_subjects[answer] = self._right(answer, returning_data)
        below = [cell for cell in self._cells[self._cells.index(test) :] if not cell.judged]
        used = {name for cell in below for name in flow.needed(flow.statements(cell.source))}
        steps = {(a[0], name) for a in present for each in self._leading_to(a) for name in each.binds & used}
        self.steps[test.name] = sorted(step for step in steps - subjects if self._is_current(step))
        for step in set(self.steps[test.name]) - self._of_steps.keys():
            self._of_steps[step] = self._right(step, None)

    def _is_current(self, answer: Answer) -> bool:
        origin = self._names.origins.get(answer[1])
        is_its = origin and (origin.kind, origin.cell) == ("answer", answer[0])
        return bool(is_its) and answer[1] in self._notebook.names

    def _leading_to(self, answer: Answer) -> list[flow.Statement]:
        source = next(cell.source for cell in self._cells if cell.name == answer[0])
        return flow.leading_to([answer[1]], flow.statements(source))

    def _right(self, answer: Answer, returning_data: set[str] | None) -> Right:
        name = answer[1]
        value = self._notebook.names[name]
        if self._notebook.is_data(name):
            with suppress(TypeError):  # it keeps something that cannot be copied, such as a module
                return Right(copy.deepcopy(value))
        if inspect.isfunction(value) and (returning_data is None or name in returning_data):
            return Right(value)  # it stays here, and the student's code calls back
        statements = self._leading_to(answer)
        sets = {name for statement in statements for name in statement.binds}
        source = "\n".join(statement.source for statement in statements)
        return Right(None, source, sets, flow.needed(statements) - sets)
