"""What a test replaces while it runs, as with `mock.patch` or `np.sort = None`.

Replacing a library's function changes only the judge's process, so that test would pass every answer.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from ...checks import forbidden
from ...checks.cells import flow
from ...checks.cells.flow import Statement, root_name
from ...checks.cells.in_step import Console

_QUIETENED = ("show", "display", "sleep")  # harmless, unless the test goes on to look at their calls
_NOTEBOOK = "__main__."


def patched(sequence: Sequence[Statement]) -> Iterator[tuple[str, int]]:
    """The name of each built-in, library or library function that is replaced, with its line."""
    nodes = flow.nodes(sequence)
    saved = {id(node.value) for node in nodes if isinstance(node, ast.Assign)}
    used = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and id(node) not in saved
    }
    items = (node for node in nodes if isinstance(node, ast.withitem))
    watched = {id(item.context_expr) for item in items if getattr(item.optional_vars, "id", "") in used}
    for node in nodes:
        harmless = Console.NAMES if id(node) in watched else Console.NAMES + _QUIETENED
        for name in _replaced(node):
            name = name.removeprefix("__builtins__.").removeprefix("builtins.")
            # A name that the test goes on to use is its own variable, such as `max = None`.
            is_harmless = name in used or name.split(".")[-1] in harmless or _global_in(name)
            if not is_harmless and forbidden.is_code(name):
                yield name, getattr(node, "lineno", 0)


def patched_globals(sequence: Sequence[Statement]) -> set[str]:
    """The notebook's names in the likes of `mock.patch("__main__.roll")`."""
    return {_global_in(name) for node in flow.nodes(sequence) for name in _replaced(node)} - {""}


def patched_objects(sequence: Sequence[Statement]) -> set[str]:
    """The variables in the likes of `mock.patch.dict(stock, ...)`."""
    calls = (node for node in flow.nodes(sequence) if isinstance(node, ast.Call) and node.args)
    patching = ("patch.dict", "patch.object", "patch.multiple")
    return {root_name(call.args[0]) for call in calls if ast.unparse(call.func).endswith(patching)} - {""}


def _global_in(path: str) -> str:
    name = path.removeprefix(_NOTEBOOK)
    return name if name != path and name.isidentifier() else ""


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
