"""Running some of a notebook's cells again, after the others have changed what they read."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence

from fairmark.checks.cells import flow
from fairmark.checks.cells.flow import Statement

Calls = dict[str, set[str]]  # for each function and class, all the names that calling it may read


def read_by_calls(cells: Sequence[Sequence[Statement]]) -> Calls:
    calls: Calls = {}
    for each in (each for statements in cells for each in statements if each.is_definition):
        for name in each.binds:  # by any of its definitions
            calls.setdefault(name, set()).update(each.reads)
    for reads in calls.values():
        pending = list(reads)
        while pending:
            more = calls.get(pending.pop(), set()) - reads
            reads |= more
            pending += more
    return calls


def reach(names: set[str], calls: Calls) -> set[str]:
    return names | {inner for name in names for inner in calls.get(name, ())}


def read_by_defining(statement: Statement) -> set[str]:
    """A definition keeps the bases and decorators that it was made with."""
    parts = [*getattr(statement.node, "bases", ()), *getattr(statement.node, "decorator_list", ())]
    return {name for part in parts for name in flow.analyse(ast.Expr(part)).reads}


def with_earlier_state(
    again: set[int],
    cells: Sequence[Sequence[Statement]],
    put: Collection[tuple[int, str]],
    read_at_end: Collection[str],
    calls: Calls,
    left_alone: Collection[str],
) -> set[int]:
    """Add cells to `again`, until each finds every name as the cells above it left that.

    `df = df.dropna()` needs the cell that first set `df`, and then whichever set it last must run too.
    `put` has the names that are given a value from outside, each with the position of the cell that set it.
    """
    setters = _setters(cells, put)
    inputs = [reach(names, calls) for names in (*map(flow.needed, cells), set(read_at_end))]
    count = -1
    while count != len(again):
        count = len(again)
        first_redone = {
            name: next((at for at in places if at in again or (at, name) in put), len(cells))
            for name, places in setters.items()
        }
        for position in range(len(cells), -1, -1):
            names = inputs[position] if position in again or position == len(cells) else set()
            for name in (
                n for n in names & setters.keys() if n not in left_alone and (position, n) not in put
            ):
                places = setters[name]
                above = bisect_left(places, position)
                is_out_of_date = above < len(places) or first_redone[name] < position
                if above and is_out_of_date and (places[above - 1], name) not in put:
                    again.add(places[above - 1])
    return again


def _setters(cells: Sequence[Sequence[Statement]], put: Collection[tuple[int, str]]) -> dict[str, list[int]]:
    """The positions of the cells that set or change each name. Importing again would change nothing."""
    code = {name for statements in cells for each in statements if each.is_code for name in each.binds}
    places = defaultdict(set)
    for position, statements in enumerate(cells):
        for each in (each for each in statements if not each.is_import):
            for name in each.binds | (each.writes - code):
                places[name].add(position)
    for position, name in put:
        places[name].add(position)
    return {name: sorted(found) for name, found in places.items()}
