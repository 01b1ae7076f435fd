"""Slips in an operator: the wrong one, its operands swapped, or its brackets misplaced."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from fairmark.explain.edits.precedence import COMPARISON, OPERATORS, SIGN
from fairmark.explain.edits.scope import Scope
from fairmark.explain.program import Edit

# Each comparison's own sign, and then those that may have been meant, the likeliest first.
_COMPARISONS = {
    ast.Lt: ("<", "<=", ">", ">=", "==", "!="),
    ast.LtE: ("<=", "<", ">=", ">", "=="),
    ast.Gt: (">", ">=", "<", "<=", "==", "!="),
    ast.GtE: (">=", ">", "<=", "<", "=="),
    ast.Eq: ("==", "!=", "<=", ">=", "<", ">", "in"),
    ast.NotEq: ("!=", "==", "<", ">", "not in"),
    ast.In: ("in", "not in", "=="),
    ast.NotIn: ("not in", "in", "!="),
    ast.Is: ("is", "==", "is not"),
    ast.IsNot: ("is not", "!=", "is"),
}
MISTAKEN_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.Add, ast.Pow, ast.MatMult),
    ast.MatMult: (ast.Mult,),
    ast.Div: (ast.FloorDiv, ast.Mult, ast.Mod),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv, ast.Div),
    ast.Pow: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr, ast.And),
    ast.BitOr: (ast.BitAnd, ast.Or),
    ast.And: (ast.Or, ast.BitAnd),
    ast.Or: (ast.And, ast.BitOr),
}
_SWAPPED = "two operands the wrong way round"


def operator_edits(scope: Scope, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Compare):
        yield from _other_comparisons(scope, node)
    elif isinstance(node, ast.BinOp):
        yield from _other_operators(scope, node, [node.left, node.right])
        yield from _regrouped(scope, node)
    elif isinstance(node, ast.BoolOp):
        yield from _other_operators(scope, node, node.values)
        yield from _compared_once(scope, node)


def comparison_sign(op: ast.cmpop) -> str:
    return _COMPARISONS[type(op)][0]


def compared_texts(scope: Scope, node: ast.Compare) -> list[str]:
    return [scope.text(operand, COMPARISON + 1) for operand in (node.left, *node.comparators)]


def _other_comparisons(scope: Scope, node: ast.Compare) -> Iterator[Edit]:
    operands = compared_texts(scope, node)
    signs = [comparison_sign(op) for op in node.ops]
    for position, op in enumerate(node.ops):
        old, *others = _COMPARISONS[type(op)]
        for rank, new in enumerate(others):
            text = _chained(operands, [*signs[:position], new, *signs[position + 1 :]])
            yield scope.replace(node, text, f"`{old}` for `{new}`", 1 + rank / 5, COMPARISON)
    if signs in (["in"], ["not in"]):
        yield scope.replace(node, _chained(operands[::-1], signs), _SWAPPED, 2, COMPARISON)


def _chained(operands: list[str], signs: list[str]) -> str:
    text = operands[0]
    for sign, operand in zip(signs, operands[1:], strict=True):
        text += f" {sign} {operand}"
    return text


def _other_operators(scope: Scope, node: ast.BinOp | ast.BoolOp, operands: list[ast.expr]) -> Iterator[Edit]:
    old = OPERATORS[type(node.op)]
    first, *rest = operands
    for rank, kind in enumerate(MISTAKEN_OPERATORS.get(type(node.op), ())):
        new = OPERATORS[kind]
        later = [scope.text(operand, new.binds + 1) for operand in rest]
        text = f" {new.sign} ".join([scope.text(first, new.binds), *later])
        yield scope.replace(node, text, f"`{old.sign}` for `{new.sign}`", 1.2 + rank / 3, new.binds)
    text = f" {old.sign} ".join(scope.text(operand, old.binds + 1) for operand in reversed(operands))
    yield scope.replace(node, text, _SWAPPED, 2, old.binds)


def _compared_once(scope: Scope, node: ast.BoolOp) -> Iterator[Edit]:
    """`c == "a" or "e"`, for `c == "a" or c == "e"`."""
    first, *rest = node.values
    if not isinstance(first, ast.Compare):
        return
    if not all(isinstance(value, ast.Constant | ast.Name) for value in rest):
        return
    opening = f"{scope.text(first.left, COMPARISON + 1)} {comparison_sign(first.ops[0])}"
    comparisons = [f"{opening} {scope.text(value)}" for value in rest]
    word, binds = OPERATORS[type(node.op)]
    text = f" {word} ".join([scope.text(first), *comparisons])
    yield scope.replace(node, text, f"`{word}` between values, not between comparisons", 1, binds)


def _regrouped(scope: Scope, node: ast.BinOp) -> Iterator[Edit]:
    """`a + b / c` for `(a + b) / c`, and the like."""
    label = "brackets missing or misplaced"
    sign = OPERATORS[type(node.op)].sign
    left, right = node.left, node.right
    if isinstance(left, ast.BinOp):
        inner = OPERATORS[type(left.op)]
        a, b, c = (scope.text(operand, SIGN) for operand in (left.left, left.right, right))
        yield scope.replace(node, f"{a} {inner.sign} ({b} {sign} {c})", label, 2, inner.binds)
    if isinstance(right, ast.BinOp):
        inner = OPERATORS[type(right.op)]
        a, b, c = (scope.text(operand, SIGN) for operand in (left, right.left, right.right))
        yield scope.replace(node, f"({a} {sign} {b}) {inner.sign} {c}", label, 2, inner.binds)
