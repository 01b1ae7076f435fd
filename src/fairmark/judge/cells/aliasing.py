"""Whether a test looks for values that share their contents, as the rows of `[[0] * n] * n` do.

Such a test changes one value and looks at another, or uses `is`. On copies it would pass every answer.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...checks.cells.flow import Statement
from ...checks.shared_data import LARGEST, size_of
from .looked_at import calls_in, conditions

_WRITING_ONE = {"append", "appendleft", "insert", "add", "fill", "setdefault"}
_WRITING_MANY = {"extend", "update"}
_REARRANGING = {"pop", "popleft", "popitem", "remove", "discard", "clear", "sort", "reverse"}
_ARITHMETIC = (ast.Constant, ast.Name, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.expr_context)


def needs_shared_data(sequence: Sequence[Statement], students: Collection[str], needed: bool) -> bool:
    """Never if a change may hold expected values or held-out labels: the student's process would see them.

    `needed` says that the solution fails on copies.
    """
    uses = list(_uses(sequence, students))
    return (needed or bool(uses)) and not _may_tell_secrets(sequence, uses)


def gains_by_shared_data(sequence: Sequence[Statement], students: Collection[str]) -> bool:
    """Whether it checks an input after passing it on, or passes one twice.

    On copies, a change is seen only if a call makes it at once, and to an argument itself.
    """
    results, inputs = set(students), set[str]()
    found = False
    for node in (node for statement in sequence for node in _in_order(statement.node)):
        for check in (_names([part]) for part in conditions(node)):
            found |= bool(check & inputs and not check & results)
            inputs |= check if check & results else set()
        if isinstance(node, ast.expr | ast.Assign | ast.AugAssign) and (names := _names([node])) & results:
            inputs |= names
        if isinstance(node, ast.Call) and _names([node.func]) & results:
            passed = [each.id for each in node.args if isinstance(each, ast.Name)]
            found |= len(set(passed)) < len(passed)
        if isinstance(node, ast.Assign) and _names([node.value]) & results:
            results |= _names(node.targets)
    return found and not _may_tell_secrets(sequence, list(_uses(sequence, students)))


def unshared_changes(sequence: Sequence[Statement], students: Collection[str]) -> list[str]:
    """The names that such a test uses in vain. One that goes on to be an argument is only being prepared."""
    uses = list(_uses(sequence, students))
    inputs = {
        name
        for call, function, _ in calls_in(sequence)
        if function.intersection(students)
        for name in _names(call.args)
        if any(use.name == name and use.line < call.lineno for use in uses)
    }
    return [use.name for use in uses if use.name not in inputs] if _may_tell_secrets(sequence, uses) else []


def too_large(sequence: Sequence[Statement], students: Collection[str], values: dict[str, Any]) -> list[str]:
    """The names that such a test uses whose values cross as copies all the same."""
    names = sorted({use.name for use in _uses(sequence, students)})
    return [name for name in names if (size_of(values.get(name)) or 0) > LARGEST]


class _Use(NamedTuple):
    """A change in place to a value that has crossed, or a look at which object it is."""

    name: str
    line: int
    writes_many: bool


def _uses(sequence: Sequence[Statement], students: Collection[str]) -> Iterator[_Use]:
    crossed = set(students)
    single: set[str] = set()
    for node in (node for statement in sequence for node in _in_order(statement.node)):
        changed, written = _change(node)
        for name in sorted(crossed & _names([*changed, *_identities(node)])):
            many = not all(_is_single(value, single) for value in written)
            yield _Use(name, getattr(node, "lineno", 0), many)
        _follow(node, crossed, single)


def _may_tell_secrets(sequence: Sequence[Statement], uses: list[_Use]) -> bool:
    return any(use.writes_many for use in uses) or any("grader_file" in each.reads for each in sequence)


def _in_order(statement: ast.stmt) -> list[ast.AST]:
    nodes = [node for node in ast.walk(statement) if isinstance(node, ast.stmt | ast.expr | ast.arg)]
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))  # type: ignore[attr-defined]


def _change(node: ast.AST) -> tuple[list[ast.expr], list[ast.expr]]:
    """What a node changes in place, and what it writes there that could be many values."""
    if isinstance(node, ast.Assign | ast.Delete):
        items = [part for each in node.targets for part in getattr(each, "elts", [each])]
        changed = [item.value for item in items if isinstance(item, ast.Subscript)]
        return changed, [node.value] if isinstance(node, ast.Assign) else []
    if isinstance(node, ast.AugAssign):
        return [node.target], [node.value]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if in_place or node.func.attr in _WRITING_ONE | _WRITING_MANY | _REARRANGING:
            return [node.func.value], node.args if node.func.attr in _WRITING_MANY else []
    return [], []


def _identities(node: ast.AST) -> list[ast.expr]:
    """The values of which a node asks which object they are."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("id", "map") and "id" in _names([node]):
        return node.args
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
        sides = [node.left, node.comparators[0]]
        return (
            [] if any(isinstance(side, ast.Constant) for side in sides) or "type" in _names(sides) else sides
        )
    return []


def _follow(node: ast.AST, crossed: set[str], single: set[str]) -> None:
    """Note the names whose values come from the student or go there, and those that hold a single value."""
    if isinstance(node, ast.Assign | ast.NamedExpr | ast.For):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        bound = _names(target for target in targets if not isinstance(target, ast.Subscript | ast.Attribute))
        value = node.iter if isinstance(node, ast.For) else node.value
        crossed |= bound if crossed & _names([value]) else set()
        counts = isinstance(node, ast.For) and ast.unparse(value).startswith("range(")
        single -= bound
        single |= bound if counts or _is_single(value, single) else set()
    elif isinstance(node, ast.Call) and crossed & _names([node.func]):
        crossed |= _names([*node.args, *(keyword.value for keyword in node.keywords)])
    elif isinstance(node, ast.arg):  # the test's own helper may be given anything
        crossed.add(node.arg)


def _is_single(value: ast.expr, single: set[str]) -> bool:
    if isinstance(value, ast.List | ast.Set | ast.Tuple | ast.Dict):
        items = value.values if isinstance(value, ast.Dict) else value.elts
        return len(items) <= 1 and all(_is_single(item, single) for item in items)
    return all(isinstance(part, _ARITHMETIC) for part in ast.walk(value)) and _names([value]) <= single


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}
