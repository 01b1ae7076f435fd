"""A notebook's lines as they would be if it had been given other values."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Sequence
from typing import Any

from ..source import flow
from ..source.flow import Statement
from .history import RanCell
from .lines import Line, LineReader, files_in, statements_run

LOAD = "__load_{}"  # a function that gives a copy of the other value for a name


class Notebook:
    """`giving` is as in a `RerunPlan`. The names in `replaced` get other values."""

    def __init__(
        self,
        cells: Sequence[RanCell],
        names: dict[str, Any],
        giving: dict[str, list[str]],
        replaced: Collection[str] = (),
    ) -> None:
        self._giving = {name: [flow.statements(each)[0] for each in found] for name, found in giving.items()}
        self.reader = LineReader(names)
        loads = {name: call for name in replaced if (call := self._loading_call(name))}
        self.lines = [Line(RanCell(""), None, binds={LOAD.format(name)}, is_new=True) for name in loads]
        for cell in cells:
            for statement in statements_run(cell):
                self._add(cell, statement, loads)
        for name in replaced:
            self._replace(name)

    def files_of(self, names: Collection[str]) -> set[str]:
        """Those from which the notebook was given these names."""
        return files_in(flow.nodes(statement for name in names for statement in self._giving[name]))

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
        self.lines.append(line)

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
