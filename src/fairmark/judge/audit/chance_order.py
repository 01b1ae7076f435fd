"""Noticing a comparison that depends on an order that the solution got by chance."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from fairmark.checks.cells.key import CellKey
from fairmark.checks.source import flow
from fairmark.checks.values.handlers.tables import is_labelled
from fairmark.checks.values.show import show

_SORTS = ("sort_values", "value_counts", "nlargest", "nsmallest")


def order_warnings(key: CellKey, answers: Sequence[str]) -> Iterator[str]:
    """`answers` are the solution's cells that the test is about."""
    nodes = [node for source in answers for node in flow.nodes(flow.statements(source))]
    may_tie = _may_leave_ties(nodes)
    has_order_of_a_set = _has_order_of_a_set(nodes)
    for comparison in key.comparisons:
        if not comparison.tolerance.order:
            continue
        if has_order_of_a_set and type(comparison.value) in (list, tuple) and len(comparison.value) > 1:
            yield (
                f"Line {comparison.line} compares items in order, but the solution takes them from a set, "
                "which has none. Pass `order=False`, or ask for them sorted."
            )
            return
        tied = _tied_part(comparison.value) if may_tie else ""
        if tied:
            yield (
                f"Line {comparison.line} compares rows that are sorted by {tied}, with ties, which a right "
                "answer may put in another order. Say how to break ties, or pass `order=False` and assert "
                "that the rows are sorted."
            )
            return


def _may_leave_ties(nodes: list[ast.AST]) -> bool:
    """Whether the code sorts a table, and never by more than one key."""
    sorts = [node for node in nodes if _called(node) in _SORTS]
    return bool(sorts) and not any(map(_has_several_keys, sorts))


def _has_order_of_a_set(nodes: list[ast.AST]) -> bool:
    """Whether the code makes a list of a set, and sorts nothing."""
    if any("sort" in _called(node) for node in nodes):
        return False
    return any(map(_lists_a_set, nodes))


def _called(node: ast.AST) -> str:
    """The name of the function or method, if this is a call."""
    if not isinstance(node, ast.Call):
        return ""
    if isinstance(node.func, ast.Attribute):
        return node.func.attr
    return getattr(node.func, "id", "")


def _lists_a_set(node: Any) -> bool:
    return _called(node) in ("list", "tuple") and any(map(_is_set, node.args))


def _is_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left)
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) in ("set", "union", "intersection")


def _has_several_keys(call: Any) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    lists = [argument for argument in arguments if isinstance(argument, ast.List)]
    return any(len(keys.elts) > 1 for keys in lists)


def _tied_part(value: Any) -> str:
    """The column in whose order the rows are, unless another that is in order settles it. Else empty."""
    columns = _columns_of(value)
    with suppress(TypeError, ValueError):  # a column of lists, say, cannot be ordered or counted
        in_order = {name: column for name, column in columns.items() if _is_in_order(column)}
        is_settled = any(column.is_unique for column in in_order.values())
        if in_order and not is_settled:
            return next(iter(in_order))
    return ""


def _columns_of(value: Any) -> dict[str, Any]:
    """Those of a pandas table or series, by what to call them in a sentence."""
    pd = sys.modules.get("pandas")
    if not pd:
        return {}
    # Equal values are alike in any order, unless their labels count.
    if isinstance(value, pd.Series) and is_labelled(value.index):
        return {"their values": value}
    if isinstance(value, pd.DataFrame):
        return {f"column {show(name)}": column for name, column in value.items()}
    return {}


def _is_in_order(column: Any) -> bool:
    column = column.dropna()  # missing values are put last
    rises, falls = column.is_monotonic_increasing, column.is_monotonic_decreasing
    return bool(rises != falls)
