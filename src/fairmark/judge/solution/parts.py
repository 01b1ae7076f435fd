"""The parts of a judged cell that run beside the answer, and what each must know of its names."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fairmark.checks.cells.part import Part
from fairmark.checks.cells.tools import TOOLS
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution import looked_at
from fairmark.judge.solution.cell_text import CellText, NeedsHidden
from fairmark.judge.solution.origins import Origin, Origins
from fairmark.judge.solution.plan import Sorts


class Parts(NamedTuple):
    """As cell_text.py describes them. One with no statement is None."""

    prefix: Part | None
    hidden: Part | None
    tail: Part | None


@dataclass
class PartMaker:
    """For one judged cell, from what is known of the notebook just above it."""

    origins: Origins
    sorts: Sorts
    students: set[str]  # the names that the cell takes from the student
    lasting: set[str]  # those that keep the test's value
    read_in_functions: set[str]  # of the notebook's ordinary cells

    def parts(self, name: str, text: CellText, puts_back: bool) -> Parts:
        common = Part(
            name,
            text.public,
            puts_back=puts_back,
            forbid=text.options.forbid,
            may_use_forbidden=self._given_code() if text.options.forbid else [],
            is_steady="same_as_solution" in text.source,
        )
        public = self._with_names(common, (*text.prefix, *text.tail), public=True)
        whole = self._with_names(common, text.statements, public=False)
        prefix = replace(public, stop=text.split) if text.prefix else None
        hidden = replace(whole, source=text.source, start=text.split) if text.hidden else None
        tail = replace(public, start=text.split) if text.tail else None
        return Parts(prefix, hidden, tail)

    def _given_code(self) -> list[str]:
        """The functions and classes that students were given."""
        names = []
        for name, origin in self.origins.notebook.items():
            if origin.kind == "given" and origin.is_definition and not origin.hidden:
                names.append(name)
        return sorted(names)

    def _with_names(self, part: Part, statements: Sequence[Statement], public: bool) -> Part:
        reached = self.origins.reach(looked_at.names_used(statements), public)
        if public:
            _require_public(reached)
        borrowed = {name: origin for name, origin in reached.items() if origin.kind == "judged"}
        imported = self._imported_by_answers(reached)
        setup = _remaking([*borrowed.values(), *imported.values()])

        own = self._own_variables(statements, set(borrowed)) | self._usual_names(statements) | set(imported)
        own -= self.lasting
        own -= _dotted_imports([*setup, *statements])
        return replace(
            part,
            answers=sorted(self.students & reached.keys()),
            borrowed=sorted(borrowed),
            setup=list(dict.fromkeys(statement.source for statement in setup)),
            own=sorted(own),
            lasting=sorted(self.lasting & flow.bound_by(statements)),
        )

    def _imported_by_answers(self, reached: dict[str, Origin]) -> dict[str, Origin]:
        """The student need not have imported what the solution's cell did."""
        imported = {}
        for name, origin in reached.items():
            if origin.kind == "answer" and origin.is_import and name not in self.students:
                imported[name] = origin
        return imported

    def _own_variables(self, statements: Sequence[Statement], borrowed: set[str]) -> set[str]:
        made = flow.bound_by(statements) - flow.needed(statements)
        variables = {name for name in made | borrowed if not self._may_be_for_the_answer(name)}
        return variables - looked_at.spelt_out(statements)  # those cannot go by another name

    def _may_be_for_the_answer(self, name: str) -> bool:
        """Whether setting it may be meant for the answer, as `RATE = 3` and `sorted = None` are."""
        if hasattr(builtins, name) or name in self.read_in_functions:
            return True
        origin = self.origins.notebook.get(name)
        if origin is None:
            return False
        return origin.kind == "given" or origin.is_code

    def _usual_names(self, statements: Sequence[Statement]) -> set[str]:
        """The tools and built-ins that the statements use."""
        only_read = flow.needed(statements) - flow.bound_by(statements)
        built_ins = {name for name in only_read if self._is_unchanged_built_in(name)}
        return built_ins | {name for name in only_read.intersection(TOOLS) if self._is_tool(name, statements)}

    def _is_tool(self, name: str, statements: Sequence[Statement]) -> bool:
        """The notebook may have a function or a variable of its own by that name."""
        origin = self.origins.notebook.get(name)
        called = {getattr(call.node.func, "id", "") for call in looked_at.calls_in(statements)}
        return origin is None or (name in called and not origin.is_code)

    def _is_unchanged_built_in(self, name: str) -> bool:
        return hasattr(builtins, name) and name not in self.sorts and not name.startswith("_")


def _require_public(reached: dict[str, Origin]) -> None:
    for name, origin in reached.items():
        if origin.hidden:
            raise NeedsHidden(f"It uses `{name}`, which a hidden test sets.")


def _remaking(origins: list[Origin]) -> list[Statement]:
    """The imports and definitions among these, in the notebook's order."""
    placed = []
    for origin in origins:
        if origin.statement and origin.is_code:
            place = (origin.position, origin.statement.node.lineno)
            placed.append((place, origin.statement))
    placed.sort(key=lambda pair: pair[0])
    return [statement for _, statement in placed]


def _dotted_imports(statements: Sequence[Statement]) -> set[str]:
    """`import os.path` cannot be made to bind another name."""
    names = set()
    for node in flow.nodes(statements):
        if isinstance(node, ast.alias) and "." in node.name and not node.asname:
            names.add(node.name.split(".")[0])
    return names
