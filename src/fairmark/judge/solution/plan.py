"""How one judged cell is to be run. `planner` works that out."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field

from fairmark.checks.cells.part import Part
from fairmark.checks.cells.rewrite import compared_at
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.origins import Answer

# For each name that the solution's notebook has now: code, generator, data or object.
Sorts = Mapping[str, str]
VARIABLE_SORTS = ("data", "object")


@dataclass
class OutsidePlan:
    """How the judge runs the cell in its own process."""

    students: list[str]  # the names that it takes from the student
    withheld: list[str]  # the solution's answers, which the test must not find
    pushed: list[str]  # globals that the test sets for the answer to read
    pulled: list[str]  # globals that a call to the answer may change
    prelude: list[str]  # the statements of earlier judged cells that this one builds on


@dataclass
class Plan:
    name: str
    points: float
    text: CellText
    # As cell_text.py describes them. One with no statement is None.
    prefix: Part | None
    hidden: Part | None
    tail: Part | None
    outside: OutsidePlan
    subjects: set[Answer]  # what the cell tests, as opposed to what it only builds on
    is_held_out: bool  # its hidden part reads what no student's process may, and so runs in the judge alone
    only_reads: bool = False  # its hidden part has no input, and so needs no copy
    checks_by_itself: bool = False  # in a part that runs beside the answer
    watches_again: bool = False  # it forbids something, and tests what was worked out before it could watch
    needs_hidden_above: bool = False  # it looks at what an earlier hidden part has left behind
    given_data: list[str] = field(default_factory=list)  # the variables that it takes from given cells
    inputs: set[str] = field(default_factory=set)  # those that it checks the answer on, and the given imports
    exports: list[str] = field(default_factory=list)  # its hidden statements that a classic test below needs
    warnings: list[str] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [part for part in (self.prefix, self.hidden, self.tail) if part]

    @property
    def graded_parts(self) -> list[Part]:
        return [part for part in (self.prefix, self.hidden) if part]

    @property
    def public_parts(self) -> list[Part]:
        return [part for part in (self.prefix, self.tail) if part]

    @property
    def tested_cells(self) -> set[str]:
        return {cell for cell, _ in self.subjects}

    @property
    def needs_copy(self) -> bool:
        return bool(self.hidden) and not self.only_reads and not self.is_held_out

    def needs_second_run(self, together: bool) -> bool:
        return together and bool(self.hidden) and not self.is_held_out

    @property
    def compared_whole(self) -> set[str]:
        """The variables that passing this cell proves right."""
        return {node.id for node in compared_at(self.text.source).values() if isinstance(node, ast.Name)}
