"""Small changes to a reference function or a solution's cell, each of which the checks should notice."""

from __future__ import annotations

import ast
import copy
import inspect
import textwrap
from collections.abc import Callable, Collection, Iterator
from typing import Any

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div,),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}
_NAMES = {"sum": "mean", "mean": "sum", "max": "min", "min": "max", "zeros": "ones", "log": "log2"}
# Methods that give the same kind of thing as they are called on.
_STEPS = {
    "dropna",
    "fillna",
    "drop",
    "drop_duplicates",
    "sort_values",
    "sort_index",
    "rename",
    "assign",
    "query",
    "head",
    "tail",
    "round",
    "clip",
    "abs",
    "lower",
    "upper",
    "title",
    "strip",
    "replace",
}
# Functions that give the same kind of thing as their first argument.
_STEP_FUNCTIONS = ("abs", "sorted", "round")


def mutants(function: Callable[..., Any]) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Each mutant with its description, `before -> after`. None if the function has no source of its own."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):
        return
    definition = tree.body[0]
    if not isinstance(definition, ast.FunctionDef):
        return
    scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    for position, node in enumerate(_nodes(definition)):
        for replacement in _replacements(node):
            changed = copy.deepcopy(definition)
            _Replace(_nodes(changed)[position], replacement).visit(changed)
            module = ast.fix_missing_locations(ast.Module([changed], []))
            names = dict(scope)
            exec(compile(module, "<mutant>", "exec"), names)
            context = _statement_of(definition, node)
            yield f"{ast.unparse(node)} -> {ast.unparse(replacement)} in: {context}", names[definition.name]


def mutated_cells(source: str, lines: Collection[int]) -> Iterator[tuple[str, ast.Module]]:
    """The same for a notebook's cell, on these lines of it. None if the cell is not plain Python."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return
    for position, node in enumerate(_nodes(tree)):
        line = getattr(node, "lineno", 0)
        if line not in lines:
            continue
        for replacement in [*_replacements(node), *_omissions(node)]:
            changed = copy.deepcopy(tree)
            _Replace(_nodes(changed)[position], replacement).visit(changed)
            context = f"line {line}: {_statement_of(tree, node)}"
            description = f"{ast.unparse(node)} -> {ast.unparse(replacement)} in {context}"
            yield description, ast.fix_missing_locations(changed)


def _nodes(definition: ast.FunctionDef | ast.Module) -> list[ast.AST]:
    """Those that may be changed, which annotations may not. A copy has its own in the same order."""
    parts: list[ast.AST] = list(definition.body)
    if isinstance(definition, ast.FunctionDef):
        parts = [*definition.args.defaults, *parts]
    in_annotations: set[ast.AST] = set()
    for node in ast.walk(definition):
        if isinstance(node, ast.AnnAssign):
            in_annotations.update(ast.walk(node.annotation))
    return [node for part in parts for node in ast.walk(part) if node not in in_annotations]


def _statement_of(definition: ast.AST, node: ast.AST) -> str:
    """The first line of the innermost statement that holds the node."""
    statements = [part for part in ast.walk(definition) if isinstance(part, ast.stmt)]
    holders = [statement for statement in statements if node in ast.walk(statement)]
    return ast.unparse(holders[-1]).splitlines()[0]


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    def changed(**fields: Any) -> ast.AST:
        twin = copy.copy(node)
        vars(twin).update(fields)
        return twin

    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        for other in _OPERATORS.get(type(node.op), ()):
            yield changed(op=other())
    elif isinstance(node, ast.Compare):
        for other in _OPERATORS.get(type(node.ops[0]), ()):
            yield changed(ops=[other(), *node.ops[1:]])
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.Not):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(node.value + 1)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield node.value
    elif isinstance(node, ast.Attribute) and node.attr in _NAMES:
        yield changed(attr=_NAMES[node.attr])


def _omissions(node: ast.AST) -> Iterator[ast.AST]:
    """A step left out, which is the usual mistake where code is a chain of library calls."""
    is_bare_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    if is_bare_call or isinstance(node, ast.AugAssign | ast.Raise):
        yield ast.Pass()
    if not isinstance(node, ast.Call):
        return
    if isinstance(node.func, ast.Attribute) and node.func.attr in _STEPS:
        owner = node.func.value
        if isinstance(owner, ast.Attribute) and owner.attr == "str":  # `x.str.lower()` leaves `x`
            owner = owner.value
        yield owner
    elif isinstance(node.func, ast.Name) and node.func.id in _STEP_FUNCTIONS and node.args:
        yield node.args[0]


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return copy.deepcopy(self._new) if node is self._old else self.generic_visit(node)
