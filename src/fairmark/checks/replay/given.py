"""What a test asks of `rerun`, and how the notebook gave each of those names its value."""

from __future__ import annotations

import ast
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..source import flow
from ..source.flow import Statement

AS_GIVEN = "{}__as_given"  # the test's name for a given value that no answer has touched


@dataclass
class RerunPlan:
    """It goes to the student's process, so it holds nothing of the solution's answers."""

    # By name, the instructor's statements that gave its value: a definition, and any that prepare it.
    giving: dict[str, list[str]]
    # The given names from which the other values are made, each with its fingerprint once that is learnt.
    inputs: dict[str, str]
    wanted: list[str]  # the names that the test goes on to use
    cells: list[str] = field(default_factory=list)  # and the cells whose output it does
    given: list[int] = field(default_factory=list)  # the `digest` of each statement that students are given
    # By name, the statements that prepare it and are run on its other values too. See like_given.py.
    truths: dict[str, list[str]] = field(default_factory=dict)

    # For confirming a failure, as afresh.py describes. The calls to `rerun` are numbered from 0.
    recipe_of: int | None = None
    found_afresh: dict[str, str] = field(default_factory=dict)  # by call: values that replace the replay's


def digest(statement: Statement) -> int:
    return zlib.crc32(statement.source.encode(errors="replace"))


def rerun_calls(code: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func) in ("rerun", "selfcheck.rerun")]


def giving(name: str, statements: Sequence[tuple[Statement, bool]]) -> list[str]:
    """Each of the `statements` comes with whether students are given it. Empty if the name is not given.

    It is the last given statement that sets the name afresh, and those that change it before any answer.
    """
    found: list[str] = []
    is_preparing = False
    for statement, is_given in statements:
        if not is_given:
            is_preparing = False
        elif name in statement.binds - statement.reads and not _is_a_blank(statement):
            found = [statement.source]
            is_preparing = True
        elif is_preparing and name in flow.plainly_written(statement):
            found.append(statement.source)
    return found


def with_whose(source: str, is_answer: bool) -> Iterator[tuple[Statement, bool]]:
    """A cell's statements, each with whether it is given. An answer's are, outside its solution markers."""
    is_inside = is_answer and "BEGIN SOLUTION" not in source
    inside = set()
    for number, line in enumerate(source.split("\n"), start=1):
        is_inside = (is_inside or "BEGIN SOLUTION" in line) and "END SOLUTION" not in line
        if is_inside:
            inside.add(number)
    for statement in flow.statements(source):
        first = getattr(statement.node, "lineno", 1)
        last = getattr(statement.node, "end_lineno", None) or first
        yield statement, inside.isdisjoint(range(first, last + 1))


def feeding(test: ast.Module) -> list[ast.AST]:
    """The parts of a test that make the other values: `rerun`'s arguments, and what those are made from."""
    found: list[ast.AST] = [keyword.value for call in rerun_calls(test) for keyword in call.keywords]
    makers: list[tuple[ast.AST, set[str]]] = []
    for node in ast.walk(test):
        if isinstance(node, ast.For):
            makers.append((node.iter, names_in([node.target])))
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.FunctionDef):
            makers.append((node, flow.plainly_written(flow.analyse(node))))
    while more := [node for node, made in makers if node not in found and made & names_in(found)]:
        found += more
    return found


def names_in(parts: Sequence[ast.AST]) -> set[str]:
    return {node.id for part in parts for node in ast.walk(part) if isinstance(node, ast.Name)}


def use_as_given(test: ast.Module, names: Collection[str]) -> None:
    """Change the test, so that the other values are the same whatever an answer has done to these names."""
    for part in feeding(test):
        parameters = {node.arg for node in ast.walk(part) if isinstance(node, ast.arg)}
        for node in ast.walk(part):
            if isinstance(node, ast.Name) and node.id in names and node.id not in parameters:
                node.id = AS_GIVEN.format(node.id)


def _is_a_blank(statement: Statement) -> bool:
    value = getattr(statement.node, "value", None)
    return isinstance(value, ast.Constant) and value.value in (..., None)
