"""The plan for a judged cell's calls to `rerun`."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

from fairmark.checks.cells.options import AuthorError, cells_named
from fairmark.checks.replay.given import (
    RerunPlan,
    digest,
    feeding,
    giving,
    names_in,
    rerun_calls,
    use_as_given,
    with_whose,
)
from fairmark.checks.replay.lines import files_in
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution import looked_at
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.solution_cell import SolutionCell


def statements_above(cells: Sequence[SolutionCell]) -> list[tuple[Statement, bool]]:
    """Each with whether students are given it."""
    ordinary = (cell for cell in cells if cell.role != "test")
    return [pair for cell in ordinary for pair in with_whose(cell.source, cell.role == "answer")]


def plan_reruns(text: CellText, above: Sequence[SolutionCell], not_given: Collection[str]) -> dict[str, Any]:
    """A `RerunPlan`, or nothing if there is no call. `not_given` are names that earlier tests set."""
    statements = statements_above(above)
    test = ast.parse(text.source)
    calls = rerun_calls(test)
    if not calls or any("rerun" in statement.binds for statement, _ in statements):
        return {}
    for call in rerun_calls(ast.parse(text.public)):
        raise AuthorError("`rerun` must be between the hidden-test markers.", call.lineno)

    found = {}
    for call in calls:
        if call.args or not call.keywords or not all(keyword.arg for keyword in call.keywords):
            raise AuthorError("Give `rerun` each name with its value, as in `rerun(raw=other)`.", call.lineno)
        for name in filter(None, (keyword.arg for keyword in call.keywords)):
            found[name] = giving(name, statements)
            if not found[name]:
                problem = f"`rerun` replaces what students are given, and no given line above sets `{name}`."
                raise AuthorError(problem, call.lineno)

    inputs = []
    preparing = [line for lines in found.values() for line in lines[1:]]  # they may run on the other values
    needed = names_in(feeding(test)).union(*map(flow.names_read, preparing))
    for name in sorted(needed):
        lines = giving(name, statements)
        is_a_variable = bool(lines) and not flow.statements(lines[0])[0].is_code
        if is_a_variable and (name in found or name not in not_given):
            found[name] = lines
            inputs.append(name)
    use_as_given(test, inputs)
    plan = RerunPlan(found, dict.fromkeys(inputs, ""), _used_after(test, calls), cells_named(text.source))
    plan.given = [digest(statement) for statement, is_given in statements if is_given]
    return asdict(plan)


def _used_after(test: ast.Module, calls: list[ast.Call]) -> list[str]:
    """A function of the test's may be defined before the first call, and used after it."""
    first = min(call.lineno for call in calls)
    after = []
    for statement in map(flow.analyse, test.body):
        last_line = statement.node.end_lineno or 0
        if last_line >= first or statement.is_definition:
            after.append(statement)
    return sorted(looked_at.names_used(after) | files_in(flow.nodes(after)))
