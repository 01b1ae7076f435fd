"""Noticing a comparison that depends on the order in which pandas happens to leave tied rows."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ...checks.cells import flow
from ...checks.cells.key import CellKey
from ...checks.show import show

_SORTS = ("sort_values", "value_counts", "nlargest", "nsmallest")


def tie_warnings(key: CellKey, answers: Sequence[str]) -> Iterator[str]:
    """`answers` are the solution's cells that the test is about."""
    calls = [node for source in answers for node in flow.nodes(flow.statements(source)) if _is_sort(node)]
    if not calls or any(map(_has_several_keys, calls)):
        return
    for comparison in (each for each in key.comparisons if each.tolerance.order):
        if tied := _tied_part(comparison.value):
            yield (
                f"Line {comparison.line} compares rows that are sorted by {tied}, with ties, which a right "
                "answer may put in another order. Say how to break ties, or pass `order=False` and assert "
                "that the rows are sorted."
            )
            return


def _is_sort(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _SORTS


def _has_several_keys(call: Any) -> bool:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(isinstance(each, ast.List) and len(each.elts) > 1 for each in arguments)


def _tied_part(value: Any) -> str:
    """The column in whose order the rows are, unless another that is in order settles it. Else empty."""
    pd = sys.modules.get("pandas")
    if pd and isinstance(value, pd.Series):
        # Equal values are alike in any order, unless their labels count.
        has_labels = value.index.dtype.kind not in "iu" or any(value.index.names)
        columns = {"their values": value} if has_labels else {}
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
