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
    *(
        "dropna",
        "fillna",
        "drop",
        "drop_duplicates",
        "sort_values",
        "sort_index",
        "rename",
        "assign",
        "query",
    ),
    *("head", "tail", "round", "clip", "abs", "lower", "upper", "title", "strip", "replace"),
}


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
        changes = [*_replacements(node), *_omissions(node)] if getattr(node, "lineno", 0) in lines else []
        for replacement in changes:
            changed = copy.deepcopy(tree)
            _Replace(_nodes(changed)[position], replacement).visit(changed)
            context = f"line {getattr(node, 'lineno', 0)}: {_statement_of(tree, node)}"
            yield (
                f"{ast.unparse(node)} -> {ast.unparse(replacement)} in {context}",
                ast.fix_missing_locations(changed),
            )


def _nodes(definition: ast.FunctionDef | ast.Module) -> list[ast.AST]:
    defaults = definition.args.defaults if isinstance(definition, ast.FunctionDef) else []
    parts: list[ast.AST] = [*defaults, *definition.body]
    notes = [n.annotation for n in ast.walk(definition) if isinstance(n, ast.AnnAssign)]
    skipped = {id(inner) for note in notes for inner in ast.walk(note)}
    return [node for part in parts for node in ast.walk(part) if id(node) not in skipped]


def _statement_of(definition: ast.AST, node: ast.AST) -> str:
    holders = [s for s in ast.walk(definition) if isinstance(s, ast.stmt) and node in ast.walk(s)]
    return ast.unparse(holders[-1]).splitlines()[0]


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    def changed(**fields: Any) -> ast.AST:
        twin = copy.copy(node)
        vars(twin).update(fields)
        return twin

    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (changed(op=other()) for other in _OPERATORS.get(type(node.op), ()))
    elif isinstance(node, ast.Compare):
        yield from (changed(ops=[other(), *node.ops[1:]]) for other in _OPERATORS.get(type(node.ops[0]), ()))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.Not):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield node.value
    elif isinstance(node, ast.Attribute) and node.attr in _NAMES:
        yield changed(attr=_NAMES[node.attr])


def _omissions(node: ast.AST) -> Iterator[ast.AST]:
    """A step left out, which is the usual mistake where code is a chain of library calls."""
    if isinstance(node, ast.AugAssign | ast.Raise) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ):
        yield ast.Pass()
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in _STEPS:
            owner = node.func.value
            yield owner.value if isinstance(owner, ast.Attribute) and owner.attr == "str" else owner
    elif (
        isinstance(node, ast.Call)
        and getattr(node.func, "id", "") in ("abs", "sorted", "round")
        and node.args
    ):
        yield node.args[0]


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self._old, self._new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return copy.deepcopy(self._new) if node is self._old else self.generic_visit(node)
