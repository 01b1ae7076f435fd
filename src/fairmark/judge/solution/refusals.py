"""The few things that a judged cell may not do. All but one keep held-out data from students' code."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence

from fairmark.checks.cells.options import AuthorError
from fairmark.checks.observe import forbidden
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution.looked_at import calls_in, conditions

# A query can read any file that the judge can.
_RUN_QUERY = {"query", "sql", "read_sql", "read_sql_query", "execute", "executemany", "executescript"}
# What can be read of a table without reading a column.
_LAYOUT = ("shape", "size", "index", "columns")


def require_known(forbid: Sequence[str]) -> None:
    if unknown := forbidden.unknown(forbid):
        name = unknown[0]
        raise AuthorError(f"--forbid names `{name}`, which is no built-in, method or library's full name.", 1)


def require_labels_kept(sequence: Sequence[Statement], students: Collection[str]) -> None:
    """For a cell that reads held-out data."""
    for call, function, arguments in calls_in(sequence):
        name = ast.unparse(call.func).split(".")[-1]
        is_theirs = not function.isdisjoint(students)
        if name in _RUN_QUERY and arguments.intersection(students) and not is_theirs:
            raise AuthorError(
                f"`{name}` would run a student's query beside the held-out data. Make the tables in a hidden "
                "part that does not use `grader_file`.",
                call.lineno,
            )
        has_labels = "grader_file" in arguments and len(call.args) + len(call.keywords) > 1
        if name == "score" and is_theirs and has_labels:
            raise AuthorError(
                "`.score` would give the held-out labels to the student's code, and take its word for the "
                "result. Compare `.predict(...)` with the labels in this cell.",
                call.lineno,
            )


def labels_passed_on(sequence: Sequence[Statement], students: Collection[str]) -> list[str]:
    """A warning, if a check reads a column of a held-out table that was passed whole to the answer."""
    passed = set()
    for call in calls_in(sequence):
        if call.function.intersection(students) and "grader_file" in call.arguments:
            passed |= {argument.id for argument in call.node.args if isinstance(argument, ast.Name)}
    checks = [check for node in flow.nodes(sequence) for check in conditions(node)]
    for check in checks:
        for node in ast.walk(check):
            if _is_column_of(node, passed):
                return [
                    f"The student's code is given the whole table that holds `{ast.unparse(node)}`. If those "
                    "are the held-out labels, pass only the other columns."
                ]
    return []


def _is_column_of(node: ast.AST, tables: set[str]) -> bool:
    if not isinstance(node, ast.Subscript | ast.Attribute):
        return False
    if isinstance(node, ast.Attribute) and node.attr in _LAYOUT:
        return False
    return isinstance(node.value, ast.Name) and node.value.id in tables
