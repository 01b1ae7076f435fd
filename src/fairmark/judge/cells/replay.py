"""Which statements of earlier judged cells must run again, for a later one that builds on them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...checks.cells.flow import Statement
from .looked_at import is_assertion
from .origin import Origin
from .rerun import reach, read_by_calls


@dataclass
class Earlier:
    statement: Statement
    position: int  # of the cell after its own
    hidden: bool
    needed_for: frozenset[str] = frozenset()  # the names for whose sake it runs again


def to_replay(
    earlier: Sequence[Earlier], wanted: set[str], origins: Mapping[str, Origin], wide: bool
) -> list[Earlier]:
    """The statements that set the wanted names. If `wide`, all that mention them."""
    wanted, kept = set(wanted), []
    code = {name for name, origin in origins.items() if origin.is_code}
    code |= {name for each in earlier if each.statement.is_code for name in each.statement.binds}
    variables = origins.keys() | {name for each in earlier for name in each.statement.binds}
    for each in reversed(earlier):
        statement = each.statement
        written = set() if is_assertion(statement.node) else statement.writes
        used = statement.reads & variables if wide else written
        current = {
            name
            for name in ((used - code) | statement.binds) & wanted
            if name not in origins or origins[name].position < each.position
        }
        if current or "*" in statement.binds:
            kept.append(replace(each, needed_for=frozenset(current)))
            wanted -= set() if isinstance(statement.node, ast.If | ast.Try) else statement.binds
            wanted |= statement.reads
    return kept[::-1]


def outdated(
    replayed: Sequence[Earlier], changed_at: Mapping[str, int], with_calls: Callable[[set[str]], set[str]]
) -> Iterator[tuple[Statement, str]]:
    """Each statement that makes one value from another that may have changed since, with the other's name.

    Run again, `before = list(rows)` would see the rows as they are now, and `rows == before` could not fail.
    `with_calls` adds the names that the notebook's functions read.
    """
    helpers = read_by_calls([[each.statement for each in replayed]])
    for each in (each for each in replayed if not each.statement.is_code):
        reads = with_calls(reach(each.statement.reads, helpers))
        names = (name for name in sorted(reads) if changed_at.get(name, -1) >= each.position)
        yield from ((each.statement, name) for name in names if each.needed_for - {name})
