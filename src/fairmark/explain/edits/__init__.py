"""Every small change worth trying on a cell, the likeliest first.

An `Editor` takes a cell one `Scope` at a time: each function, and then the top level. It asks each family of
slips for its `Edit`s there. `statements` and `expressions` know the slips that anyone makes, `methods` those
in a class, and `fragments` borrows pieces of the solution. `neighbours` moves it towards
right answers that are written much like it. A cell that does not parse gets only the edits of
`syntax`. Nothing here runs code.

The number after each edit's label is its cost: 1 for a common slip, and more for a larger or less likely
change. Edits of equal cost are tried in the order in which they are generated, so that order can decide
which line a student is shown.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from fairmark.explain.edits.blocks import block_edits
from fairmark.explain.edits.expressions import expression_edits
from fairmark.explain.edits.fragments import Solution, fragment_edits
from fairmark.explain.edits.methods import method_edits
from fairmark.explain.edits.neighbours import nearest_answers, neighbour_edits
from fairmark.explain.edits.scope import Scope, scopes, start_of_name
from fairmark.explain.edits.statements import statement_edits
from fairmark.explain.edits.syntax import syntax_edits
from fairmark.explain.program import Edit, Function, Program, tidied
from fairmark.notebook import code_text

_MOST_IN_A_SCOPE = 20_000
_MOST_OTHER_NAMES = 12
_MOST_TRACED = 6  # right answers, for each function


class Editor:
    """`stub` is the cell as it was released. `known` are the names that the cells above it define."""

    def __init__(
        self, solution: str = "", stub: str = "", known: Sequence[str] = (), classmates: Sequence[str] = ()
    ) -> None:
        self._right_answers = [tidied(solution).text, *classmates]
        self._nearest: dict[str, list[str]] = {}  # by function, for the student's own text
        self._solutions = {scope.name: Solution(scope) for scope in scopes(tidied(solution))}
        self._wanted_functions = sorted(code_text.functions_defined(solution))
        self._solution_words = code_text.words(solution)
        self._known = list(known)
        # Lines that the instructor gave are not the student's mistake, and a test may rely on them.
        self._given_lines = _stripped_lines(stub) & _stripped_lines(solution)

    def edits(self, program: Program, lines_run: set[int] | None = None) -> list[Edit]:
        """Given the lines that the failing cases run, it leaves out the edits that could not affect them."""
        return self._worth_trying(self._all(program, lines_run), program, lines_run)

    def towards_right_answers(self, program: Program, lines_run: set[int] | None = None) -> list[Edit]:
        """Larger edits, each of which may change a few lines."""
        edits: list[Edit] = []
        for scope in scopes(program):
            if lines_run is None or scope.has_statement_on(lines_run):
                edits += neighbour_edits(scope, self._nearest_answers(scope))
        return self._worth_trying(edits, program, lines_run)

    def nearest_cells(self, program: Program) -> list[str]:
        """The solution, and then a few classmates' answers that are written most like this one."""
        solution = self._right_answers[0]
        near = [answer for scope in scopes(program) for answer in self._nearest_answers(scope)[:_MOST_TRACED]]
        return list(dict.fromkeys([solution, *near]))

    def is_given(self, program: Program, line: int) -> bool:
        return program.lines[line - 1].strip() in self._given_lines

    def _nearest_answers(self, scope: Scope) -> list[str]:
        if scope.name not in self._nearest:
            self._nearest[scope.name] = nearest_answers(scope, self._right_answers)
        return self._nearest[scope.name]

    def _worth_trying(
        self, edits: Iterable[Edit], program: Program, lines_run: set[int] | None
    ) -> list[Edit]:
        cheapest: dict[str, Edit] = {}  # by the text that results
        text = program.text
        for edit in edits:
            if lines_run is not None and edit.only_if_run and lines_run.isdisjoint(edit.only_if_run):
                continue
            changed = [line for line, place in [(edit.line, edit.place), *edit.elsewhere] if place == "at"]
            if any(self.is_given(program, line) for line in changed):
                continue
            result = text[: edit.start] + edit.new + text[edit.end :]
            if result == text:
                continue
            if result not in cheapest or edit.cost < cheapest[result].cost:
                cheapest[result] = edit
        return sorted(cheapest.values(), key=lambda edit: edit.cost)

    def _all(self, program: Program, lines_run: set[int] | None) -> Iterator[Edit]:
        if program.tree is None:
            yield from syntax_edits(program)
            return
        yield from self._misnamed(program, program.tree)
        other_names = self._other_names(program)
        for scope in scopes(program):
            yield from method_edits(scope, self._solutions)  # such a slip can keep a method from running
            if lines_run is None or scope.has_statement_on(lines_run):
                yield from islice(self._in_scope(scope, other_names), _MOST_IN_A_SCOPE)

    def _other_names(self, program: Program) -> list[str]:
        """The notebook's global names that the answer or the solution mentions, the cell's own first."""
        names = [*sorted(code_text.names_bound(program.text)), *self._known]
        mentioned = self._solution_words | code_text.words(program.text)
        return [name for name in dict.fromkeys(names) if name in mentioned][:_MOST_OTHER_NAMES]

    def _in_scope(self, scope: Scope, other_names: list[str]) -> Iterator[Edit]:
        yield from statement_edits(scope)
        yield from block_edits(scope, other_names)
        yield from expression_edits(scope, other_names)
        if scope.name in self._solutions:
            yield from fragment_edits(scope, self._solutions[scope.name])

    def _misnamed(self, program: Program, tree: ast.Module) -> Iterator[Edit]:
        defined = code_text.functions_defined(program.text)
        missing = [name for name in self._wanted_functions if name not in defined]
        for node in tree.body:
            if isinstance(node, Function) and node.name not in self._wanted_functions:
                start = start_of_name(program, node)
                for name in missing:
                    yield Edit(start, start + len(node.name), name, node.lineno, "a misnamed function", 0.5)


def _stripped_lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")}
