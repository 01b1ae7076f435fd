"""What the checks in a test look at, followed back through the test's own variables."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.cells.rewrite import is_comparison

# For each name that the test sets, the names from outside that its value may depend on.
Sources = dict[str, set[str]]


def is_assertion(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(node, ast.Assert) or (
        isinstance(call, ast.Call) and (is_comparison(call) or "assert" in ast.unparse(call.func).lower())
    )


def looked_at(sequence: Sequence[Statement], start: int) -> Iterator[tuple[ast.AST, set[str]]]:
    """Each check from the statement `start` on, by its statement, with the outside names behind it."""
    sources: Sources = {}
    for count, statement in enumerate(sequence):
        _follow(statement, sources)
        for node in ast.walk(statement.node) if count >= start else ():
            yield from ((node, _behind(part, sources)) for part in conditions(node))


def conditions(node: ast.AST) -> list[ast.expr]:
    """What a node checks, if anything. `assert a and b` is two checks."""
    if not (isinstance(node, ast.Assert | ast.Expr) and is_assertion(node)):
        return []
    test = node.test if isinstance(node, ast.Assert) else node.value
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def calls_in(sequence: Sequence[Statement]) -> Iterator[tuple[ast.Call, set[str], set[str]]]:
    """Each call, with the outside names behind its function and those behind its arguments."""
    sources: Sources = {}
    for statement in sequence:
        before = dict(sources)
        _follow(statement, sources)
        known = before if isinstance(statement.node, ast.Assign) else sources
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Call):
                arguments = ast.Tuple([*node.args, *(keyword.value for keyword in node.keywords)], ast.Load())
                yield node, _behind(node.func, known), _behind(arguments, known)


def passed_on(sequence: Sequence[Statement], students: set[str]) -> set[str]:
    """The outside names that are among the arguments of a call to the student's code."""
    receivers = {"isinstance", "issubclass", "printed", "plotted", *students}
    return {
        name for _, function, arguments in calls_in(sequence) if function & receivers for name in arguments
    }


def named_in_text(statements: Sequence[Statement]) -> set[str]:
    """The names in a test such as `assert "total" in globals()`."""
    if not {"globals", "locals", "vars", "dir", "eval"} & {n for each in statements for n in each.reads}:
        return set()
    constants = [node for node in flow.nodes(statements) if isinstance(node, ast.Constant)]
    texts = [node.value for node in constants if isinstance(node.value, str)]
    return {name for text in texts for each in flow.statements(text) for name in each.reads}


def _follow(statement: Statement, sources: Sources) -> None:
    if is_assertion(statement.node):
        return
    behind = {source for name in statement.reads for source in sources.get(name, {name})}
    for name in statement.binds | (statement.writes & sources.keys()):
        replaced = name in statement.binds and isinstance(statement.node, ast.Assign)
        sources[name] = behind | (set() if replaced else sources.get(name, set()))


def _behind(node: ast.expr, sources: Sources) -> set[str]:
    return {source for name in flow.analyse(ast.Expr(node)).reads for source in sources.get(name, {name})}
