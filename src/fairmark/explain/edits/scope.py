"""One function of a cell, or the cell's top level, with the means of writing edits to it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from fairmark.explain.program import SCOPES, Edit, Function, Program, is_docstring, last_line, tokens

# How tightly an expression binds, which says where it needs brackets.
LOOSEST, OR, AND, NOT, COMPARISON, BITS, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)
OPERATORS: dict[type, tuple[str, int]] = {
    ast.Or: ("or", OR),
    ast.And: ("and", AND),
    ast.BitOr: ("|", BITS),
    ast.BitXor: ("^", BITS),
    ast.BitAnd: ("&", BITS),
    ast.LShift: ("<<", BITS),
    ast.RShift: (">>", BITS),
    ast.Add: ("+", SUM),
    ast.Sub: ("-", SUM),
    ast.Mult: ("*", PRODUCT),
    ast.MatMult: ("@", PRODUCT),
    ast.Div: ("/", PRODUCT),
    ast.FloorDiv: ("//", PRODUCT),
    ast.Mod: ("%", PRODUCT),
    ast.Pow: ("**", POWER),
}


def binding(node: ast.AST) -> int:
    if isinstance(node, ast.BinOp | ast.BoolOp):
        return OPERATORS[type(node.op)][1]
    if isinstance(node, ast.UnaryOp):
        return NOT if isinstance(node.op, ast.Not) else SIGN
    if isinstance(node, ast.Compare):
        return COMPARISON
    return LOOSEST if isinstance(node, ast.IfExp | ast.Lambda | ast.NamedExpr | ast.Yield) else ATOM


def scopes(program: Program) -> list[Scope]:
    if program.tree is None:
        return []
    functions = [node for node in ast.walk(program.tree) if isinstance(node, Function)]
    return [Scope(program, node) for node in (*functions, program.tree)]


class Scope:
    def __init__(self, program: Program, node: Function | ast.Module) -> None:
        self.program, self.node = program, node
        self.name = "" if isinstance(node, ast.Module) else node.name
        self.nodes = [inner for statement in node.body for inner in _own_nodes(statement)]
        self.statements = [each for each in self.nodes if isinstance(each, ast.stmt)]
        self.expressions = [each for each in self.nodes if isinstance(each, ast.expr)]

    @cached_property
    def values(self) -> list[ast.expr]:
        """The expressions that another could stand in for."""
        read = (node for node in self.expressions if isinstance(getattr(node, "ctx", ast.Load()), ast.Load))
        return [node for node in read if not isinstance(node, ast.Slice | ast.Starred)]

    @cached_property
    def parameters(self) -> list[str]:
        if isinstance(self.node, ast.Module):
            return []
        arguments = self.node.args
        return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]

    @cached_property
    def locals(self) -> dict[str, ast.Name]:
        """Each variable, other than the parameters, with the place where it is first set."""
        found: dict[str, ast.Name] = {}
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found.setdefault(node.id, node)
        return {name: node for name, node in found.items() if name not in self.parameters}

    @cached_property
    def variables(self) -> list[str]:
        return [*self.parameters, *self.locals]

    @cached_property
    def sized(self) -> list[str]:
        """The variables that are used as collections are. Failing any, all the parameters."""
        used = [
            name
            for name in self.variables
            if any(_used_as_collection(node, self.parent(node)) for node in self.uses(name))
        ]
        return used if set(used) & set(self.parameters) else [*self.parameters, *used]

    @cached_property
    def blocks(self) -> list[tuple[ast.AST, list[ast.stmt]]]:
        """Each run of statements that stand on lines of their own, with what holds it."""
        holders = [
            self.node,
            *(each for each in self.nodes if isinstance(each, ast.stmt | ast.ExceptHandler)),
        ]
        found = [(each, getattr(each, part, [])) for each in holders for part in ("body", "orelse")]
        return [(holder, block) for holder, block in found if block and all(map(self._starts_line, block))]

    @cached_property
    def _only_readers(self) -> dict[ast.AST, list[str]]:
        """For each expression that holds the only use of an assigned variable, those variables."""
        found: dict[ast.AST, list[str]] = {}
        for name, first in self.locals.items() if self.name else ():
            if isinstance(self.parent(first), ast.Assign) and len(uses := self.uses(name)) == 2:
                for node in (uses[1], *self.around(uses[1])):
                    if isinstance(node, ast.expr):
                        found.setdefault(node, []).append(name)
        return found

    def uses(self, name: str) -> list[ast.Name]:
        return [node for node in self.expressions if isinstance(node, ast.Name) and node.id == name]

    def parent(self, node: ast.AST) -> ast.AST:
        return self.program.parents[node]

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What holds the node, from the nearest outwards."""
        while (node := self.parent(node)) is not self.node:
            yield node

    def role(self, node: ast.expr) -> str:
        """What an expression is for. A fragment of the solution is tried where it has the same role."""
        parent = self.parent(node)
        if getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ()):
            return "condition"
        if isinstance(parent, ast.BoolOp):
            return "condition"
        if getattr(parent, "iter", None) is node:
            return "range of a loop"
        if isinstance(parent, ast.Call):
            return "function" if parent.func is node else "argument"
        if isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node:
            return "index"
        return _ROLES.get(type(parent), "value")

    def text(self, node: ast.expr, at_least: int = LOOSEST) -> str:
        text = self.program.source(node)
        bare_tuple = isinstance(node, ast.Tuple) and not text.startswith("(")
        return f"({text})" if binding(node) < at_least or bare_tuple else text

    def replace(
        self, node: ast.expr | ast.stmt, new: str, label: str, cost: float, binds: int = ATOM
    ) -> Edit:
        """`binds` says how tightly the new text binds."""
        new = f"({new})" if binds < self._needed(node) else new
        start, end = self.program.span(node)
        # If the change leaves a variable unused, the fault is more likely where that is set.
        cost += any(name not in tokens(new) for name in self._only_readers.get(node, ()))
        return Edit(start, end, new, node.lineno, label, cost, only_if_run=self.lines_of(node))

    def lines_of(self, node: ast.AST) -> range:
        """The lines of the statement that holds the node, without any block under it."""
        while not isinstance(node, ast.stmt):
            node = self.parent(node)
        body = getattr(node, "body", None)
        return range(node.lineno, max(body[0].lineno, node.lineno + 1) if body else last_line(node) + 1)

    def insert(self, place: str, beside: ast.stmt, new: str, label: str, cost: float) -> Edit:
        """New lines before or after a statement, at its own depth."""
        program = self.program
        lines = "\n".join(program.indent(beside.lineno) + line for line in new.split("\n"))
        if place == "before":
            at = program.start_of_line(beside.lineno)
            return Edit(at, at, f"{lines}\n", beside.lineno, label, cost, place, self.lines_of(beside))
        at = program.end_of_line(last_line(beside))
        return Edit(at, at, f"\n{lines}", last_line(beside), label, cost, place, self.lines_of(beside))

    def rewrite(self, first: int, last: int, lines: list[str], line: int, label: str, cost: float) -> Edit:
        """Replace whole lines, and point at `line`."""
        start, end = self.program.start_of_line(first), self.program.end_of_line(last)
        return Edit(start, end, "\n".join(lines), line, label, cost)

    def moved(self, first: int, last: int, depth_of: int) -> list[str]:
        """These lines, indented so that the first is as deep as the line `depth_of`."""
        old, new = self.program.indent(first), self.program.indent(depth_of)
        return [new + line.removeprefix(old) for line in self.program.lines[first - 1 : last]]

    def arguments(self, call: ast.Call) -> list[str]:
        return [*map(self.program.source, call.args), *map(self.program.source, call.keywords)]

    def _starts_line(self, node: ast.stmt) -> bool:
        text = self.program.lines[node.lineno - 1]
        return len(self.program.indent(node.lineno)) == node.col_offset and not text.lstrip().startswith(
            "elif"
        )

    def _needed(self, node: ast.AST) -> int:
        parent = self.parent(node)
        if isinstance(parent, ast.BinOp):
            return binding(parent) + ((parent.right is node) != isinstance(parent.op, ast.Pow))
        if isinstance(parent, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.IfExp):
            return binding(parent) + (not isinstance(parent, ast.BoolOp))
        if isinstance(parent, ast.Attribute | ast.Subscript):
            return ATOM if parent.value is node else LOOSEST
        return ATOM if getattr(parent, "func", None) is node else LOOSEST


