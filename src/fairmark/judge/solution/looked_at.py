"""What the checks in a test look at, followed back through the test's own variables."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence

from fairmark.checks.cells.rewrite import is_comparison
from fairmark.checks.remote.handles import VERDICTS
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.graders import PACKAGES

# For each name that the test sets, the names from outside that its value may depend on.
Sources = dict[str, set[str]]

_SHOWING = ("printed", "plotted")
_DECIDING = (ast.Compare, ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.AugAssign)


def is_assertion(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call):
        return is_comparison(call) or "assert" in ast.unparse(call.func).lower()
    return isinstance(node, ast.Assert)


def conditions(node: ast.AST) -> list[ast.expr]:
    """What a node checks, if anything. `assert a and b` is two checks."""
    if not (isinstance(node, ast.Assert | ast.Expr) and is_assertion(node)):
        return []
    test = node.test if isinstance(node, ast.Assert) else node.value
    return test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]


def looked_at(sequence: Sequence[Statement]) -> Iterator[set[str]]:
    """For each check, the outside names behind it."""
    sources: Sources = {}
    for statement in sequence:
        _follow(statement, sources)
        for node in ast.walk(statement.node):
            yield from (_behind(part, sources) for part in conditions(node))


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


def passed_on(sequence: Sequence[Statement], students: Collection[str]) -> set[str]:
    """The outside names that are among the arguments of a call to the student's code."""
    receivers = {"isinstance", "issubclass", *_SHOWING, *students}
    calls = calls_in(sequence)
    return {name for _, function, arguments in calls if function & receivers for name in arguments}


def named_in_text(statements: Sequence[Statement]) -> set[str]:
    """The names in a test such as `assert "total" in globals()`, or in the line of a magic."""
    looking_up = {"globals", "locals", "vars", "dir", "eval", "exec", flow.SHELL}
    if not any(each.reads & looking_up for each in statements):
        return set()
    constants = [node for node in flow.nodes(statements) if isinstance(node, ast.Constant)]
    texts = [node.value for node in constants if isinstance(node.value, str)]
    return {name for text in texts for each in flow.statements(text) for name in each.reads}


def spelt_out(statements: Sequence[Statement]) -> set[str]:
    """The names that a test also has as text, as in `df.query("a > @n")`, and as a class has its own."""
    nodes = flow.nodes(statements)
    texts = " ".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    return {node.name for node in nodes if isinstance(node, ast.ClassDef)}.union(re.findall(r"\w+", texts))


def imports_secrets(statement: Statement) -> bool:
    return any(module.split(".")[0] in PACKAGES for module in _imported(statement.node))


def _imported(statement: ast.AST) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def only_reads(statement: Statement) -> bool:
    """Whether it compares a variable or a cell's output, and so has no input to keep secret."""
    call = statement.node.value if isinstance(statement.node, ast.Expr) else None
    if not (isinstance(call, ast.Call) and is_comparison(call)):
        return False
    value, others = call.args[0], [keyword.value for keyword in call.keywords]
    if isinstance(value, ast.Call) and getattr(value.func, "id", "") in _SHOWING and not value.keywords:
        others += value.args
    elif not isinstance(value, ast.Name):
        return False
    return all(isinstance(each, ast.Constant) for each in others)


def checks_by_itself(sequence: Sequence[Statement], students: Collection[str]) -> bool:
    """Whether a test does more than hand the answer's results to `same_as_solution`.

    If it does, an answer could sway it, as by an object that claims to equal anything.
    """
    nodes = flow.nodes(sequence)
    if any(isinstance(node, ast.Assert | ast.Raise | ast.With | ast.Try) for node in nodes):
        return True
    if any(
        is_assertion(node) and not is_comparison(node.value) for node in nodes if isinstance(node, ast.Expr)
    ):
        return True
    theirs = flow.made_from(sequence, {*students, *_SHOWING, flow.SHELL})
    return any(_works_on(statement.node, theirs) for statement in sequence)


def _works_on(node: ast.AST, theirs: set[str]) -> bool:
    mentioned = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
    if not mentioned & theirs:
        return False
    if isinstance(node, _DECIDING):
        return True
    if isinstance(node, ast.Call) and not is_comparison(node):
        root = flow.first_name(node.func)
        if root in theirs:  # its arguments are only inputs
            is_verdict = getattr(node.func, "attr", "") in VERDICTS or root == flow.SHELL
            return is_verdict or _works_on(node.func, theirs)
        is_simple = hasattr(builtins, root) and len(node.args) == 1  # as `len` is
        if not is_simple:
            return True
    return any(_works_on(child, theirs) for child in ast.iter_child_nodes(node))


def _follow(statement: Statement, sources: Sources) -> None:
    if is_assertion(statement.node):
        return
    behind = {source for name in statement.reads for source in sources.get(name, {name})}
    for name in statement.binds | (statement.writes & sources.keys()):
        replaced = name in statement.binds and isinstance(statement.node, ast.Assign)
        sources[name] = behind | (set() if replaced else sources.get(name, set()))


def _behind(node: ast.expr, sources: Sources) -> set[str]:
    return {source for name in flow.analyse(ast.Expr(node)).reads for source in sources.get(name, {name})}
