"""The code that runs in place of one of the student's cells, when that is forgiven.

It is the solution, and then whatever the student's later cells need of their own work there. Where they reach
the answer by a way of their own, such as another name or a file, that way leads to the right value too.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from fairmark.checks.replay.lines import file_names, files_in
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.charge_once.earlier_cells import Cell, may_save


def put_right(
    cells: Sequence[Cell], position: int, shared: Collection[str], given: Collection[str]
) -> list[str]:
    """`shared` has the names that pass between the instructor's cells, and `given` their statements."""
    cell = cells[position]
    later = [other for other in cells[position + 1 :] if other.is_students]
    wanted = {name for other in later for name in flow.needed(other.statements)}.difference(shared)
    later_text = "\n".join(other.source for other in later)

    own: list[Statement] = []
    extras: list[Statement] = []
    for statement in cell.statements:
        own.append(statement)
        own += _other_names(statement, cell.solution, shared)
        if extra := _extra(statement, later_text, cell.solution):
            extras.append(extra)
            own.append(extra)
            wanted |= extra.reads.difference(shared)
    private = [statement for statement in own if _is_private(statement, shared)]
    needed = [*flow.leading_to(wanted, private, but_not=shared), *extras]

    imports, others = [], []
    for statement in dict.fromkeys(own):
        if statement.is_import:
            imports.append(statement.source)
        elif statement in needed or statement.source in given:
            others.append(statement.source)
    sources = "\n".join(imports), cell.solution, "\n".join(others)
    return [source for source in sources if source]


def _is_private(statement: Statement, shared: Collection[str]) -> bool:
    return (statement.binds | statement.changes).isdisjoint(shared)


def _other_names(statement: Statement, solution: str, shared: Collection[str]) -> Iterator[Statement]:
    """`df = clean` for their `clean = df`. And `te = test` for `train, te = ...`, by the solution's order."""
    node = statement.node
    if not isinstance(node, ast.Assign):
        return
    pairs = []  # their name, and the solution's
    if isinstance(target := node.targets[0], ast.Name):
        pairs.append((ast.unparse(node.value).removesuffix(".copy()"), target.id))
    theirs = _unpacked_into(statement)
    for ours in map(_unpacked_into, flow.statements(solution)):
        if len(ours) == len(theirs) and any(a == b for a, b in zip(theirs, ours, strict=True)):
            pairs += zip(theirs, ours, strict=True)
    set_by_solution = flow.names_bound(solution)
    for own_name, name in pairs:
        if own_name.isidentifier() and own_name not in shared and name in set_by_solution and name in shared:
            yield from flow.statements(f"{own_name} = {name}")


def _unpacked_into(statement: Statement) -> list[str]:
    node = statement.node
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List):
        return [ast.unparse(each) for each in node.targets[0].elts]
    return []


def _extra(statement: Statement, later_text: str, solution: str) -> Statement | None:
    """A line that saves a file or adds a column, which later cells use and the solution knows nothing of."""
    node = statement.node
    if may_save(statement):
        names = file_names(files_in(ast.walk(node)))
        return statement if any(name in later_text and name not in solution for name in names) else None
    target = node.targets[0] if isinstance(node, ast.Assign) else None
    if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant):
        key = target.slice.value
        if isinstance(key, str) and re.search(rf"(?<!\w){re.escape(key)}(?!\w)", later_text):
            # If the solution's table has it already, the line may be the very mistake.
            source = f"if {key!r} not in {ast.unparse(target.value)}:\n    {ast.unparse(node)}"
            return next(iter(flow.statements(source)), None)
    return None