_ROLES = {
    ast.Return: "result",
    ast.Compare: "compared value",
    ast.BinOp: "term",
    ast.UnaryOp: "term",
    ast.Attribute: "object",
    ast.Subscript: "object",
    ast.Expr: "statement",
    ast.keyword: "argument",
}


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the text. A student's own `assert` is left alone, and so are imports."""
    if isinstance(node, (*SCOPES, ast.Assert, ast.Import, ast.ImportFrom)) or is_docstring(node):
        return
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            if child is not getattr(node, "annotation", None):
                yield from _own_nodes(child)


def _used_as_collection(node: ast.Name, parent: ast.AST) -> bool:
    if isinstance(parent, ast.Assign):
        return isinstance(parent.value, ast.List | ast.Tuple | ast.Dict | ast.ListComp)
    if isinstance(parent, ast.Compare):
        return isinstance(parent.ops[0], ast.In | ast.NotIn) and parent.left is not node
    if isinstance(parent, ast.Call):
        return isinstance(parent.func, ast.Name) and parent.func.id in _OF_COLLECTIONS
    return isinstance(parent, ast.Subscript | ast.Attribute | ast.For | ast.comprehension) and node in (
        getattr(parent, "value", None),
        getattr(parent, "iter", None),
    )


_OF_COLLECTIONS = {"len", "enumerate", "list", "tuple", "set", "sorted", "reversed", "zip", "sum"}
