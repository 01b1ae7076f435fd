"""Imports whose failure a student's own code would catch.

Such an import leaves no error behind, only a name that is unset or stands for something else. So once the
notebook has run, each is tried by itself in a throwaway copy of the student's process.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from fairmark.checks.source import magics
from fairmark.grading.job import Step
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint
from fairmark.runner.session import CellRun, Session

_MOST_TRIED = 20


def try_guarded_imports(session: Session, blueprint: Blueprint, steps: list[Step]) -> dict[int, CellRun]:
    """By a cell's position, the run of one of its imports that fails."""
    imports = _needed_imports(blueprint, steps)
    failed: dict[int, CellRun] = {}
    if imports:
        with session.copy() as copy:
            for position, statement in imports:
                run = copy.run(statement)
                if run.raised:
                    failed.setdefault(position, run)
    return failed


def _needed_imports(blueprint: Blueprint, steps: list[Step]) -> list[tuple[int, str]]:
    """Those of the student's own that set a name which is read outside their guard."""
    guarded = []
    for step in steps:
        if step.role in ("plain", "answer") and "import" in step.source:  # most cells are spared the parsing
            guarded += [(step.position, *found) for found in _guarded_imports(step.source)]
    needed = []
    for position, guard, node in guarded[:_MOST_TRIED]:
        statement = ast.unparse(node)
        if not _is_instructors(statement, blueprint) and _is_read_outside(guard, node, steps):
            needed.append((position, statement))
    return needed


def _guarded_imports(source: str) -> Iterator[tuple[ast.AST, ast.Import | ast.ImportFrom]]:
    for guard in _nodes(source):
        if isinstance(guard, ast.Try | ast.With):
            for node in guard.body:
                if isinstance(node, ast.Import | ast.ImportFrom):
                    yield guard, node


def _is_instructors(statement: str, blueprint: Blueprint) -> bool:
    """The solution passes on this machine, whether that import fails or not."""
    given = {name for cell in blueprint.cells for name in code_text.imports(cell.public)}
    return given.issuperset(code_text.imports(statement))


def _is_read_outside(guard: ast.AST, node: ast.Import | ast.ImportFrom, steps: list[Step]) -> bool:
    names = {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    if "*" in names:
        return True
    everywhere = sum(_count_reads(names, _nodes(step.source)) for step in steps)
    return everywhere > _count_reads(names, ast.walk(guard))


def _count_reads(names: set[str], nodes: Iterator[ast.AST]) -> int:
    named = [node for node in nodes if isinstance(node, ast.Name) and node.id in names]
    return sum(isinstance(node.ctx, ast.Load) for node in named)


def _nodes(source: str) -> Iterator[ast.AST]:
    return ast.walk(magics.parse(source) or ast.Pass())
