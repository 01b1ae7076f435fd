"""A student who reads the given file again, and gets the given value, is handed the other value too."""

from __future__ import annotations

import ast
import copy
from pathlib import PurePath
from typing import Any

from ..source import flow
from ..source.flow import Statement
from .lines import files_in

LOAD = "__load_{}"  # a function that gives a copy of the other value for a name
IF_GIVEN = "__if_given_{}"  # one that gives that in place of the given value, and lets any other through


class Rereading(ast.NodeTransformer):
    """`giving` has the statements that gave each replaced name its value."""

    def __init__(self, giving: dict[str, list[Statement]], names: dict[str, Any]) -> None:
        self._names = names
        self.calls = {name: call for name, found in giving.items() if (call := self._loading_call(found))}
        self._functions = set(map(_last_name, self.calls.values()))
        self._has_swapped = False

    def _loading_call(self, giving: list[Statement]) -> ast.Call | None:
        """The call that reads it from a file, if the value is just what that gives."""
        first, *preparing = giving
        node = first.node
        if preparing or not isinstance(node, ast.Assign) or not isinstance(node.targets[0], ast.Name):
            return None
        return node.value if isinstance(node.value, ast.Call) and self._files_of(node.value) else None

    def _files_of(self, call: ast.Call) -> set[str]:
        """Named in it, or by a variable in it."""
        nodes = list(ast.walk(call))
        values = (self._names.get(node.id) for node in nodes if isinstance(node, ast.Name))
        paths = [ast.Constant(str(value)) for value in values if isinstance(value, str | PurePath)]
        return files_in([*nodes, *paths])

    def swapped(self, statement: Statement) -> Statement:
        """The statement itself, if it reads nothing again."""
        calls = (node for node in ast.walk(statement.node) if isinstance(node, ast.Call))
        if self._functions.isdisjoint(map(_last_name, calls)):
            return statement
        self._has_swapped = False
        node = ast.fix_missing_locations(self.visit(copy.deepcopy(statement.node)))
        return flow.analyse(node, statement.source) if self._has_swapped else statement

    def visit_Call(self, node: ast.Call) -> ast.AST:
        for name, call in self.calls.items():
            if ast.dump(node) == ast.dump(call):
                return self._calling(LOAD.format(name), [], node)
        self.generic_visit(node)
        result = node
        for name, call in self.calls.items():
            # Spelt in another way, it may be the same file. Only its result can tell.
            if ast.dump(node.func) == ast.dump(call.func) and self._files_of(node) <= self._files_of(call):
                result = self._calling(IF_GIVEN.format(name), [result], node)
        return result

    def _calling(self, function: str, arguments: list[ast.expr], in_place_of: ast.Call) -> ast.Call:
        self._has_swapped = True
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), arguments, []), in_place_of)


def _last_name(call: ast.Call) -> str:
    """`read_csv`, of `pd.read_csv(...)`."""
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")
