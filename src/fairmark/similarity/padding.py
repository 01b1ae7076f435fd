"""Taking out of a function what can be added to it without thought, as a disguise or as a habit."""

from __future__ import annotations

import ast
from collections import Counter

_BLOCKS = ("body", "orelse", "finalbody")


def remove_padding(tree: ast.AST) -> None:
    """In place: a variable that is never read goes, and one that only the next line reads is written out."""
    for function in ast.walk(tree):
        if not isinstance(function, ast.FunctionDef):
            continue
        uses = Counter(node.id for node in ast.walk(function) if isinstance(node, ast.Name))
        for node in list(ast.walk(function)):
            for field in _BLOCKS:
                if isinstance(block := getattr(node, field, None), list):
                    setattr(node, field, _without_padding(block, uses))


def _without_padding(block: list[ast.stmt], uses: Counter[str]) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for statement in reversed(block):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if uses[name] == 1:
                    continue
                if uses[name] == 2 and kept and _write_out(name, value, kept[-1]):
                    kept[-1].lineno = statement.lineno
                    continue
        kept.append(statement)
    return kept[::-1]


def _write_out(name: str, value: ast.expr, statement: ast.stmt) -> bool:
    """Put the value where a simple statement reads the name. False if it does not."""
    if hasattr(statement, "body"):
        return False
    writer = _Writer(name, value)
    writer.visit(statement)
    return writer.has_written


class _Writer(ast.NodeTransformer):
    def __init__(self, name: str, value: ast.expr) -> None:
        self._name, self._value = name, value
        self.has_written = False

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id != self._name or not isinstance(node.ctx, ast.Load):
            return node
        self.has_written = True
        return self._value
