"""Slips in a class: `self` left out, and a method under the wrong name."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Collection, Iterator

from fairmark.explain.edits.scope import Scope
from fairmark.explain.program import Edit, Function


def method_edits(scope: Scope, solution_functions: Collection[str]) -> Iterator[Edit]:
    method, program = scope.node, scope.program
    cls = program.parents.get(method)
    if not (isinstance(method, Function) and isinstance(cls, ast.ClassDef)):
        return
    methods = {node.name for node in cls.body if isinstance(node, Function)}
    start = program.text.find(method.name, program.span(method)[0] + len("def"))
    if method.name not in solution_functions:
        for name in difflib.get_close_matches(method.name, sorted(set(solution_functions) - methods), 1):
            yield Edit(start, start + len(method.name), name, method.lineno, "a misnamed method", 0.5)
    if "self" not in scope.parameters and not method.decorator_list:
        at, new = program.text.find("(", start) + 1, "self, " if scope.parameters else "self"
        yield Edit(at, at, new, method.lineno, "a method without `self`", 0.5)

    attributes = (node for node in ast.walk(cls) if isinstance(node, ast.Attribute))
    members = methods | {node.attr for node in attributes if getattr(node.value, "id", "") == "self"}
    for node in scope.expressions:
        if isinstance(node, ast.Name) and node.id in members:
            cost = 2.0 if node.id in scope.parameters and isinstance(node.ctx, ast.Load) else 0.7
            yield scope.replace(node, f"self.{node.id}", "a missing `self.`", cost)
