"""What the student's code gave in a public assert that failed, which Python's own error leaves out."""

from __future__ import annotations

import ast
import builtins
import copy
import json
import re
from contextlib import suppress
from dataclasses import dataclass

from fairmark.checks.show import shorten
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.redaction import without_terminal_codes
from fairmark.runner.session import CellRun, Session

_ARROW = re.compile(r"^-*> *\d+ ")
_SECONDS = 2
_LONGEST_ARGUMENT = 120
# Evaluates the call once more, and reports its result only if the assert fails on that result too.
_AGAIN = """\
def _fairmark_again():
    import contextlib, io, json
    with contextlib.redirect_stdout(io.StringIO()) as _printed:
        _names = {{{names}}}
        _gave = {subject}
    _report = json.dumps([_names, repr(_gave)[:300], bool(_printed.getvalue())])
    try:
        {statement}
    except AssertionError:
        print("\\n" + _report)
_fairmark_again()"""


@dataclass
class FailedCall:
    subject: str  # the call, or the variable, that the assert looked at
    is_call: bool
    gave: str = ""  # as `repr` shows it; empty if that is not known
    printed: bool = False


def failing_lines(run: CellRun) -> list[str]:
    """The source lines that a traceback points at, from the test inwards."""
    errors = [output for output in run.outputs if output.get("ename") == run.raised]
    lines = without_terminal_codes("\n".join(errors[-1]["traceback"] if errors else [])).split("\n")
    # A real kernel shows lines of context too, and marks the failing one with an arrow.
    arrowed = [_ARROW.sub("", line) for line in lines if _ARROW.match(line)]
    return [line.strip() for line in arrowed or lines if line.strip()]


def failed_call(session: Session, blueprint: Blueprint, name: str, run: CellRun) -> FailedCall | None:
    """Call it just after the classic test `name` has failed. None if anything hidden could be involved."""
    test = blueprint.named[name]
    statement = _failing_statement(test, run)
    if statement is None or _follows_a_secret(blueprint, test, statement):
        return None
    subject = _subject(statement, blueprint)
    if subject is None or _has_own_variables(statement):
        return None
    found = FailedCall(ast.unparse(subject), isinstance(subject, ast.Call))
    if run.raised != "AssertionError" or run.stopped or not session.copies_are_cheap:
        return found

    arguments = (
        [*subject.args, *(each.value for each in subject.keywords)] if isinstance(subject, ast.Call) else []
    )
    names = [each.id for each in arguments if isinstance(each, ast.Name)]
    source = _AGAIN.format(
        names=", ".join(f"{name!r}: repr({name})[:1000]" for name in names),
        subject=found.subject,
        statement=ast.unparse(_replaced(statement, {ast.dump(subject): "_gave"})),
    )
    with session.copy(_SECONDS) as throwaway:  # so that a second call can change no mark
        outputs = throwaway.run(source, secret=True).outputs
    printed = "".join(output.get("text", "") for output in outputs if output.get("name") == "stdout")
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        values, gave, did_print = json.loads(printed.rstrip().rpartition("\n")[2])
        found.gave, found.printed = shorten(" ".join(gave.split("\n"))), bool(did_print)
        typed = {ast.dump(ast.Name(n, ast.Load())): values[n] for n in names if _is_literal(values.get(n))}
        found.subject = ast.unparse(_replaced(subject, typed))
    return found


def _failing_statement(test: InstructorCell, run: CellRun) -> ast.stmt | None:
    lines = [line.strip() for line in test.source.split("\n")]
    text = next((line for line in failing_lines(run) if line in lines), None)
    # A line that stands twice could be either, and may mean something else each time.
    if text is None or lines.count(text) > 1 or not (tree := code_text.parse(test.source)):
        return None
    number = lines.index(text) + 1
    simple = (node for node in ast.walk(tree) if isinstance(node, ast.Assert | ast.Expr))
    return next((node for node in simple if node.lineno <= number <= (node.end_lineno or 0)), None)


def _follows_a_secret(blueprint: Blueprint, test: InstructorCell, statement: ast.stmt) -> bool:
    """Whether hidden lines lead up to the statement, or could have set a variable that it uses."""
    tree = code_text.parse(test.source) or ast.Module([], [])
    end = next(node.end_lineno for node in tree.body if (node.end_lineno or 0) >= statement.lineno)
    opening = test.source.split("\n")[:end]
    if not set(test.secret_lines).isdisjoint(line.strip() for line in opening):
        return True
    variables = {
        node.id
        for top in tree.body
        for node in ast.walk(top)
        if isinstance(node, ast.Name) and node.lineno <= len(opening)
    } - code_text.names_bound("\n".join(opening))
    above = blueprint.cells[: blueprint.cells.index(test)]
    changing = (line for cell in above for line in cell.secret_lines if not line.startswith(("assert", "#")))
    answers = {name for cell in blueprint.cells for name in cell.function_names}
    return any((variables - answers) & code_text.words(line) for line in changing)


def _subject(statement: ast.stmt, blueprint: Blueprint) -> ast.expr | None:
    """The outermost use of a name that a stub sets, or else of one that no cell of the instructor's does."""
    uses = [node for node in ast.walk(statement) if isinstance(node, ast.expr) and _name_in(node)]
    answers = {name for cell in blueprint.cells for name in cell.answer_names}
    given = {name for cell in blueprint.cells for name in code_text.names_bound(cell.source)}
    others = (
        node
        for node in uses
        if (name := _name_in(node)) not in given and not hasattr(builtins, name) and "assert" not in name
    )
    return next((node for node in uses if _name_in(node) in answers), None) or next(others, None)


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


def _replaced(tree: ast.AST, texts: dict[str, str]) -> ast.AST:
    """`texts` holds the new text for each expression, by its dump."""

    class Replacing(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            text = texts.get(ast.dump(node))
            return self.generic_visit(node) if text is None else ast.Name(text)

    return Replacing().visit(copy.deepcopy(tree))
