"""Slips inside one expression: an operator, a name, a constant, a call too many or too few."""

from __future__ import annotations

import ast
import builtins
import difflib
from collections.abc import Iterator

from fairmark.explain.edits.operators import operator_edits
from fairmark.explain.edits.precedence import ATOM
from fairmark.explain.edits.scope import Scope, is_read
from fairmark.explain.edits.terms import OFF_BY_ONE, lengthening_edits, shortening_edits
from fairmark.explain.edits.values import value_edits
from fairmark.explain.program import Edit

# Functions and methods that are taken for one another.
_ALIKE = [
    group.split()
    for group in (
        "min max",
        "minimum maximum",
        "max maximum",
        "min minimum",
        "argmin argmax",
        "sum mean",
        "sum len",
        "mean median",
        "std var",
        "any all",
        "zeros ones",
        "log log2 log10",
        "floor ceil round",
        "int float round",
        "list tuple set",
        "sorted reversed",
        "sort reverse",
        "append extend add",
        "remove pop",
        "index count",
        "range enumerate",
        "keys values items",
        "lower upper",
        "loc iloc",
    )
]


def _public_names(*owners: object) -> list[str]:
    names: set[str] = set()
    for owner in owners:
        names.update(name for name in dir(owner) if not name.startswith("_"))
    return sorted(names)


_BUILTINS = [name for name in _public_names(builtins) if name.islower()]
_METHODS = _public_names(list, dict, set, str)


def expression_edits(scope: Scope, other_names: list[str]) -> Iterator[Edit]:
    """`other_names` are the notebook's, which the answer may have been meant to use."""
    for node in scope.expressions:
        if isinstance(node, ast.Name):
            yield from _names(scope, node, other_names)
        if not is_read(node) or isinstance(node, ast.Starred):
            continue
        yield from operator_edits(scope, node)
        yield from value_edits(scope, node)
        yield from _functions(scope, node)
        yield from _calls(scope, node)
        yield from shortening_edits(scope, node)
        yield from lengthening_edits(scope, node)


def _names(scope: Scope, node: ast.Name, other_names: list[str]) -> Iterator[Edit]:
    is_global = node.id in other_names
    is_unknown = not is_global and node.id not in scope.variables
    if scope.role(node) == "function":
        if is_global or not hasattr(builtins, node.id):
            for name in other_names:
                yield scope.replace(node, name, "a call of the wrong function", 1 if is_unknown else 2.5)
        return
    if is_global and isinstance(scope.parent(node), ast.Attribute):  # such as the `np` of `np.sum`
        return

    is_stored = isinstance(node.ctx, ast.Store)
    if is_unknown:
        cost = 0.8
    elif is_stored:
        cost = 2.2
    else:
        cost = 1.8
    for name in scope.variables:
        yield scope.replace(node, name, "a wrong name", cost)
    if not is_stored:
        for name in other_names:
            yield scope.replace(node, name, "a wrong name", 1.5 if is_unknown else 3.5)


def _functions(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Attribute):
        if scope.role(node) not in ("function", "object"):
            yield scope.replace(node, f"{scope.text(node)}()", "a method that is never called", 1.2)
        owner = scope.text(node.value, ATOM)
        yield from _similar_functions(scope, node, node.attr, _METHODS, prefix=f"{owner}.")
    elif isinstance(node, ast.Name) and scope.role(node) == "function":
        yield from _similar_functions(scope, node, node.id, _BUILTINS)


def _similar_functions(
    scope: Scope, node: ast.expr, old: str, usual: list[str], prefix: str = ""
) -> Iterator[Edit]:
    """Those of the `usual` names that are spelt much as `old` is, and those that it is taken for."""
    if old not in usual:
        for new in difflib.get_close_matches(old, usual, n=2, cutoff=0.75):
            yield scope.replace(node, prefix + new, "a misspelt name", 0.9)
    for group in _ALIKE:
        if old in group:
            for new in group:
                yield scope.replace(node, prefix + new, f"`{old}` for `{new}`", 1.4)


def _calls(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        text = f"{scope.text(node.value, ATOM)}({scope.text(node.slice)})"
        yield scope.replace(node, text, "`[]` for `()`", 1.6)
    if not isinstance(node, ast.Call):
        return
    function = scope.text(node.func, ATOM)
    arguments = scope.arguments(node)

    def called(changed: list[str], label: str, cost: float) -> Edit:
        return scope.replace(node, f"{function}({', '.join(changed)})", label, cost)

    if len(arguments) == 1 and function in scope.variables:
        yield scope.replace(node, f"{function}[{arguments[0]}]", "`()` for `[]`", 1)
    for position in range(len(arguments)):
        yield called(arguments[:position] + arguments[position + 1 :], "an argument too many", 2.2)
    for position in range(len(node.args) - 1):
        swapped = list(arguments)
        swapped[position], swapped[position + 1] = swapped[position + 1], swapped[position]
        yield called(swapped, "two arguments the wrong way round", 1.8)
    if len(arguments) < 3 and not node.keywords:
        for name in scope.variables:
            yield called([*arguments, name], "a missing argument", 3.6 if arguments else 2.4)
    if function == "range" and len(arguments) == 1:
        yield called(["1", *arguments], OFF_BY_ONE, 2)
        yield called([f"{arguments[0]} - 1", "-1", "-1"], "a loop that runs the wrong way", 3)
    if function.endswith((".sort", "sorted")):
        yield called([*arguments, "reverse=True"], "a missing `reverse=True`", 1.6)
