"""An expression with a part too many or too few: a term, a sign, a call, an index or brackets."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from fairmark.explain.edits.operators import compared_texts, comparison_sign
from fairmark.explain.edits.precedence import ATOM, COMPARISON, NOT, SIGN, SUM, binding
from fairmark.explain.edits.scope import Scope
from fairmark.explain.program import Edit

OFF_BY_ONE = "a number that is off by one"
_INVERTED = "a condition the wrong way round"
_EMPTY_VALUES = ("[]", "()", "''", '""', "None", "False")

# By role: what may be missing around an expression, and the cost of adding it.
_COLLECTING = [("list({})", 2), ("tuple({})", 2.5), ("sorted({})", 3), ("{}[::-1]", 2.5)]
_MISSING: dict[str, list[tuple[str, float]]] = {
    "range of a loop": [
        ("range({})", 1),
        ("range(len({}))", 1.5),
        ("enumerate({})", 2),
        ("{}[:]", 1.5),
        ("{}[::-1]", 2.5),
        ("{}[1:]", 2.5),
        ("{}[:-1]", 2.5),
        ("{}.items()", 3),
    ],
    "result": [*_COLLECTING, ("len({})", 3), ("[{}]", 3), ("{}[0]", 3), ("{}.T", 3), ("abs({})", 3)],
    "value": [*_COLLECTING, ("[{}]", 1.5), ("({},)", 2), ("len({})", 3), ("{}[0]", 3), ("{}.T", 3)],
    "term": [("[{}]", 1.5), ("({},)", 2), ("list({})", 3), ("len({})", 3), ("{}.T", 3), ("str({})", 3.5)],
    "argument": [("len({})", 2), ("[{}]", 3), ("{}[0]", 3.5), ("{}[1]", 3.5), ("{}.T", 3.5)],
    "compared value": [("len({})", 2.5), ("list({})", 2.5), ("{}[0]", 2.5), ("{}[1]", 2.5), ("abs({})", 3.5)],
    "object": [("list({})", 3.5)],
    "index": [("len({})", 3)],
}
# By role: the cost of adding or subtracting 1.
_COUNTED = {"index": 1.5, "result": 1.5, "argument": 2, "compared value": 2.5, "value": 2.5}


def shortening_edits(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    def keeping_one_of(parts: Sequence[ast.expr], label: str, cost: float = 2.0) -> Iterator[Edit]:
        for part in parts:
            if not isinstance(part, ast.Slice | ast.Starred):
                yield scope.replace(node, scope.text(part), label, cost, binding(part))

    if isinstance(node, ast.BinOp):
        if getattr(node.right, "value", None) == 1 and binding(node) == SUM:
            yield from keeping_one_of([node.left], OFF_BY_ONE, 1.2)
        yield from keeping_one_of([node.left, node.right], "a term too many")
    elif isinstance(node, ast.BoolOp):
        yield from keeping_one_of(node.values, "a condition too many")
    elif isinstance(node, ast.UnaryOp):
        label = _INVERTED if isinstance(node.op, ast.Not) else "a wrong sign"
        yield from keeping_one_of([node.operand], label, 1.4)
    elif isinstance(node, ast.Call):
        yield from keeping_one_of(subjects_of(node), "a call too many")
    elif isinstance(node, ast.Subscript):
        yield from keeping_one_of([node.value, node.slice], "an index or slice too many")
    elif isinstance(node, ast.Attribute) and scope.role(node) != "function":
        yield from keeping_one_of([node.value], f"a `.{node.attr}` too many")
    elif isinstance(node, ast.List | ast.Tuple) and len(node.elts) == 1:
        yield from keeping_one_of(node.elts, "brackets too many", 1.6)
    elif isinstance(node, ast.Compare):
        yield from _shorter_comparisons(scope, node)


def subjects_of(call: ast.Call) -> list[ast.expr]:
    """What a call works on: its first argument, and the object if it calls a method."""
    subjects = call.args[:1]
    if isinstance(call.func, ast.Attribute):
        subjects.append(call.func.value)
    return subjects


def _shorter_comparisons(scope: Scope, node: ast.Compare) -> Iterator[Edit]:
    if len(node.ops) > 1:
        operands = compared_texts(scope, node)
        for position, op in enumerate(node.ops):
            text = f"{operands[position]} {comparison_sign(op)} {operands[position + 1]}"
            yield scope.replace(node, text, "a comparison too many", 1.8, COMPARISON)
    elif scope.text(node.comparators[0]) in _EMPTY_VALUES:
        text = scope.text(node.left, NOT)
        if isinstance(node.ops[0], ast.Eq | ast.Is):
            text = f"not {text}"
        yield scope.replace(node, text, "a test for emptiness that misses some empty values", 1.3, NOT)


def lengthening_edits(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    role = scope.role(node)
    if role == "condition":
        yield scope.replace(node, f"not {scope.text(node, NOT)}", _INVERTED, 2, NOT)
    if isinstance(node, ast.Constant | ast.Compare | ast.BoolOp | ast.Slice | ast.Lambda | ast.Dict):
        return
    is_collection = scope.text(node) in scope.sized or isinstance(node, ast.List | ast.Tuple | ast.ListComp)
    if not is_collection:
        yield from _missing_arithmetic(scope, node, role)
    if role in ("result", "range of a loop"):
        yield from _missing_slices(scope, node)
    yield from _missing_wrappers(scope, node, role)
    if isinstance(node, ast.Name) and node.id in scope.variables and role not in ("function", "index"):
        yield from _missing_indices(scope, node, is_collection)


def _missing_arithmetic(scope: Scope, node: ast.expr, role: str) -> Iterator[Edit]:
    if role in _COUNTED:
        for sign in "+-":
            yield scope.replace(node, f"{scope.text(node, SUM)} {sign} 1", OFF_BY_ONE, _COUNTED[role], SUM)
    if role in ("result", "value", "argument", "term"):
        yield scope.replace(node, f"-{scope.text(node, SIGN)}", "a wrong sign", 2.8, SIGN)


def _missing_slices(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    for name in scope.parameters:
        if name not in scope.sized:
            yield scope.replace(node, f"{scope.text(node, ATOM)}[:{name}]", "a missing slice", 2.6)


def _missing_wrappers(scope: Scope, node: ast.expr, role: str) -> Iterator[Edit]:
    for form, cost in _MISSING.get(role, ()):
        is_suffix = form.startswith("{}")
        inner = scope.text(node, ATOM) if is_suffix else scope.text(node)
        shown = form.format("…").removeprefix("…")
        yield scope.replace(node, form.format(inner), f"a missing `{shown}`", cost)


def _missing_indices(scope: Scope, node: ast.Name, is_collection: bool) -> Iterator[Edit]:
    if is_collection:  # a whole collection in place of one item
        items = [f"{node.id}[{index}]" for index in scope.locals if index not in scope.sized]
    else:  # an index in place of the item at that index
        items = [f"{collection}[{node.id}]" for collection in scope.sized]
    for item in items:
        yield scope.replace(node, item, "a missing index", 2.6)
