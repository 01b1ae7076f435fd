"""Where a name in the instructor's notebook got its value."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from ...checks.cells import flow
from ...checks.cells.flow import Statement

# A name as one answer cell left it: the cell's grade id, and the name.
Answer = tuple[str, str]


@dataclass
class Origin:
    """Where a name was last set, other than by a judged cell."""

    kind: str  # answer, import (in an answer cell), or given
    cell: str
    position: int
    statement: Statement | None = None
    rests_on: set[Answer] = field(default_factory=set)  # the answers from which a given value was computed
    hidden: bool = False

    @property
    def is_definition(self) -> bool:
        return bool(self.statement and self.statement.is_definition)

    @property
    def is_code(self) -> bool:
        return bool(self.statement and self.statement.is_code)

    @property
    def bases(self) -> list[str]:
        node = self.statement and self.statement.node
        return [flow.root_name(base) for base in node.bases] if isinstance(node, ast.ClassDef) else []
