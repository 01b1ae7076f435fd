"""One function of a cell, or the cell's top level, with the means of writing edits to it."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from fairmark.explain.edits.precedence import ATOM, LOOSEST, binding, binding_needed
from fairmark.explain.program import LOOPS, SCOPES, Edit, Function, Program, is_docstring, last_line, tokens

# By the kind of an expression's parent.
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
_OF_COLLECTIONS = {"len", "enumerate", "list", "tuple", "set", "sorted", "reversed", "zip", "sum"}


def scopes(program: Program) -> list[Scope]:
    if program.tree is None:
        return []
    functions = [node for node in ast.walk(program.tree) if isinstance(node, Function)]
    return [Scope(program, node) for node in (*functions, program.tree)]


def start_of_name(program: Program, function: Function) -> int:
    start, _ = program.span(function)
    return program.text.find(function.name, start + len("def"))


def nearest_loop(holders: Iterable[ast.AST]) -> ast.For | ast.While | None:
    return next((holder for holder in holders if isinstance(holder, LOOPS)), None)


@dataclass
class Block:
    """A run of statements that stand on lines of their own, less its definitions and docstrings."""

    statements: list[ast.stmt]  # never empty
    holders: list[ast.AST]  # from the nearest outwards; none if it is the scope's own body

    @property
    def loop(self) -> ast.For | ast.While | None:
        return nearest_loop(self.holders)


class Scope:
    """`nodes` are those that may be edited. A function or class inside this one is not among them."""

    def __init__(self, program: Program, node: Function | ast.Module) -> None:
        self.program = program
        self.node = node
        self.is_function = not isinstance(node, ast.Module)
        self.name = "" if isinstance(node, ast.Module) else node.name
        self.nodes: list[ast.AST] = []
        for statement in node.body:
            self.nodes += _own_nodes(statement)
        self.statements = [inner for inner in self.nodes if isinstance(inner, ast.stmt)]
        self.expressions = [inner for inner in self.nodes if isinstance(inner, ast.expr)]

    @cached_property
    def values(self) -> list[ast.expr]:
        """The expressions that another could stand in for."""
        read = filter(is_read, self.expressions)
        return [node for node in read if not isinstance(node, ast.Slice | ast.Starred)]

    @cached_property
    def parameters(self) -> list[str]:
        if isinstance(self.node, ast.Module):
            return []
        arguments = self.node.args
        return [argument.arg for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]

    @cached_property
    def locals(self) -> dict[str, ast.Name]:
        """Each variable, other than the parameters, with the place where it is first set."""
        first_set: dict[str, ast.Name] = {}
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                first_set.setdefault(node.id, node)
        return {name: node for name, node in first_set.items() if name not in self.parameters}

    @cached_property
    def variables(self) -> list[str]:
        return [*self.parameters, *self.locals]

    @cached_property
    def sized(self) -> list[str]:
        """The variables that are used as collections are. If no parameter is, all the parameters too."""
        collections = [name for name in self.variables if self._is_collection(name)]
        if set(collections).isdisjoint(self.parameters):
            return [*self.parameters, *collections]
        return collections

    @cached_property
    def unsized(self) -> list[str]:
        return [name for name in self.variables if name not in self.sized]

    @cached_property
    def blocks(self) -> list[Block]:
        inner = [node for node in self.nodes if isinstance(node, ast.stmt | ast.ExceptHandler)]
        blocks = []
        for holder in (self.node, *inner):
            for part in ("body", "orelse"):
                whole = getattr(holder, part, [])
                statements = [node for node in whole if not _is_definition_or_docstring(node)]
                if statements and all(map(self._starts_line, whole)):
                    blocks.append(Block(statements, list(self.around(statements[0]))))
        return blocks

    @cached_property
    def _only_readers(self) -> dict[ast.AST, list[str]]:
        """For each expression that holds the only use of an assigned variable, those variables."""
        readers: dict[ast.AST, list[str]] = {}
        if not self.is_function:
            return readers
        for name, first in self.locals.items():
            if not isinstance(self.parent(first), ast.Assign):
                continue
            uses = self.uses(name)
            if len(uses) != 2:  # the assignment, and one more
                continue
            for node in (uses[1], *self.around(uses[1])):
                if isinstance(node, ast.expr):
                    readers.setdefault(node, []).append(name)
        return readers

    def has_statement_on(self, lines: set[int]) -> bool:
        return any(node.lineno in lines for node in self.statements)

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
        is_tested = getattr(parent, "test", None) is node or node in getattr(parent, "ifs", ())
        if is_tested or isinstance(parent, ast.BoolOp):
            return "condition"
        if getattr(parent, "iter", None) is node:
            return "range of a loop"
        if isinstance(parent, ast.Call):
            return "function" if parent.func is node else "argument"
        if isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node:
            return "index"
        return _ROLES.get(type(parent), "value")

    def text(self, node: ast.expr, at_least: int = LOOSEST) -> str:
        """Its source, in brackets if it binds less tightly than `at_least` or is a tuple without any."""
        text = self.program.source(node)
        bare_tuple = isinstance(node, ast.Tuple) and not text.startswith("(")
        if binding(node) < at_least or bare_tuple:
            return f"({text})"
        return text

    def replace(
        self, node: ast.expr | ast.stmt, new: str, label: str, cost: float, binds: int = ATOM
    ) -> Edit:
        """`binds` says how tightly the new text binds."""
        if binds < binding_needed(node, self.parent(node)):
            new = f"({new})"
        start, end = self.program.span(node)
        # If the change leaves a variable unused, the fault is more likely where that is set.
        if any(name not in tokens(new) for name in self._only_readers.get(node, ())):
            cost += 1
        return Edit(start, end, new, node.lineno, label, cost, only_if_run=self.lines_of(node))

    def lines_of(self, node: ast.AST) -> range:
        """The lines of the statement that holds the node, without any block under it."""
        while not isinstance(node, ast.stmt):
            node = self.parent(node)
        body = getattr(node, "body", None)
        if body:
            return range(node.lineno, max(body[0].lineno, node.lineno + 1))
        return range(node.lineno, last_line(node) + 1)

    def insert(self, place: str, beside: ast.stmt, new: str, label: str, cost: float) -> Edit:
        """New lines before or after a statement, at its own depth."""
        program = self.program
        lines = "\n".join(program.indent(beside.lineno) + line for line in new.split("\n"))
        if place == "before":
            line = beside.lineno
            offset = program.start_of_line(line)
            added = f"{lines}\n"
        else:
            line = last_line(beside)
            offset = program.end_of_line(line)
            added = f"\n{lines}"
        return Edit(offset, offset, added, line, label, cost, place, self.lines_of(beside))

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

    def _is_collection(self, name: str) -> bool:
        return any(_used_as_collection(node, self.parent(node)) for node in self.uses(name))

    def _starts_line(self, node: ast.stmt) -> bool:
        if self.program.lines[node.lineno - 1].lstrip().startswith("elif"):
            return False
        return len(self.program.indent(node.lineno)) == node.col_offset


def is_read(node: ast.expr) -> bool:
    """Whether it is neither assigned to nor deleted."""
    return not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _is_definition_or_docstring(node: ast.AST) -> bool:
    return isinstance(node, SCOPES) or is_docstring(node)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the text. A student's own `assert` is left alone, and so are imports."""
    if _is_definition_or_docstring(node) or isinstance(node, ast.Assert | ast.Import | ast.ImportFrom):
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
    if isinstance(parent, ast.Subscript | ast.Attribute):
        return parent.value is node
    if isinstance(parent, ast.For | ast.comprehension):
        return parent.iter is node
    return False
