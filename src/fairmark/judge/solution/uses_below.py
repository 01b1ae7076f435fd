"""What the ordinary cells of the instructor's notebook need of the judged cells above them."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from fairmark.checks.source import flow
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.solution_cell import SolutionCell


class UsesBelow:
    """Reads the notebook from the bottom up, carrying the names that are still waiting to be set."""

    def __init__(self, cells: Sequence[SolutionCell]) -> None:
        # For each judged cell's position: the names that are read below it before anything sets them again.
        self._by_tests: dict[int, frozenset[str]] = {}
        self._by_any: dict[int, frozenset[str]] = {}
        self.read_in_functions: set[str] = set()

        by_tests: frozenset[str] = frozenset()
        by_any: frozenset[str] = frozenset()
        for position, cell in reversed(list(enumerate(cells))):
            if cell.judged:
                self._by_tests[position] = by_tests
                self._by_any[position] = by_any
                continue
            statements = flow.statements(cell.source)
            bound = flow.bound_by(statements)
            needed = flow.needed(statements)
            by_any = (by_any - bound) | needed
            by_tests -= bound
            if cell.role == "test":
                by_tests |= needed
            for statement in statements:
                if any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in ast.walk(statement.node)):
                    self.read_in_functions |= statement.reads

    def lasting(self, position: int, text: CellText) -> set[str]:
        """The names that keep the test's value. One that it only alters, as in `x = x[:2]`, does not."""
        made = flow.bound_by(text.statements) - flow.needed(text.statements)
        # A student's own code may rely on an import that they saw run.
        imports = [statement for statement in (*text.prefix, *text.tail) if statement.is_import]
        return (made & self._by_any[position]) | flow.bound_by(imports)

    def for_ordinary_tests(self, position: int) -> frozenset[str]:
        return self._by_tests[position]
