"""Which earlier cells may have spoilt an answer.

A cell that has lost marks is marked again in a notebook where the earlier answers are the instructor's, and
its own answer is the student's. Running those cells for real is what makes this one rule: it holds alike for
variables, functions, models, files and random numbers.

That costs a run, so it is done only if something that the answer takes from above may differ from the
solution's. `taken` lists those names, and `suspects` goes back from the ones that do differ to the cells that
touched them. This goes by the student's own code, which may use more than the solution's does.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from fairmark.checks.replay.lines import files_in
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement

# Two things that cells share without naming them.
CHANCE, FILES = "<chance>", "<files>"


@dataclass(frozen=True)
class Cell:
    """One that has run in a notebook. For a judged cell, `source` is its Python."""

    source: str
    is_students: bool = False  # an answer, or a cell that they added or changed
    solution: str = ""  # the instructor's text, if it is an answer
    solution_sets: frozenset[str] = frozenset()  # what that was seen to set or change
    tested: frozenset[int] = field(default_factory=frozenset)  # for a test, the positions of its answers

    @property
    def statements(self) -> tuple[Statement, ...]:
        return flow.statements(self.source)


def taken(cells: Sequence[Cell], own: Collection[int], test: Sequence[Statement]) -> set[str]:
    """The names that an answer and its test take from other cells, or that the functions among those do."""
    statements = [statement for position in sorted(own) for statement in own_work(cells, position)]
    statements += test
    read = {name for statement in statements for name in statement.reads}
    # A function's body reads its names only when it is called, and so finds what its own cell has set.
    in_calls = flow.through_calls(read, _definitions(cells)) - flow.bound_by(statements)
    names = flow.needed(map(_without_body, statements)) | in_calls
    if any(CHANCE in cells[position].solution_sets for position in own):
        names.add(CHANCE)
    return names | {FILES}


def own_work(cells: Sequence[Cell], position: int) -> list[Statement]:
    """An answer's statements, less any function that was pasted into it from an earlier answer."""
    cell = cells[position]
    answers = [other for other in cells[:position] if other.solution]
    earlier = {statement.source for statement in _statements(answers)}
    work = []
    for statement in cell.statements:
        is_pasted = statement.is_definition and statement.source in earlier
        if not is_pasted or statement.binds & cell.solution_sets:
            work.append(statement)
    return work


def suspects(
    cells: Sequence[Cell], own: Collection[int], differing: set[str], same: set[str]
) -> dict[int, set[str]]:
    """The student's other cells that may have made these names differ, each with those that it touched.

    It goes up from the last statement. `wanted` starts as the names that differ. A statement that may change
    one of them adds those that it reads, unless they are known to be the `same` as the solution's.
    """
    definitions = _definitions(cells)
    code = definitions.keys() | _imported(cells)
    bound = flow.bound_by(_statements(cells)) | {flow.SHELL}
    variables = (differing & bound) - code
    wanted = set(differing)
    files = files_in(flow.nodes(_statements(cells[position] for position in own)))  # that are wanted
    touched_by: dict[int, set[str]] = {}
    for position in reversed(range(len(cells))):
        cell = cells[position]
        if position in own:
            continue
        # A blank answer sets nothing, and spoils all that it should have set.
        touched = wanted & cell.solution_sets
        if cell.is_students and CHANCE in wanted:
            touched.add(CHANCE)
        for statement in reversed(cell.statements):
            changed = wanted & bound & (statement.binds | (statement.writes - code))
            if not statement.is_code:  # it may change a variable merely by using it, or by a call
                changed |= variables & flow.through_calls(statement.reads, definitions)
            named = files_in(ast.walk(statement.node))
            if cell.is_students and files & named and may_save(statement):
                changed.add(FILES)
            if changed and not statement.is_import:
                touched |= changed
                files |= named
                wanted |= statement.reads - same
        if not touched:
            continue
        # What a test touched is put down to the answers that it tests.
        culprits = [position] if cell.is_students else cell.tested - set(own)
        for culprit in culprits:
            touched_by.setdefault(culprit, set()).update(touched)
    return touched_by


def may_save(statement: Statement) -> bool:
    """A line that names a file and keeps no result is likely to be writing it."""
    return isinstance(statement.node, ast.Expr | ast.With)


def reused(cells: Sequence[Cell], inputs: Collection[str], given: Collection[str]) -> dict[str, int]:
    """The given inputs whose names the student took for something else, and where they first did."""
    first_taken: dict[str, int] = {}
    for position, cell in enumerate(cells):
        statements: Sequence[Statement] = cell.statements
        if cell.is_students:
            statements = [statement for statement in statements if statement.source not in given]
        for name in sorted(flow.bound_by(statements).intersection(inputs)):
            if cell.is_students:
                first_taken.setdefault(name, position)
            elif not cell.tested:  # it is given anew
                first_taken.pop(name, None)
    return first_taken


def overwritten_libraries(cells: Sequence[Cell]) -> dict[int, set[str]]:
    """The student's cells that assign to a library's attribute, as the slip `plt.xlabel = "x"` does."""
    imported = _imported(cells)
    found = {}
    for position, cell in enumerate(cells):
        theirs, ours = (_attributes_set(source) for source in (cell.source, cell.solution))
        if cell.is_students and (libraries := imported & theirs - ours):
            found[position] = libraries
    return found


def _attributes_set(source: str) -> set[str]:
    """The `x` of each `x.name = ...`."""
    nodes = (node for node in flow.nodes(flow.statements(source)) if isinstance(node, ast.Attribute))
    return {getattr(node.value, "id", "") for node in nodes if isinstance(node.ctx, ast.Store)}


def _without_body(statement: Statement) -> Statement:
    """A definition as it runs at once, before anything calls it. Any other statement is itself."""
    if not statement.is_definition:
        return statement
    return replace(statement, reads=flow.read_by_defining(statement))


def _statements(cells: Iterable[Cell]) -> list[Statement]:
    return [statement for cell in cells for statement in cell.statements]


def _definitions(cells: Sequence[Cell]) -> dict[str, Statement]:
    """The last definition of each name."""
    definitions = [statement for statement in _statements(cells) if statement.is_definition]
    return {name: definition for definition in definitions for name in definition.binds}


def _imported(cells: Sequence[Cell]) -> set[str]:
    return flow.bound_by(statement for statement in _statements(cells) if statement.is_import)
