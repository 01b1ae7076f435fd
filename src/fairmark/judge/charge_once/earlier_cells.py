"""Which earlier cells may have spoilt an answer, and the notebook in which to mark it again.

A cell that has lost marks is marked again in a notebook where the earlier answers are the instructor's, and
its own answer is the student's. Running those cells for real is what makes this one rule: it holds alike for
variables, functions, models, files and random numbers.

That costs a run, so it is done only if something that the answer takes from above may differ from the
solution's. `taken` lists those names, and `suspects` goes back from the ones that do differ to the cells that
touched them. This goes by the student's own code, which may use more than the solution's does.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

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
    statements = [each for position in sorted(own) for each in own_work(cells, position)] + list(test)
    # A function's body reads its names only when it is called, and so finds what its own cell has set.
    at_once = [
        replace(each, reads=flow.read_by_defining(each)) if each.is_definition else each
        for each in statements
    ]
    in_calls = _through_calls({name for each in statements for name in each.reads}, _definitions(cells))
    names = flow.needed(at_once) | in_calls.difference(*(each.binds for each in statements))
    if any(CHANCE in cells[position].solution_sets for position in own):
        names.add(CHANCE)
    return names | {FILES}


def own_work(cells: Sequence[Cell], position: int) -> list[Statement]:
    """An answer's statements, less any function that was pasted into it from an earlier answer."""
    cell = cells[position]
    earlier = {each.source for other in cells[:position] if other.solution for each in other.statements}
    pasted = [each for each in cell.statements if each.is_definition and each.source in earlier]
    return [each for each in cell.statements if each not in pasted or each.binds & cell.solution_sets]


def suspects(
    cells: Sequence[Cell], own: Collection[int], differing: set[str], same: set[str]
) -> dict[int, set[str]]:
    """The student's other cells that may have made these names differ, each with those that it touched."""
    definitions = _definitions(cells)
    code = definitions.keys() | _imported(cells)
    bound = {name for cell in cells for each in cell.statements for name in each.binds} | {flow.SHELL}
    variables = (differing & bound) - code
    wanted, found = set(differing), dict[int, set[str]]()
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
                changed |= variables & _through_calls(statement.reads, definitions)
            if changed and not statement.is_import:
                touched |= changed
                wanted |= statement.reads - same
        culprits = [position] if cell.is_students else cell.tested - set(own)
        for culprit in culprits if touched else ():
            found.setdefault(culprit, set()).update(touched)
    return found


def reused(cells: Sequence[Cell], inputs: Collection[str], given: Collection[str]) -> dict[str, int]:
    """The given inputs whose names the student took for something else, and where they first did."""
    found: dict[str, int] = {}
    for position, cell in enumerate(cells):
        new = [each for each in cell.statements if not (cell.is_students and each.source in given)]
        for name in sorted({name for each in new for name in each.binds}.intersection(inputs)):
            if cell.is_students:
                found.setdefault(name, position)
            elif not cell.tested:  # it is given anew
                found.pop(name, None)
    return found


def put_right(
    cells: Sequence[Cell], position: int, shared: Collection[str], given: Collection[str]
) -> list[str]:
    """The cells to run in place of one of the student's: the solution, and what else they need of theirs.

    `shared` has the names that pass between the instructor's cells, and `given` the instructor's statements.
    """
    cell = cells[position]
    later = (each for each in cells[position + 1 :] if each.is_students)
    wanted = {name for each in later for name in flow.needed(each.statements)}.difference(shared)
    private = [
        each for each in cell.statements if not any(name in shared for name in each.binds | each.changes)
    ]
    needed = flow.leading_to(wanted, private, but_not=shared)
    kept = [each for each in cell.statements if each.is_import or each in needed or each.source in given]
    imports = "\n".join(each.source for each in kept if each.is_import)
    others = "\n".join(each.source for each in kept if not each.is_import)
    return [source for source in (imports, cell.solution, others) if source]


def _definitions(cells: Sequence[Cell]) -> dict[str, Statement]:
    statements = (each for cell in cells for each in cell.statements if each.is_definition)
    return {name: each for each in statements for name in each.binds}


def _imported(cells: Sequence[Cell]) -> set[str]:
    return {name for cell in cells for each in cell.statements if each.is_import for name in each.binds}


def _through_calls(names: set[str], definitions: Mapping[str, Statement]) -> set[str]:
    found, pending = set(names), list(names)
    while pending:
        if definition := definitions.get(pending.pop()):
            pending += definition.reads - found
            found |= definition.reads
    return found
