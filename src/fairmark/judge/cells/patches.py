"""Where a test replaces a library's function, as in `np.sort = None`, to find out whether an answer uses it.

That changes only the judge's process, so the test would pass every answer.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ...checks import forbidden
from ...checks.cells.flow import Statement

# The first reaches the student's process. The others are replaced to keep a test quiet or quick.
_HARMLESS = ("input", "print", "show", "display", "sleep")


def patched(sequence: Sequence[Statement]) -> Iterator[tuple[str, int]]:
    """The name of each built-in, library or library function that is replaced, with its line."""
    nodes = [node for statement in sequence for node in ast.walk(statement.node)]
    saved = {id(node.value) for node in nodes if isinstance(node, ast.Assign)}
    used = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and id(node) not in saved
    }
    for node in nodes:
        for name in _replaced(node):
            name = name.removeprefix("__builtins__.").removeprefix("builtins.")
            # A name that the test goes on to use is its own variable, such as `max = None`.
            if name not in used and name.split(".")[-1] not in _HARMLESS and forbidden.is_code(name):
                yield name, getattr(node, "lineno", 0)


def _replaced(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return [ast.unparse(node)]
    if isinstance(node, ast.FunctionDef) and not node.col_offset:
        return [node.name]
    if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith(("None", "lambda")):
        return [target.id for target in node.targets if isinstance(target, ast.Name)]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("patch", "patch.object", "setattr")):
        first, *rest = [getattr(each, "value", None) for each in node.args] or [None]
        if isinstance(first, str):
            return [first]
        return [f"{ast.unparse(node.args[0])}.{rest[0]}"] if rest and isinstance(rest[0], str) else []
    return []
