"""Planning how to see whether an answer is right in itself, when an earlier one that it uses is wrong.

The plan goes by the student's own code, which may use earlier answers that the solution does not.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from fairmark.checks.cells import flow
from fairmark.checks.cells.flow import Statement
from fairmark.checks.proxy import Message
from fairmark.judge.cells.rerun import Calls, reach, read_by_calls, read_by_defining, with_earlier_state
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
    # Each is {"right": answer, "spare": names to leave alone}, {"given": name}, {"draws": answer cell},
    # {"file": path} or {"run": source, "record": id}.
    actions: list[Message]


def plan_stand_ins(
    cells: Sequence[Ran],
    wrong: Collection[Answer],
    about: About,
    right: Collection[Answer] = (),
    *,
    changed: Mapping[str, int] = {},
    redraw: bool = False,
    files: Collection[str] = (),
) -> StandIns:
    """Put in the right value of each wrong answer that the test depends on, and run again what used it.

    The variables in `right` are known to be so, whatever they were computed with. `changed` has given
    data to put back, each after the cell at its position. With `redraw`, answers draw the solution's numbers.
    `files` are put back as the solution wrote them.
    """
    owners = {cell.name: position for position, cell in enumerate(cells) if cell.role == "answer"}
    wrong = [answer for answer in wrong if answer[1] and answer[0] in owners and answer not in about.subjects]
    right = [answer for answer in right if answer[0] in owners and answer not in about.subjects]
    tested = {*about.subjects, *(answer for each in about.earlier_subjects.values() for answer in each)}
    kept = [_without(cells, position, [*wrong, *right], owners, tested) for position in range(len(cells))]
    parts = [list(statements) for statements in kept]
    for owner, name in (answer for answer in wrong if answer in about.needs):
        # A right class or model is made in the student's process, from the names that it finds there.
        parts[owners[owner]][:0] = flow.statements(f"{name} = {', '.join(about.needs[owner, name])}")
    # A function reads its names when it is called, so it may need a cell below its own.
    needed, wanted = _needed(cells, parts, about)
    calls = read_by_calls(parts)
    wrong = [each for each in wrong if each[1] in wanted and _is_used(each, cells, tested, wanted, calls)]
    draws = about.draws if redraw else []
    written_at = {path: owners[about.files[path]] for path in files if about.files[path] in owners}
    # Any later cell may read a file, under a name that it works out.
    first_write = min(written_at.values(), default=len(cells))

    again, spoilt = set(), set()
    for position, statements in enumerate(parts):
        replaced = {name for cell, name in wrong if owners[cell] == position}
        spoilt |= replaced
        reads = reach({name for each in statements if not each.is_code for name in each.reads}, calls)
        for each in (each for each in statements if each.is_definition):
            reads |= (each.reads - calls.keys()) | reach(read_by_defining(each), calls)
        is_affected = reads & spoilt or replaced or cells[position].name in draws or position > first_write
        if position in needed and is_affected:
            again.add(position)
            spoilt |= {name for statement in statements for name in statement.writes}
        spoilt |= {name for name, at in changed.items() if at == position}
    # A right variable stays as it is, unless another cell sets that name too.
    written = {name for statements in parts for each in statements for name in each.binds | each.changes}
    written |= {name for _, name in wrong}
    put = sorted([*wrong, *(answer for answer in right if answer[1] in written)])
    places = [(owners[cell], name) for cell, name in put]
    again = with_earlier_state(again, parts, places, about.students, calls, changed)

    actions: list[Message] = []
    for position, cell in enumerate(cells):
        for answer in (each for each in put if owners[each[0]] == position):
            actions.append({"right": answer, "spare": [n for _, n in about.subjects if n != answer[1]]})
        if position in again and kept[position]:
            whole = len(kept[position]) == len(flow.statements(cell.source))
            source = cell.source if whole else "\n".join(statement.source for statement in kept[position])
            actions += [{"draws": cell.name}] * (cell.name in draws)
            actions.append({"run": source, "record": cell.name if cell.name in about.recorded else ""})
        actions += [{"file": path} for path, at in written_at.items() if at == position]
        actions += [{"given": name} for name, at in changed.items() if at == position]
    return StandIns(sorted({name for _, name in wrong}), actions)


def _is_used(
    answer: Answer, cells: Sequence[Ran], tested: set[Answer], wanted: set[str], calls: Calls
) -> bool:
    """Unless a later question has it set anew, before anything that matters has read it."""
    owner, name = answer
    for cell in dropwhile(lambda cell: cell.name != owner, cells):
        for each in flow.statements(cell.source):
            is_anew = cell.name != owner and (cell.name, name) in tested and name in each.binds
            if is_anew and (each.is_code or isinstance(each.node, ast.Assign)):
                return name in reach(read_by_defining(each) if each.is_code else each.reads, calls)
            if name in reach(each.reads, calls) and (each.writes - {name}) & wanted:
                return True
    return True


def changed_data(cells: Sequence[Ran], about: About) -> dict[str, int]:
    """The given data that the tested answer reads, by the last cell above it that may have changed it."""
    parts = [list(flow.statements(cell.source)) for cell in cells]
    tested = [at for at, cell in enumerate(cells) if any(cell.name == name for name, _ in about.subjects)]
    calls = read_by_calls(parts)
    reads = reach(flow.needed(each for at in tested for each in parts[at]), calls)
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
    cells: Sequence[Ran],
    position: int,
    wrong: Collection[Answer],
    owners: dict[str, int],
    tested: set[Answer],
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
        elif between and not any((c.name, name) in tested for c in between):  # a copy of their function
            statements = [each for each in statements if not (each.is_definition and name in each.binds)]
    return statements


def _sets(cell: Ran, name: str) -> bool:
    return any(name in statement.binds | statement.changes for statement in flow.statements(cell.source))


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
