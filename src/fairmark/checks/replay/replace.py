"""A notebook's lines as they would be if it had been given other values."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from ..source import flow
from ..source.flow import Statement
from .given import RerunPlan, digest
from .history import RanCell
from .lines import Line, LineReader, file_names, statements_run
from .rereading import IF_GIVEN, LOAD, Rereading

_DRAWS = "draws:{}"


class Notebook:
    """The names in `replaced` get other values."""

    def __init__(
        self,
        cells: Sequence[RanCell],
        names: dict[str, Any],
        plan: RerunPlan,
        replaced: Collection[str] = (),
    ) -> None:
        self._giving = {
            name: [flow.statements(each)[0] for each in found] for name, found in plan.giving.items()
        }
        self._given = Counter(plan.given)
        self.reader = LineReader(names)
        self.is_edited = False  # in a line that gives a replaced name, and so the other data may not fit
        rereading = Rereading({name: self._giving[name] for name in replaced}, names)
        loaders = {function.format(name) for name in rereading.calls for function in (LOAD, IF_GIVEN)}
        self.lines = [Line(RanCell(""), None, binds=loaders, is_new=True)]
        for cell in cells:
            for statement in statements_run(cell):
                self._add(cell, statement, rereading)
        if replaced:
            self._note_draws()
        for name in replaced:
            self._replace(name)

    def giving_lines(self, name: str) -> list[list[Line]]:
        """Each time that it was given in full. Failing that, what the student has made of those lines."""
        times = self._times_begun(name)
        return [time for time in times if self._is_as_written(name, time)] or times[:1]

    def _is_as_written(self, name: str, time: list[Line]) -> bool:
        written = [ast.dump(statement.node) for statement in self._giving[name]]
        return written == [ast.dump(line.statement.node) for line in time if line.statement]

    def _times_begun(self, name: str) -> list[list[Line]]:
        """A student may have pasted those statements again, or edited them."""
        definition, *preparing = (ast.dump(statement.node) for statement in self._giving[name])
        times: list[list[Line]] = []
        expected: list[str] = []
        for line in self.lines:
            if line.statement is None or name not in line.writes:
                continue
            code = ast.dump(line.statement.node)
            is_first = not times and name in line.binds - line.reads and not self._has(definition)
            if code == definition or is_first:
                times.append([line])
                expected = list(preparing)
            elif code in expected:
                times[-1].append(line)
                expected.remove(code)
            else:
                expected = []
        return times

    def _has(self, code: str) -> bool:
        return any(line.statement and ast.dump(line.statement.node) == code for line in self.lines)

    def _add(self, cell: RanCell, statement: Statement, rereading: Rereading) -> None:
        is_own = self._given[digest(statement)] <= 0  # so is a given statement that they have pasted again
        self._given[digest(statement)] -= 1
        run = rereading.swapped(statement)
        if run is not statement and self._is_a_definition(statement):
            run = statement
        line = self.reader.read(cell, run)
        line.is_new = run is not statement
        line.is_own = is_own
        self.lines.append(line)

    def _note_draws(self) -> None:
        """A line's random numbers depend on those drawn before it in its cell, as if on a variable.

        Which lines drew is not known. A given one is the same for everyone, so it is not worth a slow run.
        """
        for line in self.lines:
            if not line.cell.drew or not line.statement or line.statement.is_code:
                continue
            if line.is_own or (line.cell.is_quick and not file_names(line.reads)):
                line.reads.add(_DRAWS.format(id(line.cell)))
                line.changes.add(_DRAWS.format(id(line.cell)))

    def _is_a_definition(self, statement: Statement) -> bool:
        return any(ast.dump(statement.node) == ast.dump(found[0].node) for found in self._giving.values())

    def _replace(self, name: str) -> None:
        """The lines that gave it stay, for any other name that they set."""
        times = self.giving_lines(name)
        self.is_edited |= not any(self._is_as_written(name, time) for time in times)
        for line in [line for time in times for line in time]:
            line.is_giving = True
            line.binds.discard(name)
            line.changes.discard(name)
            self.lines.insert(self.lines.index(line) + 1, Line(line.cell, None, binds={name}, is_new=True))
