"""Slips in a value: a wrong constant or literal, or the wrong thing returned, assigned or indexed by."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from fairmark.explain.edits.precedence import ATOM, SIGN, SUM
from fairmark.explain.edits.scope import Scope
from fairmark.explain.program import Edit

_LARGEST_EDITED_NUMBER = 1e15


class PlainResult(NamedTuple):
    text: str
    binds: int
    cost: float


def plain_results(scope: Scope) -> Iterator[PlainResult]:
    """The simple things that a function might return."""
    for name in scope.variables:
        yield PlainResult(name, ATOM, 1.5)
    for name in scope.sized:
        yield PlainResult(f"len({name})", ATOM, 1.5)
    for text in ("0", "[]", "False", "True", "None", "()", "1", "-1", "''"):
        yield PlainResult(text, ATOM, 1.4)
    for name in scope.unsized:
        yield PlainResult(f"{name} + 1", SUM, 2.2)


def value_edits(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Constant):
        yield from _other_constants(scope, node)
    elif isinstance(node, ast.List | ast.Tuple):
        yield from _other_sequences(scope, node)
    elif isinstance(node, ast.Dict) and not node.keys:
        yield scope.replace(node, "[]", "`{}` for `[]`", 1.6)
        yield scope.replace(node, "set()", "`{}` for `set()`", 1.6)
    yield from _usual_values(scope, node)


def _other_constants(scope: Scope, node: ast.Constant) -> Iterator[Edit]:
    old, value = scope.text(node), node.value
    if isinstance(value, bool):
        yield scope.replace(node, str(not value), f"`{old}` for `{not value}`", 1.2)
    elif isinstance(value, int | float) and abs(value) < _LARGEST_EDITED_NUMBER:
        others = dict.fromkeys((value - 1, value + 1, 0, 1, -1, 2))
        for rank, new in enumerate(others):
            yield scope.replace(node, repr(new), f"`{old}` for `{new}`", 1.4 + rank / 4, SIGN)


def _other_sequences(scope: Scope, node: ast.List | ast.Tuple) -> Iterator[Edit]:
    items = [scope.text(item) for item in node.elts]
    listed = ", ".join(items)
    if isinstance(node, ast.Tuple):
        yield scope.replace(node, f"[{listed}]", "a tuple for a list", 1.4)
    else:
        as_tuple = f"({listed},)" if len(items) == 1 else f"({listed})"
        yield scope.replace(node, as_tuple, "a list for a tuple", 1.6)
    if len(items) == 2:
        swapped = f"{items[1]}, {items[0]}"
        if isinstance(node, ast.List):
            swapped = f"[{swapped}]"
        elif scope.text(node).startswith("("):
            swapped = f"({swapped})"
        yield scope.replace(node, swapped, "two items the wrong way round", 2)


def _usual_values(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    """What commonly stands in such a place: after `return`, after `=`, or as an index."""
    parent = scope.parent(node)
    if isinstance(parent, ast.Return):
        for result in plain_results(scope):
            yield scope.replace(node, result.text, "a wrong value returned", result.cost + 0.5, result.binds)
    elif isinstance(parent, ast.Assign) and scope.is_function:
        lengths = [f"len({name})" for name in scope.sized[:2]]
        for text in ("[]", "0", "()", "1", *lengths):
            yield scope.replace(node, text, "a wrong starting value", 2.4)
    elif scope.role(node) == "index" and isinstance(node, ast.Constant | ast.Name):
        indices = scope.variables if isinstance(node, ast.Constant) else ["0", "-1"]
        for text in indices:
            yield scope.replace(node, text, "a wrong index", 2.6)
