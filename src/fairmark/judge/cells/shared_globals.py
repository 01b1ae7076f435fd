"""Where a test and an answer pass values through the notebook's variables, and not through arguments."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.cells.rewrite import site_of
from .looked_at import calls_in, conditions, is_assertion, looked_at
from .patches import patched_globals, patched_objects

_NOTHING = ("0", "[]", "{}", "set()")
_ONLY_SHOWN = ("title", "msg", "err_msg")  # arguments of a check that do not decide it


def rebound(own: Sequence[Statement]) -> set[str]:
    return {name for each in own if not each.is_import for name in each.binds} | patched_globals(own)


def changed_in_place(own: Sequence[Statement]) -> set[str]:
    acting = (each for each in own if not is_assertion(each.node))
    return {name for each in acting for name in each.changes | each.acts_on} | patched_objects(own)


def reset(own: Sequence[Statement]) -> set[str]:
    """The names that it sets to 0 or to something empty."""
    nodes = (node for node in flow.nodes(own) if isinstance(node, ast.Assign))
    targets = (each for node in nodes if ast.unparse(node.value) in _NOTHING for each in node.targets)
    return {target.id for target in targets if isinstance(target, ast.Name)}


def deleted(own: Sequence[Statement]) -> set[str]:
    return {
        node.id for node in flow.nodes(own) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)
    }


def used_by_test(sequence: Sequence[Statement], students: set[str]) -> set[str]:
    """The names that lead to a check or to an argument of the student's code. They may hold secrets.

    A test that sets any other name can only mean it for the answer.
    """
    parts = [part for node in flow.nodes(sequence) for check in conditions(node) for part in _deciding(check)]
    for call, function, _ in calls_in(sequence):
        parts += [*call.args, *(each.value for each in call.keywords)] if function & students else []
    used, count = _read(parts), -1
    assignments = [_assignment(node) for node in flow.nodes(sequence)]
    while count != len(used):
        count = len(used)
        used |= {name for targets, sources in assignments if targets & used for name in sources}
    return used


def guards(
    sequence: Sequence[Statement], start: int, variables: set[str], code: set[str]
) -> dict[str, list[str]]:
    """The checks that look at these variables and at no call's result, in a cell that calls `code`."""
    calls = (function | arguments for _, function, arguments in calls_in(sequence[start:]))
    if not any(names & code for names in calls):
        return {}
    checks = [(node, behind) for node, behind in looked_at(sequence, start) if isinstance(node, ast.stmt)]
    of_results = {id(node) for node, behind in checks if behind & code}
    return {
        site_of(node): names
        for node, _ in checks
        if id(node) not in of_results and (names := sorted(flow.analyse(node).reads & variables))
    }


def _deciding(check: ast.expr) -> list[ast.expr]:
    if not isinstance(check, ast.Call):
        return [check]
    return [check.func, *check.args, *(each.value for each in check.keywords if each.arg not in _ONLY_SHOWN)]


def _assignment(node: ast.AST) -> tuple[set[str], set[str]]:
    """The names that a node gives a value to, and those from which it makes that value."""
    if isinstance(node, ast.For):
        return _mentioned(node.target), _mentioned(node.iter)
    if isinstance(node, ast.withitem) and node.optional_vars:
        return _mentioned(node.optional_vars), _mentioned(node.context_expr)
    if isinstance(
        node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.FunctionDef | ast.ClassDef
    ):
        statement = flow.analyse(node)
        return set() if is_assertion(node) else statement.writes, statement.reads
    return set(), set()


def _mentioned(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _read(parts: Iterable[ast.expr]) -> set[str]:
    return {name for part in parts for name in flow.analyse(ast.Expr(part)).reads}
