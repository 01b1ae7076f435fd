"""How tightly an expression binds, which says where it needs brackets."""

from __future__ import annotations

import ast
from typing import NamedTuple

LOOSEST, OR, AND, NOT, COMPARISON, BITS, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)


class Operator(NamedTuple):
    sign: str
    binds: int


OPERATORS: dict[type, Operator] = {
    ast.Or: Operator("or", OR),
    ast.And: Operator("and", AND),
    ast.BitOr: Operator("|", BITS),
    ast.BitXor: Operator("^", BITS),
    ast.BitAnd: Operator("&", BITS),
    ast.LShift: Operator("<<", BITS),
    ast.RShift: Operator(">>", BITS),
    ast.Add: Operator("+", SUM),
    ast.Sub: Operator("-", SUM),
    ast.Mult: Operator("*", PRODUCT),
    ast.MatMult: Operator("@", PRODUCT),
    ast.Div: Operator("/", PRODUCT),
    ast.FloorDiv: Operator("//", PRODUCT),
    ast.Mod: Operator("%", PRODUCT),
    ast.Pow: Operator("**", POWER),
}


def binding(node: ast.AST) -> int:
    if isinstance(node, ast.BinOp | ast.BoolOp):
        return OPERATORS[type(node.op)].binds
    if isinstance(node, ast.UnaryOp):
        return NOT if isinstance(node.op, ast.Not) else SIGN
    if isinstance(node, ast.Compare):
        return COMPARISON
    if isinstance(node, ast.IfExp | ast.Lambda | ast.NamedExpr | ast.Yield):
        return LOOSEST
    return ATOM


def binding_needed(node: ast.AST, parent: ast.AST) -> int:
    """How tightly an expression must bind to stand in the node's place without brackets."""
    if isinstance(parent, ast.BinOp):
        # `a - b - c` groups to the left, and `a ** b ** c` to the right.
        grouped_side = parent.right if isinstance(parent.op, ast.Pow) else parent.left
        return binding(parent) if node is grouped_side else binding(parent) + 1
    if isinstance(parent, ast.BoolOp):
        return binding(parent)
    if isinstance(parent, ast.Compare | ast.UnaryOp | ast.IfExp):
        return binding(parent) + 1
    if isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node:
        return ATOM
    if isinstance(parent, ast.Call) and parent.func is node:
        return ATOM
    return LOOSEST
