"""The code that runs in place of one of the student's cells, when that is forgiven.

It is the solution, and then whatever the student's later cells need of their own work there. Those cells may
reach the answer by a way of their own, such as another name or a file. With `by_own_ways`, such a way leads
to the right value too. That is a guess at what the student meant, so it is only ever a second try.
"""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Collection, Iterator, Sequence

from fairmark.checks.replay.lines import files_in
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.charge_once.earlier_cells import Cell, may_save


def put_right(
    cells: Sequence[Cell], position: int, shared: Collection[str], given: Collection[str], by_own_ways: bool
) -> list[str]:
    """`shared` has the names that pass between the instructor's cells, and `given` their statements."""
    cell = cells[position]
    later = [other for other in cells[position + 1 :] if other.is_students]
    wanted = {name for other in later for name in flow.needed(other.statements)}.difference(shared)

    own = list(cell.statements)
    extras: list[Statement] = []
    if by_own_ways:
        own = _with_other_names(cell, shared)
        extras += _extras(cell, later, shared)
        wanted |= flow.needed(extras).difference(shared)
    private = [statement for statement in own if _is_private(statement, shared)]
    needed = flow.leading_to(wanted, private, but_not=shared)

    imports, others = [], []
    for statement in own:
        if statement.is_import:
            imports.append(statement.source)
        elif statement not in extras and (statement in needed or statement.source in given):
            others.append(statement.source)
    # An extra may not fit the solution's value, and must not stop the rest.
    sources = ["\n".join(imports), cell.solution, "\n".join(others), *(each.source for each in extras)]
    return [source for source in sources if source]


def beyond_putting_right(
    cells: Sequence[Cell], wrong: Collection[int], taken: set[str], shared: Collection[str]
) -> set[str]:
    """The student's own names that went into the `wrong` answers, and that lead to one of those `taken`.

    The mistake may lie in them, and the solution has nothing to put in their place.
    """
    theirs = [statement for cell in cells if cell.is_students for statement in cell.statements]
    private = [statement for statement in theirs if _is_private(statement, shared)]
    used = taken.difference(shared)
    for statement in flow.leading_to(used, private, but_not=shared):
        used |= statement.reads
    return {name for position in wrong for name in _working(cells[position], shared) & used}


def _working(cell: Cell, shared: Collection[str]) -> set[str]:
    """The names of their own from which this cell's answers are made. A mere copy holds no mistake."""
    answers = flow.names_bound(cell.solution).intersection(shared)
    working = set()
    for statement in flow.leading_to(answers, cell.statements):
        if not statement.is_import and not _is_a_copy(statement):
            working |= flow.plainly_written(statement)
    renamed = set(_with_other_names(cell, shared)).difference(cell.statements)
    return working.difference(shared, flow.bound_by(renamed))


def _is_a_copy(statement: Statement) -> bool:
    match statement.node:
        case ast.Assign([ast.Name()], ast.Name() | ast.Call(ast.Attribute(ast.Name(), "copy"))):
            return True
    return False


def _is_private(statement: Statement, shared: Collection[str]) -> bool:
    return (statement.binds | statement.changes).isdisjoint(shared)


def _with_other_names(cell: Cell, shared: Collection[str]) -> list[Statement]:
    """Its statements, and one for each name of their own that ends the cell as an answer does."""
    answers = flow.names_bound(cell.solution).intersection(shared)
    unpacked = [_unpacked_into(statement) for statement in flow.statements(cell.solution)]
    written_below: set[str] = set()
    backwards: list[Statement] = []
    for statement in reversed(cell.statements):
        for own_name, answer, ending in _pairs(statement, unpacked):
            is_still_so = written_below.isdisjoint([own_name, answer])
            if own_name and own_name not in shared and answer in answers and is_still_so:
                backwards += flow.statements(f"{own_name} = {answer}{ending}")
        backwards.append(statement)
        written_below |= flow.plainly_written(statement)
    return backwards[::-1]


def _pairs(statement: Statement, unpacked: list[list[str]]) -> Iterator[tuple[str, str, str]]:
    """Their name, the solution's, and any `.copy()`.

    `clean = df` pairs those two. `train, te = ...` pairs `te` with what the solution has in that place.
    """
    match statement.node:
        case ast.Assign([ast.Name(answer)], ast.Name(own_name)):
            yield own_name, answer, ""
        case ast.Assign([ast.Name(answer)], ast.Call(ast.Attribute(ast.Name(own_name), "copy"))):
            yield own_name, answer, ".copy()"
    theirs = _unpacked_into(statement)
    for ours in unpacked:
        if len(ours) == len(theirs):
            pairs = list(zip(theirs, ours, strict=True))
            if any(own_name == answer for own_name, answer in pairs):
                yield from ((own_name, answer, "") for own_name, answer in pairs)


def _unpacked_into(statement: Statement) -> list[str]:
    match statement.node:
        case ast.Assign([ast.Tuple(targets)]):
            return [getattr(target, "id", "") for target in targets]
    return []


def _extras(cell: Cell, later: Sequence[Cell], shared: Collection[str]) -> Iterator[Statement]:
    """The lines that save a file or add a column, which later cells use and the solution does not make."""
    nodes = flow.nodes(statement for other in later for statement in other.statements)
    files = files_in(nodes) - files_in(flow.nodes(flow.statements(cell.solution)))
    columns = {node.value for node in nodes if isinstance(node, ast.Constant)}
    columns |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    for statement in cell.statements:
        match statement.node:
            case ast.Assign([ast.Subscript(ast.Name(table), ast.Constant(str(column)))]) if column in columns:
                if table in shared:  # if the solution's has the column, this line may be the very mistake
                    line = textwrap.indent(statement.source, "    ")
                    yield from flow.statements(f"if {column!r} not in {table}:\n{line}")
            case node if may_save(statement) and _is_private(statement, shared):
                if files & files_in(ast.walk(node)):
                    yield statement
