"""Finding the variables for which a typed-in value would pass, and the line that would catch one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from fairmark.checks.cells.rewrite import compared_at
from fairmark.checks.replay.given import giving, names_in, rerun_calls
from fairmark.checks.source import flow
from fairmark.checks.values import kind
from fairmark.grading.judged.notebook import JudgedNotebook
from fairmark.grading.judged.solution import JudgedCell
from fairmark.grading.judged.stage import follow
from fairmark.judge.audit.exercises import Finding
from fairmark.judge.solution.reruns import statements_above
from fairmark.runner.session import Session

_DATA = (kind.TABLE, kind.ARRAY, kind.SEQUENCE)
# By the family of a given value, another like it. Of those that an answer uses, the first family is offered.
_OTHER_VALUES = {
    kind.TABLE: "{0}[::2]",
    kind.ARRAY: "{0}[::2]",
    kind.SEQUENCE: "{0}[::2]",
    kind.MAPPING: "dict(list({0}.items())[::2])",
    kind.SET: "set(sorted({0})[::2])",
    kind.NUMBER: "{0} + 1",
    kind.kind_of("").family(""): "{0}[: len({0}) // 2]",
}


def typed_in_values(notebook: JudgedNotebook, only_with_rerun: bool = False) -> Finding:
    solution = notebook.solution
    remarks: list[str] = []
    with notebook.sessions.start() as session:
        for step in solution.steps:
            if step.judged and (solution.cells[step.name].reruns or not only_with_rerun):
                remarks += _Cell(notebook, step.position, solution.cells[step.name], session).remarks()
            follow(session, step, solution)
    return Finding(f"{len(remarks)} would pass", [], remarks)


class _Cell:
    """A judged cell. The session has run all that is above it."""

    def __init__(self, notebook: JudgedNotebook, position: int, cell: JudgedCell, session: Session) -> None:
        self._cell, self._session = cell, session
        self._above = statements_above(notebook.sessions.blueprint.solution[:position])

    def remarks(self) -> Iterator[str]:
        plan = self._cell.plan
        answers = sorted(name for _, name in plan.subjects if name in self._cell.key.students)
        for name in self._kinds(answers):
            line = self._line_for(name)
            if not line:  # it is a choice or a number of the student's own variant, which are typed in
                continue
            opening = f"warning, in {plan.name}: a typed-in value passes for `{name}`."
            if not self._cell.reruns:
                yield f"{opening} Add this as its last hidden line: `{line}; {self._check_of(name)}`"
            elif self._stays_the_same(name):
                yield f"{opening} `{name}` is the same on the other data, so give `rerun` other values."

    def _kinds(self, names: list[str]) -> dict[str, str]:
        """Of those that are data."""
        return self._session.ask({"op": "show", "names": names}).report.get("kinds", {})

    def _line_for(self, name: str) -> str:
        """Empty if it is not worked out from any given data that all students share."""
        statements = [statement for statement, _ in self._above]
        behind = flow.leading_to([name], statements)
        read = {each for statement in behind for each in statement.reads}
        sources = []
        for given in sorted(read - flow.made_from(statements, ["variant"]) - {name}):
            lines = giving(given, self._above)
            if lines and not self._is_made_from_data(lines[0]):
                sources.append(given)
        kinds = self._kinds(sources)
        for family, other in _OTHER_VALUES.items():
            alike = [each for each in kinds if _OTHER_VALUES.get(kinds[each]) == other]
            # A number of the student's own variant is theirs to work out by hand, but a table is not.
            if family in kinds.values() and ("variant" not in read or family in _DATA):
                return f"rerun({', '.join(f'{each}={other.format(each)}' for each in alike)})"
        return ""

    def _is_made_from_data(self, definition: str) -> bool:
        """Whether it is made from a table or the like, which would be the thing to replace."""
        kinds = self._kinds(sorted(flow.names_read(definition)))
        return any(family in _DATA for family in kinds.values())

    def _check_of(self, name: str) -> str:
        """As the cell compares it, with the same tolerance, but with no points of its own."""
        for call in ast.walk(ast.parse(self._cell.key.source)):
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "same_as_solution":
                call.keywords = [each for each in call.keywords if each.arg not in ("points", "title")]
                if name in names_in(call.args):
                    return ast.unparse(call)
        return f"same_as_solution({name})"

    def _stays_the_same(self, name: str) -> bool:
        key = self._cell.key
        first = min(call.lineno for call in rerun_calls(ast.parse(key.source)))
        nodes = compared_at(key.source)
        sites = {site for site, node in nodes.items() if name in names_in([node])}
        own = [each for each in key.comparisons if each.site in sites]
        before = [each.tree for each in own if each.line < first]
        after = [each.tree for each in own if each.line >= first]
        was_remade = any(name in rerun.fingerprints for rerun in self._cell.reruns)
        return not was_remade or (bool(own) and all(tree in before for tree in after))
