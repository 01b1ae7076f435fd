"""Finding the code of a judged cell that a failure is about, and quoting it in full or in outline."""

from __future__ import annotations

import ast
import re
from functools import lru_cache

from ..source import flow
from ..values.show import shorten
from .rewrite import is_comparison

_LONGEST_QUOTE = 160
_MOST_SET_UP = 3  # statements
_SIMPLE_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.Assert)


@lru_cache(maxsize=256)
def _nodes(source: str) -> list[ast.AST]:
    return flow.nodes(flow.statements(source))


def _is_around(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or 0)


def _statements_around(source: str, line: int) -> list[ast.stmt]:
    """From the outermost to the innermost."""
    statements = (node for node in _nodes(source) if isinstance(node, ast.stmt))
    return [statement for statement in statements if _is_around(statement, line)]


def code_at(source: str, line: int) -> ast.AST | None:
    """The innermost statement at a line. Of one with a body, only the part that is on its first line."""
    around = _statements_around(source, line)
    if not around:
        return None
    node = around[-1]
    if isinstance(node, ast.With):  # as in `with pytest.raises(...)`, which is about its body
        return ast.With(node.items, node.body[:1], lineno=node.lineno)
    return getattr(node, "test", None) or getattr(node, "iter", None) or getattr(node, "value", None) or node


def assert_at(source: str, line: int) -> ast.Assert | None:
    for node in _statements_around(source, line):
        if isinstance(node, ast.Assert):
            return node
    return None


def exception_due(source: str, line: int) -> list[str]:
    """The classes named by a `pytest.raises` or an `assert_raises` around a line."""
    for node in _statements_around(source, line):
        if isinstance(node, ast.With):
            call = node.items[0].context_expr
        elif isinstance(node, ast.Expr):
            call = node.value
        else:
            continue
        if isinstance(call, ast.Call) and call.args and "raises" in ast.unparse(call.func).lower():
            classes = getattr(call.args[0], "elts", [call.args[0]])  # a tuple of them, or one
            return [_chain(cls) for cls in classes]
    return []


def last_use_above(source: str, line: int, students: list[str]) -> ast.stmt | None:
    """The nearest simple statement above a line that has an `outline`."""
    uses = []
    for node in _nodes(source):
        if isinstance(node, _SIMPLE_STATEMENTS) and node.lineno < line and outline(node, students):
            uses.append(node)
    return max(uses, key=lambda node: node.lineno, default=None)


def setting_up(source: str, line: int, node: ast.AST) -> list[ast.AST]:
    """The few plain statements above a line that make or use the test's own names in `node`, in order."""
    above = [each for each in flow.statements(source) if each.node.lineno < line and not each.is_code]
    own = flow.bound_by(above)
    wanted = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} & own
    lines: list[ast.AST] = []
    for statement in reversed(above):
        if isinstance(statement.node, ast.Assert) or not wanted & (statement.binds | statement.reads):
            continue
        if not isinstance(statement.node, ast.Assign | ast.Expr) or len(lines) == _MOST_SET_UP:
            return []
        value = statement.node.value
        lines.insert(0, value.args[0] if is_comparison(value) else statement.node)  # type: ignore[attr-defined]
        wanted = (wanted - statement.binds) | (statement.reads & own)
    return lines


def attributes(source: str) -> set[str]:
    return {node.attr for node in _nodes(source) if isinstance(node, ast.Attribute)}


def as_written(node: ast.AST | None) -> str:
    """On one line, and fit to go between backticks."""
    if node is None:
        return "this cell"
    one_line = " ".join(ast.unparse(node).split())
    return shorten(one_line.replace("`", "'"), _LONGEST_QUOTE)


def outline(node: ast.AST | None, students: list[str]) -> str:
    """What a piece of code tries, without its data: `top_k(…)`, of `len(top_k([5, 1], 2)) == 2`."""
    if node is None:
        return ""
    for part in ast.walk(node):
        if not isinstance(part, ast.expr):
            continue
        if flow.first_name(part) in students:
            return _chain(part)
        if isinstance(part, ast.Call) and flow.root_name(part.func) in ("printed", "plotted") and part.args:
            target = part.args[0]
            if isinstance(target, ast.Constant):  # an answer cell's grade id
                return str(target.value)
            return _chain(target) or _chain(part.func)
    return ""


def member_used(node: ast.AST | None, variables: list[str]) -> str:
    """Such as `rack.park(…)`, where the test has made `rack` from the answer."""
    code = outline(node, variables)
    return code if re.match(r"\w+[.(]", code) else ""


def _chain(node: ast.AST) -> str:
    """`a.b(…)[…]`, of `a.b(1)[2]`."""
    if isinstance(node, ast.Call):
        if node.args or node.keywords:
            return f"{_chain(node.func)}(…)"
        return f"{_chain(node.func)}()"
    if isinstance(node, ast.Attribute):
        return f"{_chain(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return f"{_chain(node.value)}[…]"
    return flow.first_name(node)
