"""Earlier cells that spoil a right answer without its using their results.

One may draw more or fewer random numbers than the solution did, or change data that everyone was given.
"""

from __future__ import annotations

import ast
import copy
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...checks import wire
from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.cells.in_step import random_states
from ...checks.proxy import Student

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


@dataclass
class RandomState:
    """Where the solution's generators stood at one point."""

    named: dict[str, Any]
    shared: list[str]  # statements that set those of `random` and `np.random`, if the notebook seeded them

    @classmethod
    def of(cls, names: dict[str, Any], seeded: bool) -> RandomState:
        named = {name: value for name, value in names.items() if type(value) in _GENERATORS}
        return cls(copy.deepcopy(named), random_states() if seeded else [])

    def has_moved(self, later: RandomState) -> bool:
        still = {name: later.named.get(name) for name in self.named}
        return self.shared != later.shared or wire.encode(self.named) != wire.encode(still)

    def send(self, student: Student) -> None:
        student.bind(self.named)
        student.run("\n".join(self.shared))


def may_change(statements: Sequence[Statement], functions: Collection[str]) -> set[str]:
    """The names that these set or change, give a second name, or pass to one of `functions`."""
    nodes = [node for each in statements if not each.is_definition for node in ast.walk(each.node)]
    handed_on = (part for node in nodes for part in _handed_on(node, functions))
    return {
        *(name for each in statements for name in each.writes | flow.changed_by_calls(each)),
        *(part.id for part in handed_on if isinstance(part, ast.Name)),
    }


def _handed_on(node: ast.AST, functions: Collection[str]) -> Iterator[ast.expr]:
    if isinstance(node, ast.Assign):
        yield node.value
    elif isinstance(node, ast.Call) and flow.root_name(node.func) in functions:
        yield from (*node.args, *(keyword.value for keyword in node.keywords))
