"""What the checks in a test look at, followed back through the test's own variables.

The statements are read in order, while `Sources` keeps, for each name that the test has set, the names from
outside the test that went into it. An expression is then described by the outside names behind it.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from fairmark.checks.cells.rewrite import is_comparison
from fairmark.checks.remote.handles import VERDICTS
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.graders import PACKAGES

# For each name that the test sets, the names from outside that its value may depend on.
Sources = dict[str, set[str]]

_SHOWING = ("printed", "plotted")
_DECIDING = (ast.Compare, ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.AugAssign)
_LOOKING_UP = {"globals", "locals", "vars", "dir", "eval", "exec", flow.SHELL}


class Call(NamedTuple):
    node: ast.Call
    function: set[str]  # the outside names behind what is called
    arguments: set[str]  # and those behind its arguments


def is_assertion(node: ast.AST) -> bool:
    if call := _bare_call(node):
        return is_comparison(call) or "assert" in ast.unparse(call.func).lower()
    return isinstance(node, ast.Assert)


def _bare_call(node: ast.AST) -> ast.Call | None:
    """The call, if the node is a statement of nothing else."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return node.value
    return None


def conditions(node: ast.AST) -> list[ast.expr]:
    """What a node checks, if anything. `assert a and b` is two checks."""
    if isinstance(node, ast.Assert):
        if isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And):
            return node.test.values
        return [node.test]
    if isinstance(node, ast.Expr) and is_assertion(node):
        return [node.value]
    return []


def looked_at(sequence: Sequence[Statement]) -> Iterator[set[str]]:
    """For each check, the outside names behind it."""
    sources: Sources = {}
    for statement in sequence:
        _follow(statement, sources)
        for node in ast.walk(statement.node):
            yield from (_behind(part, sources) for part in conditions(node))


def calls_in(sequence: Sequence[Statement]) -> Iterator[Call]:
    sources: Sources = {}
    for statement in sequence:
        before = dict(sources)
        _follow(statement, sources)
        known = before if isinstance(statement.node, ast.Assign) else sources
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Call):
                arguments = ast.Tuple([*node.args, *(keyword.value for keyword in node.keywords)], ast.Load())
                yield Call(node, _behind(node.func, known), _behind(arguments, known))


def passed_on(sequence: Sequence[Statement], students: Collection[str]) -> set[str]:
    """The outside names that are among the arguments of a call to the student's code."""
    receivers = {"isinstance", "issubclass", *_SHOWING, *students}
    return {name for call in calls_in(sequence) if call.function & receivers for name in call.arguments}


def names_used(statements: Sequence[Statement]) -> set[str]:
    """The outside names that the statements use, in code or as text."""
    return flow.needed(statements) | named_in_text(statements)


def named_in_text(statements: Sequence[Statement]) -> set[str]:
    """The names in a test such as `assert "total" in globals()`, or in the line of a magic."""
    if not any(statement.reads & _LOOKING_UP for statement in statements):
        return set()
    names = set()
    for node in flow.nodes(statements):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            for statement in flow.statements(node.value):
                names |= statement.reads
    return names


def spelt_out(statements: Sequence[Statement]) -> set[str]:
    """The names that a test also has as text, as in `df.query("a > @n")`, and as a class has its own."""
    names = set()
    for node in flow.nodes(statements):
        if isinstance(node, ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Constant):
            names.update(re.findall(r"\w+", str(node.value)))
    return names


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
    call = _bare_call(statement.node)
    if call is None or not is_comparison(call):
        return False
    value = call.args[0]
    arguments = [keyword.value for keyword in call.keywords]
    if isinstance(value, ast.Call) and getattr(value.func, "id", "") in _SHOWING and not value.keywords:
        arguments += value.args
    elif not isinstance(value, ast.Name):
        return False
    return all(isinstance(argument, ast.Constant) for argument in arguments)


def checks_by_itself(sequence: Sequence[Statement], students: Collection[str]) -> bool:
    """Whether a test does more than hand the answer's results to `same_as_solution`.

    If it does, an answer could sway it, as by an object that claims to equal anything.
    """
    for node in flow.nodes(sequence):
        if isinstance(node, ast.Assert | ast.Raise | ast.With | ast.Try):
            return True
        if isinstance(node, ast.Expr) and is_assertion(node) and not is_comparison(node.value):
            return True
    theirs = flow.made_from(sequence, {*students, *_SHOWING, flow.SHELL})
    return any(_works_on(statement.node, theirs) for statement in sequence)


def _works_on(node: ast.AST, theirs: set[str]) -> bool:
    """Whether the test itself computes with something that came from the answer."""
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
    """Bring `sources` up to date with one more statement."""
    if is_assertion(statement.node):
        return
    behind = _sources_of(statement.reads, sources)
    for name in statement.binds | (statement.writes & sources.keys()):
        is_replaced = name in statement.binds and isinstance(statement.node, ast.Assign)
        kept = set() if is_replaced else sources.get(name, set())
        sources[name] = behind | kept


def _behind(node: ast.expr, sources: Sources) -> set[str]:
    return _sources_of(flow.analyse(ast.Expr(node)).reads, sources)


def _sources_of(names: set[str], sources: Sources) -> set[str]:
    """A name that the test has not set is its own source."""
    return {source for name in names for source in sources.get(name, {name})}
