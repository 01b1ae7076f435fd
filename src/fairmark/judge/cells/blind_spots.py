"""Warnings of checks that would catch a wrong answer at home, and cannot in the judge."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator, Sequence

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.shared_data import LARGEST
from .aliasing import unshared_changes
from .looked_at import calls_in, conditions, named_in_text, passed_on
from .names import Plan
from .notebook import Notebook

_ORDINARY = "check it in an ordinary test"


def blind_spots(
    plan: Plan, notebook: Notebook, reads_files: bool, too_large: list[str], differing: list[int]
) -> Iterator[str]:
    """`too_large` names the cell's values that cannot be shared with the student's process.

    `differing` has the lines whose comparisons see another value when the cell is run plainly.
    """
    key = plan.key
    own, sequence = flow.statements(key.source), key.statements()
    for line in differing[:1]:
        yield (
            f"Line {line} gives another value in the judge than it would in one notebook, so it may not tell "
            f"right from wrong. Compare a result instead, or {_ORDINARY}."
        )
    for name in sorted(plan.unguarded):
        yield (
            f"A check looks only at `{name}`, which has your value here, and not the student's. "
            f"To see that theirs is unchanged, {_ORDINARY}."
        )
    for name in sorted(plan.unsent):
        yield (
            f"It sets `{name}` and uses it, so the answer is not told, and still reads the notebook's. "
            "Rename it. If the answer should read the new value, copy it to the old name in the cell."
        )
    inputs = passed_on(sequence, set(key.students))
    for name, origin in sorted(plan.given.items()):
        if origin.rests_on and name not in inputs and not notebook.is_data(name):
            yield (
                f"A given cell makes `{name}` from an answer, so here it is the solution's, and not the "
                "student's. To test theirs, make it in this cell."
            )
    for line in () if reads_files else _only_of_libraries(plan, sequence, own):
        yield (
            f"Line {line} looks at nothing of the student's, so it cannot fail. If it is about what their "
            f"code leaves behind, such as a figure, a file or a name, {_ORDINARY}."
        )
    for name in unshared_changes(sequence, key.students)[:1]:
        yield (
            f"The change to `{name}` stays in the judge, so it reaches neither the student's code nor a "
            "value that shares its contents. If it is meant to, assign a whole attribute, or write single "
            "values in a cell that does not use `grader_file`."
        )
    for column in _labels_passed_on(sequence, plan.key.students)[:1]:
        yield (
            f"The student's code is given the whole table that holds `{column}`. If those are the held-out "
            "labels, pass only the other columns."
        )
    for name in too_large[:1]:
        yield f"To see whether `{name}` shares its contents with another value, keep it to {LARGEST:,} items."


def _labels_passed_on(sequence: Sequence[Statement], students: Sequence[str]) -> list[str]:
    """The columns that a check reads from a held-out table which was passed whole to the student's code."""
    passed = {
        argument.id
        for call, function, behind in calls_in(sequence)
        if function.intersection(students) and "grader_file" in behind
        for argument in call.args
        if isinstance(argument, ast.Name)
    }
    tests = (test for node in flow.nodes(sequence) for test in conditions(node))
    parts = (part for test in tests for part in ast.walk(test))
    return [
        ast.unparse(part)
        for part in parts
        if isinstance(part, ast.Subscript | ast.Attribute) and getattr(part.value, "id", "") in passed
        if getattr(part, "attr", "") not in ("shape", "size", "index", "columns")
    ]


def _only_of_libraries(plan: Plan, sequence: Sequence[Statement], own: Sequence[Statement]) -> Iterator[int]:
    """The lines of checks that call or index something, and use no name but libraries and built-ins."""
    imported = {
        name for name, origin in plan.given.items() if origin.statement and origin.statement.is_import
    }
    imported |= {name for each in sequence if each.is_import for name in each.binds}
    nodes = flow.nodes(sequence)
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    variables |= {n.arg for n in nodes if isinstance(n, ast.arg)} | {*plan.key.students, *plan.given}
    outside = imported | (vars(builtins).keys() - variables)
    for test in (test for node in flow.nodes(own) for test in conditions(node)):
        check = flow.analyse(ast.Expr(test))
        calls = any(isinstance(part, ast.Call | ast.Subscript) for part in ast.walk(test))
        if calls and check.reads <= outside and named_in_text([check]).isdisjoint(plan.key.students):
            yield test.lineno
