"""A notebook's lines as they would be if it had been given other values."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Sequence
from typing import Any

from ..source import flow
from ..source.flow import Statement
from .given import RerunPlan, digest
from .history import RanCell
from .lines import Line, LineReader, file_names, files_in, statements_run

LOAD = "__load_{}"  # a function that gives a copy of the other value for a name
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
        self._given = set(plan.given)
        self.reader = LineReader(names)
        loads = {name: call for name in replaced if (call := self._loading_call(name))}
        self.lines = [Line(RanCell(""), None, binds={LOAD.format(name)}, is_new=True) for name in loads]
        for cell in cells:
            for statement in statements_run(cell):
                self._add(cell, statement, loads)
        if replaced:
            self._note_draws()
        for name in replaced:
            self._replace(name)

    def giving_lines(self, name: str) -> list[list[Line]]:
        """Each time that it was given. A student may have pasted those statements again, or edited them."""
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

    def _loading_call(self, name: str) -> ast.Call | None:
        """The call that reads it from a file, if the value is just what that gives."""
        first, *preparing = self._giving[name]
        node = first.node
        if preparing or not isinstance(node, ast.Assign) or not isinstance(node.targets[0], ast.Name):
            return None
        return node.value if isinstance(node.value, ast.Call) and files_in(ast.walk(node)) else None

    def _add(self, cell: RanCell, statement: Statement, loads: dict[str, ast.Call]) -> None:
        """A student who reads the given file again, in the same way, gets the other value too."""
        swap = _Swap(loads)
        if loads and files_in(ast.walk(statement.node)) and not self._is_a_definition(statement):
            node = ast.fix_missing_locations(swap.visit(copy.deepcopy(statement.node)))
            statement = flow.analyse(node, statement.source)
        line = self.reader.read(cell, statement)
        line.is_new = swap.has_swapped
        line.is_own = digest(statement) not in self._given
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
        for line in [line for time in self.giving_lines(name) for line in time]:
            line.is_giving = True
            line.binds.discard(name)
            line.changes.discard(name)
            self.lines.insert(self.lines.index(line) + 1, Line(line.cell, None, binds={name}, is_new=True))


class _Swap(ast.NodeTransformer):
    def __init__(self, loads: dict[str, ast.Call]) -> None:
        self._names = {ast.dump(call): name for name, call in loads.items()}
        self.has_swapped = False

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if name := self._names.get(ast.dump(node)):
            self.has_swapped = True
            return ast.copy_location(ast.Call(ast.Name(LOAD.format(name), ast.Load()), [], []), node)
        return self.generic_visit(node)
