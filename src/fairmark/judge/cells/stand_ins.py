"""Planning how to see whether an answer is right in itself, when an earlier one that it uses is wrong.

The plan goes by the student's own code, which may use earlier answers that the solution does not.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from fairmark.checks.cells import flow
from fairmark.checks.cells.flow import Statement
from fairmark.checks.proxy import Message
from fairmark.judge.cells.side_effects import may_change
from fairmark.judge.cells.solutions import About, Answer


@dataclass
class Ran:
    """A cell that has run in the student's process."""

    source: str
    role: str
    name: str
    is_own: bool = False  # the student wrote it, or changed it


@dataclass
class StandIns:
    names: list[str]  # of the answers that are replaced
    # Each is {"right": answer, "spare": names to leave alone}, {"given": name}, {"draws": answer cell}, or
    # {"run": source, "record": id}.
    actions: list[Message]


def plan_stand_ins(
    cells: Sequence[Ran],
    wrong: Collection[Answer],
    about: About,
    right: Collection[Answer] = (),
    *,
    changed: Mapping[str, int] = {},
    redraw: bool = False,
) -> StandIns:
    """Put in the right value of each wrong answer that the test depends on, and run again what used it.

    The variables in `right` are known to be so, whatever they were computed with. `changed` has given
    data to put back, each after the cell at its position. With `redraw`, answers draw the solution's numbers.
    """
    owners = {cell.name: position for position, cell in enumerate(cells) if cell.role == "answer"}
    wrong = [answer for answer in wrong if answer[1] and answer[0] in owners and answer not in about.subjects]
    right = [answer for answer in right if answer[0] in owners and answer not in about.subjects]
    parts = [_without(cells, position, [*wrong, *right], owners) for position in range(len(cells))]
    # A function reads its names when it is called, so it may need a cell below its own.
    needed, wanted = _needed(cells, parts, about)
    calls = _calls(parts)
    tested = {*about.subjects, *(answer for each in about.earlier_subjects.values() for answer in each)}

    def reach(names: set[str]) -> set[str]:
        return names | {inner for name in names for inner in calls.get(name, ())}

    def is_used(owner: str, name: str) -> bool:
        """Unless a later question has it set anew, before anything that matters has read it."""
        for cell in cells[owners[owner] :]:
            for each in flow.statements(cell.source):
                is_anew = cell.name != owner and (cell.name, name) in tested and _sets_anew(each, name)
                if is_anew:
                    return not each.is_definition and name in reach(each.reads)
                if name in reach(each.reads) and (each.writes - {name}) & wanted:
                    return True
        return True

    wrong = [answer for answer in wrong if answer[1] in wanted and is_used(*answer)]
    again, spoilt, draws = set(), set(), about.draws if redraw else []
    rewritten: set[str] = set()
    for position, statements in enumerate(parts):
        spoilt |= {name for cell, name in wrong if owners[cell] == position}
        reads = reach({name for each in statements if not each.is_code for name in each.reads})
        reads |= {
            name for each in statements if each.is_definition for name in each.reads & spoilt - calls.keys()
        }
        is_replaced = any(owners[cell] == position for cell, _ in wrong)
        # What this cell sets must not be left as an earlier cell, or an earlier right answer, has it.
        lost = rewritten | {name for name in spoilt if (cells[position].name, name) in tested}
        is_undone = any(each.binds & lost for each in statements if not each.is_import)
        if position in needed and (
            reads & spoilt or is_replaced or is_undone or cells[position].name in draws
        ):
            again.add(position)
            rewritten |= {name for statement in statements for name in statement.writes}
            spoilt |= rewritten
        spoilt |= {name for name, at in changed.items() if at == position}
    again = _with_resets(again, parts, {*changed, *(name for _, name in (*wrong, *right))})

    spare = [name for _, name in about.subjects]
    actions: list[Message] = []
    for position, cell in enumerate(cells):
        actions += [{"right": each, "spare": spare} for each in sorted(wrong) if owners[each[0]] == position]
        if position in again and parts[position]:
            whole = len(parts[position]) == len(flow.statements(cell.source))
            source = cell.source if whole else "\n".join(statement.source for statement in parts[position])
            actions += [{"draws": cell.name}] * (cell.name in draws)
            actions.append({"run": source, "record": cell.name if cell.name in about.recorded else ""})
        actions += [{"given": name} for name, at in changed.items() if at == position]
    return StandIns(sorted({name for _, name in wrong}), actions)


