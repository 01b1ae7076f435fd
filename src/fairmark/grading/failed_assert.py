"""What the student's code gave in a public assert that failed, which Python's own error leaves out."""

from __future__ import annotations

import ast
import builtins
import re
from dataclasses import dataclass
from functools import cache, partial

from fairmark.checks.source import magics
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.redaction import without_terminal_codes
from fairmark.runner.session import CellRun

_ARROW = re.compile(r"^-*> *\d+ ")
_LONGEST_ARGUMENT = 120
_LONGEST_VALUE = 2000


@dataclass
class FailedCall:
    subject: str  # the call, or the variable, that the assert looked at
    is_call: bool
    gave: str = ""  # in words, or as code in backticks; empty if that is not known
    printed: bool = False


def failing_lines(run: CellRun) -> list[str]:
    """The source lines that a traceback points at, from the test inwards."""
    errors = [output for output in run.outputs if output.get("ename") == run.raised]
    if not errors:
        return []
    lines = without_terminal_codes("\n".join(errors[-1]["traceback"])).split("\n")
    # A real kernel shows lines of context too, and marks the failing one with an arrow.
    arrowed = [_ARROW.sub("", line) for line in lines if _ARROW.match(line)]
    lines = arrowed or lines
    return [line.strip() for line in lines if line.strip()]


def holds_line(statement: ast.stmt, number: int) -> bool:
    return statement.lineno <= number <= (statement.end_lineno or 0)


class Asserts:
    """Those of one classic test. Each has a subject: the call, or the variable, that it looks at."""

    def __init__(self, blueprint: Blueprint, test: InstructorCell) -> None:
        self._test = test
        self._lines = [line.strip() for line in test.source.split("\n")]
        tree = magics.parse(test.source) or ast.Module([], [])
        answers = {name for cell in blueprint.cells for name in cell.answer_names}
        given = {name for cell in blueprint.cells for name in code_text.names_bound(cell.source)}
        hidden = set(test.secret_lines)
        self._subjects: dict[ast.stmt, ast.expr] = {}
        for node in ast.walk(tree):
            if not isinstance(node, ast.Assert | ast.Expr):
                continue
            if self._lines[node.lineno - 1] in hidden or _has_own_variables(node):
                continue
            if subject := _subject(node, answers, given):
                self._subjects[node] = subject
        self.watched = sorted(set(map(ast.unparse, self._subjects.values())))
        self._follows_a_secret = cache(partial(_follows_a_secret, blueprint, test))

    def failed_call(self, run: CellRun) -> FailedCall | None:
        """None if anything hidden could be involved."""
        statement = self._failing_statement(run)
        if statement is None or self._follows_a_secret(statement):
            return None
        subject = self._subjects[statement]
        call = FailedCall(ast.unparse(subject), isinstance(subject, ast.Call))
        gave = _part(run.seen.get("gave"), call.subject)
        values = _part(run.seen.get("arguments"), call.subject)
        if isinstance(values, dict) and isinstance(subject, ast.Call):
            call.subject = ast.unparse(_with_values(subject, values))
        if run.raised == "AssertionError" and isinstance(gave, str):
            call.gave = gave[:_LONGEST_VALUE].encode(errors="replace").decode().replace("\n", " ")
            prints = any(output.get("name") == "stdout" for output in run.outputs)
            call.printed = prints and "print" not in code_text.words(self._test.source)
        return call

    def _failing_statement(self, run: CellRun) -> ast.stmt | None:
        text = next((line for line in failing_lines(run) if line in self._lines), None)
        # A line that stands twice could be either, and may mean something else each time.
        if text is None or self._lines.count(text) > 1:
            return None
        number = self._lines.index(text) + 1
        statements = [node for node in self._subjects if holds_line(node, number)]
        return statements[0] if len(statements) == 1 else None


def _part(untrusted: object, key: str) -> object:
    return untrusted.get(key) if isinstance(untrusted, dict) else None


def _follows_a_secret(blueprint: Blueprint, test: InstructorCell, statement: ast.stmt) -> bool:
    """Whether hidden lines lead up to the statement, or could have set a variable that it uses."""
    tree = magics.parse(test.source) or ast.Module([], [])
    # The test up to the end of the top-level statement that holds this one.
    end = next(top.end_lineno for top in tree.body if holds_line(top, statement.lineno))
    opening = test.source.split("\n")[:end]
    if not set(test.secret_lines).isdisjoint(line.strip() for line in opening):
        return True
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    variables = {name.id for name in names if name.lineno <= len(opening)}
    variables -= code_text.names_bound("\n".join(opening))
    variables -= {name for cell in blueprint.cells for name in cell.function_names}
    above = blueprint.cells[: blueprint.cells.index(test)]
    changing = (line for cell in above for line in cell.secret_lines if not line.startswith(("assert", "#")))
    return any(variables & code_text.words(line) for line in changing)


def _subject(statement: ast.stmt, answers: set[str], given: set[str]) -> ast.expr | None:
    """The outermost use of a name that a stub sets, or else of one that no cell of the instructor's does."""
    nodes = [node for node in ast.walk(statement) if isinstance(node, ast.Name | ast.Call)]
    uses = [node for node in nodes if _name_in(node)]
    for node in uses:
        if _name_in(node) in answers:
            return node
    for node in uses:
        name = _name_in(node)
        if name not in given and not hasattr(builtins, name) and "assert" not in name:
            return node
    return None


def _name_in(node: ast.AST) -> str:
    """The name of a variable, or of the function in a plain call."""
    name = node.func if isinstance(node, ast.Call) else node
    return name.id if isinstance(name, ast.Name) else ""


def _has_own_variables(statement: ast.stmt) -> bool:
    return any(
        isinstance(node, ast.comprehension | ast.Lambda | ast.NamedExpr) for node in ast.walk(statement)
    )


def _is_literal(text: object) -> bool:
    if not isinstance(text, str) or len(text) > _LONGEST_ARGUMENT:
        return False
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True


def _with_values(call: ast.Call, values: dict[str, object]) -> ast.Call:
    """With what each plain variable among its arguments held, where that is short."""

    def typed(node: ast.expr) -> ast.expr:
        text = values.get(node.id) if isinstance(node, ast.Name) else None
        return ast.Name(str(text)) if _is_literal(text) else node

    keywords = [ast.keyword(keyword.arg, typed(keyword.value)) for keyword in call.keywords]
    return ast.Call(call.func, list(map(typed, call.args)), keywords)
