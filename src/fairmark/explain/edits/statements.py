"""Slips in one statement: it is of the wrong kind, or it is an `if` with the wrong branches."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from fairmark.explain.edits.operators import MISTAKEN_OPERATORS
from fairmark.explain.edits.precedence import OPERATORS
from fairmark.explain.edits.scope import Scope, nearest_loop
from fairmark.explain.edits.values import plain_results
from fairmark.explain.program import Edit, last_line

# Methods that change a list and return None, with an expression for the changed list.
_IN_PLACE = {
    "sort": "sorted({items}{further_arguments})",
    "reverse": "{items}[::-1]",
    "append": "{items} + [{arguments}]",
    "extend": "{items} + {arguments}",
}


def statement_edits(scope: Scope) -> Iterator[Edit]:
    for node in scope.statements:
        if isinstance(node, ast.Expr):
            yield from _unused_value(scope, node)
        elif isinstance(node, ast.Assign):
            yield from _assignment(scope, node)
        elif isinstance(node, ast.AugAssign):
            yield from _augmented_assignment(scope, node)
        elif isinstance(node, ast.Return) and not node.value:
            for result in plain_results(scope):
                yield scope.replace(node, f"return {result.text}", "a `return` with no value", result.cost)

        value = getattr(node, "value", None)
        if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
            yield from _method_call(scope, node, value, value.func)

        if isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Pass):
            yield from _other_jumps(scope, node)
        elif isinstance(node, ast.While) and not node.orelse:
            yield from _keyword(scope, node, "while", "if", 2.4)
        elif isinstance(node, ast.If):
            yield from _branches(scope, node)
            yield from _branch_after_the_loop(scope, node)


def _unused_value(scope: Scope, node: ast.Expr) -> Iterator[Edit]:
    value = node.value
    if isinstance(value, ast.Call) and scope.text(value.func) == "print":
        if scope.is_function and value.args:
            printed = ", ".join(map(scope.text, value.args))
            yield scope.replace(node, f"return {printed}", "`print` for `return`", 1)
        return
    text = scope.text(value)
    if scope.is_function:
        yield scope.replace(node, f"return {text}", "a missing `return`", 1.2)
    if isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
        yield scope.replace(node, text.replace("==", "=", 1), "`==` for `=`", 1)
    for name in scope.variables:
        if name in text:
            yield scope.replace(node, f"{name} = {text}", "a result that is not kept", 1.6)


def _assignment(scope: Scope, node: ast.Assign) -> Iterator[Edit]:
    target = scope.program.source(node.targets[0])
    value = scope.text(node.value)
    yield scope.replace(node, f"{target} += {value}", "`=` for `+=`", 1.8)
    if isinstance(node.value, ast.UnaryOp) and value[0] in "+-":
        sign, operand = value[0], value[1:]
        yield scope.replace(node, f"{target} {sign}= {operand}", f"`={sign}` for `{sign}=`", 1)
    if scope.is_function:
        yield scope.replace(node, f"return {value}", "an assignment for a `return`", 2.4)


def _augmented_assignment(scope: Scope, node: ast.AugAssign) -> Iterator[Edit]:
    target = scope.text(node.target)
    value = scope.text(node.value)
    sign, binds = OPERATORS[type(node.op)]
    yield scope.replace(node, f"{target} = {value}", f"`{sign}=` for `=`", 1.5)
    for kind in MISTAKEN_OPERATORS.get(type(node.op), ()):
        new = OPERATORS[kind].sign
        yield scope.replace(node, f"{target} {new}= {value}", f"`{sign}=` for `{new}=`", 1.5)
    copied = f"{target} = {target} {sign} {scope.text(node.value, binds + 1)}"
    yield scope.replace(node, copied, f"`{sign}=`, which changes a value in place", 1.5)
    if sign == "+":
        yield scope.replace(node, f"{target}.append({value})", "`+=` for `append`", 1.7)


def _method_call(scope: Scope, node: ast.stmt, call: ast.Call, method: ast.Attribute) -> Iterator[Edit]:
    """For a statement whose whole value is this call."""
    items = scope.text(method.value)
    label = f"a use of what `{method.attr}` returns"
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield scope.replace(node, scope.text(call), label, 1.3)
    if method.attr in _IN_PLACE and not isinstance(node, ast.Expr):
        arguments = ", ".join(scope.arguments(call))
        further = f", {arguments}" if arguments else ""
        new = _IN_PLACE[method.attr].format(items=items, arguments=arguments, further_arguments=further)
        yield scope.replace(call, new, label, 1.4)
    if method.attr == "append" and isinstance(node, ast.Expr) and len(call.args) == 1:
        new = f"{items}.insert(0, {scope.text(call.args[0])})"
        yield scope.replace(call, new, "an item added at the wrong end", 2.6)
    if method.attr == "insert" and len(call.args) == 2:
        new = f"{items}.append({scope.text(call.args[1])})"
        yield scope.replace(call, new, "`insert` for `append`", 1.6)


def _other_jumps(scope: Scope, node: ast.Return | ast.Break | ast.Continue | ast.Pass) -> Iterator[Edit]:
    old = type(node).__name__.lower()
    if nearest_loop(scope.around(node)):
        returns_value = isinstance(node, ast.Return) and node.value is not None
        for new in ("break", "continue"):
            yield scope.replace(node, new, f"`{old}` for `{new}`", 2.2 if returns_value else 1.5)
    if scope.is_function and old != "return":
        for result in plain_results(scope):
            yield scope.replace(node, f"return {result.text}", f"`{old}` for `return`", result.cost + 1.2)


def _keyword(scope: Scope, node: ast.stmt, old: str, new: str, cost: float) -> Iterator[Edit]:
    """Another first word, if the statement begins with `old`."""
    start, _ = scope.program.span(node)
    if scope.program.text.startswith(old, start):
        yield Edit(start, start + len(old), new, node.lineno, f"`{old}` for `{new}`", cost)


def _branches(scope: Scope, node: ast.If) -> Iterator[Edit]:
    if not node.orelse:
        yield from _keyword(scope, node, "if", "while", 2.4)
    yield from _keyword(scope, node, "elif", "if", 2)
    yield from _keyword(scope, node, "if", "elif", 2.2)
    is_elif = _is_elif(scope, node)
    start_of_body = node.body[0].lineno
    if is_elif and not node.orelse and start_of_body > last_line(node.test):
        lines = [f"{scope.program.indent(node.lineno)}else:"]
        yield scope.rewrite(node.lineno, last_line(node.test), lines, node.lineno, "`elif` for `else`", 1.8)
    if node.orelse or is_elif:
        yield scope.replace(node.test, "False", "a branch too many", 2.8)
    elif start_of_body > node.lineno:
        lines = scope.moved(start_of_body, last_line(node), node.lineno)
        yield scope.rewrite(node.lineno, last_line(node), lines, node.lineno, "a condition too many", 2.8)


def _branch_after_the_loop(scope: Scope, node: ast.If) -> Iterator[Edit]:
    """The last branch gives up at the first turn of a loop, and belongs after the loop."""
    loop = nearest_loop(scope.around(node))
    end = last_line(node)
    if loop is None or last_line(loop) != end:
        return
    if node.orelse and not _is_elif(scope, node.orelse[0]):
        header = last_line(node.body[-1]) + 1  # the line of `else:`
        start = node.orelse[0].lineno
    elif not node.orelse and _is_elif(scope, node):
        header = node.lineno
        start = node.body[0].lineno
    else:
        return
    if start > header:
        lines = scope.moved(start, end, loop.lineno)
        yield scope.rewrite(header, end, lines, start, "a branch inside a loop that belongs after it", 1.4)


def _is_elif(scope: Scope, node: ast.stmt) -> bool:
    return scope.program.source(node).startswith("elif")