def changed_data(cells: Sequence[Ran], about: About) -> dict[str, int]:
    """The given data that the tested answer reads, by the last cell above it that may have changed it."""
    parts = [list(flow.statements(cell.source)) for cell in cells]
    tested = [at for at, cell in enumerate(cells) if any(cell.name == name for name, _ in about.subjects)]
    calls = _calls(parts)
    reads = flow.needed(each for at in tested for each in parts[at])
    reads |= {inner for name in reads for inner in calls.get(name, ())}
    return {
        name: at
        for at, cell in enumerate(cells[: min(tested, default=0)])
        if cell.is_own
        for name in sorted(may_change(parts[at], calls) & reads.intersection(about.given_data))
    }


def own_cells(cells: Sequence[Ran], about: About) -> list[str]:
    """The student's cells that worked out the variables under test, or drew or printed what is."""
    variables = {name for _, name in about.subjects if name not in about.functions}
    answers = {cell for cell, name in about.subjects if name in variables}
    sources = []
    for cell in reversed(cells):
        statements = flow.statements(cell.source)
        sets_one = cell.role == "plain" and any(each.writes & variables for each in statements)
        if cell.name in answers or sets_one:
            sources.append(cell.source)
            variables |= flow.needed(statements)
    return sources[::-1]


def _without(
    cells: Sequence[Ran], position: int, wrong: Collection[Answer], owners: dict[str, int]
) -> list[Statement]:
    """A cell's statements, less those that would undo a stand-in. A later answer may set its name anew."""
    cell, statements = cells[position], list(flow.statements(cells[position].source))
    for owner, name in wrong:
        between = cells[owners[owner] + 1 : position + 1]
        if owners[owner] == position:
            statements = [each for each in statements if name not in each.writes]
        elif (
            between
            and not any(c.role == "answer" and _sets(c, name) for c in between)
            and cell.role != "answer"
        ):
            statements = [each for each in statements if name not in each.binds | each.changes]
    return statements


def _sets(cell: Ran, name: str) -> bool:
    return any(name in statement.binds | statement.changes for statement in flow.statements(cell.source))


def _sets_anew(statement: Statement, name: str) -> bool:
    """Whatever happens, and not as in `class Shape(Shape)`."""
    node = statement.node
    extends = isinstance(node, ast.ClassDef) and name in map(flow.root_name, node.bases)
    return name in statement.binds and not extends and (statement.is_code or isinstance(node, ast.Assign))


def _needed(cells: Sequence[Ran], parts: list[list[Statement]], about: About) -> tuple[set[int], set[str]]:
    """The cells and the names on which the test's names depend."""
    code = {name for statements in parts for each in statements if each.is_code for name in each.binds}
    needed = {position for position, cell in enumerate(cells) if cell.name in about.recorded}
    wanted = {
        *about.students,
        *(name for position in needed for each in parts[position] for name in each.reads),
    }
    count = -1
    while count != len(wanted):
        count = len(wanted)
        for position, statements in enumerate(parts):
            for each in statements:
                if (each.binds | (each.writes - code)) & wanted:
                    wanted |= each.reads
                    needed |= set() if each.is_import else {position}
    return needed, wanted


def _calls(parts: list[list[Statement]]) -> dict[str, set[str]]:
    """For each function and class, all the names that calling it may read."""
    calls = {
        n: set(each.reads)
        for statements in parts
        for each in statements
        if each.is_definition
        for n in each.binds
    }
    for reads in calls.values():
        pending = list(reads)
        while pending:
            more = calls.get(pending.pop(), set()) - reads
            reads |= more
            pending += more
    return calls


def _with_resets(again: set[int], parts: list[list[Statement]], replaced: set[str]) -> set[int]:
    """Add the cells that first set what has been changed since, as `df = df.dropna()` changes `df`."""
    code = {name for statements in parts for each in statements if each.is_code for name in each.binds}
    pending = sorted(again)
    while pending:
        position = pending.pop()
        later = {name for statements in parts[position:] for each in statements for name in each.writes}
        for name in flow.needed(parts[position]) & later - code - replaced:
            for earlier in reversed(range(position)):
                if any(name in each.writes for each in parts[earlier]) and earlier not in again:
                    again.add(earlier)
                    pending.append(earlier)
                if any(name in each.binds for each in parts[earlier]):
                    break
    return again
