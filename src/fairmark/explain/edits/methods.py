"""Slips in a class: `self` left out, and a method under the wrong name."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Collection, Iterator

from fairmark.explain.edits.scope import Scope, start_of_name
from fairmark.explain.program import Edit, Function


def method_edits(scope: Scope, solution_functions: Collection[str]) -> Iterator[Edit]:
    method = scope.node
    cls = scope.program.parents.get(method)
    if not (isinstance(method, Function) and isinstance(cls, ast.ClassDef)):
        return
    methods = {node.name for node in cls.body if isinstance(node, Function)}
    start = start_of_name(scope.program, method)
    if method.name not in solution_functions:
        missing = sorted(set(solution_functions) - methods)
        for name in difflib.get_close_matches(method.name, missing, n=1):
            yield Edit(start, start + len(method.name), name, method.lineno, "a misnamed method", 0.5)
    if "self" not in scope.parameters and not method.decorator_list:
        after_bracket = scope.program.text.find("(", start) + 1
        new = "self, " if scope.parameters else "self"
        yield Edit(after_bracket, after_bracket, new, method.lineno, "a method without `self`", 0.5)
    yield from _members_without_self(scope, methods | _attributes_of_self(cls))


def _attributes_of_self(cls: ast.ClassDef) -> set[str]:
    attributes = (node for node in ast.walk(cls) if isinstance(node, ast.Attribute))
    return {node.attr for node in attributes if getattr(node.value, "id", "") == "self"}


def _members_without_self(scope: Scope, members: set[str]) -> Iterator[Edit]:
    for node in scope.expressions:
        if isinstance(node, ast.Name) and node.id in members:
            reads_parameter = node.id in scope.parameters and isinstance(node.ctx, ast.Load)
            cost = 2.0 if reads_parameter else 0.7
            yield scope.replace(node, f"self.{node.id}", "a missing `self.`", cost)
