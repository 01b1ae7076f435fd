"""The statements of judged cells that must also run in the notebook itself, for ordinary cells below."""

from __future__ import annotations

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.cells.options import split_cell
from .looked_at import is_assertion
from .solution_cell import SolutionCell


def exported_lines(cells: list[SolutionCell]) -> dict[str, set[int]]:
    """By judged cell, the positions of those statements in it. Only a test may be given a hidden one."""
    exported = {}
    for_tests: set[str] = set()
    for_others: set[str] = set()
    for cell in reversed(cells):
        if cell.judged:
            statements = flow.statements(split_cell(cell.source)[1])
            public = [s for s in statements if not 0 < cell.hidden_from <= (s.node.end_lineno or 0)]
            needed = [*_setting(for_tests, list(statements)), *_setting(for_others, public)]
            # A student's own code may rely on an import that they saw run.
            needed += [statement for statement in public if statement.is_import]
            exported[cell.name] = {n for n, s in enumerate(statements) if any(s is other for other in needed)}
            ran = [statements[n] for n in sorted(exported[cell.name])]
        else:
            ran = list(flow.statements(cell.source))
        bound = {name for statement in ran for name in statement.binds}
        for_tests, for_others = for_tests - bound, for_others - bound
        (for_tests if cell.role == "test" else for_others).update(flow.needed(ran))
    return exported


def _setting(names: set[str], statements: list[Statement]) -> list[Statement]:
    """What a test does to a name that it did not set, such as the student's, ends with the test."""
    own = {name for statement in statements for name in statement.binds} - flow.needed(statements)
    wanted, kept = names & own, []
    for statement in reversed(statements):
        if statement.writes & wanted and not is_assertion(statement.node):
            kept.append(statement)
            wanted |= statement.reads & own
    return kept
