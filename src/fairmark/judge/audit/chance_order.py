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
    sorts = [node for node in nodes if _called(node) in _SORTS]
    may_tie = sorts and not any(map(_has_several_keys, sorts))
    lists_a_set = any(map(_lists_a_set, nodes)) and not any("sort" in _called(node) for node in nodes)
    for comparison in (each for each in key.comparisons if each.tolerance.order):
        if lists_a_set and type(comparison.value) in (list, tuple) and len(comparison.value) > 1:
            yield (
                f"Line {comparison.line} compares items in order, but the solution takes them from a set, "
                "which has none. Pass `order=False`, or ask for them sorted."
            )
            return
        if may_tie and (tied := _tied_part(comparison.value)):
            yield (
                f"Line {comparison.line} compares rows that are sorted by {tied}, with ties, which a right "
                "answer may put in another order. Say how to break ties, or pass `order=False` and assert "
                "that the rows are sorted."
            )
            return


def _called(node: ast.AST) -> str:
    """The name of the function or method, if this is a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", "") or getattr(function, "id", "")


def _lists_a_set(node: Any) -> bool:
    return _called(node) in ("list", "tuple") and any(map(_is_set, node.args))


def _is_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left)
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) in ("set", "union", "intersection")


def _has_several_keys(call: Any) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(isinstance(each, ast.List) and len(each.elts) > 1 for each in arguments)


def _tied_part(value: Any) -> str:
    """The column in whose order the rows are, unless another that is in order settles it. Else empty."""
    pd = sys.modules.get("pandas")
    if pd and isinstance(value, pd.Series):
        # Equal values are alike in any order, unless their labels count.
        columns = {"their values": value} if is_labelled(value.index) else {}
    elif pd and isinstance(value, pd.DataFrame):
        columns = {f"column {show(name)}": column for name, column in value.items()}
    else:
        return ""
    with suppress(TypeError, ValueError):  # a column of lists, say, cannot be ordered or counted
        in_order = {name: column for name, column in columns.items() if _is_in_order(column)}
        return "" if any(column.is_unique for column in in_order.values()) else next(iter(in_order), "")
    return ""


def _is_in_order(column: Any) -> bool:
    column = column.dropna()  # missing values are put last
    rises, falls = column.is_monotonic_increasing, column.is_monotonic_decreasing
    return bool(rises != falls)
