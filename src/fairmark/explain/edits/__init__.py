"""Every small change worth trying on a cell, the likeliest first."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import islice

from fairmark.explain.edits.expressions import expression_edits
from fairmark.explain.edits.fragments import fragment_edits, fragments_of
from fairmark.explain.edits.methods import method_edits
from fairmark.explain.edits.scope import Scope, scopes
from fairmark.explain.edits.statements import statement_edits
from fairmark.explain.edits.syntax import syntax_edits
from fairmark.explain.program import Edit, Function, Program, tidied
from fairmark.notebook import code_text

_MOST_IN_A_SCOPE = 20_000
_MOST_OTHER_NAMES = 12


class Editor:
    """`stub` is the cell as it was released. `known` are the names that the cells above it define."""

    def __init__(self, solution: str = "", stub: str = "", known: Sequence[str] = ()) -> None:
        self._solution = {each.name: (each, fragments_of(each)) for each in scopes(tidied(solution))}
        self._wanted = sorted(code_text.functions_defined(solution))
        self._known, self._solution_words = list(known), code_text.words(solution)
        # Lines that the instructor gave are not the student's mistake, and a test may rely on them.
        self._given = _stripped(stub) & _stripped(solution)

    def edits(self, program: Program, lines_run: set[int] | None = None) -> list[Edit]:
        """Given the lines that the failing cases run, it leaves out the edits that could not affect them."""
        cheapest: dict[str, Edit] = {}
        text = program.text
        for edit in self._all(program, lines_run):
            if lines_run is not None and edit.only_if_run and lines_run.isdisjoint(edit.only_if_run):
                continue
            if edit.place == "at" and program.lines[edit.line - 1].strip() in self._given:
                continue
            result = text[: edit.start] + edit.new + text[edit.end :]
            if result != text and (result not in cheapest or edit.cost < cheapest[result].cost):
                cheapest[result] = edit
        return sorted(cheapest.values(), key=lambda edit: edit.cost)

    def _all(self, program: Program, lines_run: set[int] | None) -> Iterator[Edit]:
        if program.tree is None:
            yield from syntax_edits(program)
            return
        yield from self._misnamed(program, program.tree)
        names = [*sorted(code_text.names_bound(program.text)), *self._known]
        words = self._solution_words | code_text.words(program.text)
        others = [name for name in dict.fromkeys(names) if name in words][:_MOST_OTHER_NAMES]
        for scope in scopes(program):
            yield from method_edits(scope, self._solution)  # such a slip can keep a method from running
            if lines_run is None or any(node.lineno in lines_run for node in scope.statements):
                yield from islice(self._in_scope(scope, others), _MOST_IN_A_SCOPE)

    def _in_scope(self, scope: Scope, others: list[str]) -> Iterator[Edit]:
        yield from statement_edits(scope, others)
        yield from expression_edits(scope, others)
        if scope.name in self._solution:
            yield from fragment_edits(scope, *self._solution[scope.name])

    def _misnamed(self, program: Program, tree: ast.Module) -> Iterator[Edit]:
        defined = code_text.functions_defined(program.text)
        for node in tree.body:
            if isinstance(node, Function) and node.name not in self._wanted:
                start = program.text.find(node.name, program.span(node)[0] + len("def"))
                for name in (each for each in self._wanted if each not in defined):
                    yield Edit(start, start + len(node.name), name, node.lineno, "a misnamed function", 0.5)


def _stripped(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")}
