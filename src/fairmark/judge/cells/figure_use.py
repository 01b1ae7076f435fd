"""Whether a test and the answer work on one figure, which must then be in the student's process."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from .looked_at import calls_in, conditions

_FINDING = ("gca", "gcf", "get_fignums")
_MAKING = ("figure", "subplots", "subplot", "subplot_mosaic", "axes")


def needs_shared_figures(sequence: Sequence[Statement], students: set[str]) -> bool:
    """A test that only shows a plot keeps it to itself, since that may have the right answer on it."""
    nodes = flow.nodes(sequence)
    figures: set[str] = set()  # the variables that hold a figure, or something taken from one

    def is_of_figure(node: ast.AST) -> bool:
        return any(_called(part) in _MAKING or getattr(part, "id", "") in figures for part in ast.walk(node))

    for node in nodes:
        if isinstance(node, ast.Assign) and is_of_figure(node.value):
            figures |= flow.analyse(node).binds
        elif isinstance(node, ast.For) and is_of_figure(node.iter):
            figures |= {part.id for part in ast.walk(node.target) if isinstance(part, ast.Name)}
    checks = [check for node in nodes for check in conditions(node)]
    calls = [call for call, function, _ in calls_in(sequence) if function & {"plotted", *students}]
    passed = [each for call in calls for each in (*call.args, *call.keywords)]
    return any(_called(node) in _FINDING for node in nodes) or any(map(is_of_figure, [*checks, *passed]))


def _called(node: ast.AST) -> str:
    return ast.unparse(node.func).split(".")[-1] if isinstance(node, ast.Call) else ""
